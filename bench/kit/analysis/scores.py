"""Defines the suites of tasks, and an implementation's score on one.

A score is the geometric mean, over the suite, of the reference peer's time divided by the
implementation's own. So a score of 2 means twice as fast as the reference.
"""

from dataclasses import dataclass, replace

from . import estimates
from ..case import Task
from .estimates import Estimate
from .results import Run

# The suites of recorded traffic, and their titles. The first that a run has is its headline.
RECORDED = {"traces": "your traces", "held-out": "the held-out traces", "corpus": "the corpus"}


@dataclass(frozen=True)
class Suite:
    name: str  # The start of its tables' file names.
    title: str  # Worded to follow "on", such as "the corpus".
    noun: str  # What one of its tasks is called.
    tasks: list[Task]  # Those that the run has.
    full_size: int  # The number of tasks in a full run.
    labels: dict[str, str]  # For each workload of a full run, its name in tables and figures.

    @property
    def workloads(self) -> list[str]:
        return list(dict.fromkeys(task.workload for task in self.tasks))

    @property
    def is_overhead(self) -> bool:
        return self.name.startswith("overhead")

    def label(self, task: Task) -> str:
        name = self.labels[task.workload]
        return name if self.noun == "trace" else f"{name}, {task.n:,}"


@dataclass(frozen=True)
class Score:
    mean: Estimate
    ratios: dict[Task, Estimate]
    remarks: list[str]  # Such as "on 8 of 10 traces".

    @property
    def worst(self) -> Task:
        return min(self.ratios, key=lambda task: self.ratios[task].value)


def score(run: Run, suite: Suite, name: str, against: str = "",
          counter: str = "ns") -> Score | None:
    """How many times as fast `name` is as `against`, which is by default the reference."""
    sides = (against or run.catalogue.reference, name)
    pairs = {task: (run.samples(task.under(sides[0]), counter),
                    run.samples(task.under(name), counter)) for task in suite.tasks}
    ratios = {task: ratio for task, pair in pairs.items() if (ratio := estimates.ratio(*pair))}
    mean = estimates.mean_ratio([pairs[task] for task in ratios],
                                [run.catalogue.weight(task.workload) for task in ratios])
    remarks = run.remarks(*(task.under(side) for task in ratios for side in sides))
    if len(ratios) < suite.full_size:
        remarks.append(f"on {len(ratios)} of {suite.full_size} {suite.noun}s")
    return Score(mean, ratios, remarks) if mean else None


def _suite(run: Run, name: str, title: str, noun: str, known: list[str]) -> Suite:
    # A start that all the names share, such as "corpus-", would only take up room.
    start = "overhead-" if name == "overhead-cases" else f"{name}-"
    labels = {each: run.catalogue.label(each).removeprefix(start * (name != "traces"))
              for each in known}
    return Suite(name, title, noun, run.tasks(known),
                 sum(len(run.sizes(each)) or 1 for each in known), labels)


def traces(run: Run, name: str) -> Suite:
    """Each trace's stubbed replay. Release 1.0 had only a replay with the real poll."""
    suite = _suite(run, name, RECORDED[name], "trace", [
        each.name for each in run.catalogue.workloads.values()
        if each.suite_at(0) == name and run.catalogue.trace_of(each.name) is each])
    return replace(suite, title="your trace") if (name, suite.full_size) == ("traces", 1) else suite


def _replayed(run: Run, suite: Suite, name: str, title: str, sources: dict[str, str]) -> Suite:
    """The suite's traces as other workloads replay them. `sources` gives each one's trace."""
    labels = {each: suite.labels[trace] for each, trace in sources.items() if trace in suite.labels}
    return replace(suite, name=name, title=title, tasks=run.tasks(labels), labels=labels)


def with_real_poll(run: Run, suite: Suite) -> Suite:
    return _replayed(run, suite, f"{suite.name}-polled", suite.title,
                     {name: each.polled_from for name, each in run.catalogue.workloads.items()})


def recorded(run: Run) -> list[Suite]:
    """The suites of recorded traffic that the run has: stubbed, or else with the real poll."""
    found = [suite if (suite := traces(run, name)).tasks else with_real_poll(run, suite)
             for name in RECORDED]
    return [suite for suite in found if suite.tasks]


def overhead_on_traces(run: Run, name: str, loop: str) -> Suite:
    suite = traces(run, name)
    return _replayed(run, suite, f"overhead-{name}-{loop}", f"{suite.title}, {loop}", {
        each.name: each.overhead_from for each in run.catalogue.workloads.values()
        if each.loop == loop})


def overhead_cases(run: Run) -> Suite:
    return _suite(run, "overhead-cases", "the synthetic cases", "case", [
        name for name, each in run.catalogue.workloads.items() if each.suite_at(0) == "cases"])


def overhead(run: Run) -> list[Suite]:
    found = [overhead_on_traces(run, name, loop) for name in RECORDED
             for loop in ("sleeping", "busy")]
    return [suite for suite in (*found, overhead_cases(run)) if suite.tasks]


def tails(run: Run, name: str) -> Suite:
    suite = traces(run, name)
    return _replayed(run, suite, f"{name}-tail", suite.title,
                     {name: each.tail_from for name, each in run.catalogue.workloads.items()})


def poll_of(run: Run, suite: Suite) -> str:
    stubbed = all(run.has(name, "stub-poll") for name in suite.workloads)
    return "the poll stubbed" if stubbed else "the real poll"


def of_recorded_work(run: Run) -> dict[str, Suite]:
    """Every timed suite of traces that the run has, by a label for a row."""
    found = {f"{suite.title}, overhead": suite for suite in overhead(run) if suite.noun == "trace"}
    found |= {f"{each.title}, {poll_of(run, each)}": each for suite in recorded(run)
              for each in (with_real_poll(run, suite), suite) if each.tasks}
    return {label.replace("the ", ""): suite for label, suite in found.items()}


def of_synthetic_work(run: Run) -> dict[str, Suite]:
    """The same for the other timed tasks, each as a suite of its own."""
    tasks = [task for task in run.timed_tasks() if not run.has(task.workload, "recorded")]
    return {f"{task.workload}, {task.n:,}": Suite(task.workload, str(task), "case", [task], 1, {})
            for task in overhead_cases(run).tasks + tasks}


def _synthetic(run: Run, name: str, title: str) -> Suite:
    full = [Task(workload, n) for workload, entry in run.catalogue.workloads.items()
            for n in entry.score_sizes if entry.suite_at(n) == name]
    return Suite(name, title, "case", [task for task in full if task.n in run.sizes(task.workload)],
                 len(full), {task.workload: task.workload for task in full})


def scenarios(run: Run) -> Suite:
    return _synthetic(run, "scenarios", "the server scenarios")


def batches(run: Run) -> Suite:
    return _synthetic(run, "batches", "the batch workloads")
