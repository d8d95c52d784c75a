"""Which cases a run measures. It goes by roles and traits, and knows no names."""

import argparse
from dataclasses import dataclass

from .. import WrongFlag, refuse_unknown, say
from ..case import Case
from . import flags, implementations, queues, strategies, workloads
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


def _is_usual(options: argparse.Namespace, workload: Workload) -> bool:
    """For a run that names no workload."""
    varies = options.builds or options.scale or options.working_set
    if workload.has("large") and (varies or workloads.LARGE_TRACES[0] not in (workload.name,
                                                                              workload.made_from)):
        return False
    if options.queue and not workload.has("bare-queue"):
        return False
    if varies:
        return workload.has("held-out") and workload.has(
            "bare-queue" if options.queue else "sleeping" if options.builds else "polled")
    if options.quick:
        return workload.has("core", "control", "still", "corpus") and not workload.made_from
    if workload.trace:
        return (workload.has("corpus") and workload.has("recorded") if options.sizes else
                workload.has("recorded") or workload.has("sleeping") and workload.has("held-out"))
    if options.sizes:
        return not workload.has("overhead", "live", "polled")
    return workload.has("overhead") or workload.has("search") and workload.has("still")


def with_loops(chosen: list[Workload], offered: list[Workload],
               named: list[Implementation]) -> list[Workload]:
    """A loop that is named cannot run on a bare queue, so it gets the same work in a loop."""
    loops = ", ".join(each.name for each in named if each.is_only_a_loop)
    names = {each.name for each in chosen}
    polled = [each.name for each in offered if each.has("polled") and each.made_from in names]
    if not loops or not polled:
        return chosen
    say(f"A bare queue has no loop, so the figures of {loops} are under {polled[0]}"
        + " and the other polled workloads" * (len(polled) > 1) + ".")
    return [each for each in offered if each.name in names or each.name in polled]


def choose_workloads(options: argparse.Namespace, offered: list[Workload],
                     loops: list[Implementation]) -> list[Workload]:
    names = {each.name for each in workloads.named(offered, options.workloads or [])}
    names |= {each.name for each in offered if each.has("given") and not each.made_from}
    # A question that is put to our traces is put to the user's too.
    ways = {each.way_of_replay for each in offered if each.name in names and not each.has("given")}
    names |= {each.name for each in offered if each.has("given") and each.way_of_replay in ways}
    if options.builds and not options.workloads:
        names |= {each.name for each in offered if each.has("given") and each.has("sleeping")}
    names |= {each.name for each in offered if each.trace and each.has("polled")
              and each.made_from in names and not options.quick}
    chosen = [each for each in offered
              if (each.name in names if names else _is_usual(options, each))]
    return with_loops(chosen, offered, [each for each in _choose_implementations(options, loops)
                                        if _is_named(options, each)])


def _is_named(options: argparse.Namespace, implementation: Implementation) -> bool:
    """What the user brought counts as named: a strategy, a queue, or a peer with no package."""
    if {"all", implementation.name} & {*(options.implementations or ()), options.baseline}:
        return True
    if implementation.role == "queue":
        return implementation.name not in queues.shipped_names()
    return implementation.role == "outside" or (implementation.role == "peer"
                                                and not implementation.package)


def _choose_implementations(options: argparse.Namespace,
                            offered: list[Implementation]) -> list[Implementation]:
    known = ["all", *(each.name for each in offered), *queues.shipped_names(),
             *(each.stem for each in strategies.shipped_files())]
    refuse_unknown("--implementations", options.implementations or [], known)
    chosen = [each for each in offered if each.role != "missing"
              and (not options.implementations or _is_named(options, each))]
    if options.baseline:
        refuse_unknown("--baseline", [options.baseline], [each.name for each in chosen])
    return chosen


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


def _is_wanted(options: argparse.Namespace, workload: Workload,
               implementation: Implementation) -> bool:
    if _is_named(options, implementation) or {"default", "reference"} & {*implementation.traits}:
        return True
    if "kernel-timer" in implementation.traits:
        return workload.has("overhead")
    if not _is_default_run(options) or options.quick:
        return implementation.role != "calls" or bool(workload.trace)
    # Overhead compares loops, and the rest compares our strategies, with the reference beside.
    if workload.has("overhead"):
        return implementation.role == "peer" and not workload.trace
    return implementation.role == "strategy"


def _repetitions(scope: Scope, workload: Workload) -> int:
    # Such samples are short, and a neighbour on the core moves them most.
    if workload.trace and workload.has("bare-queue") and scope is not QUICK:
        return 2 * scope.repetitions
    gives_only_medians = workload.has("probe") and not workload.has("live")
    return scope.repetitions - 2 if gives_only_medians else scope.repetitions


def make(options: argparse.Namespace, loads: list[Workload], loops: list[Implementation]) -> Plan:
    """`loads` are those of choose_workloads, with their traces loaded."""
    scope = QUICK if options.quick else DEFAULT if _is_default_run(options) else CHOSEN
    chosen = _choose_implementations(options, loops)
    # The floor and the yardstick go wherever another queue does.
    measured = [each for each in chosen if each.name in (options.implementations or ())
                or not {"floor", "yardstick"} & {*each.traits}]
    if not measured:
        raise WrongFlag("none of those implementations is installed")
    # The default strategy, or else the last strategy, since the slowest come first.
    anchor = max(reversed(measured),
                 key=lambda each: ("default" in each.traits, each.role == "strategy"))
    cases = []
    for workload in loads:
        running = [each for each in chosen
                   if each.runs_on(workload) and _is_wanted(options, workload, each)]
        sizes = _sizes(options, workload) if any(each in measured for each in running) else []
        for n in sizes:
            has_twin = (n <= max(LARGEST_WITH_TWIN, sizes[0]) and anchor in running
                        and not workload.has("probe", "overhead"))
            cases += [Case(workload.name, name, n)
                      for name in [each.name for each in running] + [TWIN] * has_twin]
    for each in measured:
        if each.role == "queue" and not any(map(each.runs_on, loads)):
            say(f"{each.name} is left out: a bare queue runs only on traces and scenarios.")
    if not cases:
        raise WrongFlag("these flags select no case" + ": a probe has none at n = 0" * (
            options.sizes == [0]))
    repetitions = {each.name: options.repetitions or _repetitions(scope, each) for each in loads}
    return Plan(flags.settings(options, scope.settings), {each.name: each for each in loads},
                repetitions, cases, implementations.twin_of(anchor.name))
