"""Fills the manual's pages from the published runs. Its tables and figures are a report's own."""

import math
import re
from pathlib import Path

from .. import Refusal
from . import archive, combine, publish, report
from .document import Cell, Row, Section, Table
from .results import EXCERPTS, FIRST_LAP, Run
from .wording import number

_PAGES = ("README.md", "docs/*.md", "bench/corpus/**/README.md")
_HEADING_OR_TABLE = re.compile(
    r"^#+ (?P<heading>[^\n]*)|^<!-- table: (?P<request>[^\n]*) -->\n(?:(?!<!-- table:).)*?"
    r"^<!-- end -->", re.MULTILINE | re.DOTALL)
_FIGURE = re.compile(r'!\[[^]]*\]\((?P<file>[^ )]+\.svg) "(?P<request>[^"]+)"\)')
_QUOTE = re.compile(
    r'\[[^][]*\](?P<link>\((?P<page>[^ )#]*)#(?P<anchor>[^ )]+)\s+"(?P<cell>[^"]+)"\))')
_ENLARGEMENT = 1.7  # A figure is drawn for one column of a paper, which is small on a screen.


class _Runs:
    def __init__(self, folder: Path) -> None:
        self._runs = archive.load(folder)
        self._reports: dict[tuple[str, ...], dict[str, list[Section]]] = {}

    def _report(self, name: str, flags: list[str]) -> dict[str, list[Section]]:
        """The sections for each machine. The flags are those that narrow `bench/run --report`."""
        if name not in self._runs:
            raise Refusal(f"docs/runs has no run {name}")
        given = dict(zip(flags[::2], flags[1::2]))
        workloads, implementations, sizes, baseline = (
            given.pop(f"--{flag}", "").replace(",", " ").split()
            for flag in ("workloads", "implementations", "sizes", "baseline"))
        if given or len(flags) % 2 or not all(map(str.isdecimal, sizes)):
            raise Refusal(f"{' '.join(flags)} are not flags of --report, each with its value")
        if (key := (name, *flags)) not in self._reports:
            runs = combine.select(list(self._runs[name].values()), workloads, implementations,
                                  list(map(int, sizes)), "".join(baseline))
            self._reports[key] = {machine: document.summary + document.details for machine, document
                                  in zip(self._runs[name], map(report.document, runs))}
        return self._reports[key]

    def table(self, request: str) -> Table:
        if request in ("machines", "runs"):
            return (_machines if request == "machines" else _commands)(self._runs)
        run, name, *flags = *request.split(), *[""] * (" " not in request)
        found = {machine: table for machine, sections in self._report(run, flags).items()
                 for section in sections for table in section.tables if table.name == name}
        if not found:
            raise Refusal(f"the report of {run} has no table {name}")
        return _side_by_side(found, run)

    def figure(self, request: str) -> bytes:
        """From the first machine."""
        run, name, *flags = *request.split(), *[""] * (" " not in request)
        for section in next(iter(self._report(run, flags).values())):
            for plot in (plot for plot in section.plots if plot.name == name):
                return re.sub(rb'(width|height)="([\d.]+)pt"', lambda size: b'%s="%.0fpt"' % (
                    size[1], float(size[2]) * _ENLARGEMENT), publish.draw(plot, "svg")[0], count=2)
        raise Refusal(f"the report of {run} has no figure {name}")


def _machines(runs: dict[str, dict[str, Run]]) -> Table:
    facts = {machine: run.sources[0].facts for own in runs.values() for machine, run in own.items()}
    peers = dict.fromkeys(name for own in runs.values() for run in own.values()
                          for name in run.implementations(roles=("peer",)))
    return Table("machines", "The machines", ["fact", *facts], [
        [key, *(each.get(key, "") for each in facts.values())]
        for key in ("cpu", "system", "compiler", *peers)
        if any(key in each for each in facts.values())])


def _commands(runs: dict[str, dict[str, Run]]) -> Table:
    def conditions(run: Run) -> str:
        facts, floor = run.sources[0].facts, run.noise.of_means
        return " ".join([f"{facts.get('date', '')[:10]}, commit {facts.get('commit', '')[:7]}"
                         + ("." if math.isnan(floor) else f", noise floor {floor - 1:.0%}."),
                         *report.warnings(run)])

    return Table("runs", "The runs in docs/runs", ["run", "machine", "command", "conditions"], [
        [name, machine, run.sources[0].facts.get("command", ""), conditions(run)]
        for name, own in runs.items() for machine, run in own.items()])


