"""A section for each workload: its times, or a probe's counters."""

from collections.abc import Iterable
from functools import partial

from . import cells, explain, plots, scores
from ..case import Case, Task
from .document import Cell, Plot, Row, Section, Table, count_cell
from .results import Run
from .samples import PROBED
from .wording import duration, number

# With fewer samples than this, a percentile is only the worst under another name.
_SAMPLES_NEEDED = {"pass_p99_ns": ("passes", 100), "pass_p999_ns": ("passes", 1000),
                   "late_p99_ns": ("fired", 100), "late_p999_ns": ("fired", 1000),
                   "latency_p99_ns": ("requests", 100), "latency_p999_ns": ("requests", 1000)}
# These have tables of their own, with intervals. A median here would be a second value for each.
_END_TO_END = ("request_cpu_ns", "latency_p50_ns", "latency_p99_ns", "latency_p999_ns")
_PLOTTED_COUNTERS = {"pass_p99_ns": "p99 of a pass", "bytes_per_timer": "bytes for each timer"}


def probe_value(run: Run, case: Case, counter: str) -> float | None:
    if counter in _SAMPLES_NEEDED:
        count, needed = _SAMPLES_NEEDED[counter]
        if min(run.samples(case, count).values(), default=0) < needed:
            return None
    return run.median(case, counter)


def probe_text(counter: str, value: float) -> str:
    return duration(value) if counter.endswith("_ns") else number(value)


def _size(task: Task) -> Cell:
    return count_cell(task.n)


def times_table(run: Run, workload: str, detail: bool = False) -> Table:
    title = (f"{run.catalogue.label(workload)}: nanoseconds for each "
             f"{run.catalogue.workloads[workload].unit} among n timers")
    return cells.times(run, workload, title, "n", _size, run.tasks([workload]),
                       run.implementations([workload]), detail)


def probe_table(run: Run, name: str, title: str, heading: str, label_of: cells.Label,
                tasks: list[Task], counters: Iterable[str] = PROBED) -> Table:
    names, numbers = run.implementations(task.workload for task in tasks), []
    rows: list[Row] = []
    for task in tasks:
        cases = list(map(task.under, names))
        for counter in counters:
            values = {case: value for case in cases
                      if (value := probe_value(run, case, counter)) is not None}
            if values:
                rows.append([label_of(task), PROBED[counter], *(
                    Cell(probe_text(counter, values[case])) if case in values else
                    Cell("too few samples") if run.samples(case, counter) else
                    cells.absent(run, case) for case in cases)])
            numbers += [{**case._asdict(), "measure": counter, "median": value,
                         "least": min(run.samples(case, counter).values()),
                         "most": max(run.samples(case, counter).values())}
                        for case, value in values.items()]
    return Table(name, f"{title}: the median of the repetitions", [heading, "measure", *names],
                 rows, numbers, keys=2)


def tails_section(run: Run) -> Section:
    suites = [scores.tails(run, name) for name in scores.RECORDED]
    return Section("The tail of a pass", [], [
        probe_table(run, suite.name, f"A pass on {suite.title}, with the real poll", "trace",
                    suite.label, suite.tasks, ("pass_p50_ns", "pass_p99_ns", "pass_p999_ns"))
        for suite in suites], [], ["p99 needs 100 passes in a repetition, and p99.9 needs 1,000."])


def plot(run: Run, workload: str, counter: str, label: str) -> list[Plot]:
    if not any(value > 0 for case in run.counters if case.workload == workload and case.n
               for value in run.samples(case, counter).values()):
        return []
    return [Plot(workload, f"{workload}: {label}, with 95% intervals",
                 partial(plots.against_size, run, workload, counter, label))]


def section(run: Run, workload: str) -> Section:
    entry = run.catalogue.workloads[workload]
    title, notes = run.catalogue.label(workload), [entry.description]
    if entry.tail_from:
        return Section(title)
    if run.has(workload, "probe"):
        table = probe_table(run, workload, workload, "n", _size, run.tasks([workload]),
                            [counter for counter in PROBED if counter not in _END_TO_END])
        return Section(title, [], [table], [
            each for counter, label in _PLOTTED_COUNTERS.items()
            for each in plot(run, workload, counter, label)], notes)
    if entry.suite_at(0) in ("corpus", "held-out") or entry.polled_from:
        # Their times stand with the recorded traffic.
        return Section(title, [], [explain.table(run, workload)], [], notes)
    is_recorded = run.has(workload, "recorded")
    tables = [times_table(run, workload, detail=is_recorded),
              cells.ratios(run, f"{workload}-ratios", title, "n", _size, run.tasks([workload]),
                           run.implementations([workload])),
              explain.table(run, workload)]
    # The traces are drawn together, with the recorded traffic, and so are a search's visits.
    figures = [] if is_recorded else plot(run, workload, "ns", f"time for each {entry.unit}")
    if not run.has(workload, "search"):
        figures += explain.visits_plots(run, [workload])
    if run.has(workload, "control"):
        notes.append("n = 0 is the control: the same work without timers.")
    return Section(title, [], tables, figures, notes)
