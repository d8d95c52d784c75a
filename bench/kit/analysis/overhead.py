"""The section on overhead: the processor time that a pass takes beyond a bare poll."""

import statistics

from . import cells, estimates, scores
from ..case import Case
from .cells import AMOUNT
from .document import Cell, Row, Section, Table, columns
from .results import Run
from .scores import Suite
from .wording import duration, number


def _overhead(run: Run, case: Case) -> estimates.Estimate | None:
    samples = run.samples(case, "overhead_ns")
    return estimates.mean(list(samples.values())) if samples else None


def _times_table(run: Run, suite: Suite) -> Table:
    names = run.implementations(suite.workloads)
    bare = {task: statistics.fmean(times) for task in suite.tasks if (times := [
        time for name in names for time in run.samples(task.under(name), "bare_ns").values()])}
    found = {case: _overhead(run, case) for task in bare for case in map(task.under, names)}
    return Table(
        f"{suite.name}-times", f"Overhead in nanoseconds for each pass, on {suite.title}",
        [suite.noun, "bare pass", *names],
        [[suite.label(task), Cell(duration(time, 3)), *(
            Cell.of(mean, *run.remarks(case)) if (mean := found[case]) else cells.absent(run, case)
            for case in map(task.under, names))] for task, time in bare.items()],
        [{**case._asdict(), "bare_ns": bare[case.task], **columns("overhead_ns", mean)}
         for case, mean in found.items()], detail=True)


def _whole_pass(lead: estimates.Estimate) -> tuple[estimates.Estimate, str]:
    """The change in percent. It needs no noise floor: the bare pass ran in the same process."""
    own, sign = lead.inverse, 100 if lead.value < 1 else -100
    low, high = sorted(sign * (end - 1) for end in (own.low, own.high))
    return (estimates.Estimate(sign * (own.value - 1), low, high, own.count),
            "dearer" if sign > 0 else "cheaper")


def _summary_table(run: Run, suites: list[Suite], name: str, title: str, heading: str,
                   pairs: dict[str, tuple[str, str]]) -> Table:
    """`pairs` gives, for each label, an implementation and the one that it is set against."""
    rows: list[Row] = []
    numbers: list[dict[str, object]] = []
    for label, (own, other) in pairs.items():
        for suite in suites:
            found, whole = (scores.score(run, suite, own, other, each) for each in ("ns", "pass"))
            if found and whole:
                change, word = _whole_pass(whole.mean)
                rows.append([label, suite.title.removeprefix("the "),
                             cells.score(run, found, AMOUNT), cells.worst(run, found, AMOUNT),
                             suite.label(found.worst),
                             Cell(f"{number(change.value, 2)}% {word}", change,
                                  () if change.low > 0 else ("inconclusive",))])
                numbers.append({
                    "implementation": own, "baseline": other, "suite": suite.name,
                    **columns("score", found.mean), **columns("worst", found.ratios[found.worst]),
                    "worst_case": found.worst.workload, **columns("whole_pass", whole.mean)})
    return Table(name, f"{title}, and what it means for a whole pass",
                 [heading, "on", "overhead", "worst", "worst case", "whole pass"], rows, numbers,
                 keys=2, main_column=2)


def _headline(run: Run, suite: Suite, name: str, other: str) -> str:
    found, whole = (scores.score(run, suite, name, other, each) for each in ("ns", "pass"))
    if not found or not whole:
        return cells.lacks(run, suite, [name, other])
    text = [f"On {suite.title}, {name} has " + cells.compared(
        run, found, other, "{} times less overhead than", "{} times more overhead than",
        "the same overhead as")]
    change, word = _whole_pass(whole.mean)
    text.append(f"That makes a whole pass {number(change.value, 2)}% {word}." if change.low > 0 else
                "A whole pass shows no clear difference.")
    return " ".join([*text, cells.lacks(run, suite, [name, other])]).strip()


def section(run: Run) -> Section:
    title, suites = "What timers add to a pass", scores.overhead(run)
    names = run.implementations(run.workloads("overhead"))
    if not suites:
        return Section(title)
    against = next(each for each in (run.baseline, run.catalogue.reference, names[0])
                   if each in names)
    rest = [each for each in names if each != against]
    name = run.catalogue.default if run.catalogue.default in rest else "".join(rest[:1])
    peers = [each for each in run.implementations(roles=("peer",)) if each in rest and each != name]
    first = run.catalogue.workloads[suites[0].workloads[0]].suite_at(0)
    leading = [suite for suite in suites if suite.name.startswith(f"overhead-{first}")]
    text = [_headline(run, suite, name, against) for suite in leading if name]
    if name and first in ("corpus", "cases"):
        text.append("The library was tuned on this work.")
    added = [_headline(run, suites[0], each, against)
             for each in run.implementations(roles=("outside",)) if each in rest and each != name]
    summaries = [_summary_table(run, suites, "overhead", f"The overhead of {name}", "against",
                                {other: (name, other) for other in [against, *peers]})]
    if set(rest) - {name, *peers}:
        summaries.append(_summary_table(
            run, suites, "overhead-each", f"Each overhead against {against}", "implementation",
            {each: (each, against) for each in rest}))
    tables = [table for suite in suites for table in (
        _times_table(run, suite),
        cells.score_table(run, suite, f"{suite.name}-score", against, words=AMOUNT),
        cells.ratios(run, f"{suite.name}-ratios", f"Each overhead on {suite.title}", suite.noun,
                     suite.label, suite.tasks, names, against, AMOUNT))]
    tables[0].detail = any(table.rows for table in summaries)
    figures = [cells.score_plot(run, suite, suite.name, rest, against) for suite in suites if rest]
    return Section(title, [" ".join(text), " ".join(added)], summaries + tables, figures, [
        "Overhead is the processor time of a pass, less that of a bare epoll_wait that took turns "
        "with it. A busy loop always has a descriptor ready, and a sleeping one is woken for each "
        "pass. A whole pass is the bare pass and the overhead together. Figures over several cases "
        "are geometric means. The library was tuned on the corpus and on the synthetic cases."])
