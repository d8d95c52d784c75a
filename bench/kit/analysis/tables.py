"""Makes a table from a run: a choice of rows, and of columns that each show one measure."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from . import cells, measures
from .cells import Cell, Column
from .runs import Run

_HEADINGS = {"label": "trace", "n": "timers", "setting": "with",
             "sharing": "timers (operations in a pass)"}


@dataclass
class Row:
    keys: dict[str, Any]  # What identifies it, by the column of the samples.
    cells: dict[str, Cell] = field(default_factory=dict)  # By heading.

    def key_texts(self) -> list[str]:
        return [f"{key:,}" if isinstance(key, int) else str(key) for key in self.keys.values()]


@dataclass
class Table:
    name: str  # That of its files.
    title: str
    columns: list[Column]
    rows: list[Row]

    def __bool__(self) -> bool:
        return bool(self.rows)

    def key_headings(self) -> list[str]:
        return [_HEADINGS.get(key, key) for key in self.rows[0].keys]

    def header(self) -> list[str]:
        return self.key_headings() + [column.heading for column in self.columns]

    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row.cells.values()]

    def by(self, *keys: str) -> dict[str, list[Row]]:
        """The rows, in groups that agree in these keys."""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault("".join(row.keys.get(key, "") for key in keys), []).append(row)
        return groups

    def part(self, rows: slice, columns: slice) -> "Table":
        kept = self.columns[columns]
        return replace(self, columns=kept, rows=[
            Row(row.keys, {each.heading: row.cells[each.heading] for each in kept})
            for row in self.rows[rows]])

    def numbers(self) -> pd.DataFrame:
        """Unrounded, with a row for each cell."""
        return pd.DataFrame([row.keys for row in self.rows if not self.columns] or [
            {"implementation": column.implementation, **row.keys, "column": column.heading,
             "baseline": column.baseline, "value": cell.value,
             "low": cell.estimate and cell.estimate.low,
             "high": cell.estimate and cell.estimate.high, "text": cell.text,
             "verdict": cell.verdict, "remarks": "; ".join(cell.remarks)}
            for row in self.rows for column in self.columns
            if (cell := row.cells[column.heading]).text])


def of_text(name: str, title: str, rows: Iterable[dict[str, str]]) -> Table:
    return Table(name, title, [], list(map(Row, rows)))


def across(names: Iterable[str], measure: str = "ns", **more: Any) -> list[Column]:
    """A column for each of these implementations."""
    return [Column(name, name, measure, **more) for name in names]


def _without_empty_parts(table: Table) -> Table:
    columns = [column for column in table.columns
               if any(row.cells[column.heading].text for row in table.rows)]
    rows = [row for row in table.rows if any(cell.text for cell in row.cells.values())]
    used = {name for row in rows for name, key in row.keys.items() if key != ""}
    return replace(table, columns=columns, rows=[
        Row({name: key for name, key in row.keys.items() if name in used},
            {column.heading: row.cells[column.heading] for column in columns}) for row in rows])


def make(run: Run, name: str, title: str, rows: Sequence[str], columns: Sequence[Column],
         each_measure: Sequence[str] = ()) -> Table:
    """`rows` are columns of the samples, and each combination of their values makes a row; or one
    for `each_measure` that it has. A cell sums up all the tasks that are left. With several
    machines, each column stands once for each."""
    table = run.samples[run.samples.role != "twin"].reset_index(drop=True)
    samples = list(table.itertuples())
    parts = {}
    for column in columns:
        for machine, noise in run.noise.items():
            mask = (table.machine == machine) & (table.eval(column.where) if column.where else True)
            heading = f"{column.heading} on {machine}" if machine else column.heading
            parts[replace(column, heading=heading)] = mask.values, noise

    # A row that names an implementation needs the others' samples too, for its baseline.
    work_keys = [key for key in rows if key not in ("implementation", "author", "exact")]
    work = (table.groupby(work_keys).ngroup() if work_keys else table.n * 0).values
    found = []
    for first in table.drop_duplicates(rows).index:
        keys = {key: getattr(samples[first], key) for key in rows}
        in_row = work == work[first]
        for measure in [each for each in each_measure
                        if table[each].notna().values[in_row].any()] or each_measure[:1] or [""]:
            row = Row(keys | ({"measure": measures.ALL[measure].label} if measure else {}))
            for column, (mask, noise) in parts.items():
                own = replace(column, measure=measure or column.measure,
                              implementation=keys.get("implementation", column.implementation))
                row.cells[column.heading] = cells.make(
                    [samples[index] for index in (in_row & mask).nonzero()[0]], own, noise)
            found.append(row)
    return _without_empty_parts(Table(name, title, list(parts), found))
