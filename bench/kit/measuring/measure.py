"""Carries out a plan, and saves the results as it goes."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import Json, say, store
from ..case import Case
from ..inputs.snapshot import Snapshot
from . import interruption, progress
from .engine import Crash, Engine
from .machine import OtherWork
from .plan import Plan

SAVE_SECONDS = 10
# The machine counts as busy once most of this many samples in a row have lost the processor.
SAMPLES_WATCHED = 6


@dataclass
class Results:
    folder: Path
    snapshot: Snapshot
    manifest: Json
    context: Json  # Google Benchmark's is added to it.
    rows: list[Json] = field(default_factory=list)
    other_work: OtherWork = field(default_factory=OtherWork)
    saved_at: float | None = None

    def save(self) -> None:
        """Until there is something to save, a run that is to be overwritten stays as it is."""
        if not self.rows:
            return
        self.manifest |= {"seconds": round(time.monotonic() - self.other_work.started),
                          "busy": round(self.other_work.cores(), 2)}
        if is_first := self.saved_at is None:
            store.clear(self.folder)
        store.save(self.folder, self.context, self.manifest, self.rows)
        self.saved_at = time.monotonic()
        for files in self.snapshot.files.values() if is_first else ():
            for place in files.values():
                store.keep(self.folder, place, self.snapshot.folder / place)


def _failure(case: Case, cause: str) -> Json:
    return {"name": str(case), "run_name": str(case), "run_type": "iteration", "threads": 1,
            "error_occurred": True, "error_message": f"failed: {cause}", "iterations": 0,
            "real_time": 0.0, "cpu_time": 0.0, "time_unit": "ns"}


def _sample(engine: Engine, plan: Plan, results: Results, cases: list[Case],
            seed: int) -> list[Json]:
    settings = replace(plan.settings, seed=seed, probes_queues=seed == plan.settings.seed)
    disturbed = sum(row.get("disturbed", 0) for row in results.rows[-SAMPLES_WATCHED:])
    if 2 * disturbed >= SAMPLES_WATCHED:  # On a busy machine a second try would fare no better.
        settings = replace(settings, tries=1)
    try:
        answer = engine.measure(plan.workloads[cases[0].workload], cases, settings)
    except Crash as crash:
        answer = {"context": {}, "benchmarks": [_failure(case, str(crash)) for case in cases]}
    if engine.classic_library:
        results.snapshot.check_unchanged(engine.classic_library)
    results.context = answer["context"] | results.context
    return [row for row in answer["benchmarks"]
            if row.get("error_message") != "skipped: interrupted"
            and not (interruption.is_asked() and row.get("error_occurred"))]


def run(engine: Engine, plan: Plan, results: Results) -> None:
    """The cases of a workload at one size share a process. Repetitions are the outer loop, so that
    a slow minute does not fall on one workload."""
    together = defaultdict(list)
    for case in plan.cases:
        together[case.workload, case.n].append(case)
    steps = [(name, (repetition, cases)) for repetition in range(max(plan.repetitions.values()))
             for (name, _), cases in together.items() if repetition < plan.repetitions[name]]
    say(f"Measuring {len(plan.cases)} cases. Ctrl-C stops, and keeps what is finished.")
    for _, (repetition, cases) in progress.through("measuring", steps):
        given_up = {row["name"] for row in results.rows if row.get("error_occurred")}
        if cases := [case for case in cases if str(case) not in given_up]:
            seed = plan.settings.seed + repetition
            results.rows += [row | {"repetition_index": repetition, "seed": seed}
                             for row in _sample(engine, plan, results, cases, seed)]
        if results.saved_at is None or time.monotonic() - results.saved_at > SAVE_SECONDS:
            results.save()
