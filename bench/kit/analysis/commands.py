"""The two things that bench/run does with saved runs: write a report, and compare two runs."""

from pathlib import Path

from .. import say
from . import combine, compare as comparison, console, machines, publish, report as reporting
from . import results, samples
from .. import store
from .document import Document


def _deliver(document: Document, folder: Path | None, samples_csv: str = "") -> None:
    # Write the files before printing, in case our output goes to a reader that quits, such as head.
    if folder:
        say("Writing the report.")
        publish.files(document, folder, samples_csv)
    console.show(console.summary(document, folder / store.PAGE) if folder else
                 console.everything(document))


def report(saved: list[Path], out: Path | None, overwrite: bool, workloads: list[str] | None,
           implementations: list[str] | None, sizes: list[int] | None, *,
           baseline: str | None = None) -> bool:
    """Writes the report of the saved runs, and returns whether any of their cases failed."""
    if out and out not in saved:
        store.check_free(out, overwrite)
    runs = combine.select(combine.by_machine([results.load(path) for path in saved]),
                          workloads, implementations, sizes, baseline)
    run, home = runs[0], runs[0].sources[0].path.parent
    if not out and (len(saved) > 1 or run.selection):
        # A merged or narrowed report goes in a subfolder, so as not to replace the run's own.
        out = home / ("combined" if len(saved) > 1 else "selection")
    if len(runs) > 1:
        store.clear(out or home, (store.SAMPLES,))
        _deliver(machines.document(runs), out)
    else:
        _deliver(reporting.document(run), out or home,
                 samples.as_csv(run.catalogue, samples.judged(run.catalogue, run.rows)))
    return any(run.failures() for run in runs)


def compare(old: Path, new: Path, out: Path | None) -> None:
    _deliver(comparison.document(results.load(old), results.load(new)), out)
