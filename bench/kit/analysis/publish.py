"""Writes a document's files: the page, and each table and figure by itself."""

import base64
import io
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path

import jinja2
import matplotlib

from . import latex, samples
from .. import store
from .document import Cell, Document, Plot, Table
from .plots import STYLE


def markdown_text(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(str(text).split()))


def markdown_grid(table: Table, text_of: Callable[[Cell], str] = markdown_text) -> str:
    rows = [list(map(markdown_text, table.header)),
            ["--:" if holds_figures else ":--" for holds_figures in table.holds_figures],
            *(list(map(text_of, row)) for row in table.rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def markdown(table: Table) -> str:
    key = " Brackets hold 95% intervals." if table.has_intervals else ""
    return f"{markdown_text(table.title)}.{key}\n\n{markdown_grid(table)}"


def _file_names(names: Iterable[str]) -> list[str]:
    """A safe and distinct file name for each name. A user's workload may be called anything, even
    what another table is called."""
    taken = ["all"]  # That of all.tex.
    for name in names:
        name = re.sub("[^A-Za-z0-9-]", "-", name)[:100]
        while name in taken:
            name += "-2"
        taken.append(name)
    return taken[1:]


def draw(plot: Plot, *forms: str) -> list[bytes]:
    """Each form is "svg" or "pdf". The files hold no date, so they repeat exactly."""
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    matplotlib.rcdefaults()
    images = {form: io.BytesIO() for form in forms}
    with matplotlib.rc_context(STYLE):
        figure = plot.draw()
        for form, image in images.items():
            figure.savefig(image, format=form,
                           metadata={"Date" if form == "svg" else "CreationDate": None})
    return [image.getvalue() for image in images.values()]


def files(document: Document, folder: Path, samples_csv: str = "") -> None:
    sections = document.summary + document.details
    tables = [table for section in sections for table in section.tables]
    table_files = dict(zip(_file_names(table.name for table in tables), tables))
    texts = {store.SAMPLES: samples_csv} if samples_csv else {}
    for name, table in table_files.items():
        texts |= {f"tables/{name}.csv": samples.csv_text(table.numbers),
                  f"tables/{name}.md": markdown(table), f"tables/{name}.tex": latex.source(table)}

    plots = [plot for section in sections for plot in section.plots]
    plot_files = dict(zip(_file_names(plot.name for plot in plots), plots))
    drawings: dict[str, bytes] = {}
    images = {}
    for name, plot in plot_files.items():
        svg, pdf = draw(plot, "svg", "pdf")
        drawings |= {f"plots/{name}.svg": svg, f"plots/{name}.pdf": pdf}
        images[plot] = base64.b64encode(svg).decode()

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(), undefined=jinja2.StrictUndefined,
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True)
    texts["tables/all.tex"] = templates.get_template("all.tex").render(
        tables=table_files, plots=plot_files)
    texts[store.PAGE] = templates.get_template("report.html").render(
        document=document, images=images,
        file_names={each: name for name, each in [*table_files.items(), *plot_files.items()]})
    # A file name that is not UTF-8 reaches us with lone surrogates.
    store.save_report(folder, drawings | {name: text.encode(errors="backslashreplace")
                                          for name, text in texts.items()})
