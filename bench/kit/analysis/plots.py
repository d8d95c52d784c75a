"""Draws the report's figures, each as wide as one column of a paper.

Markers and dashes tell the lines apart, so a figure can be printed without colour.
"""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import EngFormatter, FixedLocator, LogLocator, NullLocator
from numpy.typing import NDArray

from . import estimates
from ..case import Case
from .catalogue import Catalogue
from .estimates import Estimate
from .results import Run

WIDTH = 3.15  # Lengths are in inches. A standard two-column article has columns of 3.17.
_CHARACTER = 0.056  # The mean width of one in a label.
SHARES = (0.01, 0.1)
STYLE: dict[Any, Any] = {
    "font.size": 7, "axes.titlesize": 7.5, "legend.frameon": False, "axes.grid": True,
    "axes.axisbelow": True, "grid.color": "0.9", "grid.linewidth": 0.5, "axes.linewidth": 0.6,
    "lines.linewidth": 1, "lines.markersize": 3.8, "lines.markeredgewidth": 0.7,
    "text.parse_math": False,  # A name with a dollar sign is not a formula.
    "svg.fonttype": "none", "svg.hashsalt": "aetimers",  # Small files, the same each time.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
# For each role: its dashes, and the colours and markers that its members take in the catalogue's
# order. The colours are from Okabe and Ito's set and Paul Tol's, made for colour-blind readers.
_LOOKS = {
    "strategy": ("-", ("#000000", "#E69F00", "#009E73", "#0072B2", "#D55E00", "#882255"), "os^Dv<"),
    "outside": ("-.", ("#AA4499", "#999933", "#44AA99", "#332288", "#CC6677"), "XP*p>hd"),
    "peer": ("--", ("#555555", "#CC79A7", "#56B4E9", "#8C6D31"), "os^Dv"),
    "calls": (":", ("#D55E00",), "x+"),
}


def look(catalogue: Catalogue, name: str) -> dict[str, Any]:
    """An implementation's line style. It depends on the catalogue alone, not on what ran."""
    roles = {each.name: each.role if each.role in _LOOKS else "peer"
             for each in catalogue.implementations.values() if each.role != "twin"}
    place = [each for each, role in roles.items() if role == roles[name]].index(name)
    dashes, colours, markers = _LOOKS[roles[name]]
    colour = colours[place % len(colours)]
    return {"color": colour, "linestyle": dashes, "marker": markers[place % len(markers)],
            "markerfacecolor": "white" if roles[name] == "peer" else colour,
            "zorder": 3 if roles[name] == "strategy" else 2}


def tint(catalogue: Catalogue, name: str, is_pale: bool) -> str:
    """An implementation's colour, light enough for black text on it."""
    strength = 0.14 if is_pale else 0.38
    return str(to_hex([1 - strength * (1 - part)
                       for part in to_rgb(look(catalogue, name)["color"])]))


def _short(label: str, most: int = 28) -> str:
    """Cuts the middle out of a long label. The end stays, as it often tells two traces apart.
    Characters that the font lacks are spelled out."""
    font = get_font(findfont("DejaVu Sans"))
    label = "".join(each if font.get_char_index(ord(each)) else ascii(each)[1:-1] for each in label)
    return label if len(label) <= most else f"{label[:most - 16]}...{label[-13:]}"


def _figure(heights: Sequence[float], legend: Mapping[str, Any],
            labels: Iterable[str] = ()) -> tuple[Figure, list[Axes]]:
    """Panels of these heights, one below another, and the legend below them all. The margins are
    worked out here because matplotlib's own layout takes longer than the drawing."""
    names = [_short(name, 40) for name in legend]
    columns = int(WIDTH // (0.42 + _CHARACTER * max(map(len, names), default=0)))
    legend_height = 0.135 * math.ceil(len(names) / columns) + 0.05
    left = max((0.14 + _CHARACTER * 1.05 * len(_short(label)) for label in labels), default=0.62)
    above, below = 0.22, 0.39
    total = sum(heights) + (above + below) * len(heights) + legend_height
    figure, panels, top = Figure(figsize=(WIDTH, total)), [], total
    for height in heights:
        top -= above + height
        panels.append(figure.add_axes((left / WIDTH, top / total, (WIDTH - left - 0.14) / WIDTH,
                                       height / total)))
        top -= below
    if legend:
        figure.legend(legend.values(), names, loc="lower center", ncol=columns, columnspacing=0.9,
                      handlelength=2.4, handletextpad=0.4, borderaxespad=0.1, labelspacing=0.3)
    return figure, panels


def _legend(catalogue: Catalogue, names: Iterable[str], **changes: str) -> dict[str, Any]:
    present = set(names)
    return {name: Line2D([], [], **look(catalogue, name) | changes)
            for name in catalogue.implementations if name in present}


def _logarithmic(axis: Axis, values: Iterable[float], is_time: bool = False) -> None:
    """Makes the axis logarithmic, spanning these values. A very wide interval may run off it."""
    values = list(values) or [1]
    low, high, name = min(values) / 1.6, max(values) * 1.6, axis.axis_name
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low, high)})
    is_narrow = high / low < (30 if name == "x" else 200)
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if is_narrow else (1,), numticks=12))
    axis.set_minor_locator(NullLocator())
    text = EngFormatter("s") if is_time else EngFormatter(sep="")
    axis.set_major_formatter(lambda value, _: text(value * 1e-9) if is_time else
                             f"{value:g}" if value < 1 else text(value))


