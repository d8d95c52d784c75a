"""The scores on synthetic work: the server scenarios, and the batch workloads."""

from . import cells, scores
from ..case import Task
from .document import Section, Table, columns
from .results import Run


def section(run: Run) -> Section:
    default, reference = run.catalogue.default, run.catalogue.reference
    sentences, tables, figures = [], [], []
    # The batch score's files keep the name that they had when it was the only score.
    for suite, name in (scores.scenarios(run), "scenarios"), (scores.batches(run), "score"):
        tables.append(cells.score_table(run, suite, name, reference))
        if not (found := scores.score(run, suite, default)):
            continue
        sentences.append(f"On {suite.title}, {default} is {cells.compared(run, found, reference)}")
        figures.append(cells.score_plot(run, suite, name, [default], reference))
        sizes = sorted({task.n for task in suite.tasks})
        tables.append(Table(
            f"{name}-cases", f"{default} against {reference} on {suite.title}",
            ["workload", *(f"n = {n:,}" for n in sizes)],
            [[each, *(cells.ratio(run, Task(each, n).under(default), reference) for n in sizes)]
             for each in suite.workloads],
            [{**task._asdict(), **columns("speedup", ratio)}
             for task, ratio in found.ratios.items()], detail=True))
    return Section("Scores on synthetic work", [" ".join(sentences)], tables, figures, [
        "Synthetic work explains a result on recorded traffic, and does not stand in for one. A "
        "score on only some of its cases does not compare with a full one."])
