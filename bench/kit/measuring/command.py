"""The main function of bench/run: it installs, builds, reads, plans, measures and then reports."""

import argparse
import os
import signal
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import Json, Refusal, say, store
from ..inputs import trace
from ..inputs.snapshot import Snapshot
from . import WrongFlag, build, counts, engine, implementations, interruption, machine, manifest
from . import listing, options as command_line, packages, plan, queues, strategies, sweeps
from . import workloads
from .engine import Engine
from .measure import Measurement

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
        snapshot.take(path, open_file=trace.open_file)
    for path in *options.scenario, *filter(None, [options.classic_ae]):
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


class _Saver:
    """Until there is something to save, a run that is to be overwritten stays as it is."""

    def __init__(self, folder: Path, snapshot: Snapshot, facts: Json, context: Json) -> None:
        self.folder = folder
        self.has_saved = False
        self._snapshot = snapshot
        self._facts = facts
        self._context = context
        self._other_work = machine.OtherWork()

    def __call__(self, measurement: Measurement) -> None:
        self._facts |= {"seconds": round(measurement.seconds()),
                        "busy": round(self._other_work.cores(), 2)}
        is_first = not self.has_saved
        if is_first:
            store.clear(self.folder)
        store.save(self.folder, measurement.context | self._context, self._facts, measurement.rows)
        self.has_saved = True
        for files in self._snapshot.files.values() if is_first else ():
            for place in files.values():
                store.keep(self.folder, place, self._snapshot.folder / place)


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

    save = _Saver(_new_folder(options), snapshot, facts,
                  engine.context(built, loops, planned.settings))

    def check_library() -> None:
        if options.classic_ae:
            snapshot.check_unchanged(options.classic_ae)

    measurement = Measurement(program, planned, save, check_library)
    interruption.catch_signals()
    failure: Refusal | OSError | None = None
    try:
        measurement.run()
        if (options.instructions or options.explain) and not interruption.is_asked():
            counts.add(measurement, planned, program, counting_engine,
                       options.max_seconds is not None)
        facts["complete"] = not interruption.is_asked()
    except (Refusal, OSError) as error:
        failure = error
    finally:
        measurement.progress.clear()
        if measurement.rows:
            save(measurement)
    status = _refuse(failure) if failure else 0
    if save.has_saved:
        from ..analysis import commands  # It needs the packages that have just been installed.
        status |= commands.report([save.folder], save.folder, False, None, None, None)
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
        commands.report(options.report, options.out, options.overwrite, options.workloads,
                        options.implementations, options.sizes and sorted(options.sizes),
                        baseline=options.baseline)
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
