"""Tables and plots of the work that --explain and --instructions count.

Instructions, cache misses, entries visited and comparisons show why one structure is slower.
"""

import statistics
from functools import partial

from . import plots, scores
from ..case import Case
from .document import Cell, Plot, Section, Table, count_cell
from .results import Run
from .samples import COUNTS
from .scores import Suite
from .wording import counted, number

_SIMULATED = "Instructions and misses are from callgrind's simulation"


def _cell(count: float | None) -> Cell:
    if count is None:
        return Cell("not counted")
    return Cell(number(count) if count >= 1 else f"{count:.2f}")


def _counted(run: Run, cases: list[Case]) -> list[str]:
    return [key for key in COUNTS if any(run.samples(case, key) for case in cases)]


def table(run: Run, workload: str) -> Table:
    cases = [case for task in run.tasks([workload])
             for case in map(task.under, run.implementations([workload]))
             if case in run.counters or case in run.reasons]
    keys = _counted(run, cases)
    if not keys and not any(case in run.uncounted for case in cases):
        cases = []
    reasons = {case: run.uncounted.get(case) or run.reasons.get(case) or "the run did not count it"
               for case in cases if not _counted(run, [case])}
    return Table(
        f"{workload}-instructions",
        f"{run.catalogue.label(workload)}: counts for each "
        f"{run.catalogue.workloads[workload].unit}. {_SIMULATED}",
        ["n", "implementation", *(COUNTS[key] for key in keys), "why not"],
        [[count_cell(case.n), case.implementation, *(_cell(run.median(case, key)) for key in keys),
          reasons.get(case, "")] for case in cases],
        [{**case._asdict(), "measure": key, "median": run.median(case, key),
          "reason": reasons.get(case, "")} for case in cases for key in keys or ["instructions"]],
        keys=2, detail=run.has(workload, "corpus"))


def suite_table(run: Run, suite: Suite) -> Table:
    """Means over the traces that were counted under every implementation, so that rows compare."""
    names = [name for name in run.implementations(suite.workloads)
             if _counted(run, [task.under(name) for task in suite.tasks])]
    tasks = [task for task in suite.tasks
             if all(_counted(run, [task.under(name)]) for name in names)]
    keys = _counted(run, [task.under(name) for task in tasks for name in names])

    def mean(name: str, key: str) -> float | None:
        counts = [count for task in tasks
                  if (count := run.median(task.under(name), key)) is not None]
        return statistics.fmean(counts) if len(counts) == len(tasks) else None

    return Table(
        f"{suite.name}-counts", f"Counts for each row on {suite.title}: the mean of "
        f"{counted(len(tasks), 'trace')}. {_SIMULATED}",
        ["implementation", *(COUNTS[key] for key in keys)],
        [[name, *(_cell(mean(name, key)) for key in keys)] for name in names if tasks],
        [{"implementation": name, **{key: mean(name, key) for key in keys}}
         for name in names if tasks])


def visits_plots(run: Run, workloads: list[str]) -> list[Plot]:
    return [Plot(f"{name}-visits", f"{name}: entries visited, from the counting build",
                 partial(plots.visits, run, name)) for name in workloads
            if len({case.n for case in run.counters
                    if case.workload == name and case.n and run.samples(case, "visits")}) > 1]


def section(run: Run) -> Section:
    figures = visits_plots(run, run.workloads("search"))
    return Section(
        "Why: the work that each one does", [],
        [suite_table(run, suite) for suite in scores.recorded(run)], figures,
        [f"These counts do not depend on the clock, so they have no noise. {_SIMULATED}, which "
         "leaves out the kernel. Entries visited and key comparisons are from a counting build of "
         "the strategies, which the peers do not have. Each workload's own counts are among the "
         "details."])
