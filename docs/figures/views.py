"""The tables and figures that the manual can ask for, beside those of a run's report.

Each function takes a run that the request's flags have narrowed. A page names it with dashes.
"""

import math
from collections.abc import Callable
from typing import Any

from kit.analysis import measures, method, plots, ranking, tables, wording
from kit.analysis.cells import Column
from kit.analysis.document import HOW, SUITES
from kit.analysis.plots import Figure, Panel
from kit.analysis.runs import Run
from kit.analysis.tables import Table

TABLES: dict[str, Callable[[Run], Table]] = {}
FIGURES: dict[str, Callable[..., Figure]] = {}
POLLED = "kind == 'polled'"


def _into(views: dict[str, Any]) -> Callable[[Any], Any]:
    return lambda view: views.setdefault(view.__name__.replace("_", "-"), view)


table, figure = _into(TABLES), _into(FIGURES)


def _against(run: Run, baseline: str, **more: Any) -> list[Column]:
    return tables.across([name for name in run.names() if name != baseline], baseline=baseline,
                         **more)


def _without(found: Table, name: str) -> Table:
    found.rows = [row for row in found.rows if row.keys["implementation"] != name]
    return found


@table
def overhead_of_each(run: Run) -> Table:
    baseline = run.against("reference")
    return _without(tables.make(
        ranking.with_overhead_sets(run).with_columns(against=baseline), "",
        "Overhead, and what it means for a whole pass",
        ["setting", "implementation", "against", "on"],
        [Column("overhead", baseline=baseline, words=wording.less),
         Column("worst", baseline=baseline, words=wording.less, is_worst=True),
         Column("whole pass", "", "whole_pass", baseline, words=wording.cheaper)]), baseline)


@table
def search(run: Run) -> Table:
    return tables.make(run.where("n > 0"), "", "Each strategy against list", ["n"],
                       _against(run, "list"))


@table
def suites(run: Run) -> Table:
    run = run.where(POLLED).with_columns(traces=lambda each: each.suite.map(SUITES))
    baseline = run.against("default")
    return tables.make(run, "", f"In a real loop, against {baseline}", ["setting", "traces"],
                       _against(run, baseline))


@table
def each_trace(run: Run) -> Table:
    return tables.make(run.where(POLLED), "", "In a real loop, against wheel", ["label"],
                       _against(run, "wheel"))


@table
def core_share(run: Run) -> Table:
    return tables.make(run.where(POLLED), "", "Percent of one core over a trace's duration, in a "
                       "real loop", ["label", "setting", "n"],
                       tables.across(run.names(), "core_percent"))


@table
def pass_times(run: Run) -> Table:
    return tables.make(run.where(POLLED), "", "Nanoseconds for each pass, in a real loop",
                       ["label", "setting", "n"], tables.across(run.names(), "pass_ns"))


@table
def against_libev(run: Run) -> Table:
    stubbed = "kind == 'stubbed'"
    return _without(tables.make(
        run, "", "Against libev: the mean over the traces, and the first column's worst trace",
        ["implementation"],
        [Column("stubbed poll", baseline="libev", where=stubbed),
         Column("real loop", baseline="libev", where=POLLED),
         Column("worst", baseline="libev", where=stubbed if run.where(stubbed) else POLLED,
                is_worst=True)]), "libev")


@table
def variants(run: Run) -> Table:
    return tables.make(run.with_columns(measured=run.samples.kind.map(HOW)), "",
                       "Each variant against the strategy that it is named after", ["measured"],
                       [Column(name, name, baseline=name.rpartition("-")[0])
                        for name in run.names("outside")])


@table
def instructions(run: Run) -> Table:
    return tables.make(run, "", "Instructions for each row: the mean over the traces",
                       ["implementation"], [Column("instructions", measure="instructions")])


@table
def times(run: Run) -> Table:
    return tables.make(run.where("n > 0"), "", "Nanoseconds for each operation", ["workload", "n"],
                       tables.across(run.names()))


def _counters(run: Run, title: str, rows: list[str], names: list[str]) -> Table:
    return tables.make(run.where("kind == 'probe'"), "", title, rows, tables.across(run.names()),
                       names)


@table
def counters(run: Run) -> Table:
    return _counters(run, "The median of the repetitions", ["n"], measures.OF_CASES)


@table
def tails(run: Run) -> Table:
    return _counters(run, "A pass in a real loop: the median of the repetitions", ["label"],
                     ["pass_p50_ns", "pass_p99_ns", "pass_p999_ns"])


@table
def live(run: Run) -> Table:
    return _counters(run, "A server with so many connections", ["workload", "n"],
                     ["request_cpu_ns", "latency_p50_ns", "latency_p99_ns"])


@figure
def by_scale(run: Run) -> Figure:
    run = run.with_columns(copies=run.samples.scale.astype(int))
    found = tables.make(run, "", run.samples.label.iloc[0], ["copies"],
                        tables.across(run.names(), "pass_ns"))
    return Figure("", "", [Panel(plots.lines, found, "time of a pass")])


def machines(runs: dict[str, list[Run]]) -> Table:
    facts = {run.sources[0].host: run.sources[0].facts for own in runs.values() for run in own}
    peers = dict.fromkeys(name for own in runs.values() for name in own[0].names("peer"))
    return tables.of_text("", "The machines", [
        {"fact": key, **{host: each.get(key, "") for host, each in facts.items()}}
        for key in ("cpu", "system", "compiler", *peers)
        if any(key in each for each in facts.values())])


def commands(runs: dict[str, list[Run]]) -> Table:
    def conditions(run: Run) -> str:
        facts, floor = run.sources[0].facts, run.noise[""].of_means
        return " ".join([f"{facts.get('date', '')[:10]}, commit {facts.get('commit', '')[:7]}"
                         + ("." if math.isnan(floor) else f", noise floor {floor - 1:.0%}."),
                         *method.warnings(run)])

    return tables.of_text("", "The runs in docs/runs", [
        {"run": name, "machine": run.sources[0].host,
         "command": run.sources[0].facts.get("command", ""), "conditions": conditions(run)}
        for name, own in runs.items() for run in own])
