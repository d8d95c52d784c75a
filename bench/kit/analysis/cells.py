"""Works out one cell of a table: a measure, over some tasks, alone or against a baseline."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from . import estimates, measures, wording
from .estimates import MATTERS, Estimate, Noise, Samples
from .measures import Mean, Median

Sample = Any  # A row of a run's table, as a named tuple.
Task = tuple[str, int]
_ONE = Estimate(1, 1, 1, 1)
# Counts have no noise, and the bare pass of a whole one ran in the same process.
_NO_FLOOR = Noise(1, 1, 0)


@dataclass(frozen=True)
class Cell:
    text: str = ""
    estimate: Estimate | None = None  # For a ratio, it is the implementation's over the baseline's.
    interval: str = ""
    verdict: str = ""
    remarks: tuple[str, ...] = ()  # What the figure must be marked with.
    is_partial: bool = False  # It lacks some of the tasks.

    @property
    def value(self) -> float:
        return self.estimate.value if self.estimate else math.nan

    @property
    def factor(self) -> float:
        return max(self.value, 1 / self.value)

    @property
    def in_words(self) -> str:
        return self.text.replace("×", " times")

    @property
    def matters(self) -> bool:
        """The one rule for every sentence."""
        return self.verdict in ("faster", "slower") and self.factor >= MATTERS


@dataclass(frozen=True)
class Column:
    heading: str
    implementation: str = ""  # Empty if the rows name it.
    measure: str = "ns"
    baseline: str = ""  # With one, the cells are ratios. Its own cell shows its figure.
    where: str = ""  # A query that narrows the samples of each row.
    words: Callable[[Estimate], tuple[Estimate, str]] = wording.faster
    is_worst: bool = False  # The ratio on the worst task, in place of the mean.


def _usable(samples: Sequence[Sample], measure: str) -> list[Sample]:
    needs_the_clock = measures.needs_the_clock(measure)
    return [each for each in samples if (each.counts if needs_the_clock else not each.is_given_up)
            and not math.isnan(getattr(each, measure))]


def _by_task(samples: Sequence[Sample], measure: str) -> dict[Task, Samples]:
    found: dict[Task, Samples] = {}
    for each in samples:
        found.setdefault((each.workload, each.n), {})[each.repetition] = getattr(each, measure)
    if isinstance(measures.ALL[measure], Median):
        return {task: {0: statistics.median(own.values())} for task, own in found.items()}
    return found


def _is_overhead(samples: Sequence[Sample], measure: str) -> bool:
    """Then a sample may be zero or less, and means are arithmetic."""
    return samples[0].kind == "overhead" and measure in ("ns", "overhead_median_ns")


def _for_logarithms(samples: Sequence[Sample], measure: str) -> dict[Task, Samples]:
    found = _by_task(samples, measure)
    if _is_overhead(samples, measure):
        found = {task: estimates.as_times(own) for task, own in found.items()}
    return {task: own for task, own in found.items() if own and min(own.values()) > 0}


def _alone(samples: Sequence[Sample], name: str) -> Cell:
    measure, tasks = measures.ALL[name], _by_task(samples, name)
    if isinstance(measure, Median):
        medians = [tasks[task][0] for task in sorted(tasks, key=lambda task: task[1])]
        value = measure.over_tasks(medians)
        return Cell(measure.text(value), Estimate(value, math.nan, math.nan, 1))
    found = estimates.mean_ratio([(own, dict.fromkeys(own, 1.0))
                                  for own in _for_logarithms(samples, name).values()])
    if _is_overhead(samples, name) and len(tasks) == 1:
        found = estimates.mean([getattr(each, name) for each in samples])
    if not found:
        return Cell("near zero")
    found = found.scaled(measure.factor)
    return Cell(wording.figure(found), found, wording.interval(found))


def _ratio(own: Sequence[Sample], others: Sequence[Sample], column: Column, noise: Noise) -> Cell:
    first, second = (_for_logarithms(samples, column.measure) for samples in (own, others))
    pairs = {task: (first[task], second[task]) for task in first if task in second}
    if not pairs:
        return Cell("near zero")
    ratios = {task: estimates.ratio(*pair) for task, pair in pairs.items()}
    about = {(each.workload, each.n): each for each in own}
    worst = max(ratios, key=lambda task: ratios[task].value)
    found = ratios[worst] if column.is_worst or len(pairs) == 1 else estimates.mean_ratio(
        list(pairs.values()), [about[task].weight for task in pairs])
    assert found
    if column.measure == "whole_pass" or not measures.needs_the_clock(column.measure):
        noise = _NO_FLOOR
    shown, words = column.words(found)
    is_mean = isinstance(measures.ALL[column.measure], Mean)
    if column.is_worst:
        words += f" on {about[worst].label}"
    text = wording.number(shown.value, 2) if column.measure == "whole_pass" else (
        wording.figure(shown) if is_mean else wording.number(shown.value))
    # A probe's medians have neither an interval nor a floor to judge them by.
    verdict = noise.verdict(found) if is_mean or noise is _NO_FLOOR else ""
    return Cell(text + words, found, wording.interval(shown), verdict)


def _remarks(cell: Cell, used: Sequence[Sample], measure: str) -> list[str]:
    if not cell.estimate or isinstance(measures.ALL[measure], Median):
        return []
    cases: dict[tuple[object, ...], list[float]] = {}
    for each in used if _is_overhead(used, measure) else ():
        cases.setdefault((each.workload, each.n, each.implementation), []).append(each.ns)
    return [*["one run"] * (cell.estimate.count == 1),
            *["overhead near zero"] * any(estimates.mean(own).low <= 0 for own in cases.values()),
            *sorted({remark for each in used for remark in each.remarks.split("; ") if remark})]


def make(samples: Sequence[Sample], column: Column, noise: Noise) -> Cell:
    """`samples` are those of a row, under every implementation. All were measured in one way."""
    own = [each for each in samples if column.implementation in ("", each.implementation)]
    others = [each for each in samples if each.implementation == column.baseline]
    used, used_others = _usable(own, column.measure), _usable(others, column.measure)
    if any(each.left_out.startswith("failed") for each in own):
        return Cell("failed")  # A mean of its other tasks would rank what is wrong.
    if not used:  # The first word of the reason, as in "skipped", if it has one.
        return Cell(min((each.left_out.partition(":")[0] for each in own), default=""))
    if column.baseline and not used_others:
        return Cell("no baseline")

    measure = measures.ALL[column.measure]
    tasks = set(_by_task(used, column.measure))
    if column.baseline and column.baseline != column.implementation:
        cell = _ratio(used, used_others, column, noise)
        tasks &= _for_logarithms(used_others, column.measure).keys()
        tasks &= _for_logarithms(used, column.measure).keys()
        used = [each for each in used + used_others if (each.workload, each.n) in tasks]
    elif column.is_worst:
        return Cell()
    else:
        cell = _alone(used, column.measure)
    remarks = [*[cell.verdict] * (cell.verdict in ("tie", "inconclusive")),
               *_remarks(cell, used, column.measure)]
    wanted = {(each.workload, each.n) for each in samples
              if each.is_given_up or not math.isnan(getattr(each, column.measure))}
    if cell.estimate and len(tasks) < len(wanted):
        cell = replace(cell, is_partial=True)
        remarks.append(f"on {len(tasks)} of {len(wanted)}")
    if column.baseline and column.baseline == column.implementation:
        unit = measure.unit if isinstance(measure, Mean) else ""
        cell = replace(cell, text=f"{cell.text} {unit}".strip(), estimate=_ONE)
    return replace(cell, remarks=tuple(remarks))
