"""Narrows a saved run to some of its cases, splits a sweep, and merges runs from one machine."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from .. import Json, Refusal
from ..case import Case
from .catalogue import Catalogue
from .results import WORK_SETTINGS, Run, assemble

_BUILD_FACTS = ("sources", "compiler", "flags", "poller")


def _check_known(asked: Iterable[object], known: Iterable[object], kind: str) -> None:
    known = list(dict.fromkeys(known))
    for word in asked:
        if word not in known:
            raise Refusal(f"the saved results have no {kind} {word!r}. Choose from: "
                          + ", ".join(map(str, known)))


def _names_and_groups(run: Run, workload: str) -> list[str]:
    """The words of --workloads that select this workload: its name and its groups. A replay with
    the real poll is also selected by the words of the same trace's stubbed replay."""
    entries = run.catalogue.workloads
    return [word.lower() for name in (workload, entries[workload].polled_from) if name in entries
            for word in (name, *entries[name].groups)]


def select(runs: Sequence[Run], workloads: list[str] | None, implementations: list[str] | None,
           sizes: list[int] | None, baseline: str | None = None) -> list[Run]:
    """Keeps only the chosen cases; an argument that is None chooses all. Each run keeps its whole
    catalogue and its twins, so that its plots' colours and its noise floor do not change."""
    workloads, implementations = ([word.lower() for word in words or ()]
                                  for words in (workloads, implementations))
    _check_known(workloads, (word for run in runs for name in run.workloads()
                             for word in _names_and_groups(run, name)), "workload")
    _check_known(implementations, (name.lower() for run in runs for name in run.implementations()),
                 "implementation")
    _check_known(sizes or (), sorted(task.n for run in runs for task in run.tasks(
        run.workloads(without="recorded"))), "size")
    flags = " ".join(f"--{flag} {','.join(map(str, words))}" for flag, words in (
        ("workloads", workloads), ("implementations", implementations), ("sizes", sizes)) if words)

    def narrowed(run: Run) -> Run:
        def is_kept(case: Case) -> bool:
            # As when measuring, --sizes leaves the traces and the controls alone.
            return ((not workloads or bool({*workloads} & {*_names_and_groups(run, case.workload)}))
                    and (not implementations or case.implementation.lower() in implementations)
                    and (not sizes or case.n in (0, *sizes) or run.has(case.workload, "recorded")
                         or run.has(case.workload, "overhead")))

        kept = replace(run, selection=flags,
                       counters={case: each for case, each in run.counters.items()
                                 if is_kept(case)},
                       reasons={case: why for case, why in run.reasons.items() if is_kept(case)})
        if flags and not kept.workloads():
            raise Refusal(f"{flags} selects no case of {run.sources[0].path}")
        if baseline:
            names = {name.lower(): name for name in kept.implementations()}
            _check_known([baseline.lower()], names, "baseline")
            kept.baseline = names[baseline.lower()]
        return kept

    return [narrowed(run) for run in runs]


def _part(run: Run, values: Json, others: list[Json]) -> Run:
    """The workloads that have these values, or some of them, under their plain names."""
    entries = run.catalogue.workloads
    plain = {name: each.varies or name for name, each in entries.items()}
    own = {plain[name]: each for name, each in entries.items()
           if each.parameters.items() <= values.items() and each.parameters not in others}
    kept = {each.name for each in own.values()}

    def renamed(by_case: dict[Case, Any]) -> dict[Case, Any]:
        return {case._replace(workload=plain[case.workload]): value
                for case, value in by_case.items() if case.workload in kept}

    workloads = {name: replace(each, name=name, **{
        key: plain.get(link := getattr(each, key), link)
        for key in ("polled_from", "overhead_from", "tail_from")}) for name, each in own.items()}
    return replace(run, catalogue=replace(run.catalogue, workloads=workloads), parameters=values,
                   counters=renamed(run.counters), reasons=renamed(run.reasons),
                   uncounted=renamed(run.uncounted), disturbed=Counter(renamed(run.disturbed)))


