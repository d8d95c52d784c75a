"""The section that ranks all that was measured, once for each way of measuring."""

from dataclasses import replace

from . import measures, tables, wording
from .cells import Column
from .document import HOW, IS_TRACE, SUITES, Section, main_measure
from .runs import Run
from .tables import Row, Table
from .wording import duration

_ASKED = {"bare": "What the structure costs", "polled": "What a program pays",
          "stubbed": "What the structure and its loop cost"}
_KEY = ("Best first. A ratio is a geometric mean over the traces or cases, and a bold one matters. "
        "The baseline's own cell gives its cost for each row of a trace, or each operation.")
_SETS = {name: f"suite == '{suite}'" for suite, name in SUITES.items()} | {
    "synthetic work": f"not {IS_TRACE}"}


def in_order(table: Table) -> Table:
    """Best first, by the first column and within each group. A mean that lacks a task comes after
    the whole ones, since that task was probably its worst."""
    def rank(row: Row) -> tuple[bool, bool, float]:
        cell = next(iter(row.cells.values()))
        return not cell.estimate, cell.is_partial, cell.value

    return replace(table, rows=[row for rows in table.by("setting", "on").values()
                                for row in sorted(rows, key=rank)])


def _exactness(run: Run) -> list[str]:
    return ["never fires" if "floor" in each.traits.split() else
            f"ticks of {duration(each.tick_ns)}" if each.tick_ns else
            "yes" if each.ordered else "yes, ties in any order"
            for each in run.samples.itertuples()]


def by_time(run: Run, kind: str) -> Table:
    """`run` holds samples of that kind alone."""
    run = run.where("not is_search") or run  # The search alone is no traffic.
    baseline = run.against("yardstick", "reference" if kind == "polled" else "", "default")
    sets = {name: (query, part) for name, query in _SETS.items() if (part := run.where(query))}
    counts = [Column(f"{name}, instructions", "", "instructions", baseline, query, wording.less)
              for name, (query, part) in sets.items() if main_measure(part) == "instructions"]
    times = [Column(name, "", "ns", baseline, query) for name, (query, _) in sets.items()]
    first, part = next(iter(sets.values()))
    columns = [*counts, *times]
    if part.samples.workload.nunique() > 1:
        columns.append(Column(f"worst of {times[0].heading}", "", "ns", baseline, first,
                              is_worst=True))
    beside = {**(measures.OF_QUEUES if kind == "bare" else {}), **measures.COUNTS}
    columns += [Column(measure.label, "", name, where=IS_TRACE if run.where(IS_TRACE) else "")
                for name, measure in beside.items()]
    run = run.with_columns(exact=_exactness(run) if kind == "bare" else "")
    return in_order(tables.make(
        run, f"ranking-{kind}", f"{_ASKED[kind]}, {HOW[kind]}, against {baseline}",
        ["setting", "implementation", "author", "exact"], columns))


def with_overhead_sets(run: Run) -> Run:
    """The samples of overhead, with the column `on` for those that are summed up together."""
    run = run.where("kind == 'overhead'")
    return run.with_columns(on=[f"{SUITES[suite]}, {loop}" if suite in SUITES else "synthetic cases"
                                for suite, loop in zip(run.samples.suite, run.samples.loop)])


def by_overhead(run: Run) -> Table:
    run = with_overhead_sets(run)
    baseline = run.against("reference", "default")
    table = tables.make(
        run, "overhead", f"What a loop adds to a pass, as a share of what {baseline} adds",
        ["setting", "on", "implementation"],
        [Column("overhead", baseline=baseline, words=wording.share),
         Column("by medians", "", "overhead_median_ns", baseline, words=wording.share),
         Column("worst", baseline=baseline, words=wording.share, is_worst=True),
         Column("whole pass", "", "whole_pass", baseline, words=wording.cheaper)])
    return in_order(replace(table, rows=[row for row in table.rows
                                         if row.keys["implementation"] != baseline]))


def section(run: Run) -> Section:
    found = [by_time(part, kind) for kind in _ASKED
             if (part := run.where(f"kind == '{kind}' and (n > 0 or {IS_TRACE})"))]
    overhead = [by_overhead(run)] if run.where("kind == 'overhead'") else []
    return Section("Ranking", tables=found + overhead, notes=[_KEY] * any(found))
