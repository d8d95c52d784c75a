"""The report's section that advises which strategy to build with. RULE says how it chooses."""

from . import cells, scores
from ..case import Task
from .document import Section
from .results import Run
from .scores import Suite
from .wording import core_share, counted, listed

NOTICEABLE = 0.01  # A share of one core.
_ASSUMED_RATE = 100_000  # Operations each second, for synthetic work, which has no rate of its own.
RULE = ("The rule: add up the share of a core that each built-in strategy takes on your traces, or "
        "else average it over ours, or else over all timed cases. Leave the default only for one "
        f"that clearly saves {NOTICEABLE:.0%} of a core. One that was given up on a case is not "
        "advised.")


def _basis(run: Run) -> Suite:
    tasks = run.timed_tasks()
    everything = Suite("", f"the {counted(len(tasks), 'timed case')}", "case", tasks, len(tasks),
                       {task.workload: task.workload for task in tasks})
    return [*scores.recorded(run), everything][0]


def _shares(run: Run, suite: Suite, among: list[str]) -> dict[Task, dict[str, float]]:
    """The share of a core under each strategy, on the tasks where all of them have a time."""
    found = {task: {name: time.value for name in among if (time := run.time(task.under(name)))}
             for task in suite.tasks}
    found = {task: times for task, times in found.items() if len(times) == len(among)}
    # A user's traces are of processes that run together. Ours are of one program at a time.
    scale = 1e-9 if suite.name.startswith("traces") else 1e-9 / max(len(found), 1)
    return {task: {name: time * scale * (run.catalogue.rate(task.workload) if suite.noun == "trace"
                                         else _ASSUMED_RATE)
                   for name, time in times.items()} for task, times in found.items()}


def _saving(run: Run, suite: Suite, name: str, other: str) -> float:
    """The share of a core that `name` saves against `other`. Only clear differences count."""
    return sum(shares[other] - shares[name]
               for task, shares in _shares(run, suite, [name, other]).items()
               if run.is_slower(task.under(other), name) or run.is_slower(task.under(name), other))


def _advice(run: Run, suite: Suite, among: list[str]) -> list[str]:
    def was_given_up(name: str) -> bool:
        return any(run.reasons.get(task.under(name), "").startswith(("skipped", "failed"))
                   for task in suite.tasks)

    able = [name for name in among if not was_given_up(name)] or among
    if not (shares := _shares(run, suite, able)):
        return [f"There is no advice: no {suite.noun} has a time for each of {listed(able)}."]
    costs = {name: sum(each[name] for each in shares.values()) for name in able}
    best, default = min(able, key=costs.__getitem__), run.catalogue.default
    # The gain is counted against what the user probably has: the default, or the list of ae.
    others = [each for each in (default, run.catalogue.baseline, *among)
              if each in among and each != best]
    saving = _saving(run, suite, best, others[0])
    if best == default or default in able and saving < NOTICEABLE:
        name, text = default, [f"For {suite.title}, keep {default}, the default."]
    elif saving >= NOTICEABLE or len(able) < len(among):
        name, text = best, [f"For {suite.title}, use {best}."]
    else:
        name, text = "", [f"For {suite.title}, this run gives no reason to change."]
    if default not in among:
        text.append(f"Only {listed(among)} were compared, and not {default}, the default.")
    if suite.noun != "trace":
        text.append(f"This assumes {_ASSUMED_RATE:,} operations a second.")
    is_own = suite.name.startswith("traces")
    together = (", all traces together" if is_own else ", on average") * (len(shares) > 1)
    text.append(f"Timers take {core_share(costs[name or best])} under {name or best}{together}.")
    if saving >= NOTICEABLE / 100:
        text.append(f"It saves {core_share(saving)} against {others[0]}." if name == best else
                    f"{best} would save {core_share(saving)}, which is too little to notice.")
    elif name != best:
        text.append("No other strategy makes a clear difference.")
    if is_own and max(task.n for task in suite.tasks) < 10:
        text.append("With so few timers, the program may keep others in a structure of its own.")
    text += [f"{each} did not finish every {suite.noun}." for each in among if each not in able]
    return [" ".join([*text, cells.lacks(run, suite, able)]).strip(),
            f"The meson option: -Dtimer={name}" if name else ""]


def section(run: Run) -> Section:
    title, suite = "Which strategy to use", _basis(run)
    asked = run.implementations(suite.workloads, ("strategy",))
    among = [name for name in asked if any(run.samples(task.under(name)) for task in suite.tasks)]
    yardstick = run.yardstick(among)
    subject = f"With {scores.poll_of(run, suite)}, it" if suite.noun == "trace" else "It"
    outsiders = " ".join(f"{name} is not built in. {subject} is "
                         + cells.compared(run, found, yardstick)
                         for name in run.implementations(suite.workloads, ("outside",))
                         if (found := scores.score(run, suite, name, yardstick)))
    if len(among) > 1:
        return Section(title, [outsiders, *_advice(run, suite, among)], notes=[RULE])
    return Section(title, [outsiders, "There is no advice. " + (
        cells.lacks(run, suite, asked) if len(asked) > 1 else
        "That needs two built-in strategies in one run.") if suite.tasks else ""])
