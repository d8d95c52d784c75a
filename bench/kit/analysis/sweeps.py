"""The sections that set times against a parameter: one of the run's, or a strategy's macro."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from .. import Json
from . import cells, plots, scores
from ..case import Case
from .document import Cell, Plot, Row, Section, Table, columns, count_cell
from .estimates import Estimate
from .results import Run
from .scores import Suite
from .wording import counted, listed, parameter, setting

Item = TypeVar("Item")
BY_MACRO = "By a strategy's macro"
_MEANINGS = {
    "scale": "At scale K, a trace is replayed as a server K times as large would make it: with K "
             "times the timers and operations, in the same passes.",
    "working_set": "The working set is other memory that the program touches between passes. That "
                   "work is not counted.",
    "build": "A build is a compiler, and after a colon the number of a shuffled link order."}


@dataclass(frozen=True)
class _Measure:
    name: str
    title: str
    of: Callable[[Run, Case], Estimate | None]


def _time(run: Run, case: Case) -> Estimate | None:
    """A trace's is for each pass, since a larger server has more rows in one."""
    return run.pass_time(case) if run.has(case.workload, "recorded") else run.time(case)


_TIME = _Measure("times", "Nanoseconds for each pass", _time)
_SHARE = _Measure("share", "Percent of one core",
                  lambda run, case: (share := run.core_share(case)) and share.scaled(100))


def _series(items: Sequence[Item],
            values_of: Callable[[Item], Json]) -> Iterator[tuple[str, str, list[Item]]]:
    """Each set of items that differ in one parameter alone: its name, the others' values, and the
    items."""
    for name in dict.fromkeys(name for item in items for name in values_of(item)):
        groups: dict[str, list[Item]] = {}
        for item in items:
            if name in (values := values_of(item)):
                others = {key: value for key, value in values.items() if key != name}
                groups.setdefault(setting(others), []).append(item)
        yield from ((name, others, group) for others, group in groups.items() if group[1:])


def _plots(runs: list[Run], name: str, title: str, names: list[str], label: str,
           point: Callable[[Run, str], Estimate | None], detail: bool) -> list[Plot]:
    found = []
    for swept, others, series in _series(runs, lambda run: run.parameters):
        lines = {each: [point(run, each) for run in series] for each in names}
        if lines := {each: points for each, points in lines.items() if any(points)}:
            ticks = {parameter(swept, run.parameters[swept]): run.parameters[swept]
                     for run in series}
            found.append(Plot(
                f"{swept.replace('_', '-')}-{name}", ", ".join(filter(None, [title, others])),
                partial(plots.against_parameter, runs[0].catalogue, lines, ticks,
                        swept.replace("_", " "), label, title), detail))
    return found


def _on_suite(runs: list[Run], label: str) -> tuple[Table, list[Plot]]:
    suites = {setting(run.parameters): (run, own) for run in runs
              if (own := scores.of_recorded_work(run).get(label))}
    run, suite = next(iter(suites.values()))
    names = run.implementations(suite.workloads)
    against = next(each for each in (run.baseline, run.catalogue.reference, run.yardstick(names))
                   if each in names)
    names.remove(against)

    def cost(run: Run, name: str) -> Estimate | None:
        """A mean that lacks a trace would bend the line, so it is left to the table."""
        own = suites.get(setting(run.parameters), (run, suite))[1]
        found = scores.score(run, own, name, against)
        return found.mean.inverse if found and len(found.ratios) == len(own.tasks) else None

    table = cells.score_grid(
        f"sweep-{suite.name}", f"{label.capitalize()}: each against {against}", "with",
        {value: {name: (run, own, name, against) for name in names}
         for value, (run, own) in suites.items()})
    return table, _plots(runs, suite.name, label.capitalize(), names, f"cost over {against}'s",
                         cost, detail=False)


def _table(runs: list[Run], name: str, title: str, workloads: dict[str, str], measure: _Measure,
           detail: bool) -> Table:
    """A row for each workload, value and size. `workloads` gives their labels."""
    names = list(dict.fromkeys(each for run in runs for each in run.implementations(workloads)))
    rows: list[Row] = []
    numbers = []
    for workload, label in workloads.items():
        for run, task in ((run, task) for run in runs for task in run.tasks([workload])):
            found = {case: measure.of(run, case) for case in map(task.under, names)}
            rows.append([label, setting(run.parameters), count_cell(task.n), *(
                Cell.of(value, *run.remarks(case)) if value else cells.absent(run, case)
                for case, value in found.items())])
            numbers += [{**case._asdict(), **run.parameters, **columns(measure.name, value)}
                        for case, value in found.items()]
    return Table(f"sweep-{name}-{measure.name}", title, ["workload", "with", "timers", *names],
                 rows, numbers, keys=3, detail=detail)


