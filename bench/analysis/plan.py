"""Which cases a run measures, and how often, so that it fits its time."""

import argparse
import math
from dataclasses import dataclass

from . import Refusal
from .catalogue import (CLASSIC, CORE, HOLD, LATENESS, PATTERN, PURGATORY, REPLAY, STALL,
                        STRATEGIES, TAIL, TWIN, Case)
from .options import KNOBS, flag, unknown_name
from .program import Program

DECADES = (1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)
# Workloads whose n = 0 says something: the cost of a pass without timers.
CONTROLLED = ("nearest", "cron", "sockets")


@dataclass(frozen=True)
class Scope:
    """How far a group of workloads goes when the flags do not say."""
    workloads: tuple[str, ...]
    sizes: tuple[int, ...]
    max_seconds: float


@dataclass(frozen=True)
class Preset:
    scopes: tuple[Scope, ...]
    effort: float
    # Pairs of (expected seconds, repetitions of a case that takes no longer), cheapest first.
    repetitions: tuple[tuple[float, int], ...]


FULL = Preset(effort=0.5, repetitions=((0.15, 5), (1.5, 3), (math.inf, 1)), scopes=(
    Scope(CORE, DECADES, 20),
    Scope(("churn-nopass", "touch-classic", "touch-lazy"), DECADES[:-1], 1),
    Scope(("cron", "sockets"), DECADES[:5], 1),
    Scope((*HOLD, "updown", "burst", *PURGATORY, *PATTERN, *TAIL), (10, 1_000, 10_000), 0.5),
    Scope(("memory",), (1_000, 100_000), 0.5),
    Scope(("resident", *STALL), (1_000_000,), 2),
    Scope(LATENESS, (100,), 2)))
QUICK = Preset(effort=0.1, repetitions=((0.1, 3), (math.inf, 1)), scopes=(
    Scope(CORE, DECADES[:-1], 1),
    Scope(("churn-nopass",), DECADES[:5], 1),
    Scope(("cron", "sockets"), (1, 100), 1)))
# A user who names workloads or sizes, or brings a trace, is ready to wait for those cases.
CHOSEN_MAX_SECONDS = 30


@dataclass(frozen=True)
class Planned:
    case: Case
    seconds: float
    repetitions: int


@dataclass(frozen=True)
class Batch:
    """One workload. Each repetition of it is one process."""
    flags: list[str]
    cases: list[Planned]


def _implementations(options: argparse.Namespace, listing: list[list[str]],
                     default: str) -> list[str]:
    kinds = {line[1]: line[0] for line in listing if line[0] != "workload"}
    for name in options.implementations or ():
        if name not in kinds:
            raise Refusal(unknown_name(name, [known for known in kinds if known != TWIN]))
    own = [name for name, kind in kinds.items()
           if name == CLASSIC or kind == "strategy" and name not in STRATEGIES]
    chosen = [name for name, kind in kinds.items() if kind in ("strategy", "peer")
              and name in (*(options.implementations or kinds), *own)]
    if not chosen:
        raise Refusal("none of those implementations is installed")
    return chosen + [TWIN] * (default in chosen)


def _scope(options: argparse.Namespace, workload: str) -> tuple[list[int], float]:
    scopes = (QUICK.scopes if options.quick else ()) + FULL.scopes
    scope = next((scope for scope in scopes if workload in scope.workloads), FULL.scopes[0])
    sizes = list(options.sizes or scope.sizes)
    if workload in CONTROLLED:
        sizes = sorted({0, *sizes})
    elif not options.sizes or any(sizes):
        sizes = [n for n in sizes if n]
    if options.max_seconds is not None:
        return sizes, options.max_seconds
    chosen = workload == REPLAY or not options.quick and (options.workloads or options.sizes)
    return sizes, CHOSEN_MAX_SECONDS if chosen else scope.max_seconds


def own_files(options: argparse.Namespace) -> list[str]:
    return [f"--classic-ae={options.classic_ae}"] if options.classic_ae else []


def make(options: argparse.Namespace, program: Program, listing: list[list[str]],
         default: str) -> list[Batch]:
    preset = QUICK if options.quick else FULL
    usual = [name for scope in preset.scopes for name in scope.workloads]
    workloads = [REPLAY] * bool(options.trace) + (
        options.workloads or ([] if options.trace else usual))
    common = [f"--effort={preset.effort}", *own_files(options),
              f"--implementations={','.join(_implementations(options, listing, default))}",
              *(f"{flag(name)}={getattr(options, name)}" for name in KNOBS
                if getattr(options, name))]

    batches = []
    for workload in workloads:
        sizes, max_seconds = _scope(options, workload)
        flags = [*common, f"--max-seconds={max_seconds}"]
        if workload == REPLAY:
            flags.append(f"--trace={options.trace}")
        cases = []
        for name, seconds, reason in program.ask([
                *flags, "--plan", f"--workloads={workload}",
                f"--sizes={','.join(map(str, sizes))}"]):
            repetitions = options.repetitions or next(
                count for limit, count in preset.repetitions
                if float(seconds) <= limit or workload == REPLAY)
            # A case that cannot run is asked for once, so that its reason is among the results.
            cases.append(Planned(Case.parse(name), 0, 1) if reason else
                         Planned(Case.parse(name), float(seconds), repetitions))
        if cases:
            batches.append(Batch(flags, cases))
    if not batches:
        raise Refusal("these flags select no case: probes have none at n = 0, "
                      "and only strategies replay a trace")
    return batches
