"""Loads a saved run, checks it, and offers its samples by case. See __init__.py for the terms."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from .. import Json, Refusal
from . import estimates, migration, samples
from .. import store
from ..case import Case, Task
from .catalogue import Catalogue, is_figure, require
from .estimates import Estimate, Noise, Samples

EXCERPTS, FIRST_LAP, BUSY = "timed on excerpts", "cold first lap", "busy machine"
REAL_POLL, NEAR_ZERO = "real poll", "overhead near zero"
# The settings that change what the workloads do.
WORK_SETTINGS = ("operations per pass", "cancel share", "durations")
_MANIFEST_FACTS = ("command", "repeat", "date", "seconds", "busy", "commit", "sources", "compiler",
                   "flags", "cpu", "system", "seed", "baseline")
_CONTEXT_FACTS = ("version", "default timer", "poller", *WORK_SETTINGS, "effort")


@dataclass(frozen=True)
class Source:
    """One results file: where it is, and how its run was made."""
    path: Path
    context: Json
    manifest: Json

    @property
    def machine(self) -> tuple[str, str]:
        return str(self.context.get("host_name")), str(self.manifest.get("cpu"))

    @cached_property
    def facts(self) -> dict[str, str]:
        found = {key: self.manifest.get(key) for key in _MANIFEST_FACTS}
        found |= self.manifest.get("environment", {})
        found |= {key: self.context.get("ae_" + key.replace(" ", "_")) for key in _CONTEXT_FACTS}
        found |= {each["name"]: each.get("version")
                  for each in self.manifest["catalogue"]["implementations"]
                  if each["role"] == "peer"}
        return {key: str(value) for key, value in (found | self.manifest["inputs"]).items()
                if value not in (None, "")}


@dataclass
class Run:
    """The results of one run, or of several that were merged. Twins are used only for `noise`."""
    sources: list[Source]
    catalogue: Catalogue
    rows: list[Json]
    counters: dict[Case, dict[str, Samples]] = field(default_factory=dict)
    reasons: dict[Case, str] = field(default_factory=dict)  # Why a case has no result.
    uncounted: dict[Case, str] = field(default_factory=dict)  # Why a case has no COUNTS.
    disturbed: Counter[Case] = field(default_factory=Counter)  # The samples left out for that.
    twins: list[tuple[Samples, Samples]] = field(default_factory=list)
    selection: str = ""  # The flags that narrowed the run, if any did.
    baseline: str = ""  # What the user wants the ratio tables to be taken against.
    parameters: Json = field(default_factory=dict)  # For a part of a sweep: its values.

    @cached_property
    def noise(self) -> Noise:
        return estimates.noise(self.twins)

    @cached_property
    def _cases(self) -> dict[str, set[Case]]:
        found: dict[str, set[Case]] = {name: set() for name in self.catalogue.workloads}
        for case in (*self.counters, *self.reasons):
            found[case.workload].add(case)
        return {name: cases for name, cases in found.items() if cases}

    def has(self, workload: str, trait: str) -> bool:
        return trait in self.catalogue.workloads[workload].traits

    def workloads(self, *traits: str, without: str = "") -> list[str]:
        """The workloads that ran and have all these traits, but not the trait `without`."""
        return [name for name in self._cases
                if all(self.has(name, trait) for trait in traits) and not self.has(name, without)]

    def implementations(self, workloads: Iterable[str] | None = None,
                        roles: Iterable[str] | None = None) -> list[str]:
        present = {case.implementation for name in (self._cases if workloads is None else workloads)
                   for case in self._cases.get(name, ())}
        return [name for name, each in self.catalogue.implementations.items()
                if name in present and (roles is None or each.role in roles)]

    def strategies(self, workloads: Iterable[str] | None = None) -> list[str]:
        return self.implementations(workloads, ("strategy", "outside"))

    def sizes(self, workload: str) -> list[int]:
        return sorted({case.n for case in self._cases.get(workload, ())})

    def tasks(self, workloads: Iterable[str]) -> list[Task]:
        return [Task(name, n) for name in workloads for n in self.sizes(name)]

    def timed_tasks(self) -> list[Task]:
        """The tasks to rank implementations on: no probes, overhead or controls, and each trace
        only once, even if it was replayed both with the real poll and with a stub."""
        return [task for task in self.tasks(self.workloads(without="probe"))
                if (task.n or self.has(task.workload, "recorded"))
                and not self.has(task.workload, "overhead")
                and self.catalogue.workloads[task.workload].polled_from not in self._cases]

    def yardstick(self, among: list[str]) -> str:
        """The implementation that the others' times are divided by."""
        preferred = (self.baseline, self.catalogue.default, self.catalogue.reference, *among)
        return next((name for name in preferred if name in among), "")

    def failures(self) -> list[Case]:
        return [case for case, reason in self.reasons.items() if reason.startswith("failed")]

    def samples(self, case: Case, counter: str = "ns") -> Samples:
        """The counter "ns" holds the times that count, or an overhead's stand-ins. For overhead,
        "pass" is the whole pass as a multiple of the bare one."""
        return self.counters.get(case, {}).get(counter, {})

    def median(self, case: Case, counter: str) -> float | None:
        samples = self.samples(case, counter)
        return statistics.median(samples.values()) if samples else None

    def time(self, case: Case) -> Estimate | None:
        return estimates.geometric_mean(self.samples(case).values())

    def times(self, workload: str, implementation: str) -> dict[int, Estimate]:
        return {n: time for n in self.sizes(workload)
                if (time := self.time(Case(workload, implementation, n)))}

    def ratio(self, case: Case, other: str) -> Estimate | None:
        """How many times as long the case takes as the same work under `other`."""
        return estimates.ratio(self.samples(case), self.samples(case.under(other)))

    def is_slower(self, case: Case, other: str) -> bool:
        ratio = self.ratio(case, other)
        return ratio is not None and self.noise.verdict(ratio) == "slower"

    def ranking(self, task: Task, among: Iterable[str]) -> list[str]:
        """The implementations that have a time for the task, fastest first."""
        times = {name: time.value for name in among if (time := self.time(task.under(name)))}
        return sorted(times, key=times.__getitem__)

    def remarks(self, *cases: Case) -> list[str]:
        """What a figure that rests on these cases must be marked with."""
        def applies(case: Case) -> dict[str, bool]:
            overheads = list(self.samples(case, "overhead_ns").values())
            return {EXCERPTS: min(self.samples(case, "timed_share").values(), default=1) < 1,
                    FIRST_LAP: any(self.samples(case, "first_lap").values()),
                    BUSY: any(self.samples(case, "disturbed").values()),
                    REAL_POLL: any(self.samples(case, "real_poll").values())
                    and self.has(case.workload, "stub-poll"),
                    NEAR_ZERO: bool(overheads) and estimates.mean(overheads).low <= 0}

        return sorted({remark for case in cases for remark, does in applies(case).items() if does})

    def pass_time(self, case: Case) -> Estimate | None:
        """For a trace: the time of its rows, shared among its passes."""
        shape, time = self.catalogue.trace_of(case.workload).shape, self.time(case)
        return time and time.scaled((shape.get("rows") or 1) / (shape.get("passes") or 1))

    def core_share(self, case: Case) -> Estimate | None:
        """The share of one core that the case would take over its trace's duration."""
        shape = self.catalogue.trace_of(case.workload).shape
        rows_per_ns = shape.get("rows", 0) / (shape.get("duration_ns") or math.inf)
        return estimates.geometric_mean(time * rows_per_ns for time in self.samples(case).values())


