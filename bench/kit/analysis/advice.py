"""The section that advises which strategy to build with. It goes only by traces and scenarios:
other synthetic work is like no program's."""

from . import tables
from .document import HOW, IS_TRACE, Section, traffic
from .runs import Run
from .wording import listed

NOTICEABLE = 1  # Percent of a core.
_WORK = {"traces": "your traffic", "scenarios": "these scenarios"}
_RULE = ("Leave the default only for a strategy whose mean lead matters; and on traces, only if "
         f"the default takes {NOTICEABLE}% of a core on one of them.")


def _advice(run: Run) -> str:
    suite, setting = run.samples[["suite", "setting"]].iloc[0]
    work = _WORK.get(suite, "our traces") + f" with {setting}" * bool(setting)
    has_time = run.samples.groupby(["workload", "n", "implementation"]).counts.max().unstack()
    able = [name for name in run.names() if has_time[name].eq(1).all()]
    if not able:
        return f"For {work} there is no advice: no strategy has a figure for all of it."
    default = run.with_trait("default")
    held = default if default in able else able[0]
    [means] = tables.make(run, "", "", ["unit"], tables.across(able, baseline=held)).rows
    best = min(able, key=lambda name: means.cells[name].value)
    is_better = means.cells[best].matters
    text = [f"{best} is {means.cells[best].in_words} than {held}." if is_better else
            "No other is faster by enough to matter."]
    if shares := tables.make(run, "", "", ["label"], tables.across([held], "core_percent")).rows:
        most = max(shares, key=lambda row: row.cells[held].value)
        text.append(f"Under {held} it takes at most {most.cells[held].text}% of a core "
                    f"({most.keys['label']}), {HOW[run.samples.kind.iloc[0]]}.")
        is_better &= most.cells[held].value >= NOTICEABLE
    if suite == "traces" and run.samples.n.max() < 10:
        text.append("With so few timers, the program may keep others in a structure of its own.")
    if lacking := [name for name in run.names() if name not in able]:
        text.append(f"Some results are missing for {listed(lacking)}.")
    name = best if is_better else held
    choice = f"keep {name}, the default" if name == default else f"use {name}"
    return " ".join([f"For {work}, {choice}.", *text, f"The meson option: -Dtimer={name}"])


def section(run: Run) -> Section:
    title = "Which strategy to use"
    # A share of a core is a time, so counts have no say in how the traffic is chosen.
    run = run.where("role == 'strategy'").with_columns(instructions=None)
    run = traffic(run.where("suite == 'traces'") or run)
    if len(run.names()) < 2:
        return Section(title, notes=[
            "Advice needs a run of two or more built-in strategies, on traces or scenarios."])
    shares = tables.make(run.where(IS_TRACE), "share", "Percent of one core over each trace's "
                         f"duration, {HOW[run.samples.kind.iloc[0]]}", ["label", "setting", "n"],
                         tables.across(run.names(), "core_percent"))
    return Section(title, [_advice(run.where(run.samples.setting == setting))
                           for setting in run.samples.setting.unique()],
                   folded=[shares], notes=[_RULE])
