"""Carries out a plan, and saves the results as it goes."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from .. import Json, say
from ..case import Case, Task
from . import interruption, machine
from .engine import Crash, Engine
from .plan import Plan
from .progress import Progress

SAVE_SECONDS = 10
# The machine counts as busy once most of this many samples in a row have lost the processor.
SAMPLES_WATCHED = 6


def _failure(case: Case, cause: str) -> Json:
    return {"name": str(case), "run_name": str(case), "run_type": "iteration", "threads": 1,
            "error_occurred": True, "error_message": f"failed: {cause}", "iterations": 0,
            "real_time": 0.0, "cpu_time": 0.0, "time_unit": "ns"}


class Measurement:
    def __init__(self, engine: Engine, plan: Plan, save: Callable[["Measurement"], None],
                 check_inputs: Callable[[], None]) -> None:
        self._engine = engine
        self._plan = plan
        self._save = save
        self._check_inputs = check_inputs
        self._started = time.monotonic()
        self._saved_at = -math.inf
        self._machine_is_busy = False
        self.context: Json = {}  # Google Benchmark's.
        self.rows: list[Json] = []
        self.progress = Progress("", 0)

    def seconds(self) -> float:
        return time.monotonic() - self._started

    def _sample(self, cases: list[Case], seed: int) -> list[Json]:
        # On a busy machine a second try would fare no better.
        settings = replace(self._plan.settings, seed=seed,
                           probes_queues=seed == self._plan.settings.seed,
                           tries=1 if self._machine_is_busy else self._plan.settings.tries)
        try:
            results = self._engine.measure(self._plan.workloads[cases[0].workload], cases, settings)
        except Crash as crash:
            return [_failure(case, str(crash)) for case in cases if not interruption.is_asked()]
        self._check_inputs()
        self.context = results["context"] | self.context
        return [row for row in results["benchmarks"]
                if row.get("error_message") != "skipped: interrupted"
                and not (interruption.is_asked() and row.get("error_occurred"))]

    def _watch_machine(self) -> None:
        disturbed = sum(row.get("disturbed", 0) for row in self.rows[-SAMPLES_WATCHED:])
        self._machine_is_busy = 2 * disturbed >= SAMPLES_WATCHED
        if self._machine_is_busy:
            self.progress.clear()
            machine.warn_once("the samples keep losing the processor to other work")

    def _repeat(self, cases: list[Case], repetition: int) -> None:
        """Runs the cases of one task in one process, but for those that have been given up."""
        given_up = {row["name"] for row in self.rows if row.get("error_occurred")}
        if not (cases := [case for case in cases if str(case) not in given_up]):
            return
        seed = self._plan.settings.seed + repetition
        self.rows += [row | {"repetition_index": repetition, "seed": seed}
                      for row in self._sample(cases, seed)]
        self._watch_machine()
        if self.rows and self.seconds() - self._saved_at > SAVE_SECONDS:
            self._save(self)
            self._saved_at = self.seconds()

    def run(self) -> None:
        """Repetitions are the outer loop, so that a slow minute does not fall on one workload."""
        cases_of: dict[Task, list[Case]] = {}
        for case in self._plan.cases:
            cases_of.setdefault(case.task, []).append(case)
        repetitions = self._plan.repetitions
        steps = [(repetition, task) for repetition in range(max(repetitions.values()))
                 for task in cases_of if repetition < repetitions[task.workload]]
        say(f"Measuring {len(self._plan.cases)} cases. Ctrl-C stops, and keeps what is finished.")
        self.progress = Progress("measuring", len(steps))
        for repetition, task in steps:
            if interruption.is_asked():
                return
            self.progress.begin_step(task.workload)
            self._repeat(cases_of[task], repetition)
