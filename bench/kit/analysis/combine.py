"""Narrows a saved run to some of its cases, and merges runs or sets them side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from .. import Refusal, refuse_unknown
from . import samples
from .catalogue import TRACE_SUITES
from .runs import WORK_SETTINGS, Run, noise_floor
from .samples import CASE


def select(run: Run, workloads: Sequence[str] = (), implementations: Sequence[str] = (),
           sizes: Sequence[int] = (), baseline: str = "") -> Run:
    """As the flags of these names do. An empty list chooses all."""
    table, words = run.samples, run.samples.words.str.split()
    has_own_size = table.suite.isin(TRACE_SUITES) | (table.kind == "overhead")
    refuse_unknown("--workloads", workloads, words.explode())
    refuse_unknown("--implementations", implementations, run.names())
    refuse_unknown("--sizes", sizes, sorted(table.n[~table.suite.isin(TRACE_SUITES)]))
    kept = run.where(words.map(lambda own: not workloads or not set(own).isdisjoint(workloads))
                     & table.implementation.isin(implementations or table.implementation)
                     & (table.n.isin([0, *sizes]) | has_own_size | (not sizes)))
    flags = " ".join(f"--{flag} {','.join(map(str, given))}" for flag, given in (
        ("workloads", workloads), ("implementations", implementations), ("sizes", sizes)) if given)
    if flags and not kept:
        raise Refusal(f"{flags} selects no case of {run.sources[0].path}")
    refuse_unknown("--baseline", filter(None, [baseline]), kept.names())
    return replace(kept, selection=flags, baseline=baseline or run.baseline)


def different_facts(one: Run, other: Run, keys: Iterable[str]) -> list[str]:
    """Those of these facts, and of the input files, that both runs state and that differ."""
    first, second = one.sources[0].facts, other.sources[0].facts
    return [key for key in (*keys, *one.sources[0].inputs)
            if key in first and key in second and first[key] != second[key]]


def different_work(one: Run, other: Run) -> dict[str, str]:
    """The workloads that have one name in both runs and are not the same work, and how so."""
    both = one.samples.drop_duplicates("workload").merge(
        other.samples.drop_duplicates("workload"), on="workload").fillna(0)
    return {row.workload: "another way to measure" if row.kind_x != row.kind_y else "another trace"
            for row in both.itertuples() if (row.kind_x, row.trace_rows_x, row.trace_seconds_x)
            != (row.kind_y, row.trace_rows_y, row.trace_seconds_y)}


def _refusal(one: Run, other: Run, cause: str) -> Refusal:
    return Refusal(f"{one.sources[0].path} and {other.sources[0].path} cannot be merged, since "
                   f"they {cause}")


def _check_poolable(one: Run, other: Run) -> None:
    facts = different_facts(one, other, ("sources", "compiler", "flags", "poller", *WORK_SETTINGS))
    if facts:
        raise _refusal(one, other, f"differ in {', '.join(facts)}. "
                       "--compare shows two such runs case by case")
    if len(both := one.samples.dropna(subset="seed").merge(other.samples, on=[*CASE, "seed"])):
        raise _refusal(one, other, f"both measured {both.workload[0]} with the seed "
                       f"{both.seed[0]:.0f}, and so are not independent")


def in_turn(runs: Sequence[Run]) -> pd.DataFrame:
    """All their samples, with each run's repetitions numbered after those of the run before."""
    tables, first = [], 0
    for run in runs:
        tables.append(run.samples.assign(repetition=run.samples.repetition + first))
        first += run.samples.repetition.fillna(0).max() + 1
    return pd.concat(tables, ignore_index=True)


def _merge(runs: Sequence[Run]) -> Run:
    for one, other in combinations(runs, 2):
        _check_poolable(one, other)
    table = in_turn(runs)
    # A case that one run gave up has the results of the others. One that failed stays failed.
    has_result = (~table.is_given_up).groupby(table.groupby(CASE).ngroup()).transform("any")
    is_replaced = table.is_given_up & has_result & ~table.left_out.str.startswith("failed")
    table = samples.judged(table[~is_replaced])
    return Run(table, [source for run in runs for source in run.sources], {"": noise_floor(table)},
               runs[0].baseline)


def by_machine(runs: Sequence[Run]) -> Run:
    """Pools the runs of one machine. Those of several are told apart by the column `machine`."""
    for one, other in combinations(runs, 2):
        for name, how in different_work(one, other).items():
            raise _refusal(one, other, f"differ in {name}: the second has {how}")
    machines: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        machines.setdefault((run.sources[0].host, run.sources[0].facts.get("cpu", "")),
                            []).append(run)
    hosts = [host for host, _ in machines]
    merged = {host if hosts.count(host) == 1 else f"{host} ({cpu})": _merge(own) if own[1:] else
              own[0] for (host, cpu), own in machines.items()}
    if len(merged) == 1:
        return merged[hosts[0]]
    table = pd.concat([run.samples.assign(machine=name) for name, run in merged.items()])
    return Run(table.sort_values(["workload_place", "n"], ignore_index=True),
               [source for run in merged.values() for source in run.sources],
               {name: run.noise[""] for name, run in merged.items()}, runs[0].baseline)
