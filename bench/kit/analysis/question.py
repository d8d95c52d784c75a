"""The report's opening: from how many timers the O(N) search costs more, and how much more."""

from functools import partial

from . import cells, growth, plots, scores
from ..case import Case
from .document import Plot, Row, Section, Table, columns
from .results import Run
from .scores import Suite
from .wording import counted, listed, number

QUESTION = "From how many timers does the O(N) search cost more, and by how much on real traffic?"


def search_workload(run: Run) -> str:
    """Of the workloads that time the search, the one with most sizes. Among equals, one whose
    clock moves is preferred, since a still clock flatters a strategy that caches its answer."""
    return max(run.workloads("search"), default="",
               key=lambda name: (len(run.sizes(name)), not run.has(name, "still")))


def _rival(run: Run, workloads: list[str]) -> str:
    """The strategy that stands for the O(1) designs: the default, or else the fastest."""
    others = [name for name in run.strategies(workloads) if name != run.catalogue.baseline]
    if run.catalogue.default in others:
        return run.catalogue.default
    tasks = sorted(run.tasks(workloads), key=lambda task: -task.n)
    return next((name for task in tasks for name in run.ranking(task, others)), "")


def _from_how_many(run: Run, workload: str) -> str:
    baseline, rival = run.catalogue.baseline, _rival(run, [workload])
    behind, ahead = growth.crossover(run, workload, rival)
    ratios = {n: ratio for n in run.sizes(workload)
              if n and (ratio := run.ratio(Case(workload, baseline, n), rival))}
    if not ahead:
        return (f"With {counted(behind, 'timer')}, the most that were measured, {baseline} is not "
                f"clearly slower than {rival}." if behind else "")
    below = ("No fewer were measured." if not behind else
             f"With {behind:,}, this run could not tell."
             if run.noise.verdict(ratios[behind]) == "inconclusive" else
             f"With {behind:,} it is not.")
    return (f"The {baseline} is slower from {counted(ahead, 'timer')} on. {below} With "
            f"{max(ratios):,}, a pass takes {number(ratios[max(ratios)].value, 2)} times as long "
            f"as under {rival}.")


def _by_how_much(run: Run, suite: Suite) -> str:
    baseline = run.catalogue.baseline
    found = {name: score for name in run.implementations(suite.workloads, ("strategy",))
             if name != baseline and (score := scores.score(run, suite, name, baseline))}
    if not found:
        return ""
    text = [f"On {suite.title}, with {scores.poll_of(run, suite)}, " + listed([
        f"{name} is {cells.compared(run, score, baseline if place == 0 else '', ending='')}"
        for place, (name, score) in enumerate(found.items())]) + "."]
    return " ".join([*text, cells.lacks(run, suite, [baseline, *found])]).strip()


def _table(run: Run, workload: str, suites: list[Suite]) -> Table:
    baseline = run.catalogue.baseline
    workloads = [workload, *(each for suite in suites for each in suite.workloads)]
    names = [name for name in run.implementations(workloads, ("strategy",)) if name != baseline]
    lines = {f"a pass among {task.n:,}": Suite("", "", "case", [task], 1, {})
             for task in run.tasks([workload]) if task.n} | {
        f"{suite.title}, {scores.poll_of(run, suite)}".replace("the ", ""): suite
        for suite in suites}
    found = {label: [scores.score(run, suite, name, baseline) for name in names]
             for label, suite in lines.items()}
    rows: list[Row] = [[label, *(cells.score(run, score) for score in row)]
                       for label, row in found.items() if any(row)]
    return Table("question", f"Each strategy against {baseline}", ["work", *names], rows, [
        {"work": label, "strategy": name, **columns("speedup", score.mean)}
        for label, row in found.items() for name, score in zip(names, row) if score])


def _plot(run: Run, suite: Suite) -> Plot:
    names = run.strategies(suite.workloads)
    rows = {f"{suite.label(task)} ({task.n:,})": {
        name: time for name in names if (time := run.pass_time(task.under(name)))}
        for task in sorted(suite.tasks, key=lambda task: task.n)}
    return Plot("question", f"The time of a pass on {suite.title}, with "
                f"{scores.poll_of(run, suite)}. Brackets hold each trace's most live timers",
                partial(plots.dots, run.catalogue, rows, "time for each pass", True))


def section(run: Run) -> Section:
    workload, stubbed = search_workload(run), scores.recorded(run)
    suites = [each for suite in stubbed for each in (scores.with_real_poll(run, suite), suite)
              if each.tasks]
    on_search = _from_how_many(run, workload)
    on_traffic = next(filter(None, (_by_how_much(run, suite) for suite in suites)), "")
    if not on_search and not on_traffic:
        return Section(QUESTION)
    figures = [_plot(run, suite) for suite in suites[:1]]
    if workload:
        figures.append(Plot("question-search" if figures else "question",
                            f"The time of a pass among waiting timers ({workload})",
                            partial(plots.against_size, run, workload, "ns", "time for each pass")))
    return Section(QUESTION, [on_search, on_traffic], [_table(run, workload, suites)], figures, [
        f"Before it sleeps, a loop needs its nearest deadline. {run.catalogue.baseline} searches "
        "all N timers for it. The other strategies find it in O(1), and pay for that when a timer "
        "is armed, moved or cancelled.",
        "" if on_search else "This run has no times of the search alone.",
        "" if on_traffic else "This run has no times on recorded traffic."])
