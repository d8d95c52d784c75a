"""Draws tables as figures, each as wide as one column of a paper.

Markers and dashes tell the lines apart, so a figure can be printed without colour.
"""

import io
import logging
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.font_manager import findfont, get_font
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from .tables import Table

WIDTH = 3.15  # In inches. A standard two-column article has columns of 3.17.
_STYLE: dict[Any, Any] = {
    "font.size": 7, "axes.titlesize": 7.5, "legend.frameon": False, "axes.grid": True,
    "axes.axisbelow": True, "grid.color": "0.9", "grid.linewidth": 0.5, "axes.linewidth": 0.6,
    "lines.linewidth": 1, "lines.markersize": 3.8, "lines.markeredgewidth": 0.7,
    "text.parse_math": False,  # A name with a dollar sign is not a formula.
    "svg.fonttype": "none", "svg.hashsalt": "aetimers",  # Small files, the same each time.
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
}
# The colours are from Okabe and Ito's set and Paul Tol's, made for colour-blind readers.
_LOOKS = {"list": ("#000000", "o", "-"), "sorted": ("#E69F00", "s", "-"),
          "skiplist": ("#009E73", "^", "-"), "heap": ("#0072B2", "D", "-"),
          "wheel": ("#D55E00", "v", "-"), "libev": ("#555555", "1", "--"),
          "libuv": ("#CC79A7", "2", "--"), "libevent": ("#56B4E9", "x", "--"),
          "ivykis": ("#8C6D31", "+", "--")}
_COLOURS = ("#AA4499", "#999933", "#44AA99", "#332288", "#CC6677", "#117733", "#882255")


@dataclass
class Panel:
    draw: Callable[[Axes, Table], Axis]  # It returns the axis of the values.
    table: Table  # Each column is a series. Its title is the panel's.
    label: str  # Of the values.


@dataclass
class Figure:
    name: str  # That of its files.
    title: str
    panels: list[Panel]

    def __post_init__(self) -> None:
        self.panels = [panel for panel in self.panels
                       if any(cell.value > 0 for cell in panel.table.cells())]

    def __bool__(self) -> bool:
        return bool(self.panels)

    def drawing(self) -> matplotlib.figure.Figure:
        return _drawing(self)


