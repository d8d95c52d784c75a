"""Makes the one table of a run from the rows of its results file, and says which samples count."""

import pandas as pd

from .. import Json
from ..case import Case
from . import catalogue, measures
from .estimates import ENOUGH

TASK = ["workload", "n"]
CASE = [*TASK, "implementation"]
_COUNTERS = ["real_time", "cpu_time", "overhead_ns", "overhead_median_ns", "bare_ns", "operations",
             "passes", "fired", "requests", "disturbed", "timed_share", "first_lap",
             *measures.COUNTS, *measures.OF_QUEUES, *measures.OF_PROBES]
_OF_TRACE = ["trace_rows", "trace_passes", "trace_seconds", *catalogue.SHAPE]
# The columns of samples.csv. The table has a few more, which only word the report.
_ALWAYS = ["workload", "implementation", "n", "repetition", "seed", "label", "role", "suite",
           "kind", "weight", "unit", "counts", "left_out", "measure", "ns"]
_WHERE_USED = ["machine", "loop", *catalogue.PARAMETERS, "author", "remarks", "uncounted",
               "pass_ns", "core_percent", "whole_pass", *_COUNTERS, *_OF_TRACE]
_NUMBERS = ["repetition", "seed", "scale", "working_set", "tick_ns", *_COUNTERS, *_OF_TRACE]
_DISAGREEMENT = 1.5  # Two times that differ by this factor give an interval of 170 to 1.


def _remarks(row: Json, workload: Json) -> str:
    is_whole = row.get("timed_share", 1) == 1
    # Release 1.1 had no counter for the first lap.
    first_lap = row.get("first_lap", workload["unit"] == "row" and row.get("slow") and is_whole)
    applies = {"timed on excerpts": not is_whole, "cold first lap": first_lap,
               "busy machine": row.get("disturbed"),
               "real poll": workload["kind"] == "stubbed" and row.get("real_poll"),
               "client fell behind": not row.get("client_kept_up", 1),
               "one core for both": not row.get("client_has_core", 1)}
    return "; ".join(remark for remark, does in applies.items() if does)


def _sample(row: Json, workloads: Json, implementations: Json, first_seed: int) -> Json:
    match row:
        case {"name": str(name), "error_message": str(reason)}:
            own: Json = {"left_out": reason or "failed"}
        case {"name": str(name), "repetition_index": int(repetition), "time_unit": "ns",
              "real_time": int() | float()}:
            own = {key: row.get(key) for key in _COUNTERS} | {
                "repetition": repetition, "seed": row.get("seed", first_seed + repetition),
                "uncounted": row.get("uncounted")}
        case _:
            raise ValueError(f"this is not a case's result: {str(row)[:100]}")
    case = Case.parse(name)
    if case.workload not in workloads or case.implementation not in implementations:
        raise ValueError(f"{case} is not a case of its catalogue")
    workload = workloads[case.workload]
    return {**case._asdict(), **workload, **implementations[case.implementation], **own,
            "remarks": _remarks(row, workload)}


def _text(value: object) -> str:
    """A file's name that is not UTF-8 reaches us with lone surrogates."""
    return "" if value is None or value != value else (
        str(value).encode(errors="backslashreplace").decode())


def _check(table: pd.DataFrame) -> None:
    """Numbers of another size would overflow in ratios and plots."""
    measured = table[table.repetition.notna()]
    size, is_overhead = measured[_NUMBERS].abs(), measured.kind == "overhead"
    faults = ((size > 1e19) | (size > 0) & (size < 1e-12)).add_prefix("an impossible ")
    faults["no time"] = ~(measured.real_time > 1e-3) & ~is_overhead & (measured.kind != "probe")
    faults["no overhead"] = is_overhead & (measured.overhead_ns.isna() | ~(measured.bare_ns > 0))
    faults["a negative shape"] = (measured[_OF_TRACE] < 0).any(axis=1) | ~(measured.weight > 0)
    faults["a repetition twice"] = measured.duplicated([*CASE, "repetition"])
    for fault in faults.columns[faults.any()]:
        sample = measured[faults[fault]].iloc[0]
        raise ValueError(f"{sample.workload}/{sample.implementation}/{sample.n} has {fault}")