def _add(run: Run, sample: samples.Sample, repetition: int) -> None:
    figures = sample.figures
    if sample.left_out:
        # Counts and bytes do not depend on the clock.
        figures = {key: value for key, value in figures.items() if not key.endswith("_ns")
                   and key in (*samples.COUNTS, *samples.PROBED, "retaken")}
    elif sample.measure == "overhead_ns":
        figures = figures | {"pass": max(1 + figures["overhead_ns"] / figures["bare_ns"], 1e-3)}
    elif not run.has(sample.case.workload, "probe"):
        figures = figures | {"ns": figures[sample.measure]}
    for counter, value in figures.items():
        run.counters.setdefault(sample.case, {}).setdefault(counter, {})[repetition] = value


def assemble(sources: list[Source], catalogue: Catalogue, rows: list[Json]) -> Run:
    run = Run(sources, catalogue, rows, baseline=str(sources[0].manifest.get("baseline") or ""))
    judged = samples.judged(catalogue, rows)
    measured = {sample.case for sample in judged if not sample.left_out}
    given_up = {sample.case for sample in judged if sample.repetition is None}
    times: dict[Case, Samples] = defaultdict(dict)
    for row, sample in zip(rows, judged):
        case, is_disturbed = sample.case, sample.left_out.startswith("disturbed")
        run.disturbed[case] += is_disturbed
        is_twin = catalogue.implementations[case.implementation].role == "twin"
        if case not in measured and not is_twin:
            run.reasons[case] = sample.left_out
        if "uncounted" in row:
            run.uncounted[case] = str(row["uncounted"])
        if sample.repetition is None or case in given_up:
            continue
        if not is_twin:
            _add(run, sample, sample.repetition)
        # Samples that are too few and disagree are noise too, and must raise the floor.
        if not is_disturbed and catalogue.workloads[case.workload].kind in ("stubbed", "polled"):
            times[case][sample.repetition] = sample.figures[sample.measure]
    run.twins = [(own, times.get(case.under(entry.twin_of), {})) for case, own in times.items()
                 if (entry := catalogue.implementations[case.implementation]).role == "twin"]
    for counters in run.counters.values():
        if "pass" in counters and "overhead_ns" in counters:
            counters["ns"] = estimates.as_times(counters["overhead_ns"])
    return run


def load(path: Path) -> Run:
    """`path` is a run's folder, or its results file."""
    file = store.results_file(path) if path.is_dir() else path
    if not file.is_file():
        raise Refusal(f"there is no saved run at {path}: {file.name} is missing")
    context, manifest, rows = store.read(file)
    try:
        if "catalogue" not in manifest:
            manifest["catalogue"] = migration.catalogue(context, manifest)
        for key, kind in ("complete", bool), ("inputs", dict):
            require(isinstance(manifest[key], kind), key, manifest[key])
        for key, kind in ("environment", dict), ("missing_peers", list):
            require(isinstance(manifest.get(key, kind()), kind), key, manifest.get(key))
        require(is_figure(manifest.get("busy", 0)), "busy", manifest.get("busy"))
        return assemble([Source(file, context, manifest)], Catalogue.parse(manifest["catalogue"]),
                        rows)
    except KeyError as error:
        raise Refusal(f"{file} is damaged: its manifest lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise Refusal(f"{file} is damaged: {error}") from None
