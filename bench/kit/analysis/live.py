"""End to end: what a server with real connections spends on a request, and the latency."""

from . import cells, estimates
from ..case import Case, Task
from .document import Cell, Row, Section, Table, columns, count_cell
from .estimates import Estimate
from .results import Run
from .timings import probe_value
from .wording import counted, duration, number

_CPU = "request_cpu_ns"
_TABLES = {_CPU: ("cpu", "The server's processor time for each request"),
           "latency_p50_ns": ("p50", "Latency, p50"), "latency_p99_ns": ("p99", "Latency, p99"),
           "latency_p999_ns": ("p999", "Latency, p99.9")}
_ON_CONSOLE = (_CPU, "latency_p99_ns")


def _estimate(run: Run, case: Case, counter: str, unit_ns: float = 1) -> Estimate | None:
    if probe_value(run, case, counter) is None:
        return None
    return estimates.geometric_mean(ns / unit_ns for ns in run.samples(case, counter).values())


def _ratio(run: Run, case: Case, other: str, counter: str) -> Estimate | None:
    both = case, case.under(other)
    if not all(_estimate(run, each, counter) for each in both):
        return None
    return estimates.ratio(*(run.samples(each, counter) for each in both))


def _client_remarks(run: Run, case: Case) -> list[str]:
    return [remark for counter, remark in (("client_kept_up", "client fell behind"),
                                           ("client_has_core", "one core for both"))
            if not all(run.samples(case, counter).values())]


def _table(run: Run, tasks: list[Task], names: list[str], counter: str) -> Table:
    rows: list[Row] = []
    numbers: list[dict[str, object]] = []
    yardstick = run.yardstick(names)
    for task in tasks:
        row: list[Cell | str] = [task.workload, count_cell(task.n)]
        for case in map(task.under, names):
            found, remarks = _estimate(run, case, counter, 1000), _client_remarks(run, case)
            row.append(Cell.of(found, *remarks) if found else
                       Cell("too few requests") if run.samples(case, counter) else
                       cells.absent(run, case))
            numbers.append({**case._asdict(), **columns("us", found),
                            **columns(f"to_{yardstick}", _ratio(run, case, yardstick, counter)),
                            "remarks": "; ".join(remarks)})
        rows.append(row)
    name, title = _TABLES[counter]
    return Table(f"end-to-end-{name}", f"{title}, in microseconds",
                 ["workload", "connections", *names], rows, numbers, keys=2,
                 detail=counter not in _ON_CONSOLE)


def _answers(run: Run, task: Task, names: list[str]) -> str:
    """Sets the baseline, or else the costliest implementation, against the yardstick, and then
    each strategy that the user added."""
    costs = {name: cost.value for name in names if (cost := _estimate(run, task.under(name), _CPU))}
    yardstick = run.yardstick(list(costs))
    others = [name for name in costs if name != yardstick]
    if not others:
        return ""
    first = (run.catalogue.baseline if run.catalogue.baseline in others else
             max(others, key=costs.__getitem__))
    added = [name for name in run.implementations(roles=("outside",))
             if name in others and name != first]
    return (f"In {task.workload} with {counted(task.n, 'connection')}, a request takes "
            f"{duration(costs[yardstick])} of the server's processor under {yardstick}, and "
            + ". It takes ".join(f"{duration(costs[name])} under {name}: "
                                 + _verdict(run, task, name, yardstick)
                                 for name in (first, *added)) + ".")


def _verdict(run: Run, task: Task, other: str, yardstick: str) -> str:
    ratio = _ratio(run, task.under(other), yardstick, _CPU)
    verdict = (f"{number(ratio.value, 2)} times as much"
               if ratio and run.noise.verdict(ratio) in cells.SPEED else "no clear difference")
    doubts = sorted({remark for name in (yardstick, other)
                     for remark in _client_remarks(run, task.under(name))})
    return verdict + (f" ({'; '.join(doubts)})" if doubts else "")


def section(run: Run) -> Section:
    workloads = run.workloads("live")
    tasks, names = run.tasks(workloads), run.implementations(workloads)
    largest = {task.workload: task for task in tasks
               if any(run.samples(case, _CPU) for case in map(task.under, names))}
    return Section(
        "End to end", [_answers(run, task, names) for task in largest.values()],
        [_table(run, tasks, names, counter) for counter in _TABLES], [],
        ["The number in a workload's name is the requests in a second. Latency counts from when a "
         "request was due, so it includes any time by which the client sent it late. The client "
         "fell behind if, in some repetition, it sent over 1% of them more than 1 ms late.",
         "A slower pass finds more requests waiting, and shares its cost among them. So a slow "
         "structure's time for each request falls as the rate rises. Each workload's own section "
         "gives the requests in a pass, and the share of a core that the server took."])
