"""Turns the rows of a results file into samples, decides which count, and writes samples.csv."""

import csv
import io
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from .. import Json
from ..case import Case, Task
from .catalogue import Catalogue, is_figure

ENOUGH = 3  # With two samples, an interval reaches thirteen standard errors either way.
_DISAGREEMENT = 1.5  # Two times that differ by this factor give an interval of 170 to 1.
# What --explain counts, and what the probes report, each with its label.
COUNTS = {"instructions": "instructions", "l1_misses": "L1 misses",
          "ll_misses": "last-level misses", "branch_misses": "branch misses",
          "visits": "entries visited", "comparisons": "key comparisons"}
PROBED = {
    "pass_p50_ns": "pass, p50", "pass_p99_ns": "pass, p99", "pass_p999_ns": "pass, p99.9",
    "pass_worst_ns": "pass, worst", "bytes_per_timer": "bytes for each timer",
    "allocations_per_timer": "allocations for each timer",
    "allocations_per_churn": "allocations for each churn",
    "resident_bytes_per_timer": "bytes each, when armed",
    "resident_churned_bytes_per_timer": "after 10n cancels",
    "resident_ended_bytes_per_timer": "after all have ended",
    "handle_bytes": "of which the caller's handle", "worst_arm_ns": "longest arming",
    "worst_cancel_ns": "longest cancel", "worst_idle_pass_ns": "longest pass, nothing due",
    "worst_busy_pass_ns": "longest pass that fires", "late_p50_ns": "late, p50",
    "late_p99_ns": "late, p99", "late_p999_ns": "late, p99.9", "late_worst_ns": "late, worst",
    "early_share": "share fired early", "wakeups_per_firing": "wake-ups for each firing",
    "request_cpu_ns": "processor time for a request", "busy_share": "share of a core",
    "requests_per_pass": "requests in a pass", "latency_p50_ns": "latency, p50",
    "latency_p99_ns": "latency, p99", "latency_p999_ns": "latency, p99.9",
    "sent_late_p99_ns": "sent late, p99", "requests": "requests"}
_COLUMNS = ("real_time", "cpu_time", "overhead_ns", "bare_ns", "disturbed", "timed_share",
            "first_lap", *COUNTS, *PROBED)


@dataclass
class Sample:
    case: Case
    repetition: int | None
    figures: dict[str, float] = field(default_factory=dict)
    left_out: str = ""  # Why it does not count.
    measure: str = "real_time"  # The figure that stands for it in the report.


def _parse(catalogue: Catalogue, row: Json) -> Sample:
    """Raises ValueError if the row is damaged."""
    match row:
        case {"name": str(name), "error_message": str(reason)}:
            sample = Sample(Case.parse(name), None, left_out=reason or "failed")
        case {"name": str(name), "repetition_index": int(repetition), "time_unit": "ns",
              "real_time": int() | float()}:
            sample = Sample(Case.parse(name), repetition, {
                key: value for key, value in row.items()
                if isinstance(value, (int, float)) and math.isfinite(value)})
        case _:
            raise ValueError(f"this is not a case's result: {str(row)[:100]}")
    case, figures = sample.case, sample.figures
    workload = catalogue.workloads.get(case.workload)
    if not workload or case.implementation not in catalogue.implementations:
        raise ValueError(f"{case} is not a case of its catalogue")
    if sample.left_out:
        return sample
    for counter, value in figures.items():
        if not is_figure(value) and counter != "overhead_ns":
            raise ValueError(f"{case} has the {counter} {value}")
    if workload.kind == "overhead":
        sample.measure = "overhead_ns"
        if not abs(figures.get("overhead_ns", math.nan)) < 1e15 or figures.get("bare_ns", 0) <= 0:
            raise ValueError(f"{case} lacks its overhead_ns or its bare_ns")
    elif workload.kind != "probe" and not 1e-3 < row["real_time"] < 1e15:
        raise ValueError(f"{case} has the time {row['real_time']}")
    if "recorded" in workload.traits and figures.get("slow") and figures.get("timed_share") == 1:
        figures.setdefault("first_lap", 1)  # Release 1.1 had no counter for it.
    return sample


