"""The two things that bench/run does with saved runs: write a report, and compare two runs."""

from pathlib import Path
from typing import Any

from .. import Refusal, say
from . import advice, combine, compare as comparison, details, method, publish, question, ranking
from . import runs
from .document import Document
from .runs import Run


def document(run: Run) -> Document:
    if not run:
        raise Refusal(f"{run.sources[0].path} holds no case to report")
    merged = f" ({len(run.sources)} runs)" * (len(run.sources) > 1)
    title = f"aetimers benchmark{merged} {run.selection}".strip()
    own, warnings = details.of_selection(run), method.warnings(run)
    sections = [ranking.section(run), details.section(run, [figure for _, figure in own])]
    if len(run.noise) == 1:  # Several machines stand side by side, and have no one answer.
        sections = [question.section(run), *sections, advice.section(run)]
    sections = list(filter(None, sections))
    files = [method.without_result(run), *(table for tables, _ in own for table in tables)]
    return Document(title, warnings, [*sections, method.section(run, sections)],
                    list(filter(None, files)))


def _deliver(found: Document, folder: Path | None, run: Run | None = None) -> None:
    # Write the files before printing, in case our output goes to a reader that quits, such as head.
    if folder:
        say("Writing the report.")
        publish.files(found, folder, run)
    publish.console(found, folder)


def report(saved: list[Path], out: Path | None = None, *selection: Any) -> bool:
    """Writes the report of the saved runs, and returns whether any of their cases failed.
    `selection` is for combine.select."""
    run = combine.select(combine.by_machine(list(map(runs.load, saved))), *selection)
    # A merged or narrowed report goes in a subfolder, so as not to replace the run's own.
    subfolder = "combined" if len(saved) > 1 else "selection" if run.selection else ""
    _deliver(document(run), out or run.sources[0].path.parent / subfolder, run)
    return bool(run.samples.left_out.str.startswith("failed").any())


def compare(old: Path, new: Path, out: Path | None) -> None:
    _deliver(comparison.document(runs.load(old), runs.load(new)), out)
