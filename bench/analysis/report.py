"""Puts a run's report together."""

import math
import re
from collections import defaultdict

from . import advice, scaling, targets, timings
from .catalogue import PEER_PACKAGES, PROBES, REPLAY, TWIN
from .document import Document, Section, Table, counted
from .results import Run

_SETTINGS = ("version", "default_timer", "poller", "operations_per_pass", "cancel_share",
             "durations", "effort")
_TOO_SLOW = re.compile(r"skipped: would take about (\S+ s), and --max-seconds is (\S+)")


def facts(run: Run) -> dict[str, str]:
    manifest = run.manifest
    found = {key: manifest.get(key, "") for key in (
        "command", "date", "seconds", "commit", "sources", "compiler", "flags", "cpu", "system",
        "seed")}
    found |= {key.replace("_", " "): run.context.get(f"ae_{key}", "") for key in _SETTINGS}
    return {key: str(value) for key, value in (found | manifest["peers"] | manifest["inputs"])
            .items()}


def _noise(run: Run) -> str:
    noise = run.noise
    if not noise.cases:
        return ("There is no noise floor, which takes timed cases of the default strategy. A "
                "difference is a tie when its interval includes 1, or when it has no interval.")
    means = "" if math.isnan(noise.of_means) else (
        f"means were within {noise.of_means - 1:.1%} of each other, and ")
    return (f"Noise floor: {run.default} also ran under a second name, {TWIN}, in "
            f"{counted(noise.cases, 'case')}. 95% of the time, their {means}single runs were "
            f"within {noise.of_single_runs - 1:.1%}. A difference is a tie when it is inside that "
            "floor, or when its interval includes 1.")


def _method(run: Run) -> Section:
    repetitions = max((len(run.samples(case)) for case in run.counters), default=0)
    text = [
        f"A case had at most {counted(repetitions, 'repetition')}. Each repetition of a workload "
        "is a new process with the next seed, in which the cases run in random order. Times are "
        "geometric means. "
        "Intervals are 95% by Student's t on logarithms, paired by repetition where both sides "
        "have the same ones. Each stands for itself: among many, about one in twenty misses.",
        _noise(run)]
    if "list" in run.implementations():
        text.append("Our list finds a timer by its id in O(1), as every strategy here does, while "
                    "Redis's ae walks its list. So this baseline is better than the original.")
    if run.context.get("library_build_type") == "debug":
        text.append("Google Benchmark's library calls itself a DEBUG build. That is about its own "
                    "code, which is not timed; the code under test is optimised.")
    text += [f"{name} was missing, and is left out. Its package is {PEER_PACKAGES.get(name, name)}."
             for name in map(str, run.manifest["missing_peers"])]
    return Section("Method and noise", text)


def _absences(run: Run) -> list[Section]:
    """A paragraph for each workload and reason, and every case in a table."""
    shown = dict(sorted(run.reasons.items()))
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case, reason in shown.items():
        name = f"{case.implementation}/{case.n}"
        if slow := _TOO_SLOW.fullmatch(reason):
            name += f" ({slow[1]})"
            reason = f"skipped: expected to take more than --max-seconds {slow[2]}"
        groups[case.workload, reason].append(name)
    text = [f"{workload}, {reason}: {', '.join(names)}."
            for (workload, reason), names in groups.items()]
    table = Table("skipped", "Skipped, unsupported and failed cases", [
        {"case": str(case), "reason": reason} for case, reason in shown.items()], detail=True)
    return [Section("Cases without a result", text, [table])] if shown else []


def document(run: Run) -> Document:
    manifest = Table("manifest", "What ran, and where", [
        {"fact": key, "value": value} for key, value in facts(run).items()], detail=True)
    workloads = [(timings.probe if name in PROBES else timings.timed)(run, name)
                 for name in run.workloads()]
    summary, scale = [advice.section(run)], []
    if run.workloads() != [REPLAY]:
        summary.append(targets.section(run))
        scale = [scaling.when_timers_matter(run), scaling.crossovers(run),
                 scaling.fitted_growth(run)]
    return Document("aetimers benchmark", summary, [
        Section("Reading the tables", [timings.HOW_TO_READ]), *workloads, *scale, *_absences(run),
        _method(run), Section("Manifest", tables=[manifest])])