def by_parameters(run: Run) -> list[Run]:
    """An ordinary run for each value of --scale, --working-set and --builds, so that no score
    pools them. A workload that a parameter has no effect on is in the run of each of its values."""
    ran = [run.catalogue.workloads[name] for name in run.workloads()]
    if not any(each.parameters for each in ran):
        return [run]
    found: list[Json] = []
    for each in ran:
        fuller = [other for other in ran if each.parameters.items() < other.parameters.items()]
        # Merged runs may hold one workload both with a parameter and without it.
        if each.parameters not in found and (
                not fuller or any(other.varies == (each.varies or each.name) for other in fuller)):
            found.append(each.parameters)
    found.sort(key=lambda values: (values.get("scale", 0), values.get("working_set", -1)))
    return [_part(run, values, [other for other in found if other != values]) for values in found]


def different_work(old: Run, new: Run) -> dict[str, str]:
    """The workloads that have one name in both runs and are not the same work, and how so."""
    found = {}
    for name in old.workloads():
        if name not in new.workloads():
            continue
        shapes = [run.catalogue.trace_of(name).shape for run in (old, new)]
        if old.has(name, "stub-poll") != new.has(name, "stub-poll"):
            real, stubbed = ("new", "old") if old.has(name, "stub-poll") else ("old", "new")
            found[name] = f"the real poll in the {real} run, and a stub in the {stubbed}"
        elif any(shapes[0].get(key) != shapes[1].get(key) for key in ("rows", "duration_ns")):
            found[name] = "another trace in each run"
    return found


def different_facts(first: Run, second: Run, keys: Iterable[str]) -> list[str]:
    """Those of these facts, and of the input files, that both runs state and that differ."""
    one, other = first.sources[0], second.sources[0]
    return [key for key in dict.fromkeys([*keys, *one.manifest["inputs"]])
            if key in one.facts and key in other.facts and one.facts[key] != other.facts[key]]


def _check_poolable(first: Run, second: Run) -> None:
    both = f"{first.sources[0].path} and {second.sources[0].path}"
    if first.sources[0].machine != second.sources[0].machine:
        raise Refusal(f"{both} are from different machines, whose samples are never pooled")
    differences = different_facts(first, second, (*_BUILD_FACTS, *WORK_SETTINGS)) + [
        f"{name} ({how})" for name, how in different_work(first, second).items()]
    if differences:
        raise Refusal(f"{both} cannot be merged, since they differ in {', '.join(differences)}. "
                      "--compare shows two such runs case by case")
    if first.counters and first.counters == second.counters:
        raise Refusal(f"{both} hold the same run, which must not count twice")


def _add_entries(known: dict[str, Any], more: dict[str, Any], ran: list[str]) -> None:
    """Adds a run's catalogue entries to `known`. An entry that `ran` replaces an earlier one of
    its name, since one that never ran may lack its shape or its version."""
    known.update({name: entry for name, entry in more.items() if name in ran or name not in known})


def merge(runs: Sequence[Run]) -> Run:
    """Each run's repetitions become further repetitions of the whole."""
    if len(runs) == 1:
        return runs[0]
    for first, second in combinations(runs, 2):
        _check_poolable(first, second)
    catalogue, rows, next_repetition = Catalogue({}, {}), [], 0
    for run in runs:
        _add_entries(catalogue.workloads, run.catalogue.workloads, run.workloads())
        _add_entries(catalogue.implementations, run.catalogue.implementations,
                     run.implementations())
        # A case that one run gave up has the results of the others. One that failed stays failed.
        given_up = {row["name"] for row in run.rows
                    if not str(row.get("error_message", "failed")).startswith("failed")}
        given_up &= {str(case) for other in runs for case in other.counters}
        indices = [row.get("repetition_index", 0) for row in run.rows]
        rows += [row | {"repetition_index": next_repetition + index}
                 for row, index in zip(run.rows, indices) if row["name"] not in given_up]
        next_repetition += max(indices, default=0) + 1
    return assemble([source for run in runs for source in run.sources], catalogue, rows)


def by_machine(runs: Sequence[Run]) -> list[Run]:
    """One merged run for each machine."""
    machines = dict.fromkeys(run.sources[0].machine for run in runs)
    return [merge([run for run in runs if run.sources[0].machine == machine])
            for machine in machines]