def _size_axis(axes: Axes, sizes: Sequence[int]) -> None:
    _logarithmic(axes.xaxis, sizes)
    if max(sizes) < 10 * min(sizes):
        axes.xaxis.set_major_locator(FixedLocator([min(sizes), max(sizes)]))
    axes.set_xlabel("live timers, n")


def _draw(axes: Axes, style: dict[str, Any], places: Sequence[float],
          points: Sequence[Estimate | None], sideways: bool = False) -> None:
    """A point that is None leaves a gap instead of an invented line."""
    value, low, high = np.array([(point.value, point.low, point.high) if point else (np.nan,) * 3
                                 for point in points]).T
    known = np.isfinite(low)
    (axes.hlines if sideways else axes.vlines)(np.array(places)[known], low[known], high[known],
                                               color=style["color"], linewidth=0.6, alpha=0.7)
    axes.plot(*((value, places) if sideways else (places, value)), **style)


def against_size(run: Run, workload: str, counter: str, label: str) -> Figure:
    names = [name for name in run.implementations([workload]) if any(
        run.samples(task.under(name), counter) for task in run.tasks([workload]))]
    figure, (axes,) = _figure([1.75], _legend(run.catalogue, names))
    sizes, values = [n for n in run.sizes(workload) if n] or [1], []
    for name in names:
        points = [estimates.geometric_mean(run.samples(Case(workload, name, n), counter).values())
                  for n in sizes]
        _draw(axes, look(run.catalogue, name), sizes, points)
        values += [point.value for point in points if point]
    _size_axis(axes, sizes)
    _logarithmic(axes.yaxis, values, is_time=counter.endswith("ns"))
    axes.set(title=_short(workload), ylabel=label)
    return figure


def _places(values: Sequence[float | str]) -> list[float]:
    """Numbers lie on a logarithmic axis, with 0 a step before the others. Names are evenly set."""
    numbers = [value for value in values if not isinstance(value, str) and value >= 0]
    logarithms = [math.log(value) for value in numbers if value]
    if len(numbers) < len(values) or len(logarithms) < 2:
        return list(range(len(values)))
    zero = min(logarithms) - (max(logarithms) - min(logarithms)) / (len(logarithms) - 1)
    return [math.log(value) if value else zero for value in numbers]


