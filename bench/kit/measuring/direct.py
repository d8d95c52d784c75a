"""ae-bench: chooses the cases that its flags ask for, and hands its process over to the engine."""

import argparse
import signal
from collections.abc import Sequence
from pathlib import Path

from .. import Refusal, WrongFlag, refuse_unknown, say
from ..case import Case
from . import flags, implementations, plan, sweeps, workloads
from .engine import Engine, Settings, context
from .implementations import Implementation
from .workloads import Workload

SIZES = (0, 1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ae-bench", add_help=False,
        description="Runs cases, named workload/implementation/n, under Google Benchmark. It also "
        "takes the --benchmark_* flags, with their value after \"=\". The default seed is 1.")
    flags.add_shared(parser)
    add = parser.add_argument
    add("--help", action="store_true", help="list these flags, and Google Benchmark's")
    add("--effort", type=flags.number(0.001, 1000), metavar="F",
        help="a factor on the number of timed operations; default: 1")
    add("--timed-share", type=flags.number(1e-9, 1), metavar="F",
        help="time just this share of a stream; default: as the warm-up finds")
    return parser


def _choose_workloads(options: argparse.Namespace, offered: list[Workload]) -> list[Workload]:
    if options.workloads is not None:
        return workloads.named(offered, options.workloads)
    if options.scenario:
        return [each for each in offered if each.has("given")
                and (each.trace or not each.made_from)]
    # Loading our traces takes seconds, so they have to be asked for.
    return [each for each in offered if not each.has("corpus", "held-out")]


def _choose_implementations(names: list[str] | None,
                            offered: list[Implementation]) -> list[Implementation]:
    names = None if names == ["all"] else names
    refuse_unknown("--implementations", names or [], [each.name for each in offered])
    chosen = [each for each in offered if names is None or each.name in names]
    for each in chosen:
        if each.role == "missing":
            problem = f"{each.name} is missing: install {each.package} and set the build up again"
            if names:
                raise WrongFlag(problem)
            say(f"ae-bench: {problem}")
    return [each for each in chosen if each.role != "missing"]


def _sizes(given: list[int] | None, workload: Workload) -> list[int]:
    if workload.trace or workload.has("given", "overhead") and not given:
        return workload.sizes
    return [n for n in given or SIZES if n or not workload.has("probe", "overhead")]


def _run(engine: Engine, options: argparse.Namespace, googles_flags: list[str]) -> None:
    facts = engine.describe()
    loops = implementations.find(facts)
    loads = workloads.find(facts, options.trace, options.scenario)
    loops_chosen = _choose_implementations(options.implementations, loops)
    named = [each for each in loops_chosen if options.implementations or each.name == "classic"]
    _, chosen = sweeps.expand(options, loads,
                              plan.with_loops(_choose_workloads(options, loads), loads, named))
    engine.load_traces(chosen)
    work = [(each, [Case(each.name, one.name, n) for n in _sizes(options.sizes, each)
                    for one in loops_chosen if one.runs_on(each)]) for each in chosen]
    settings = flags.settings(options, Settings())
    engine.become(work, settings, context(facts, loops, settings), googles_flags)


def main(engine_path: Path, arguments: Sequence[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    googles_flags = [each for each in arguments if each.startswith(("--benchmark_", "--v="))]
    parser = _parser()
    options = parser.parse_args([each for each in arguments if each not in googles_flags])
    engine = Engine(engine_path, options.classic_ae)
    try:
        if options.help:
            print(parser.format_help(), "Flags of Google Benchmark:", sep="\n", flush=True)
            engine.become([], Settings(), {}, ["--help"])
        _run(engine, options, googles_flags)
    except (Refusal, OSError) as error:
        say(f"ae-bench: {error}")
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0
