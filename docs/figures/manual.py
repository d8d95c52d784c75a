"""Fills the manual's pages from the published runs."""

import re
from pathlib import Path

import archive
import study
import views
from kit import Refusal
from kit.analysis import combine, commands, formats, plots
from kit.analysis.runs import Run
from kit.analysis.tables import Table
from kit.analysis.wording import listed, number

_PAGES = ("README.md", "docs/*.md", "bench/corpus/**/README.md")
_HEADING_OR_TABLE = re.compile(
    r"^#+ (?P<heading>[^\n]*)|^<!-- table: (?P<request>[^\n]*) -->\n(?:(?!<!-- table:).)*?"
    r"^<!-- end -->", re.MULTILINE | re.DOTALL)
_FIGURE = re.compile(r'!\[[^]]*\]\((?P<file>[^ )]+\.svg) "(?P<request>[^"]+)"\)')
_QUOTE = re.compile(
    r'\[[^][]*\](?P<link>\((?P<page>[^ )#]*)#(?P<anchor>[^ )]+)\s+"(?P<cell>[^"]+)"\))')
_TABLES = {**views.TABLES, **study.TABLES}
_ENLARGEMENT = 1.7  # A figure is drawn for one column of a paper, which is small on a screen.
# How a figure was timed stays in its table. Other remarks are doubts, and go into a sentence too.
_ONLY_IN_TABLES = ("timed on excerpts", "cold first lap")


class _Runs:
    """A request is RUN NAME FLAGS. NAME is a function of views.py or study.py, or else a file of
    the run's report. For a function that takes several runs, RUN is ONE+OTHER."""

    def __init__(self, folder: Path) -> None:
        self._runs = archive.load(folder)

    def _selection(self, name: str, flags: list[str], machines: int | None = None) -> Run:
        if name not in self._runs:
            raise Refusal(f"docs/runs has no run {name}")
        given = dict(zip(flags[::2], flags[1::2]))
        workloads, implementations, sizes, baseline = (
            given.pop(f"--{flag}", "").replace(",", " ").split()
            for flag in ("workloads", "implementations", "sizes", "baseline"))
        if given or len(flags) % 2 or not all(map(str.isdecimal, sizes)):
            raise Refusal(f"{' '.join(flags)} are not flags of --report, each with its value")
        return combine.select(combine.by_machine(self._runs[name][:machines]), workloads,
                              implementations, list(map(int, sizes)), "".join(baseline))

    def table(self, request: str) -> Table:
        if request in ("machines", "runs"):
            return (views.machines if request == "machines" else views.commands)(self._runs)
        name, view, *flags = *request.split(), *[""] * (" " not in request)
        run = self._selection(name, flags)
        found = [_TABLES[view](run)] if view in _TABLES else [
            table for table in commands.document(run).tables() if table.name == view]
        if not any(found):
            raise Refusal(f"{name} has no table {view}")
        found[0].title += f". Run: {name}, on {listed([each.host for each in run.sources])}"
        return found[0]

    def figure(self, request: str) -> bytes:
        """From the first machine."""
        name, view, *flags = *request.split(), *[""] * (" " not in request)
        runs = [self._selection(each, flags, machines=1) for each in name.split("+")]
        found = [study.FIGURES[view](*runs)] if view in study.FIGURES else [
            figure for figure in commands.document(runs[0]).figures() if figure.name == view]
        if not any(found):
            raise Refusal(f"{name} has no figure {view}")
        return _for_page(plots.render(found[0], "svg")[0])


def _for_page(image: bytes) -> bytes:
    """matplotlib names a clip path by a hash of its place, whose last bits vary from one layout to
    the next. They are numbered instead, so that the file repeats."""
    for index, name in enumerate(re.findall(rb'<clipPath id="(\w+)"', image)):
        image = image.replace(name, b"clip%d" % index)
    return re.sub(rb'(width|height)="([\d.]+)pt"', lambda size: b'%s="%.0fpt"' % (
        size[1], float(size[2]) * _ENLARGEMENT), image, count=2)


def _quote(tables: list[Table], address: str) -> str:
    """The cell at "ROW / ... / COLUMN", for a sentence."""
    *keys, column = " ".join(address.split()).split(" / ")
    found = [cells[0] for table in tables for row in table.rows if set(keys) <= {*row.key_texts()}
             if (cells := [cell for heading, cell in row.cells.items()
                           if heading == column or heading.startswith(f"{column} on ")])]
    if len(found) != 1:
        raise Refusal(f'"{address}" names {len(found)} cells, and must name one')
    cell, text = found[0], found[0].in_words.partition(" on ")[0]
    if cell.interval and (figure := re.match(r"-?[\d,.]+", text)):
        shown = float(figure[0].replace(",", ""))
        text = (number(shown, 2) if abs(shown - 1) > 0.15 else figure[0]) + text[figure.end():]
    doubts = [each for each in cell.remarks if each not in _ONLY_IN_TABLES]
    return formats.markdown_text(text + (f" ({'; '.join(doubts)})" if doubts else ""))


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
        return f"<!-- table: {found['request']} -->\n{formats.markdown(table)}\n<!-- end -->"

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