def read(manifest: Json, rows: list[Json]) -> pd.DataFrame:
    """Raises ValueError, or another error of a wrong type or key, if the run is damaged."""
    workloads = catalogue.workloads(manifest["catalogue"])
    implementations = catalogue.implementations(manifest["catalogue"])
    table = pd.DataFrame([_sample(row, workloads, implementations, manifest.get("seed", 1))
                          for row in rows])
    if table.empty:
        raise ValueError("it has no results")
    table = table.reindex(columns=table.columns.union([*_ALWAYS, *_WHERE_USED], sort=False))
    table[_NUMBERS] = table[_NUMBERS].astype(float)
    texts = [*table.select_dtypes(object), "machine", "left_out", "uncounted"]
    table = table.assign(**{name: table[name].map(_text) for name in texts})
    _check(table)
    for start, counter in ("pass", "passes"), ("late", "fired"), ("latency", "requests"):
        for end, least in ("p99", 100), ("p999", 1000):  # Among fewer, it is just the worst.
            table.loc[table[counter] < least, f"{start}_{end}_ns"] = float("nan")
    return judged(table)


def _given_up(table: pd.DataFrame) -> pd.Series:
    """The reason, for each sample of a case that was given up: it has only its fastest."""
    reasons = table.left_out.where(table.repetition.isna())
    # An excerpt of a scaled trace may be a single pass, and a list's cost goes by passes.
    likeness = table.operations / table.passes / (table.trace_rows / table.trace_passes)
    is_unlike = (table.scale.notna() & (table.timed_share < 1) & (table.passes > 0)
                 & ((likeness > _DISAGREEMENT) | (likeness < 1 / _DISAGREEMENT)))
    reasons[is_unlike] = "skipped: too slow to time whole, and its excerpt is unlike the whole"
    failures_first = reasons.dropna().sort_values(key=lambda text: text.str[:6] != "failed")
    cases = table.groupby(CASE).ngroup()
    return cases.map(failures_first.groupby(cases).first()).fillna("").astype(str)


def judged(table: pd.DataFrame) -> pd.DataFrame:
    """In the order of a report, with the columns that follow from the others. docs/reports.md
    gives the rules."""
    table = table.sort_values(["workload_place", "n", "implementation_place"], ignore_index=True)
    cases, tasks = (table.groupby(keys).ngroup() for keys in (CASE, TASK))

    def of_case(values: pd.Series, summary: str) -> pd.Series:
        return values.groupby(cases).transform(summary)

    left_out = _given_up(table.astype({"left_out": object}))
    is_given_up, is_overhead = left_out != "", table.kind == "overhead"
    is_timed, disturbed = table.kind != "probe", table.disturbed > 0

    # Other work bends processor time far less than wall time.
    by_processor = (of_case(disturbed, "any") & (of_case(~disturbed, "sum") < ENOUGH) & is_timed
                    & of_case(table.cpu_time > 0, "all"))
    left_out[disturbed & ~by_processor & ~is_given_up] = "disturbed: other work took the processor"
    ns = table.real_time.mask(by_processor, table.cpu_time).mask(is_overhead, table.overhead_ns)
    measure = by_processor.map({True: "cpu_time", False: "real_time"})

    is_kept = (left_out == "") & is_timed
    kept, times = of_case(is_kept, "sum"), ns.where(is_kept & ~is_overhead)
    needed = kept.groupby(tasks).transform("max").clip(upper=ENOUGH)
    disagree = (kept == 2) & (of_case(times, "max") > _DISAGREEMENT * of_case(times, "min"))
    left_out[is_kept & (kept < needed)] = "too few samples: others have more"
    left_out[is_kept & disagree] = f"too few samples: its two differ by over {_DISAGREEMENT} times"

    times = ns.where(is_timed & ~is_overhead)
    in_a_pass = (table.trace_rows / table.trace_passes).fillna(table.operations / table.passes)
    return table.assign(
        left_out=left_out, counts=(left_out == "").astype(int), is_given_up=is_given_up,
        measure=measure.mask(is_overhead, "overhead_ns").where(ns.notna() & is_timed, ""),
        ns=ns.where(is_timed), pass_ns=times * in_a_pass.where(in_a_pass < float("inf")),
        core_percent=times * table.trace_rows / table.trace_seconds * 1e-7,
        whole_pass=(1 + table.overhead_ns / table.bare_ns).clip(lower=1e-3))


def for_csv(table: pd.DataFrame) -> pd.DataFrame:
    used = [name for name in _WHERE_USED if (table[name].notna() & (table[name] != "")).any()]
    return table[_ALWAYS + used]