def _is_unlike_the_whole(sample: Sample, shape: Json) -> bool:
    """An excerpt of a scaled trace may be a single pass, and passes differ widely. A list's cost
    goes by passes, so an excerpt with too many or too few of them for its rows misleads."""
    figures = sample.figures
    if figures.get("timed_share", 1) == 1 or not figures.get("passes") or not shape.get("passes"):
        return False
    ratio = figures["operations"] / figures["passes"] / (shape["rows"] / shape["passes"])
    return bool(max(ratio, 1 / ratio) > _DISAGREEMENT)


def _set_disturbed_aside(samples: list[Sample], kind: str) -> None:
    """A sample that lost the processor has a wall time that is too long. If too few of a case's
    others are left, they all count by processor time, which another program bends far less."""
    disturbed = [each for each in samples if each.figures.get("disturbed")]
    if disturbed and len(samples) - len(disturbed) < ENOUGH and kind != "probe" and all(
            each.figures.get("cpu_time", 0) > 0 for each in samples):
        for each in samples if kind != "overhead" else ():
            each.measure = "cpu_time"
    else:
        for each in disturbed:
            each.left_out = "disturbed: other work took the processor"


def judged(catalogue: Catalogue, rows: Iterable[Json]) -> list[Sample]:
    tasks: dict[Task, dict[Case, list[Sample]]] = defaultdict(lambda: defaultdict(list))
    found = [_parse(catalogue, row) for row in rows]
    for sample in found:
        tasks[sample.case.task][sample.case].append(sample)
        workload = catalogue.workloads[sample.case.workload]
        if "scale" in workload.parameters and _is_unlike_the_whole(sample, workload.shape):
            sample.left_out = "skipped: too slow to time whole, and its excerpt is unlike the whole"
    for task, cases in tasks.items():
        kind = catalogue.workloads[task.workload].kind
        for case, samples in cases.items():
            # If a case was given up once, its other samples would be only its fastest.
            if reasons := [each.left_out for each in samples if each.left_out]:
                for each in samples:
                    each.left_out = min(reasons, key=lambda text: not text.startswith("failed"))
            elif len({each.repetition for each in samples}) < len(samples):
                raise ValueError(f"{case} has a repetition twice")
            else:
                _set_disturbed_aside(samples, kind)
        kept = [[each for each in samples if not each.left_out] for samples in cases.values()]
        needed = min(ENOUGH, max(map(len, kept)))
        for samples in kept if kind != "probe" else ():
            times = [each.figures[each.measure] for each in samples if kind != "overhead"]
            disagree = len(times) == 2 and max(times) > _DISAGREEMENT * min(times)
            for each in samples if disagree or len(samples) < needed else ():
                each.left_out = (f"too few samples: its two differ by over {_DISAGREEMENT} times"
                                 if disagree else f"too few samples: it has {len(samples)}")
    return found


def csv_text(rows: list[Mapping[str, object]], float_form: str = ".8g") -> str:
    def text(value: object) -> object:
        if isinstance(value, float):
            return "" if math.isnan(value) else format(value, float_form)
        is_formula = isinstance(value, str) and value.startswith(tuple("=+-@\t\r"))
        return f"'{value}" if is_formula else value

    header = list(dict.fromkeys(key for row in rows for key in row))
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(text, header))
    writer.writerows([text(row.get(key)) for key in header] for row in rows)
    return file.getvalue()


def as_csv(catalogue: Catalogue, samples: Iterable[Sample]) -> str:
    def columns(sample: Sample) -> Mapping[str, object]:
        workload, figures = catalogue.workloads[sample.case.workload], sample.figures
        return {**sample.case._asdict(), "repetition": sample.repetition,
                "seed": figures.get("seed"),
                "role": catalogue.implementations[sample.case.implementation].role,
                "suite": workload.suite_at(sample.case.n), "kind": workload.kind,
                "loop": workload.loop,
                **{key: workload.parameters.get(key) for key in ("scale", "working_set", "build")},
                "weight": catalogue.weight(workload.name),
                "unit": workload.unit, "counts": int(not sample.left_out),
                "left_out": sample.left_out, "measure": sample.measure if figures else "",
                "ns": figures.get(sample.measure), **{key: figures.get(key) for key in _COLUMNS}}

    return csv_text(list(map(columns, samples)), float_form="")
