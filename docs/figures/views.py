"""The tables that the manual can ask for, beside those of the study and of a run's report.

Each function takes a run that the request's flags have narrowed.
"""

import math

from kit.analysis import method, tables
from kit.analysis.cells import Column
from kit.analysis.runs import Run
from kit.analysis.tables import Table

POLLED = "kind == 'polled'"


def _against(run: Run, baseline: str) -> list[Column]:
    return tables.across([name for name in run.names() if name != baseline], baseline=baseline)


def search(run: Run) -> Table:
    return tables.make(run.where("n > 0"), "", "Each strategy against list", ["n"],
                       _against(run, "list"))


def each_trace(run: Run) -> Table:
    baseline = run.against("default")
    return tables.make(run.where(POLLED), "", f"In a real loop, against {baseline}", ["label"],
                       _against(run, baseline))


def core_share(run: Run) -> Table:
    return tables.make(run.where(POLLED), "", "Percent of one core over a trace's duration, in a "
                       "real loop", ["label", "setting", "n"],
                       tables.across(run.names(), "core_percent"))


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


TABLES = {"search": search, "each-trace": each_trace, "core-share": core_share}
