"""The study's three figures, and the tables of their values.

They take two runs. `grid` has `nearest` and the files in scenarios/, each named for its traffic and
its number of delays, such as moving-2. `servers` has the held-out traces, measured both ways.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from kit import Refusal
from kit.analysis import plots, ranking, tables
from kit.analysis.cells import Cell, Column
from kit.analysis.estimates import MATTERS
from kit.analysis.plots import Figure, Panel
from kit.analysis.runs import Run
from kit.analysis.tables import Row, Table

LISTS = ["list", "sorted", "skiplist"]
SIMPLEST_FIRST = ["list", "sorted", "heap", "skiplist", "wheel"]
LARGE = 10_000  # Timers at a trace's peak.
_SERVERS = {"large servers": f"n >= {LARGE}", "small servers": f"n < {LARGE}"}
_WORK = {"nearest": "no timer work", "moving-2": "timers move, two delays",
         "firing-2": "timers fire, two delays"}
_PASS = "time of a pass"


def _part(run: Run, query: str) -> Run:
    if not (part := run.where(query)):
        raise Refusal(f"{run.sources[0].path} has no case with {query}")
    return part


def _traces(servers: Run, kind: str) -> Run:
    return _part(servers, f"suite == 'held-out' and kind == '{kind}'").sorted_by("n")


def crossover(grid: Run) -> Table:
    run = _part(grid, f"workload in {list(_WORK)} and n > 0")
    run = run.with_columns(work=run.samples.workload.map(_WORK)).sorted_by("work")
    return tables.make(run, "", "A pass in a real loop: nanoseconds under the skip list, and the "
                       "two lists against it", ["work", "n"],
                       tables.across(LISTS, "pass_ns", baseline="skiplist"))


def owners_question(grid: Run, servers: Run) -> Figure:
    columns = tables.across(LISTS, "pass_ns")
    by_size = [tables.make(_part(grid, f"workload == '{name}' and 0 < n <= {LARGE}"), "",
                           work.capitalize(), ["n"], columns) for name, work in _WORK.items()]
    traces = tables.make(_traces(servers, "polled"), "", "Each server (its most timers)",
                         ["label", "n"], columns)
    return Figure("", "", [*(Panel(plots.lines, table, _PASS) for table in by_size),
                           Panel(plots.dots, traces, _PASS)])


def _simplest(rows: list[Row]) -> str:
    """The simplest strategy that on each of these tasks is within MATTERS of the fastest. This goes
    by the means, so that noise cannot pass a slow one off as good enough."""
    def worst_loss(name: str) -> float:
        times = [{each: cell.value if cell.estimate else math.inf
                  for each, cell in row.cells.items()} for row in rows]
        return max(own[name] / min(own.values()) for own in times)

    return min(rows[0].cells, key=lambda name: max(worst_loss(name), MATTERS))


def _pass_times(run: Run, keys: list[str]) -> list[Row]:
    return tables.make(run, "", "", keys, tables.across(SIMPLEST_FIRST, "pass_ns")).rows


def _choices(grid: Run) -> dict[tuple[int, int], str]:
    """By the numbers of timers and of delays."""
    places: dict[tuple[int, int], list[Row]] = {}
    for row in _pass_times(_part(grid, "suite == 'scenarios'"), ["workload", "n"]):
        delays = int(row.keys["workload"].rpartition("-")[2])
        places.setdefault((row.keys["n"], delays), []).append(row)
    return {place: _simplest(places[place]) for place in sorted(places)}


def map_of_choices(grid: Run) -> Table:
    rows: dict[int, Row] = {}
    for (n, delays), name in _choices(grid).items():
        heading = "one delay" if delays == 1 else f"{delays:,} delays"
        rows.setdefault(n, Row({"n": n})).cells[heading] = Cell(name)
    return Table("", f"The simplest strategy whose pass is within {MATTERS} times of the fastest, "
                 "both where timers move and where they fire",
                 list(map(Column, rows[min(rows)].cells)), list(rows.values()))


def choice_for_each_server(servers: Run) -> Table:
    rows = _pass_times(_traces(servers, "polled"), ["label", "mean_timers", "distinct_delays"])
    return Table("", f"The simplest strategy whose pass is within {MATTERS} times of the fastest",
                 [Column("take")],
                 [Row({"label": row.keys["label"], "mean timers": round(row.keys["mean_timers"]),
                       "delays": round(row.keys["distinct_delays"])},
                      {"take": Cell(_simplest([row]))}) for row in rows])


def _place(value: float, grid: list[int]) -> float:
    """On an axis that has the grid's values at 0, 1, 2 and so on, and is logarithmic between."""
    return float(np.interp(math.log(max(value, 1)), np.log(grid), range(len(grid))))


