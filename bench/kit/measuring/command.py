"""The main function of bench/run: it installs, builds, reads, plans, measures and then reports."""

import argparse
import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import Refusal, WrongFlag, say, store
from ..inputs.snapshot import Snapshot, naming
from ..inputs.table import find_header
from . import build, counts, engine, implementations, interruption, listing, machine, manifest
from . import measure, options as command_line, packages, plan, queues, strategies, sweeps
from . import workloads
from .engine import Engine

INTERRUPTED = 128 + signal.SIGINT


def _refuse(error: Refusal | OSError) -> int:
    """Says why in a line, and returns the exit status."""
    cause = str(error)
    if isinstance(error, OSError) and error.strerror:
        # The run's own files name themselves. What is left without a name is a temporary one.
        cause = f"{error.filename or tempfile.gettempdir()}: {error.strerror}"
    say(f"bench/run: {cause}")
    return 2 if isinstance(error, WrongFlag) else 1


def _install(options: argparse.Namespace) -> None:
    packages.require_versions()
    packages.require([*packages.FOR_BUILDING, *packages.FOR_REPORTS,
                      *["valgrind"] * (options.instructions or options.explain)])
    wanted = [package for name, package in packages.of_peers().items()
              if not {name, "all"}.isdisjoint(options.implementations or [name])]
    if not packages.install(wanted):
        say("Going on without them: they are only peers.")


def _take_snapshot(options: argparse.Namespace, scratch: Path) -> Snapshot:
    snapshot = Snapshot(scratch)
    for path in options.trace:
        with naming(path), path.open("rb") as file:
            find_header(file)  # So that a large file which is no trace is not copied first.
    for path in *options.trace, *options.scenario, *filter(None, [options.classic_ae]):
        snapshot.take(path)
    return snapshot


def _new_folder(options: argparse.Namespace) -> Path:
    parent = next((place for place in (build.ROOT, Path.cwd()) if os.access(place, os.W_OK)), None)
    folder = options.out or store.new_folder((parent or Path(tempfile.mkdtemp())) / "results")
    store.check_free(folder, options.overwrite)  # Again: another run may have ended since.
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise Refusal(f"{folder} cannot be written")
    return folder


def _measure(options: argparse.Namespace, arguments: Sequence[str], snapshot: Snapshot,
             builds: Path) -> int:
    outside = strategies.variants(options.strategy, options.implementations or ())
    given = [queues.sources_of(path) for path in dict.fromkeys(options.queue)]
    compiled = {each.path: build.files_compiled(each.words, each.folder) for each in given} | {
        request.path: build.files_of_strategy([one for one in outside if one.path == request.path])
        for request in options.strategy}
    for path, files in compiled.items():
        snapshot.take(path, files)
    added = given + queues.install_shipped(options.implementations or ())
    timed_build = build.build(builds, outside, added)
    if options.strategy:
        build.check_conformance(timed_build)
    counting_engine = (build.build(builds, outside, added, counting=True) / build.ENGINE
                       if options.explain else None)
    of_builds = {name: build.engine_of(name, builds, outside, added)
                 for name in options.builds or ()}
    for path in compiled:
        snapshot.check_unchanged(path)
    # These would change the default strategy, or set Google Benchmark's flags.
    program = Engine(timed_build / build.ENGINE, options.classic_ae, {
        name: value for name, value in os.environ.items()
        if not name.startswith(("AE_", "BENCHMARK_"))}, of_builds=of_builds)
    built = program.describe()
    loops = implementations.find(built)
    loads = workloads.find(built, options.trace, options.scenario, snapshot.copy_of)
    if options.list:
        print(listing.text(loads, loops))
        return 0

    loads, chosen = sweeps.expand(options, loads, plan.choose_workloads(options, loads, loops))
    if any(each.trace for each in chosen):
        say("Reading the traces.")
    program.load_traces(chosen)
    planned = plan.make(options, chosen, loops)
    program.twin_of = planned.twin.twin_of
    facts = manifest.describe(options, arguments, timed_build, snapshot, planned,
                              [*loops, planned.twin], loads)
    for name in facts["missing_peers"]:
        say(f"{name} is missing, and is left out. Its package is {packages.of_peers()[name]}.")

    results = measure.Results(_new_folder(options), snapshot, facts,
                              engine.context(built, loops, planned.settings))
    interruption.catch_signals()
    failure: Refusal | OSError | None = None
    try:
        measure.run(program, planned, results)
        if (options.instructions or options.explain) and not interruption.is_asked():
            counts.add(results.rows, planned, program, counting_engine,
                       options.max_seconds is not None)
        facts["complete"] = not interruption.is_asked()
    except (Refusal, OSError) as error:
        failure = error
    finally:
        results.save()
    status = _refuse(failure) if failure else 0
    if results.rows:
        from ..analysis import commands  # It needs the packages that have just been installed.
        status |= commands.report([results.folder])
    return INTERRUPTED if interruption.is_asked() else status


def _use_saved_runs(options: argparse.Namespace) -> int:
    if options.out and store.results_file(options.out).exists():
        raise Refusal(f"{options.out} holds a saved run, which only a new measurement may replace")
    packages.require(packages.FOR_REPORTS)
    with interruption.put_off():
        from ..analysis import commands
    if options.compare:
        commands.compare(options.compare[0], options.compare[1], options.out)
    else:
        commands.report(options.report, options.out, options.workloads or (),
                        options.implementations or (), sorted(options.sizes or ()),
                        options.baseline or "")
    return 0


def main(arguments: Sequence[str]) -> int:
    options = command_line.parse(arguments)
    interruption.raise_on_signals()
    try:
        if options.out:
            store.check_free(options.out, options.overwrite)
        if options.report or options.compare:
            return _use_saved_runs(options)
        with tempfile.TemporaryDirectory(prefix="aetimers-") as scratch:
            snapshot = _take_snapshot(options, Path(scratch))
            if not options.list:
                machine.warn_if_busy()
            _install(options)
            builds = build.folder_for_builds(Path(scratch))
            with build.alone(builds):
                return _measure(options, arguments, snapshot, builds)
    except (Refusal, OSError) as error:
        return _refuse(error)