def _side_by_side(tables: dict[str, Table], run: str) -> Table:
    """One table from each machine's, in which each column of results stands once for each."""
    first = next(iter(tables.values()))
    if len(tables) == 1:
        return Table(first.name, f"{first.title}. Run: {run}, on {''.join(tables)}", first.header,
                     first.rows, keys=first.keys)
    rows: dict[tuple[Cell, ...], dict[str, Cell]] = {}
    for machine, table in tables.items():
        for row in table.rows:
            rows.setdefault(tuple(row[:table.keys]), {}).update({
                f"{heading} on {machine}": cell for heading, cell in zip(table.header, row)})
    header = list(dict.fromkeys(f"{heading} on {machine}" for table in tables.values()
                                for heading in table.header[table.keys:] for machine in tables))
    joined: list[Row] = [[*keys, *(row.get(heading, "") for heading in header)]
                         for keys, row in rows.items()]
    return Table(first.name, f"{first.title}. Run: {run}", first.header[:first.keys] + header,
                 joined, keys=first.keys)


def _markdown(table: Table) -> str:
    """Short cells, so that a table fits a page: remarks become footnotes."""
    marks = table.footnotes()

    def text(cell: Cell) -> str:
        if not cell.estimate:
            return publish.markdown_text(cell)
        letters = "".join(marks[remark] for remark in cell.remarks)
        interval = cell.interval.replace(" to ", "–")
        return (cell.text.replace(" times ", "× ") + f" ({interval})" * bool(interval)
                + f"<sup>{letters}</sup>" * bool(letters))

    key = " ".join(f"<sup>{letter}</sup> {remark}." for remark, letter in marks.items())
    return (f"{publish.markdown_text(table.title)}.\n\n{publish.markdown_grid(table, text)}"
            + f"\n{key}\n" * bool(key))


def _quote(tables: list[Table], address: str) -> str:
    """The cell at "ROW / ... / COLUMN", for a sentence. A table's name may stand among the rows."""
    *keys, column = " ".join(address.split()).split(" / ")
    found = [row[places[0]] for table in tables
             if (places := [place for place, heading in enumerate(table.header)
                            if heading == column or heading.startswith(f"{column} on ")])
             for row in table.rows
             if set(keys) <= {table.name, *(cell.text for cell in row[:table.keys])}]
    if len(found) != 1:
        raise Refusal(f'"{address}" names {len(found)} cells, and must name one')
    text, estimate = found[0].text, found[0].estimate
    if estimate and abs(estimate.value - 1) > 0.15:
        text = re.sub(r"^-?[\d,.]+", number(estimate.value, 2), text)
    # How a figure was timed stays in the table. Doubts about it go into the sentence too.
    doubts = [each for each in found[0].remarks if each not in (EXCERPTS, FIRST_LAP)]
    return publish.markdown_text(text + (f" ({'; '.join(doubts)})" if doubts else ""))


def files(root: Path) -> dict[Path, bytes]:
    """What each page and figure should hold."""
    runs, made = _Runs(root / "docs/runs"), {}
    pages = {page.resolve(): page.read_text(encoding="utf-8")
             for pattern in _PAGES for page in sorted(root.glob(pattern))}
    tables: dict[tuple[Path, str], list[Table]] = {}  # By page, and the anchor of their heading.
    anchor = ""

    def fill(found: re.Match[str]) -> str:
        nonlocal anchor
        if found["heading"]:
            anchor = re.sub(r"[^\w -]", "", found["heading"].lower()).replace(" ", "-")
            return found[0]
        tables.setdefault((page, anchor), []).append(table := runs.table(found["request"]))
        return f"<!-- table: {found['request']} -->\n{_markdown(table)}\n<!-- end -->"

    def quote(found: re.Match[str]) -> str:
        target = (page.parent / found["page"]).resolve() if found["page"] else page
        text = _quote(tables.get((target, found["anchor"]), []), found["cell"])
        return f"[{text}]{found['link']}"

    try:
        for page, text in pages.items():
            pages[page] = _HEADING_OR_TABLE.sub(fill, text)
            for figure in _FIGURE.finditer(text):
                made[page.parent / figure["file"]] = runs.figure(figure["request"])
        for page, text in pages.items():
            made[page] = _QUOTE.sub(quote, text).encode()
    except Refusal as error:
        raise Refusal(f"{page}: {error}") from None
    return made
