"""A table as text, Markdown, LaTeX or CSV. Whatever a user wrote stays text in each."""

import itertools
import re
import string
import textwrap
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import pandas as pd
from tabulate import DataRow, Line, TableFormat, tabulate

from .cells import Cell
from .tables import Table

# What a LaTeX table may hold in one column of a two-column article: characters, and lines. A
# little more than really fits is shrunk.
_LATEX_WIDTH, _LATEX_HEIGHT = 66, 52
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
       "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}",
       "-": "-{}", "×": r"$\times$", "µ": r"$\mu$", "–": "--"})


def footnotes(table: Table) -> dict[str, str]:
    """A letter for each remark, for where a cell has no room for the words."""
    remarks = dict.fromkeys(remark for cell in table.cells() for remark in cell.remarks)
    return dict(zip(remarks, itertools.cycle(string.ascii_letters)))


def _grid(table: Table, key_text: Callable[[str], str], cell_text: Callable[[Cell], str],
          form: Any) -> str:
    rows = [[*map(key_text, row.key_texts()), *map(cell_text, row.cells.values())]
            for row in table.rows]
    sides = ["right" if isinstance(key, int) else "left" for key in table.rows[0].keys.values()]
    return str(tabulate(rows, list(map(key_text, table.header())), form, disable_numparse=True,
                        colalign=sides + ["right"] * len(table.columns)))


def text(table: Table) -> str:
    """Without the intervals, to fit a terminal."""
    marks = footnotes(table)
    fill = partial(textwrap.fill, width=max(18, 90 // len(table.header())))
    grid = _grid(table, fill, lambda cell: fill(
        " ".join([cell.text, *map(marks.__getitem__, cell.remarks)])), "simple")
    key = "; ".join(f"{letter}: {remark}" for remark, letter in marks.items())
    return "\n".join(filter(None, [table.title, grid, key]))


def markdown_text(words: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(words.split()))


def markdown(table: Table) -> str:
    marks = footnotes(table)

    def cell_text(cell: Cell) -> str:
        letters = "".join(marks[remark] for remark in cell.remarks)
        return (markdown_text(cell.text) + f" ({cell.interval})" * bool(cell.interval)
                + f"<sup>{letters}</sup>" * bool(letters))

    # Padding would make every line as long as the longest.
    grid = re.sub("([ -])\\1{2,}", r"\1\1\1", _grid(table, markdown_text, cell_text, "pipe"))
    key = " ".join(f"<sup>{letter}</sup> {remark}." for remark, letter in marks.items())
    return "\n\n".join(filter(None, [f"{markdown_text(table.title)}.", re.sub(" +", " ", grid),
                                     key])) + "\n"


def _latex_text(words: str) -> str:
    """pdflatex stops at most other characters, so they are spelled out."""
    return re.sub("[^ -~×µ–]", lambda found: ascii(found[0])[1:-1],
                  " ".join(words.split())).translate(_LATEX_ESCAPES)


def _stacked(lines: list[str], side: str) -> str:
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}" + r"\\{}".join(lines) + r"\end{tabular}"


def _latex_parts(table: Table) -> list[Table]:
    """A table that is too wide or too long for a page's column is cut into several."""
    def width(texts: Iterable[str]) -> int:
        return 2 + min(max(map(len, texts)), 24)

    room = _LATEX_WIDTH - sum(map(width, zip(*(row.key_texts() for row in table.rows))))
    widest = width([cell.text for cell in table.cells()] or [""])
    across = max(2, room // widest)
    tallest = max(2, *(len(key) // 20 + 1 for row in table.rows for key in row.key_texts()))
    down = max(1, _LATEX_HEIGHT // tallest)
    return [table.part(slice(row, row + down), slice(column, column + across))
            for column in range(0, len(table.columns) or 1, across)
            for row in range(0, len(table.rows), down)]


def latex(table: Table) -> str:
    """It ends with the title in small print, so that it is whole whatever caption it gets."""
    marks = footnotes(table)

    def key_text(words: str) -> str:
        return _stacked(list(map(_latex_text, textwrap.wrap(words, 24))), "l")

    def cell_text(cell: Cell) -> str:
        letters = "".join(marks[remark] for remark in cell.remarks)
        lines = list(map(_latex_text, textwrap.wrap(cell.text, 24))) or [""]
        lines[-1] += rf"\textsuperscript{{\,{letters}}}" * bool(letters)
        interval = [rf"\scriptsize {_latex_text(cell.interval)}"] * bool(cell.interval)
        return _stacked(lines + interval, "r")

    def begin(_: object, sides: list[str]) -> str:
        return r"\begin{tabular}{@{}" + "".join(side[0] for side in sides) + r"@{}}\toprule"

    row = DataRow("", "&", r"\\")
    form = TableFormat(begin, Line(r"\midrule", "", "", ""), None,
                       Line(r"\bottomrule\end{tabular}", "", "", ""), row, row, 1, None)
    parts = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%" "\n"
             + re.sub(" +", " ", _grid(part, key_text, cell_text, form)) + r"}\par\smallskip"
             for part in _latex_parts(table)]
    notes = [_latex_text(table.title),
             *[r"Small figures are 95\% intervals"] * any(cell.interval for cell in table.cells()),
             *(rf"\textsuperscript{{{mark}}}\,{_latex_text(each)}" for each, mark in marks.items())]
    return "\n".join([r"\begingroup\centering\footnotesize\setlength{\tabcolsep}{3pt}", *parts,
                      rf"\raggedright {'. '.join(notes)}.\par\endgroup", ""])


def csv(table: pd.DataFrame) -> str:
    """A spreadsheet would take some texts for formulas."""
    return str(table.replace(r"^([=+\-@\t\r])", r"'\1", regex=True).to_csv(
        index=False, float_format="%.16g"))
