"""Builds the cells, sentences and tables of times and ratios that many sections share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from . import plots, scores
from ..case import Case, Task
from .document import Cell, Plot, Row, Table, columns
from .estimates import Estimate
from .results import NEAR_ZERO, Run
from .scores import Score, Suite
from .wording import listed, number

Label = Callable[[Task], Cell | str]  # Gives the first cell of a task's row.
Words = tuple[str, str]  # For better and for worse.
SPEED, AMOUNT = ("faster", "slower"), ("less", "more")


def _reason(run: Run, *cases: Case) -> str:
    return next((run.reasons.get(case) or NEAR_ZERO for case in cases if case in run.reasons
                 or run.samples(case, "overhead_ns") and not run.samples(case)), "not run")


def absent(run: Run, *cases: Case) -> Cell:
    """A cell for a missing result. It shows the first word of the saved reason, as in "failed"."""
    return Cell(_reason(run, *cases).partition(":")[0], is_figure=False)


def lacks(run: Run, suite: Suite, names: list[str]) -> str:
    """A sentence that names the tasks on which one of these has no time, if there are any."""
    lacking = [task for task in suite.tasks
               if not all(run.samples(task.under(name)) for name in names)]
    if not lacking:
        return ""
    case = next(case for case in map(lacking[0].under, names) if not run.samples(case))
    labels = [suite.label(task) for task in lacking[:3]]
    return (f"This lacks {listed(labels + [f'{len(lacking) - 3} more'] * (len(lacking) > 3))} "
            f"({case.implementation}, {_reason(run, case)}).")


def _lead(run: Run, lead: Estimate, words: Words, *remarks: str) -> Cell:
    """Such as "12 times slower". `lead` is the other's time over one's own."""
    verdict, is_behind = run.noise.verdict(lead), lead.value < 1
    cell = Cell.of(lead.inverse if is_behind else lead, verdict * (verdict not in SPEED), *remarks)
    return replace(cell, text=f"{cell.text} times {words[is_behind]}")


def ratio(run: Run, case: Case, other: str, words: Words = SPEED) -> Cell:
    """The case against the same work under `other`."""
    estimate, both = run.ratio(case, other), (case, case.under(other))
    return (_lead(run, estimate.inverse, words, *run.remarks(*both)) if estimate else
            absent(run, *both))


def score(run: Run, found: Score | None, words: Words = SPEED) -> Cell:
    return _lead(run, found.mean, words, *found.remarks) if found else Cell("no result")


def worst(run: Run, found: Score, words: Words = SPEED) -> Cell:
    """The lowest of the ratios that make up a score."""
    return _lead(run, found.ratios[found.worst], words)


def compared(run: Run, found: Score, other: str, better: str = "{} times faster than",
             worse: str = "{} times slower than", same: str = "level with",
             ending: str = ".") -> str:
    """Such as "1.9 times faster than libev." Without `other`, the last word goes too."""
    value, verdict = found.mean.value, run.noise.verdict(found.mean)
    text = same if verdict == "tie" else (better if value > 1 else worse).format(
        number(max(value, 1 / value), 2 if abs(value - 1) > 0.15 else 3))
    remarks = [*["not clear from this run"] * (verdict == "inconclusive"),
               *(found.remarks if ending else ())]
    return ((f"{text} {other}" if other else text.rpartition(" ")[0])
            + (f" ({'; '.join(remarks)})" if remarks else "") + ending)


def score_table(run: Run, suite: Suite, name: str, against: str, words: Words = SPEED,
                detail: bool = True) -> Table:
    polled, noun = scores.with_real_poll(run, suite), suite.noun
    rows: list[Row] = []
    numbers = []
    for each in run.implementations(suite.workloads):
        if each != against and (found := scores.score(run, suite, each, against)):
            real = scores.score(run, polled, each, against)
            lowest: Row = [worst(run, found, words), suite.label(found.worst)]
            rows.append([each, score(run, found, words), *(lowest if suite.tasks[1:] else ["", ""]),
                         score(run, real) if real else ""])
            numbers.append({
                "implementation": each, **columns("score", found.mean),
                f"{noun}s": len(found.ratios), **columns("worst", found.ratios[found.worst]),
                f"worst_{noun}": found.worst.workload, "worst_n": found.worst.n,
                **columns("real_poll", real.mean if real else None)})
    subject = "The score" if words == SPEED else "Mean overhead"
    return Table(name, f"{subject} on {suite.title}, against {against}",
                 ["implementation", "score", "worst", f"worst {noun}", "with the real poll"], rows,
                 numbers, main_column=1, detail=detail)


def score_grid(name: str, title: str, heading: str,
               rows: dict[str, dict[str, tuple[Run, Suite, str, str]]],
               across: str = "implementation") -> Table:
    """`rows` gives, by row and column, the arguments of a score. `heading` says what the rows are,
    and `across` what the columns are. Empty rows are left out."""
    found = {label: {column: (each[0], result, AMOUNT if each[1].is_overhead else SPEED)
                     for column, each in row.items() if (result := scores.score(*each))}
             for label, row in rows.items()}
    header = [column for column in dict.fromkeys(key for row in rows.values() for key in row)
              if any(column in row for row in found.values())]

    return Table(name, title, [heading, *header], [
        [label, *(score(*row[column]) if column in row else Cell("no result") for column in header)]
        for label, row in found.items() if row], [
        {heading: label, "implementation": rows[label][column][2], across: column,
         "baseline": rows[label][column][3], **columns("score", result.mean),
         "cases": len(result.ratios)}
        for label, row in found.items() for column, (_, result, _) in row.items()])


def score_plot(run: Run, suite: Suite, name: str, names: list[str], against: str) -> Plot:
    rows = {suite.label(task): {each: found for each in names
                                if (found := run.ratio(task.under(against), each))}
            for task in suite.tasks}
    return Plot(name, f"Against {against} on {suite.title}", partial(
        plots.dots, run.catalogue, rows, f"{against}'s cost over each one's", False), detail=True)


def times(run: Run, name: str, title: str, heading: str, label: Label, tasks: list[Task],
          names: list[str], detail: bool = False) -> Table:
    """A row for each task, and a column for each implementation."""
    rows, numbers = [], []
    for task in tasks:
        ranking = run.ranking(task, names)
        fastest = ranking[0] if ranking else ""
        row = [label(task)]
        for case in map(task.under, names):
            time = run.time(case)
            may_be_fastest = bool(time) and not any(run.is_slower(case, each) for each in ranking)
            row.append(Cell.of(time, *run.remarks(case), is_bold=may_be_fastest) if time
                       else absent(run, case))
            numbers.append({
                **case._asdict(), "repetitions": len(run.samples(case)), **columns("ns", time),
                **columns("to_best", run.ratio(case, fastest)),
                **{key: value for other in (run.catalogue.baseline, run.catalogue.reference)
                   for key, value in columns(f"to_{other}", run.ratio(case, other)).items()},
                "best_or_tied": may_be_fastest, "reason": run.reasons.get(case, ""),
                "disturbed": run.disturbed[case], "remarks": "; ".join(run.remarks(case))})
        rows.append(row)
    return Table(name, title, [heading, *names], rows, numbers, detail=detail)


def ratios(run: Run, name: str, subject: str, heading: str, label: Label, tasks: list[Task],
           names: list[str], yardstick: str = "", words: Words = SPEED) -> Table:
    """As `times`, but each is set against one implementation."""
    yardstick = yardstick or run.yardstick(names)
    others = [each for each in names if each != yardstick]
    found = {case: run.ratio(case, yardstick) for task in tasks for case in map(task.under, others)}
    verdicts = {case: run.noise.verdict(each) if each else "" for case, each in found.items()}
    return Table(
        name, f"{subject}, against {yardstick}", [heading, *others],
        [[label(task), *(ratio(run, task.under(each), yardstick, words) for each in others)]
         for task in tasks if others],
        [{**case._asdict(), "baseline": yardstick, **columns("ratio", found[case]),
          "tie": verdict == "tie", "verdict": verdict} for case, verdict in verdicts.items()],
        detail=yardstick != run.baseline)
