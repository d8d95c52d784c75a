"""The project's own speed and memory targets, for contributors. bench/targets prints them.

A target is a statement about named cases, so this is the one module of the analysis that names any.
"""

import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from . import estimates, scores
from ..case import Case, Task
from .document import Cell, Table
from .estimates import Estimate
from .results import Run
from .scores import Suite
from .wording import counted, duration, number

_MILLION = 1_000_000
_STALL_NS = 1e6
Row = tuple[str, str, Cell | str, str]  # What, target, measured, verdict.


def verdict(ratios: Iterable[Estimate], least: float) -> str:
    """Whether every ratio reaches `least`. An interval that spans it leaves the matter open."""
    ratios = list(ratios)
    if all(ratio.low >= least for ratio in ratios):
        return "Met."
    if any(ratio.high < least for ratio in ratios):
        return "Missed."
    return "Likely met." if all(ratio.value >= least for ratio in ratios) else "Likely missed."


def _coverage(measured: int, wanted: int) -> str:
    return f" {measured} of the {wanted} cases were measured." if measured < wanted else ""


def _worst(run: Run, what: str, pairs: Sequence[tuple[Case, str]], least: float,
           wanted: int = 0) -> Row:
    """A row for the smallest ratio among the pairs. Each pair is a case that should be slower,
    and the implementation that should be faster at the same task."""
    ratios = {pair: ratio for pair in pairs if (ratio := run.ratio(*pair))}
    if not ratios:
        return what, f"at least {least}", "", "Not measured."
    worst = min(ratios, key=lambda pair: ratios[pair].value)
    where = str(worst[0].task)
    return (what, f"at least {least}", Cell.of(ratios[worst], where),
            verdict(ratios.values(), least) + _coverage(len(ratios), wanted or len(pairs)))


def _score(run: Run, suite: Suite, name: str, least: float,
           least_of_each: float = 0) -> Iterator[Row]:
    subject = "Overhead" if suite.name.startswith("overhead") else "Score"
    what, found = f"{subject} of {name} on {suite.title}", scores.score(run, suite, name)
    yield (what, f"at least {least}", Cell.of(found.mean) if found else "",
           verdict([found.mean], least) + _coverage(len(found.ratios), suite.full_size)
           if found else "Not measured.")
    if least_of_each:
        pairs = [(task.under(run.catalogue.reference), name) for task in suite.tasks]
        yield _worst(run, f"{what}, at worst", pairs, least_of_each, suite.full_size)


def _speed(run: Run) -> Iterator[Row]:
    default, cases = run.catalogue.default, scores.overhead_cases(run)
    cases = replace(cases, full_size=len(cases.labels), tasks=[
        task for task in cases.tasks if task.n == (1 if task.workload.endswith("one") else 1000)])
    yield from _score(run, cases, default, 3.0, 1.5)
    for what, least, tasks in (
            ("many timers", 1.0, [Task(name, 1000) for name in cases.labels if name[-3:] != "one"]),
            ("one timer, sleeping", 0.75, [Task("overhead-sleeping-one", 1)]),
            ("one timer, busy", 0.5, [Task("overhead-busy-one", 1)])):
        yield _worst(run, f"Overhead against ivykis with {what}",
                     [(task.under("ivykis"), default) for task in tasks], least)
    for name in "held-out", "corpus":
        yield from _score(run, scores.overhead_on_traces(run, name, "sleeping"), default, 2.0, 1.0)
        yield from _score(run, scores.traces(run, name), default, 2.0, 1.5)
    yield from _score(run, scores.scenarios(run), default, 1.6, 1.1)
    yield from _score(run, scores.batches(run), default, 2.0, 1.2)
    yield from _score(run, scores.traces(run, "corpus"), "classic-cached", 1.5, 1.0)
    yield from _score(run, scores.batches(run), "heap", 0.9)
    yield _worst(run, "A million timers due in one pass, against libev",
                 [(Case("flood", "libev", _MILLION), default)], 2.0)


def _limit(what: str, value: float | None, most: float, show: Callable[[float], str],
           remark: str = "", is_open: bool = False) -> Row:
    if value is None:
        return what, f"at most {show(most)}", "", "Not measured."
    outcome = "met." if value <= most else "missed."
    return (what, f"at most {show(most)}", Cell(show(value), remarks=(remark,) if remark else ()),
            f"Likely {outcome}" if is_open else outcome.capitalize())


def _memory(run: Run) -> Iterator[Row]:
    case = Case("resident", run.catalogue.default, _MILLION)
    handle = run.median(case, "handle_bytes") or 0
    armed, churned, ended = (
        None if (value := run.median(case, f"resident_{stage}bytes_per_timer")) is None
        else value - handle for stage in ("", "churned_", "ended_"))
    remark = f"and {handle:.0f} for the caller's id"
    yield _limit("Bytes for each of a million timers", armed, 64, number, remark)
    yield _limit("The same after ten million cancels", churned, 80, number, remark)
    left = ended / max(armed, churned) if armed and churned and ended is not None else None
    yield _limit("Memory kept after all have ended", left, 0.1, "{:.1%}".format)


def _longest(run: Run, implementation: str, calls: Sequence[str]) -> list[float]:
    """The longest of those calls in each repetition."""
    groups = [samples for workload in run.workloads("probe") for call in calls if (
        samples := run.samples(Case(workload, implementation, _MILLION), f"worst_{call}_ns"))]
    return [max(samples[index] for samples in groups)
            for index in (estimates.shared(groups) if groups else ())]


def _stall(run: Run, what: str, calls: Sequence[str]) -> Row:
    """One hiccup of the machine sets a worst time, so a firm verdict needs runs that agree."""
    own, libev = _longest(run, run.catalogue.default, calls), _longest(run, "libev", calls)
    remark = f"median of {counted(len(own), 'run')}" + (
        f"; libev {duration(statistics.median(libev))}" if libev else "")
    return _limit(what, statistics.median(own) if own else None, _STALL_NS, duration, remark,
                  is_open=len(own) < 2 or min(own) <= _STALL_NS < max(own))


def table(run: Run) -> Table:
    return Table(
        "targets", f"The targets, for {run.catalogue.default} unless another is named. A ratio is "
        "the other's time over ours", ["what", "target", "measured", "verdict"],
        [*_speed(run), *_memory(run),
         _stall(run, "Longest arming or cancel among a million timers", ("arm", "cancel")),
         _stall(run, "Longest pass with nothing due among a million", ("idle_pass",))])
