"""Prints a document on the terminal, as plain text of at most WIDTH columns."""

import os
import sys
import textwrap
from collections.abc import Container
from itertools import zip_longest
from pathlib import Path
from unicodedata import east_asian_width

from .document import Cell, Document, Section, Table

WIDTH, HEIGHT = 100, 59  # With the line that announces the report, 60.
_LONGEST_PARAGRAPH = 6  # Lines. Only a user's own text makes a longer one.


def show(lines: list[str]) -> None:
    try:
        sys.stdout.buffer.write("\n".join([*lines, ""]).encode(errors="backslashreplace"))
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has left. Python would fail again when it flushes the stream at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "?" for each in " ".join(text.split()))


def _width(text: str) -> int:
    return len(text) + sum(east_asian_width(each) in "WF" for each in text)


def _wrapped(text: str, width: int = WIDTH, most: int = _LONGEST_PARAGRAPH) -> list[str]:
    return textwrap.wrap(_printable(text), width, break_on_hyphens=False, max_lines=most,
                         placeholder=" ..."[:width])


def _panels(table: Table, texts: list[list[str]], gap: int = 2) -> list[list[str]]:
    """Lays out a table, and returns the lines of each panel: a group of columns that fits the
    screen. There are `gap` spaces between columns, and long text is wrapped."""
    longest = WIDTH // min(len(table.header), 3) - gap
    widths = [min(max(1, *map(_width, column), *map(len, heading.split())), longest)
              for heading, column in zip(table.header, zip(*texts))]
    with_whole_headings = [max(width, len(heading)) for width, heading in zip(widths, table.header)]
    if sum(with_whole_headings) + gap * (len(widths) - 1) <= WIDTH:
        widths = with_whole_headings

    def lines_of(row: list[str], panel: list[int]) -> list[str]:
        columns = [_wrapped(row[column], widths[column]) for column in panel]
        return [(" " * gap).join(
            (text.rjust if table.holds_figures[column] else text.ljust)(
                widths[column] + len(text) - _width(text))
            for column, text in zip(panel, line)).rstrip()
            for line in zip_longest(*columns, fillvalue="")]

    return [[line for row in (table.header, *texts) for line in lines_of(row, panel)]
            for panel in table.panels([width + gap for width in widths], WIDTH + gap)]


def _table(table: Table) -> list[str]:
    """The table's lines. Five layouts are tried, from every interval and remark down to none,
    and the first of those that need the fewest panels and lines is used."""
    marks = {remark: f"[{letter}]" for remark, letter in table.footnotes().items()}

    def abridged(cell: Cell, keeps_interval: bool) -> str:
        if not cell.estimate:
            return str(cell)
        interval = f" ({cell.interval})" if keeps_interval and cell.interval else ""
        return (cell.text.replace(" times ", "x ") + interval
                + "".join(marks[remark] for remark in cell.remarks))

    def with_intervals_in(columns: Container[int]) -> list[list[str]]:
        return [[abridged(cell, column in columns) for column, cell in enumerate(row)]
                for row in table.rows]

    forms = [_panels(table, [list(map(str, row)) for row in table.rows]),
             _panels(table, with_intervals_in(range(len(table.header)))),
             _panels(table, with_intervals_in([table.main_column])),
             _panels(table, with_intervals_in([])),
             _panels(table, with_intervals_in([]), gap=1)]
    panels = min(forms, key=lambda form: (len(form), sum(map(len, form))))
    lines = [line for panel in panels for line in panel]
    footnotes = [f"{mark} {remark}" for remark, mark in marks.items() if mark in "".join(lines)]
    return ["", *_wrapped(". ".join([table.title, *footnotes])), *lines]


def _text(section: Section) -> list[str]:
    return ["", *_wrapped(f"== {section.title} =="),
            *(line for text in section.paragraphs for line in _wrapped(text))]


def _shown_tables(section: Section) -> list[Table]:
    return [table for table in section.tables if not table.detail and not table.needs_colour]


def everything(document: Document) -> list[str]:
    """All of a document, for when no HTML page is written. The summary comes last, so that it
    stays on the screen."""
    lines = []
    for section in document.details + document.summary:
        lines += _text(section) + [line for table in section.tables for line in _table(table)]
    return lines + [line for text in document.warnings for line in _wrapped(text)]


def summary(document: Document, page: Path) -> list[str]:
    """At most HEIGHT lines: all the text, and in their order the tables that then fit.
    A table of the summary is cut short if most of it fits."""
    opening = _wrapped(" ".join(document.warnings), most=10)
    # The path is not wrapped, so that it can be copied.
    shown = min(str(page), os.path.relpath(page), key=len)
    ending = f"The whole report: {shown}"
    ending_lines = ["", ending] if len(ending) <= WIDTH else ["The whole report:", shown]
    sections = document.summary + document.details
    texts = [_text(section) if section.paragraphs else [] for section in sections]
    room = HEIGHT - len(opening) - len(ending_lines) - sum(map(len, texts))
    # The details' tables stand in only for a summary that has none, as in a run of one workload.
    with_tables = (document.summary if any(map(_shown_tables, document.summary))
                   else document.details)
    lines = opening
    for section, text in zip(sections, texts):
        lines += text
        heading = [] if text else _text(section)  # It is shown only if one of its tables is.
        for table in _shown_tables(section) if section in with_tables else ():
            block = heading + _table(table)
            if section in document.summary and max(len(block) / 2, 7) < room < len(block):
                block = [*block[:room - 1], "(The report has the rest.)"]
            if len(block) <= room:
                lines += block
                room -= len(block)
                heading = []
    return lines[:HEIGHT - len(ending_lines)] + ending_lines
