"""The heat map of the winning strategy by workload and size, and the default's losses."""

from dataclasses import dataclass
from functools import partial

from . import cells, plots
from ..case import Task
from .document import Cell, Plot, Row, Section, Table, columns, count_cell
from .estimates import Estimate, Verdict
from .results import Run
from .wording import counted, figure


@dataclass(frozen=True)
class Contest:
    """The strategies on one task."""
    winner: str
    rival: str  # The fastest of the others, or the default if that is not clearly behind.
    lead: Estimate  # The rival's time over the winner's.
    verdict: Verdict  # On the rival: "slower" if the winner is clear.


def contest(run: Run, task: Task) -> Contest | None:
    ranking, default = run.ranking(task, run.strategies([task.workload])), run.catalogue.default
    if len(ranking) < 2:
        return None
    winner, rival = ranking[:2]
    if default in ranking[1:] and (behind := run.ratio(task.under(default), winner)):
        if run.noise.verdict(behind) == "tie":
            winner, rival = default, winner
        elif run.noise.verdict(behind) != "slower":
            rival = default  # No other strategy is shown to win while the default still may.
    lead = run.ratio(task.under(rival), winner)
    # Ratios are paired, so they can disagree with a ranking by the means of all repetitions.
    if lead and run.noise.verdict(lead) == "faster":
        winner, rival, lead = rival, winner, run.ratio(task.under(winner), rival)
    return Contest(winner, rival, lead, run.noise.verdict(lead)) if lead else None


def _cell(run: Run, found: Contest | None) -> Cell | str:
    if not found:
        return ""
    if found.verdict == "inconclusive":
        return Cell(f"{found.winner} or {found.rival}", remarks=("inconclusive",), is_figure=False)
    is_tie = found.verdict == "tie"
    remark = (f"tie with {found.rival}" if is_tie else
              f"{figure(found.lead)}x as fast as {found.rival}")
    return Cell(found.winner, remarks=(remark,), is_figure=False,
                colour=plots.tint(run.catalogue, found.winner, is_tie))


def losses_table(run: Run, detail: bool = False) -> Table:
    default = run.catalogue.default
    rows: list[Row] = []
    numbers: list[dict[str, object]] = []
    for task in run.timed_tasks():
        others = run.implementations([task.workload], ("strategy", "outside", "peer"))
        own = task.under(default)
        ahead = [name for name in run.ranking(task, others) if run.is_slower(own, name)]
        if ahead:
            rows.append([run.catalogue.label(task.workload), count_cell(task.n), ", ".join(ahead),
                         cells.ratio(run, own, ahead[0])])
        numbers += [{**task._asdict(), "winner": name, **columns("ratio", run.ratio(own, name))}
                    for name in ahead]
    return Table(
        "losses", f"Where {default} clearly loses",
        ["workload", "n", "loses to", "against the fastest"], rows, numbers, keys=2,
        detail=detail)


def _tally(run: Run, losses: Table) -> list[str]:
    default = run.catalogue.default
    measured = [task for task in run.timed_tasks() if run.samples(task.under(default))]
    if not measured:
        return []
    return [f"Counting the peers too, {default} clearly loses {len(losses.rows)} of "
            f"{counted(len(measured), 'case')}."]


def section(run: Run) -> Section:
    contests = {task: found for task in run.timed_tasks() if (found := contest(run, task))}
    if not contests:
        return Section("Losses", tables=[losses_table(run)])

    def heading(task: Task) -> str:
        return "as recorded" if run.has(task.workload, "recorded") else f"{task.n:,}"

    headings = list(dict.fromkeys(map(heading, sorted(contests, key=lambda task: (
        not run.has(task.workload, "recorded"), task.n)))))
    grid: dict[str, dict[str, Contest]] = {}
    for task, found in contests.items():
        grid.setdefault(run.catalogue.label(task.workload), {})[heading(task)] = found
    title = "The fastest strategy, by workload and number of live timers"
    heat_map = Table(
        "advice", title, ["workload", *headings],
        [[workload, *(_cell(run, row.get(each)) for each in headings)]
         for workload, row in grid.items()],
        [{**task._asdict(), "best": found.winner, "next": found.rival,
          **columns("lead", found.lead), "verdict": found.verdict.replace("slower", "win")}
         for task, found in contests.items()], needs_colour=True)
    marks = {workload: {each: (found.winner, found.verdict) for each, found in row.items()}
             for workload, row in grid.items()}
    losses = losses_table(run, detail=True)
    return Section(
        "Which strategy wins where", [], [heat_map, losses],
        [Plot("winners", title, partial(plots.winners, run.catalogue, headings, marks), True)],
        ["A cell has its winner's colour, which is paler for a tie. The default wins a tie. An "
         "empty cell has the times of fewer than two strategies.", *_tally(run, losses)])