@dataclass
class _Map(Figure):
    choices: dict[tuple[int, int], str]
    servers: Table

    def __bool__(self) -> bool:
        return True

    def _mark_servers(self, axes: Axes, sizes: list[int], delays: list[int]) -> None:
        """Each has a number, since their names would overlap."""
        marks = []
        numbers: dict[tuple[float, float], list[str]] = {}
        for number, row in enumerate(self.servers.rows, 1):
            place = _place(row.keys["mean timers"], sizes), _place(row.keys["delays"], delays)
            name = row.cells["take"].text
            marks += axes.plot(*place, linestyle="", marker=plots.look(name)["marker"],
                               color=plots.look(name)["color"], markeredgecolor="black",
                               markersize=5, label=f"{number}  {row.keys['label']}: {name}")
            numbers.setdefault((round(place[0], 1), round(place[1], 1)), []).append(str(number))
        for place, own in numbers.items():
            axes.annotate(", ".join(own), place, (4, 0), textcoords="offset points", va="center")
        axes.legend(handles=marks, title="Real servers, and what\nis enough for each",
                    loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0.2)

    def drawing(self) -> matplotlib.figure.Figure:
        drawing = matplotlib.figure.Figure((1.9 * plots.WIDTH, 2.8), layout="constrained")
        axes = drawing.subplots()
        sizes, delays = (sorted(set(values)) for values in zip(*self.choices))
        for (n, count), name in self.choices.items():
            across, up = sizes.index(n), delays.index(count)
            axes.add_patch(Rectangle((across - 0.5, up - 0.5), 1, 1, edgecolor="white",
                                     facecolor=to_rgba(plots.look(name)["color"], 0.25)))
            axes.text(across + 0.47, up + 0.42, name, ha="right", va="top", color="0.25")
        axes.set(xlabel="live timers", xlim=(-0.5, len(sizes) - 0.5),
                 ylabel="distinct delays", ylim=(-0.5, len(delays) - 0.5))
        axes.set_xticks(range(len(sizes)), [f"{n:,}" for n in sizes])
        axes.set_yticks(range(len(delays)), [f"{count:,}" for count in delays])
        axes.grid(False)
        self._mark_servers(axes, sizes, delays)
        return drawing


def map_with_servers(grid: Run, servers: Run) -> Figure:
    return _Map("", "", [], _choices(grid), choice_for_each_server(servers))


def _by_size_of_server(run: Run, title: str, keys: list[str], baseline: str = "") -> Table:
    """Best first on the large servers."""
    columns = [Column(name, baseline=baseline, where=query) for name, query in _SERVERS.items()]
    return ranking.in_order(tables.make(run, "", title, keys, columns))


def structures(servers: Run) -> Table:
    return _by_size_of_server(_traces(servers, "bare"), "On a bare queue, against plain-heap",
                              ["implementation", "author"], "plain-heap")


def programs(servers: Run) -> Table:
    return _by_size_of_server(_traces(servers, "polled"), "In a real loop, against skiplist",
                              ["implementation"], "skiplist")


def gains(servers: Run) -> Figure:
    """Without the two lists, whose times on a large server would crowd the rest together."""
    servers = servers.where("implementation not in ('list', 'sorted')")
    bare, looped = (_by_size_of_server(_traces(servers, kind), "Bare queues, and whole loops",
                                       ["implementation"]) for kind in ("bare", "polled"))
    bare.rows += [Row(row.keys | {"how": "in a loop"}, row.cells) for row in looped.rows]
    return Figure("", "", [Panel(plots.dots, bare, "time for each row of a trace")])


TABLES: dict[str, Callable[[Run], Table]] = {
    "crossover": crossover, "map": map_of_choices, "choices": choice_for_each_server,
    "structures": structures, "programs": programs}
FIGURES: dict[str, Callable[..., Figure]] = {
    "owners-question": owners_question, "map": map_with_servers, "gains": gains}
