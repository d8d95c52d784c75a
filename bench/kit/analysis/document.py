"""The parts of a report, and the ways of measuring that its sections share. All text is plain."""

from dataclasses import dataclass, field
from typing import Any

from .catalogue import TRACE_SUITES
from .plots import Figure
from .runs import Run
from .tables import Table

# By the column `kind`. Figures of two kinds are never pooled or compared.
HOW = {"polled": "in a real loop", "bare": "on a bare queue", "stubbed": "with a stubbed poll"}
SUITES = {"traces": "your traces", "held-out": "held-out traces", "corpus": "tuning traces"}
IS_TRACE = f"suite in {TRACE_SUITES}"


@dataclass
class Section:
    title: str
    answers: list[str] = field(default_factory=list)  # Paragraphs that the console shows too.
    tables: list[Table] = field(default_factory=list)
    folded: list[Table] = field(default_factory=list)  # Tables that start closed on the page.
    figures: list[Figure] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    definitions: dict[str, dict[str, str]] = field(default_factory=dict)  # By heading.

    def __post_init__(self) -> None:
        """Drops whatever is empty."""
        for parts in self._parts():
            parts[:] = filter(None, parts)

    def __bool__(self) -> bool:
        return any(self._parts())

    def _parts(self) -> list[list[Any]]:
        return [self.answers, self.tables, self.folded, self.figures, self.notes]


@dataclass
class Document:
    title: str
    warnings: list[str]  # What casts doubt on the figures.
    sections: list[Section]
    only_in_files: list[Table] = field(default_factory=list)

    def tables(self) -> list[Table]:
        return [table for each in self.sections
                for table in each.tables + each.folded] + self.only_in_files

    def figures(self) -> list[Figure]:
        return [figure for each in self.sections for figure in each.figures]


def main_measure(run: Run) -> str:
    """Instructions if all of this work was counted, since the user asked for them. Else time."""
    counted = run.samples.instructions.notna().groupby(run.samples.workload).any()
    return "instructions" if len(counted) and counted.all() else "ns"


def traffic(run: Run) -> Run:
    """The traces, or else the scenarios, in the one way that tells a program most: counted if they
    were, and in a real loop before any other."""
    for query in IS_TRACE, "suite == 'scenarios' and n > 0":
        if ways := [way for kind in HOW if (way := run.where(f"{query} and kind == '{kind}'"))]:
            return max(ways, key=lambda way: main_measure(way) == "instructions")
    return run.where("n < 0")
