"""The section that advises which strategy to build with. It goes only by traces and scenarios:
other synthetic work is like no program's."""

from . import tables
from .document import HOW, IS_TRACE, Section, traffic
from .estimates import MATTERS
from .runs import Run
from .wording import listed, number

NOTICEABLE = 1  # Percent of a core.
_WORK = {"traces": "your traffic", "scenarios": "these scenarios"}
_RULE = (f"On traces, leave the default only for a strategy that clearly saves {NOTICEABLE}% of a "
         "core: over all of your traces together, or on the average of ours. A scenario has no "
         f"rate, so there it must be {MATTERS} times as fast. One that did not finish is left out.")


def _by_traces(run: Run, able: list[str], held: str) -> tuple[str, str]:
    """The strategy to take in place of `held`, and why."""
    shares, ratios = (tables.make(run, "", "", ["workload", "label"], columns).rows for columns in (
        tables.across(able, "core_percent"), tables.across(able, baseline=held)))
    # A user's traces are of processes that run together. Ours are of one program at a time.
    is_own = run.samples.suite.iloc[0] == "traces"
    savings = {name: sum(share.cells[held].value - share.cells[name].value
                         for share, ratio in zip(shares, ratios)
                         if ratio.cells[name].verdict in ("faster", "slower"))
               / (1 if is_own else len(shares)) for name in able}
    best = max(savings, key=savings.__getitem__)
    name, text = best if savings[best] >= NOTICEABLE else held, []
    if savings[best] >= NOTICEABLE / 100:
        text.append(f"Against {held}, {best} saves {number(savings[best], 2)}% of a core"
                    + ("." if name == best else ", which is too little to notice."))
    most = max(shares, key=lambda row: row.cells[name].value)
    text.append(f"Under {name}, {most.keys['label']} takes {most.cells[name].text}% of a core"
                + (", and no trace takes more." if shares[1:] else "."))
    if is_own and run.samples.n.max() < 10:
        text.append("With so few timers, the program may keep others in a structure of its own.")
    return name, " ".join(text)


def _by_scenarios(run: Run, able: list[str], held: str) -> tuple[str, str]:
    [row] = tables.make(run, "", "", ["suite"], tables.across(able, baseline=held)).rows
    best = min(row.cells, key=lambda name: row.cells[name].value)
    return ((best, f"It is {row.cells[best].in_words} than {held}.") if row.cells[best].matters else
            (held, "No other is faster by enough to matter."))


def _advice(run: Run) -> str:
    suite, setting = run.samples[["suite", "setting"]].iloc[0]
    work = _WORK.get(suite, "our traces") + f" with {setting}" * bool(setting)
    has_time = run.samples.groupby(["workload", "n", "implementation"]).counts.max().unstack()
    able = [name for name in run.names() if has_time[name].eq(1).all()]
    default = run.with_trait("default")
    if not able or suite != "scenarios" and run.samples.trace_seconds.isna().any():
        return f"For {work} there is no advice: no strategy has a figure for all of it."
    name, reason = (_by_scenarios if suite == "scenarios" else _by_traces)(
        run, able, default if default in able else able[0])
    lacking = [each for each in run.names() if each not in able]
    choice = f"keep {name}, the default" if name == default else f"use {name}"
    return (f"For {work}, {choice}. {reason}"
            + f" Some results are missing for {listed(lacking)}." * bool(lacking)
            + " The default strategy was not in this run." * (not default)
            + f" The meson option: -Dtimer={name}")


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