def _workload_plots(runs: list[Run], workload: str, label: str, detail: bool) -> list[Plot]:
    """At each value's largest size."""
    def time(run: Run, name: str) -> Estimate | None:
        return next((_time(run, task.under(name)) for task in run.tasks([workload])[-1:]), None)

    run = next(run for run in runs if run.sizes(workload))
    entry, is_trace = run.catalogue.workloads[workload], run.catalogue.trace_of(workload).shape
    return _plots(runs, workload, label if is_trace else f"{label}, {run.sizes(workload)[-1]:,}",
                  run.implementations([workload]), "overhead of a pass" if entry.kind == "overhead"
                  else f"time for each {'pass' if is_trace else entry.unit}", time, detail)


def section(runs: list[Run]) -> Section:
    """`runs` are those of combine.by_parameters."""
    swept = list(dict.fromkeys(name for run in runs for name in run.parameters))
    meanings = [_MEANINGS.get(name, "") for name in swept]
    unvaried = [name for name in runs[0].workloads()
                if not runs[0].catalogue.workloads[name].parameters]
    if unvaried:
        meanings.append(f"This has no effect on {counted(len(unvaried), 'workload')}, such as "
                        f"{unvaried[0]}.")
    if len(runs) == 1:
        return Section("What was varied", [
            " ".join([f"These figures are with {setting(runs[0].parameters)}.", *meanings])
        ] * bool(swept))
    suites = {label: suite for run in runs for label, suite in scores.of_recorded_work(run).items()}
    tables, figures = [], []
    for label, suite in suites.items():
        table, drawn = _on_suite(runs, label)
        labels = {name: suite.labels[name] for name in suite.workloads}
        tables += [table, *(
            _table(runs, suite.name, f"{each.title}, on {label}", labels, each, bool(table.rows))
            for each in ([_TIME] if suite.is_overhead else [_TIME, _SHARE]))]
        figures += drawn + [each for name in labels
                            for each in _workload_plots(runs, name, labels[name], bool(drawn))]
    in_suites = {name for suite in suites.values() for name in suite.labels}
    for name, entry in {name: run.catalogue.workloads[name] for run in runs
                        for name in run.workloads(without="probe")}.items():
        if entry.parameters and name not in in_suites:
            tables.append(_table(runs, name, f"{name}: nanoseconds for each {entry.unit}",
                                 {name: name}, _TIME, bool(suites)))
            figures += _workload_plots(runs, name, name, bool(suites))
    return Section(f"By {listed([name.replace('_', ' ') for name in swept])}",
                   [" ".join(meanings)], tables, figures,
                   ["Values are never pooled. Each one's own tables are among the details."])


def _number(text: str) -> float | str:
    try:
        return value if math.isfinite(value := float(text)) else text
    except ValueError:
        return text


def macro_section(run: Run) -> Section:
    """Each strategy that --strategy gave several values of a macro, against its first value."""
    sweeps = {name: run.catalogue.implementations[name].sweep for name in run.implementations()}
    groups: dict[str, dict[str, Suite]] = {"": scores.of_recorded_work(run)}
    for label, suite in scores.of_synthetic_work(run).items():
        groups.setdefault(suite.tasks[0].workload, {})[label] = suite
    works = {label: suite for group in groups.values() for label, suite in group.items()}
    tables: list[Table] = []
    figures: list[Plot] = []
    for file in dict.fromkeys(sweep["file"] for sweep in sweeps.values() if sweep):
        variants = [name for name, sweep in sweeps.items() if sweep.get("file") == file]
        for macro, others, names in _series(variants, lambda name: sweeps[name]["macros"]):
            values = {str(sweeps[name]["macros"][macro]): name for name in names}
            first, name = f"{macro} = {next(iter(values))}", f"sweep-{file}-{macro}".lower()
            title = ", ".join(filter(None, [file, others, setting(run.parameters)]))
            tables.append(cells.score_grid(name, f"{title}: each {macro} against {first}", "work", {
                label: {value: (run, suite, each, names[0]) for value, each in values.items()
                        if each != names[0]} for label, suite in works.items()}, macro))
            for workload, group in groups.items():
                lines = {label: [(found := scores.score(run, suite, each, names[0]))
                                 and found.mean.inverse for each in names]
                         for label, suite in group.items()}
                if any(map(any, lines.values())):
                    figures.append(Plot(f"{name}-{workload or 'traces'}", title, partial(
                        plots.against_parameter, run.catalogue, lines,
                        {value: _number(value) for value in values}, macro,
                        f"cost over that at {first}", title), detail=bool(figures)))
    return Section(BY_MACRO, [], tables, figures)
