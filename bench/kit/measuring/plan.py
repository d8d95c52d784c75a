"""Which cases a run measures. It goes by roles and traits, and knows no names."""

import argparse
from dataclasses import dataclass

from ..case import Case
from . import WrongFlag, flags, implementations, refuse_unknown, strategies, workloads
from .engine import Settings
from .implementations import TWIN, Implementation
from .workloads import Workload

DECADES = (1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)
LARGEST_QUICK = 10_000
# The largest sizes take most of a run's time, so the smaller ones give the noise floor.
LARGEST_WITH_TWIN = 100_000


@dataclass(frozen=True)
class Scope:
    """How far a run goes."""
    settings: Settings
    # Fixed beforehand: stopping once the samples agree would make the intervals too narrow.
    repetitions: int


DEFAULT = Scope(Settings(effort=0.2, max_seconds=15), repetitions=4)
QUICK = Scope(Settings(effort=0.1, max_seconds=10), repetitions=3)
# For a user who names workloads or sizes, or brings files, and so is ready to wait.
CHOSEN = Scope(Settings(effort=0.4, max_seconds=60), repetitions=5)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    workloads: dict[str, Workload]
    repetitions: dict[str, int]  # By workload.
    cases: list[Case]
    twin: Implementation  # It runs one of the others again, to show the noise.


def _is_default_run(options: argparse.Namespace) -> bool:
    return not (options.workloads or options.sizes or options.trace or options.scenario
                or options.scale or options.working_set or options.builds)


def _is_default_workload(workload: Workload) -> bool:
    if workload.trace:
        return workload.has("recorded", "sleeping")
    return workload.has("overhead") or workload.has("search") and workload.has("still")


def choose_workloads(options: argparse.Namespace, offered: list[Workload]) -> list[Workload]:
    chosen = {each.name for each in workloads.named(offered, options.workloads or [])}
    chosen |= {each.name for each in offered if each.has("given") and not each.made_from}
    # A question that is put to our traces is put to the user's too.
    ways = {each.way_of_replay for each in offered if each.name in chosen and not each.has("given")}
    chosen |= {each.name for each in offered if each.has("given") and each.way_of_replay in ways}
    if options.builds and not options.workloads:
        chosen |= {each.name for each in offered if each.has("given") and each.has("sleeping")}
    if chosen:
        return [each for each in offered if each.name in chosen
                or each.has("polled") and each.made_from in chosen and not options.quick]
    if options.builds:
        return [each for each in offered if each.has("held-out") and each.has("sleeping")]
    if options.scale or options.working_set:
        return [each for each in offered if each.has("held-out") and each.has("polled")]
    if options.quick:
        return [each for each in offered
                if each.has("core", "control", "still", "corpus") and not each.made_from]
    if options.sizes:
        return [each for each in offered if not each.has("overhead", "held-out", "live")
                and not (each.trace and each.has("probe"))]
    return [each for each in offered if _is_default_workload(each)]


def choose_implementations(options: argparse.Namespace,
                           offered: list[Implementation]) -> list[Implementation]:
    named, shipped = options.implementations or [], strategies.shipped_files()
    refuse_unknown("--implementations", named, [*(each.name for each in offered),
                                                *(each.stem for each in shipped)])
    chosen = [each for each in offered if each.role != "missing"
              and (not named or each.name in named or _was_brought(each))]
    if not chosen:
        raise WrongFlag("none of those implementations is installed")
    if options.baseline:
        refuse_unknown("--baseline", [options.baseline], [each.name for each in chosen])
    return chosen


def _was_brought(implementation: Implementation) -> bool:
    """An outside strategy, or a peer with no package. It counts as named."""
    return implementation.role == "outside" or (implementation.role == "peer"
                                                and not implementation.package)


def _sizes(options: argparse.Namespace, workload: Workload) -> list[int]:
    if workload.trace:
        return workload.sizes
    sizes = set(options.sizes or workload.sizes)
    if not options.sizes and not workload.has("given"):
        if options.quick:
            sizes = {n for n in sizes if n <= LARGEST_QUICK} or sizes
        elif options.workloads and not workload.has("probe", "overhead", "scenario-score"):
            sizes = set(DECADES)
    if workload.has("control"):
        return sorted(sizes | {0})
    if sizes == {0}:
        return [] if workload.has("probe", "overhead") else [0]
    return sorted(sizes - {0})


def _is_in_default_run(workload: Workload, implementation: Implementation) -> bool:
    """Overhead compares loops, and the rest compares our strategies, with the reference beside."""
    if "default" in implementation.traits or "reference" in implementation.traits:
        return True
    if workload.has("overhead"):
        return "kernel-timer" in implementation.traits or (implementation.role == "peer"
                                                           and not workload.trace)
    return implementation.role == "strategy"


def _is_wanted(options: argparse.Namespace, workload: Workload,
               implementation: Implementation) -> bool:
    if options.implementations or _was_brought(implementation) or (
            implementation.name == options.baseline):
        return True
    if _is_default_run(options) and not options.quick:
        return _is_in_default_run(workload, implementation)
    if "kernel-timer" in implementation.traits:
        return workload.has("overhead")
    return implementation.role != "calls" or bool(workload.trace)


def _repetitions(scope: Scope, workload: Workload) -> int:
    gives_only_medians = workload.has("probe") and not workload.has("live")
    return scope.repetitions - 2 if gives_only_medians else scope.repetitions


def make(options: argparse.Namespace, loads: list[Workload], loops: list[Implementation]) -> Plan:
    """`loads` are those of choose_workloads, with their traces loaded."""
    scope = QUICK if options.quick else DEFAULT if _is_default_run(options) else CHOSEN
    chosen = choose_implementations(options, loops)
    # The default strategy if it is chosen. Otherwise the last, since the slowest come first.
    anchor = next((each for each in chosen if "default" in each.traits), chosen[-1])
    cases = []
    for workload in loads:
        names = [each.name for each in chosen if _is_wanted(options, workload, each)]
        sizes = _sizes(options, workload)
        for n in sizes:
            has_twin = (n <= max(LARGEST_WITH_TWIN, sizes[0])
                        and not workload.has("probe", "overhead"))
            cases += [Case(workload.name, name, n) for name in names + [TWIN] * has_twin]
    if not cases:
        raise WrongFlag("these flags select no case: a probe has none at n = 0")
    repetitions = {each.name: options.repetitions or _repetitions(scope, each) for each in loads}
    return Plan(flags.settings(options, scope.settings), {each.name: each for each in loads},
                repetitions, cases, implementations.twin_of(anchor.name))
