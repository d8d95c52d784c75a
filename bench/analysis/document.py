"""What a report is made of, whatever it is then written as. All text here is plain text."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from .estimates import Estimate

Rows = Iterable[Mapping[str, object]]


class Table:
    def __init__(self, name: str, title: str, rows: Rows, numbers: Rows | None = None,
                 detail: bool = False) -> None:
        """`numbers` are the unrounded figures for the CSV file. A `detail` stays off the terminal,
        and starts folded in the page."""
        self.name = name
        self.title = title
        self.cells = pd.DataFrame(list(rows), dtype=object).fillna("")
        self.numbers = self.cells if numbers is None else pd.DataFrame(list(numbers))
        self.detail = detail


@dataclass
class Plot:
    name: str
    title: str
    draw: Callable[[], Figure]


@dataclass
class Section:
    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.tables = [table for table in self.tables if not table.cells.empty]


@dataclass
class Document:
    """A page opens with the summary. A terminal ends with it, since the end is what stays."""
    title: str
    summary: list[Section]
    body: list[Section]


def number(value: float) -> str:
    """Three significant digits, or all that stand before the point."""
    value = float(f"{value:.3g}") if abs(value) < 100 else value
    digits = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{min(max(digits, 0), 4)}f}"


def counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if count == 1 else many or one + 's'}"


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if abs(nanoseconds) >= size * 0.9995:
            return f"{number(nanoseconds / size)} {unit}"
    return f"{number(nanoseconds)} ns"


def with_interval(estimate: Estimate, unit: str = "x") -> str:
    interval = (f"{number(estimate.low)} to {number(estimate.high)}" if estimate.count > 1
                else "one run")
    return f"{number(estimate.value)}{unit} ({interval})"


def columns(name: str, estimate: Estimate | None) -> dict[str, Any]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (math.nan,) * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values))
