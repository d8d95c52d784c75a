"""The columns of the samples that a table can show, and how each is summed up."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from .wording import duration, number


@dataclass(frozen=True)
class Mean:
    """A measure that is shown with its interval."""
    label: str
    unit: str = "ns"
    factor: float = 1  # From the samples' unit to that one.


@dataclass(frozen=True)
class Median:
    """A counter, of which a case has the median."""
    label: str
    text: Callable[[float], str] = number
    over_tasks: Callable[[list[float]], float] = statistics.fmean  # Smallest n first.


def _percentiles(start: str, label: str, *ends: str) -> dict[str, Median]:
    return {f"{start}_{end}_ns": Median(f"{label}, {end.replace('999', '99.9')}", duration)
            for end in ends}


_WHOLE, _SHARE = "{:,.0f}".format, "{:.1%}".format
TIMES = {"ns": Mean("time"), "pass_ns": Mean("time of a pass"),
         "core_percent": Mean("share of a core", "%"), "whole_pass": Mean("whole pass", ""),
         "overhead_median_ns": Mean("overhead by medians")}
COUNTS = {"instructions": Median("instructions"), "l1_misses": Median("L1 misses"),
          "ll_misses": Median("last-level misses"), "branch_misses": Median("branch misses"),
          "visits": Median("entries visited"), "comparisons": Median("key comparisons")}
OF_QUEUES = {"bytes_per_timer": Median("bytes for each timer", over_tasks=itemgetter(-1)),
             "longest_call_ns": Median("longest call", duration, max),
             "vain_wakes_per_pass": Median("vain wake-ups in a pass", partial(number, digits=2))}
OF_PROBES: dict[str, Mean | Median] = {
    **_percentiles("pass", "pass", "p50", "p99", "p999", "worst"),
    **_percentiles("late", "late", "p50", "p99", "p999", "worst"),
    "early_share": Median("share fired early"),
    "wakeups_per_firing": Median("wake-ups for each firing"),
    "allocations_per_timer": Median("allocations for each timer"),
    "allocations_per_churn": Median("allocations for each churn"),
    "resident_bytes_per_timer": Median("bytes each, when armed"),
    "resident_churned_bytes_per_timer": Median("after 10n cancels"),
    "resident_ended_bytes_per_timer": Median("after all have ended"),
    "handle_bytes": Median("of which the caller's handle"),
    "worst_arm_ns": Median("longest arming", duration),
    "worst_cancel_ns": Median("longest cancel", duration),
    "worst_idle_pass_ns": Median("longest pass, nothing due", duration),
    "worst_busy_pass_ns": Median("longest pass that fires", duration),
    "request_cpu_ns": Mean("processor µs for a request", "µs", 1e-3),
    "latency_p50_ns": Mean("latency µs, p50", "µs", 1e-3),
    "latency_p99_ns": Mean("latency µs, p99", "µs", 1e-3),
    "latency_p999_ns": Mean("latency µs, p99.9", "µs", 1e-3),
    **_percentiles("sent_late", "sent late", "p99"),
    "busy_share": Median("share of a core"), "requests_per_pass": Median("requests in a pass")}
OF_TRACES = {
    "trace_rows": Median("rows", _WHOLE), "trace_seconds": Median("seconds"),
    "mean_timers": Median("mean timers", _WHOLE), "n": Median("peak timers", _WHOLE),
    "median_operations_per_pass": Median("median operations in a pass", _WHOLE),
    "mean_operations_per_pass": Median("mean operations in a pass", partial(number, digits=2)),
    "distinct_delays": Median("distinct delays", _WHOLE),
    "cancelled_share": Median("cancelled", _SHARE), "moved_share": Median("moved", _SHARE),
    "fired_share": Median("fired", _SHARE)}
OF_CASES = ["ns", *COUNTS, *OF_QUEUES, *OF_PROBES]
ALL: dict[str, Mean | Median] = {**TIMES, **COUNTS, **OF_QUEUES, **OF_PROBES, **OF_TRACES}


def needs_the_clock(measure: str) -> bool:
    """The others are right even in a sample that lost the processor."""
    return measure in TIMES or measure.endswith("_ns") and measure != "longest_call_ns"