def against_parameter(catalogue: Catalogue, lines: Mapping[str, Sequence[Estimate | None]],
                      ticks: Mapping[str, float | str], parameter: str, label: str,
                      title: str) -> Figure:
    """Each line has a point for each tick. A label that starts with "cost" is that of a ratio."""
    _, colours, markers = _LOOKS["strategy"]
    styles = {name: look(catalogue, name) if name in catalogue.implementations else
              {"color": colours[place % 6], "marker": markers[(place + place // 6) % 6]}
              for place, name in enumerate(lines)}
    figure, (axes,) = _figure([1.75], {name: Line2D([], [], **styles[name]) for name in lines})
    places, is_ratio = _places(list(ticks.values())), label.startswith("cost")
    order = sorted(range(len(places)), key=places.__getitem__)
    is_named = any(isinstance(value, str) for value in ticks.values())
    for name, points in lines.items():
        _draw(axes, styles[name] | ({"linestyle": ""} if is_named else {}), sorted(places),
              [points[index] for index in order])
    values = [point.value for points in lines.values() for point in points if point]
    _logarithmic(axes.yaxis, values + [1] * is_ratio, is_time=not is_ratio)
    if is_ratio:
        axes.axhline(1, color="black", linewidth=0.7)
    axes.set_xticks(places, list(map(_short, ticks)))
    axes.set(title=_short(title, 48), xlabel=parameter, ylabel=label)
    return figure


def visits(run: Run, workload: str) -> Figure:
    sizes = [n for n in run.sizes(workload) if n]
    counts = {name: [run.median(Case(workload, name, n), "visits") for n in sizes]
              for name in run.strategies([workload])}
    counts = {name: row for name, row in counts.items() if any(each is not None for each in row)}
    figure, (axes,) = _figure([1.75], _legend(run.catalogue, counts))
    for name, row in counts.items():
        # Strategies with the same counts share a line, and take turns to mark it.
        alike = [other for other in counts if counts[other] == row]
        turn = (alike.index(name), len(alike)) if len(alike) <= len(sizes) else None
        axes.plot(sizes, np.array(row, float), markevery=turn, **look(run.catalogue, name))
    _size_axis(axes, sizes)
    # Linear below 1, so that a structure that visits nothing is on the plot.
    axes.set_yscale("symlog", linthresh=1, linscale=0.6)
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(title=_short(workload),
             ylim=(-0.3, 2 * max(1, *(each or 0 for row in counts.values() for each in row))),
             ylabel=f"entries visited in each {run.catalogue.workloads[workload].unit}")
    return figure


def dots(catalogue: Catalogue, rows: dict[str, dict[str, Estimate]], label: str,
         is_time: bool) -> Figure:
    """A row for each task, with a marker for each implementation. Ratios get a line at 1."""
    legend = _legend(catalogue, (name for row in rows.values() for name in row), linestyle="")
    height = max(0.1 + len(rows) * (0.1 + 0.025 * len(legend)), 0.16 * len(legend), 0.3)
    figure, (axes,) = _figure([height], legend, rows)
    for place, name in enumerate(legend):
        # Each has its own height in the row, so that equal times do not hide one another.
        heights = np.arange(len(rows)) + 0.8 * ((place + 0.5) / len(legend) - 0.5)
        _draw(axes, look(catalogue, name) | {"linestyle": ""}, heights.tolist(),
              [row.get(name) for row in rows.values()], sideways=True)
    for stripe in range(1, len(rows), 2):
        axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", linewidth=0, zorder=0)
    values = [point.value for row in rows.values() for point in row.values()]
    _logarithmic(axes.xaxis, values if is_time else [1, *values], is_time)
    if not is_time:
        axes.axvline(1, color="black", linewidth=0.7)
    axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), list(map(_short, rows)))
    axes.grid(False, axis="y")
    return figure


def winners(catalogue: Catalogue, headings: list[str],
            rows: dict[str, dict[str, tuple[str, str]]]) -> Figure:
    """`rows` gives the winner and the verdict for each workload and heading."""
    marks = [(headings.index(heading), place, winner, verdict)
             for place, row in enumerate(rows.values())
             for heading, (winner, verdict) in row.items()]
    ringed = {"color": "black", "marker": "o", "markersize": 7.5, "markerfacecolor": "none",
              "markeredgewidth": 0.4, "linestyle": ""}
    legend = _legend(catalogue, (winner for *_, winner, verdict in marks
                                 if verdict != "inconclusive"), linestyle="")
    legend |= {"a tie": Line2D([], [], **ringed),
               "inconclusive": Line2D([], [], color="0.4", marker="_", linestyle="")}
    figure, (axes,) = _figure([0.125 * len(rows)], legend, rows)
    for x, y, winner, verdict in marks:
        if verdict == "inconclusive":
            axes.plot(x, y, color="0.4", marker="_")
            continue
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, edgecolor="white", linewidth=0.5,
                                 facecolor=tint(catalogue, winner, verdict == "tie")))
        axes.plot(x, y, **look(catalogue, winner))
        if verdict == "tie":
            axes.plot(x, y, **ringed)
    axes.set(xlim=(-0.5, len(headings) - 0.5), ylim=(len(rows) - 0.5, -0.5))
    axes.set_xticks(range(len(headings)), headings, rotation=30, ha="right", fontsize=6,
                    rotation_mode="anchor")
    axes.set_yticks(range(len(rows)), list(map(_short, rows)))
    axes.set_title("The fastest, by live timers", loc="right")
    axes.grid(False)
    return figure


def share_map(work: NDArray[np.float64], maps: Mapping[str, tuple[Any, Any]]) -> Figure:
    """`maps` gives each strategy's sizes, and its share of the time at each work and size. Only
    those whose timers matter somewhere get a panel."""
    shades = {"under 1%": "white", "1% to 10%": "0.8", "over 10%": "0.45"}
    shown = [name for name in maps if maps[name][1].max() >= SHARES[0]] or list(maps)[:1]
    figure, panels = _figure([1.2] * len(shown), {
        label: Patch(facecolor=shade, edgecolor="black", linewidth=0.5)
        for label, shade in shades.items()})
    for name, axes in zip(shown, panels):
        sizes, shares = maps[name]
        axes.contourf(sizes, work, np.log10(shares.clip(1e-6)), np.log10([1e-7, *SHARES, 2]),
                      colors=list(shades.values()))
        _logarithmic(axes.xaxis, sizes)
        _logarithmic(axes.yaxis, work, is_time=True)
        axes.set(title=_short(name), xlabel="live timers, n", ylabel="other work in a pass",
                 xlim=(sizes[0], sizes[-1]), ylim=(work[0], work[-1]), axisbelow=False)
    if rest := [_short(name) for name in maps if name not in shown]:
        panels[0].text(0.03, 0.95, textwrap.fill(f"No share found under {', '.join(rest)}", 24),
                       transform=panels[0].transAxes, va="top", fontsize=6)
    return figure