def look(name: str) -> dict[str, Any]:
    """It depends on the name alone, so it is the same in every figure of every run."""
    choice = zlib.crc32(name.encode())
    colour, marker, dashes = _LOOKS.get(name) or (
        _COLOURS[choice % 7], "XP*p>h<dH"[choice % 9], ("-.", ":")[choice // 63 % 2])
    fill = "full" if name in _LOOKS else ("full", "none", "left", "top")[choice // 126 % 4]
    return {"color": colour, "marker": marker, "linestyle": dashes, "fillstyle": fill,
            "elinewidth": 0.6}


def _short(label: str, most: int = 30) -> str:
    """Cuts the middle out of a long label. The end stays, as it often tells two traces apart.
    Characters that the font lacks are spelled out."""
    font = get_font(findfont("DejaVu Sans"))
    label = "".join(each if font.get_char_index(ord(each)) else ascii(each)[1:-1] for each in label)
    return label if len(label) <= most else f"{label[:most - 18]}...{label[-15:]}"


def _series(table: Table, heading: str) -> tuple[Any, Any]:
    """The values, and how far their intervals reach. A cell that lacks a task leaves a gap.
    matplotlib warns of error bars for a series that is all gaps, so that has none."""
    cells = [row.cells[heading] for row in table.rows]
    values, *ends = np.array([(cell.value, cell.estimate.low, cell.estimate.high)
                              if cell.estimate and cell.value > 0 and not cell.is_partial
                              else (math.nan,) * 3 for cell in cells]).T
    return values, None if np.isnan(values).all() else np.nan_to_num(abs(ends - values))


def _logarithmic(axis: Axis, values: list[float], is_time: bool = False) -> None:
    """It is long enough for two ticks. A very wide interval may run off it."""
    low, high, name = min(values) / 1.5, max(max(values) * 1.5, min(values) * 4), axis.axis_name
    axis.axes.set(**{f"{name}scale": "log", f"{name}lim": (low, high)})
    steps = (1, 2, 5) if high / low < 20 else (1, 3) if high / low < 120 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    axis.set_minor_locator(NullLocator())
    text = EngFormatter("s") if is_time else EngFormatter(sep="")
    axis.set_major_formatter(lambda value, _: text(value * 1e-9) if is_time else
                             f"{value:g}" if value < 1 else text(value))


def lines(axes: Axes, table: Table) -> Axis:
    """Against the rows' last key: on a logarithmic axis if it is a number, or else evenly."""
    keys = [list(row.keys.values())[-1] for row in table.rows]
    if not isinstance(keys[0], str):
        _logarithmic(axes.xaxis, keys)
    for column in table.columns:
        values, reach = _series(table, column.heading)
        axes.errorbar(keys, values, yerr=reach, **look(column.heading))
    axes.set_xlabel(table.key_headings()[-1])
    return axes.yaxis


def dots(axes: Axes, table: Table) -> Axis:
    """A row for each of the table's."""
    places = np.arange(len(table.rows))
    for index, column in enumerate(table.columns):
        values, reach = _series(table, column.heading)
        # Each has its own height in the row, so that equal values do not hide one another.
        heights = places + 0.55 * ((index + 0.5) / len(table.columns) - 0.5)
        axes.errorbar(values, heights, xerr=reach, **look(column.heading) | {"linestyle": ""})
    for stripe in places[1::2]:
        axes.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", linewidth=0, zorder=0)
    labels = [first + f" ({', '.join(rest)})" * bool(rest)
              for first, *rest in (filter(None, row.key_texts()) for row in table.rows)]
    axes.set_yticks(places, list(map(_short, labels)))
    axes.set_ylim(len(places) - 0.5, -0.5)
    axes.grid(False, axis="y")
    return axes.xaxis


def _drawing(figure: Figure) -> matplotlib.figure.Figure:
    series = max(len(panel.table.columns) for panel in figure.panels)
    heights = [0.55 + (len(panel.table.rows) * (0.075 + 0.02 * series) if panel.draw is dots else
                       1.6 / len(figure.panels)**0.5) for panel in figure.panels]
    per_line = 3 if all(len(column.heading) < 11 for panel in figure.panels
                        for column in panel.table.columns) else 2
    legend = 0.1 + 0.14 * math.ceil(series / per_line)
    drawing = matplotlib.figure.Figure((WIDTH, legend + sum(heights)), layout="constrained")
    top, *parts = drawing.subfigures(1 + len(heights), height_ratios=[legend, *heights])
    entries: dict[str, Any] = {}
    for panel, part in zip(figure.panels, parts):
        axes = part.subplots()
        axis, first = panel.draw(axes, panel.table), panel.table.columns[0]
        _logarithmic(axis, [cell.value for cell in panel.table.cells() if cell.value > 0],
                     is_time=first.measure.endswith("ns") and not first.baseline
                     and "µs" not in panel.label)
        axis.set_label_text(panel.label)
        axes.set_title(_short(panel.table.title, 44), loc="right")
        entries |= {_short(column.heading): drawn[0]
                    for column, drawn in zip(panel.table.columns, axes.containers)}
    top.legend(entries.values(), entries.keys(), loc="center", ncol=per_line, columnspacing=1,
               labelspacing=0.3)
    return drawing


def render(figure: Figure, *forms: str) -> list[bytes]:
    """Each form is "svg" or "pdf". The files hold no date, so they repeat exactly."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    matplotlib.rcdefaults()
    images = {form: io.BytesIO() for form in forms}
    with matplotlib.rc_context(_STYLE):
        drawing = figure.drawing()
        for form, image in images.items():
            drawing.savefig(image, format=form,
                            metadata={"Date" if form == "svg" else "CreationDate": None})
    return [image.getvalue() for image in images.values()]
