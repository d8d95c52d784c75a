"""The section on each trace and each other workload, and the files of a workload's own."""

import re

from . import measures, plots, tables, wording
from .cells import Column
from .document import HOW, IS_TRACE, SUITES, Section, main_measure
from .measures import OF_CASES
from .plots import Figure, Panel
from .runs import Run
from .tables import Table


def _ratios(run: Run, name: str, title: str, rows: list[str]) -> Table:
    measure, baseline = main_measure(run), run.against("yardstick", "default")
    cost = "time" if measure == "ns" else measure
    return tables.make(
        run, name, f"{title}: the {cost} of {baseline} for each {run.samples.unit.iloc[0]}, and "
        "the others against it", rows, tables.across(
            run.names(), measure, baseline=baseline,
            words=wording.faster if measure == "ns" else wording.less))


def shapes(run: Run) -> Table:
    one_each = run.where(IS_TRACE).samples.drop_duplicates(["suite", "label", "scale"]).workload
    return tables.make(
        run.where(run.samples.workload.isin(one_each)), "shapes",
        "The shape of each trace. Cancelled, moved and fired are shares of the armings",
        ["label", "setting"],
        [Column(measure.label, measure=name) for name, measure in measures.OF_TRACES.items()])


def _own_panels(run: Run, measure: str) -> list[Panel]:
    """Where a small loop has fewer operations in a pass, each bears more of the poll, so the time
    of one would fall as timers are added. Those sizes are shown by their whole passes instead."""
    label, unit = measures.ALL[measure].label, run.samples.unit.iloc[0]
    in_a_pass = (run.samples.operations / run.samples.passes).groupby(run.samples.n).median()
    is_full = run.samples.n.map(in_a_pass > in_a_pass.max() / 1.5)
    if measure != "ns" or run.samples.kind.iloc[0] != "polled" or not (
            in_a_pass.max() > 1.5 * in_a_pass.min()):
        table = tables.make(run, "", run.samples.workload.iloc[0], ["n"],
                            tables.across(run.names(), measure))
        return [Panel(plots.lines, table, label + f" for each {unit}" * (measure in OF_CASES[:2]))]
    full = tables.make(run.where(is_full), "", f"About {in_a_pass.max():,.0f} operations in a pass",
                       ["n"], tables.across(run.names()))
    sizes = [f"{n:,}\n({wording.number(in_a_pass[n], 2)})" for n in run.samples.n]
    rest = run.with_columns(sharing=sizes)
    passes = tables.make(rest.where(~is_full) if full.rows[1:] else rest, "", "A whole pass",
                         ["sharing"], tables.across(run.names(), "pass_ns"))
    return [Panel(plots.lines, passes, "time of a pass"),
            *[Panel(plots.lines, full, f"time for each {unit}")] * (len(full.rows) > 1)]


def _own(run: Run) -> tuple[list[Table], Figure]:
    name, kind, unit = run.samples[["workload", "kind", "unit"]].iloc[0]
    title = f"{run.samples.label.iloc[0]}, {HOW.get(kind, HOW['polled'])}"
    columns = tables.across(run.names())
    if kind == "probe":
        found = [tables.make(run, name, title, ["n"], columns, OF_CASES[1:])]
    else:
        found = [tables.make(run, name, f"{title}: nanoseconds for each {unit}", ["n"], columns),
                 _ratios(run, f"{name}-ratios", title, ["n"]),
                 tables.make(run.where("instructions > 0"), f"{name}-instructions",
                             f"{title}: counts for each {unit}", ["n"], columns, OF_CASES[1:])]
    drawn = [main_measure(run), "request_cpu_ns", "pass_p99_ns", "late_p99_ns", *OF_CASES]
    measure = next((each for each in drawn if run.samples[each].notna().any()), "ns")
    sized = run.where("n > 0")
    return found, Figure(name, f"{title}. {run.samples.description.iloc[0]}".rstrip(". "),
                         _own_panels(sized, measure) if sized else [])


def of_selection(run: Run) -> list[tuple[list[Table], Figure]]:
    """The own tables and figure of each workload that was asked for. A group of traces has none."""
    words = set(re.split("[ ,=']", f"{run.selection} {run.sources[0].facts.get('repeat')}"))
    is_chosen = not words.isdisjoint(["--workloads", "--sizes", "--scenario"])
    table = run.samples[run.samples.role != "twin"]
    return [_own(run.where(run.samples.workload == each.workload))
            for each in table.drop_duplicates("workload").itertuples()
            if each.workload in (*words, "replay")
            or is_chosen and each.suite not in (*SUITES, "cases")]


def section(run: Run, figures: list[Figure]) -> Section:
    rows = ["label", "setting", "n"]
    found = [_ratios(part, f"traces-{kind}", f"Each trace, {HOW[kind]}", rows)
             for kind in HOW if (part := run.where(f"{IS_TRACE} and kind == '{kind}'"))]
    others = run.where(f"kind in ('probe', 'overhead') or not {IS_TRACE}")
    others = others.with_columns(measured=others.samples.kind.map(HOW).fillna(HOW["polled"]))
    found += [
        tables.make(others, "workloads", "The other workloads. A time is in nanoseconds for each "
                    "operation, or for each pass of a search or an overhead",
                    ["workload", "measured", "n"], tables.across(others.names()), OF_CASES),
        shapes(run)]
    found = list(filter(None, found))
    return Section("Each trace and workload", [], found[:1], found[1:], figures)
