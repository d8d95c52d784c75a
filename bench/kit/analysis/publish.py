"""Writes a document: the page, each table and figure by itself, and the opening on the console."""

import base64
import re
import sys
import textwrap
from contextlib import suppress
from pathlib import Path

import jinja2

from .. import store
from . import formats, plots, samples
from .document import Document
from .plots import Figure
from .runs import Run
from .tables import Table


def _name_apart(parts: list[Table] | list[Figure]) -> None:
    """A user's workload may be called anything, even what another table is called."""
    taken = {"all"}  # That of all.tex.
    for part in parts:
        part.name = re.sub("[^A-Za-z0-9-]", "-", part.name)[:100]
        while part.name in taken:
            part.name += "-2"
        taken.add(part.name)


def files(document: Document, folder: Path, run: Run | None) -> None:
    tables, figures = document.tables(), document.figures()
    _name_apart(tables)
    _name_apart(figures)
    texts = {store.SAMPLES: formats.csv(samples.for_csv(run.samples))} if run else {}
    for table in tables:
        texts |= {f"tables/{table.name}.csv": formats.csv(table.numbers()),
                  f"tables/{table.name}.md": formats.markdown(table),
                  f"tables/{table.name}.tex": formats.latex(table)}
    drawings = {f"plots/{figure.name}.{form}": image for figure in figures
                for form, image in zip(("svg", "pdf"), plots.render(figure, "svg", "pdf"))}

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(), undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    texts["tables/all.tex"] = templates.get_template("all.tex").render(
        tables=tables, figures=figures)
    texts[store.PAGE] = templates.get_template("report.html").render(
        document=document, images={name: base64.b64encode(drawings[name]).decode()
                                   for name in drawings})
    store.clear(folder, (store.PAGE, "plots/", "tables/"))
    # A file name that is not UTF-8 reaches us with lone surrogates.
    store.write(folder, drawings | {name: text.encode(errors="backslashreplace")
                                    for name, text in texts.items()})


def console(document: Document, folder: Path | None) -> None:
    """The answers, and the first open tables. With no page to turn to, all the open ones."""
    blocks, has_tables = [textwrap.fill(text, 100) for text in document.warnings], False
    for section in document.sections:
        tables = section.tables * (not has_tables) if folder else section.tables
        has_tables |= bool(tables)
        if section.answers or tables:
            blocks += [f"== {section.title} ==",
                       *(textwrap.fill(text, 100, break_on_hyphens=False)
                         for text in section.answers),
                       *(formats.text(table.part(slice(30), slice(2)) if folder else table)
                         for table in tables)]
    blocks += [f"The whole report: {folder / store.PAGE}"] if folder else []
    printable = re.sub(r"[\0-\t\v-\x1f\x7f-\x9f]", "?", "\n\n".join(blocks) + "\n")
    # Not through sys.stdout, so that a reader who has left causes no error at the exit either.
    with suppress(OSError), open(sys.stdout.fileno(), "w", errors="backslashreplace",
                                 closefd=False) as output:
        output.write(printable)
