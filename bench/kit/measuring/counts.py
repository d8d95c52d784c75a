"""Carries out --instructions and --explain, which count work instead of timing it.

The counts have no noise, so each case is counted once, and they go in its first row of results.
"""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from .. import Json
from ..case import Case
from . import interruption, progress
from .engine import Engine, Settings
from .plan import Plan

# Callgrind is about fifty times slower, so without --max-seconds longer cases are left out.
COUNTABLE_SECONDS = 0.5
# Whatever the run's own, so that two runs count the same stream.
SEED = 1
# Our name for a count, and the events of callgrind's that add up to it.
INSTRUCTIONS = {"instructions": ("Ir",)}
MISSES = {"l1_misses": ("D1mr", "D1mw"), "ll_misses": ("DLmr", "DLmw"),
          "branch_misses": ("Bcm", "Bim")}


def _first_rows(plan: Plan, rows: list[Json]) -> dict[Case, Json]:
    """The first row of each case that can be counted. The others' rows are told why not."""
    failed = {row["name"] for row in rows if row.get("error_occurred")}
    first = {}
    for row in rows:
        case = Case.parse(row["name"])
        workload = plan.workloads[case.workload]
        if (row["repetition_index"] or row["name"] in failed or workload.has("probe", "overhead")
                or workload.parameters.keys() & {"working_set", "build"}
                or case.implementation == plan.twin.name):
            continue
        if workload.has("real-clock"):
            row["uncounted"] = "on the real clock, a count would not repeat"
        elif workload.has("polled"):
            row["uncounted"] = "callgrind does not see the kernel"
        else:
            first[case] = row
    return first


def _processes(plan: Plan, rows: dict[Case, Json]) -> list[tuple[str, tuple[list[Case], Settings]]]:
    """A slow structure is counted on excerpts. Their share is the one that was timed, rounded
    down to a power of 16 so that the next run very likely counts the same ones."""
    groups = defaultdict(list)
    for case, row in rows.items():
        most = min(row["timed_share"], 1 / 16) if row["slow"] else 1
        share = 16.0**math.floor(math.log(most, 16))
        groups[case.workload, share].append(case)
    settings = replace(plan.settings, seed=SEED, probes_queues=False)
    return [(name, (cases, replace(settings, timed_share=share)))
            for (name, share), cases in groups.items()]


def add(results: list[Json], plan: Plan, engine: Engine, counting_engine: Path | None,
        counts_all: bool) -> None:
    rows = _first_rows(plan, results)
    short = {}
    for case, row in rows.items():
        if counts_all or row["seconds"] <= COUNTABLE_SECONDS or plan.workloads[case.workload].trace:
            short[case] = row
        else:
            row["uncounted"] = "too slow under callgrind; --max-seconds 0 counts it"

    wanted = INSTRUCTIONS | (MISSES if counting_engine else {})
    for name, work in progress.through("counting instructions", _processes(plan, short)):
        for case, events in engine.simulate(plan.workloads[name], *work, len(wanted) > 1).items():
            rows[case] |= {key: sum(events.get(event, 0) for event in parts)
                           for key, parts in wanted.items()}
    for row in short.values():
        if "instructions" not in row:
            row["uncounted"] = ("interrupted" if interruption.is_asked() else
                                "it failed under callgrind")
    if not counting_engine:
        return
    engine = replace(engine, path=counting_engine)
    for name, work in progress.through("counting visits", _processes(plan, rows)):
        for row in engine.measure(plan.workloads[name], *work)["benchmarks"]:
            rows[Case.parse(row["name"])] |= {
                key: row[key] for key in ("visits", "comparisons") if key in row}
