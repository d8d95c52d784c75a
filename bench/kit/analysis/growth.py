"""How each strategy's time grows with the number of timers, n.

This finds which curve fits the times, and the n from which a strategy is faster than the baseline,
which searches all its timers.
"""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from . import estimates
from ..case import Case
from .document import Cell, Row, Section, Table, columns
from .estimates import Estimate
from .results import Run
from .wording import number

Array = NDArray[np.float64]
LINEAR, LOGARITHMIC = "O(n)", "O(log n)"
_MODELS: dict[str, Callable[[Array], Array]] = {LINEAR: lambda n: n,
                                                LOGARITHMIC: lambda n: np.log2(n + 1)}
_FLAT = 2.0  # A cost that grows by less than this factor is called flat.
# A cost that jumps once, on outgrowing a cache, also fits a + b * n best. So a cost is called O(n)
# only if it grows at least as n ** _STEEP.
_STEEP = 0.6


@dataclass(frozen=True)
class Fit:
    """time = a + b * model(n). The error is the root mean square of the relative residuals."""
    a: float
    b: Estimate
    error: float


def _least_squares(model: str, times: dict[int, float]) -> tuple[float, float, float]:
    # Residuals are relative. Otherwise the largest n would decide alone, and `a` would be noise.
    sizes, values = np.array(list(times), float), np.array(list(times.values()))
    design = np.column_stack([np.ones_like(sizes), _MODELS[model](sizes)]) / values[:, None]
    (a, b), residual = nnls(design, np.ones_like(sizes))
    return a, b, residual / len(sizes)**0.5


def _fitted_times(run: Run, workload: str, strategy: str) -> dict[int, Estimate]:
    """The times to fit a curve to. Sizes with fewer timers than a pass has operations are left
    out: passes come sooner there, so the cost falls with n, which says nothing of the structure."""
    setting = run.sources[0].facts.get("operations per pass", "")
    batch = run.catalogue.workloads[workload].operations_per_pass or (
        float(setting) if setting.isdecimal() else 1)
    smallest = 0 if run.has(workload, "search") else 1 if run.has(workload, "still") else batch
    return {n: time for n, time in run.times(workload, strategy).items() if n >= smallest}


def fit(run: Run, workload: str, strategy: str, model: str) -> Fit | None:
    """Fits the model to each repetition separately, using those that have every size. The spread
    between these fits gives `b` its interval."""
    times = _fitted_times(run, workload, strategy)
    repeated = {n: time for n, time in times.items() if time.count > 1}
    samples = {n: run.samples(Case(workload, strategy, n))
               for n in (repeated if len(repeated) >= 3 else times)}
    if len(samples) < 3 or not (repetitions := estimates.shared(samples.values())):
        return None
    a, b, error = zip(*(_least_squares(model, {n: values[index] for n, values in samples.items()})
                        for index in repetitions))
    return Fit(statistics.fmean(a), estimates.mean(b), statistics.fmean(error))


def factor(run: Run, workload: str, strategy: str, low: int, high: int) -> Estimate | None:
    """How many times as long the work takes among `high` timers as among `low`."""
    return estimates.ratio(run.samples(Case(workload, strategy, high)),
                           run.samples(Case(workload, strategy, low)))


def _order(run: Run, growth: Estimate, span: float) -> str:
    """The name for a time that grows by `growth` while n grows by `span`."""
    if growth.value < _FLAT:
        return "nearly flat"
    if run.noise.verdict(growth) != "slower":
        return "inconclusive"
    return LINEAR if growth.value >= span**_STEEP else "below O(n)"


def growth_table(run: Run) -> Table:
    rows: list[Row] = []
    numbers = []
    for workload in run.workloads(without="probe"):
        is_fitted = any(run.has(workload, trait) for trait in ("core", "search", "still"))
        for name in run.strategies([workload]) if is_fitted else ():
            fits = {model: each for model in _MODELS if (each := fit(run, workload, name, model))}
            sizes = [n for n in _fitted_times(run, workload, name) if n] or [1]
            start = max((n for n in sizes if n * 100 <= sizes[-1]), default=sizes[0])
            if not fits or not (growth := factor(run, workload, name, start, sizes[-1])):
                continue
            closest = min(fits, key=lambda model: fits[model].error)
            order, best = _order(run, growth, sizes[-1] / start), fits[closest]
            term = "n" if closest == LINEAR else "log2(n+1)"
            rows.append([workload, name, f"{start:,} to {sizes[-1]:,}", Cell.of(growth), order,
                         f"{number(best.a, 2)} + {number(best.b.value, 2)} {term}",
                         Cell(f"{best.error:.0%}")])
            numbers += [{"workload": workload, "strategy": name, "found": order, "model": model,
                         "a_ns": each.a, **columns("b_ns", each.b), "relative_error": each.error,
                         **columns("control_ns", run.time(Case(workload, name, 0))),
                         "from_n": start, "to_n": sizes[-1], **columns("factor", growth)}
                        for model, each in fits.items()]
    return Table("growth", "How the time grows with n", [
        "workload", "strategy", "n", "factor", "found", "closer fit, in ns", "its error"],
        rows, numbers, keys=2, detail=True)


def crossover(run: Run, workload: str, strategy: str) -> tuple[int | None, int | None]:
    """The last measured n at which the strategy is not clearly faster than the baseline, and the
    next one, from which it always is. A large lead that is only noisy does not undo that."""
    behind = ahead = None
    for n in filter(None, run.sizes(workload)):
        ratio = run.ratio(Case(workload, run.catalogue.baseline, n), strategy)
        if ratio and run.noise.verdict(ratio) == "slower":
            ahead = ahead or n
        elif ratio and not (ahead and ratio.value >= _FLAT):
            behind, ahead = n, None
    return behind, ahead


def _crossover_cell(behind: int | None, ahead: int | None) -> Cell:
    if behind and ahead:
        return Cell(f"{behind:,} to {ahead:,}")
    return Cell(f"by {ahead:,}" if ahead else f"not by {behind:,}" if behind else "not run")


def crossover_table(run: Run) -> Table:
    names = [name for name in run.strategies() if name != run.catalogue.baseline]
    found = {workload: [crossover(run, workload, name) for name in names]
             for workload, _ in run.timed_tasks() if not run.has(workload, "recorded")}
    found = {workload: pairs for workload, pairs in found.items() if any(map(any, pairs))}
    return Table(
        "crossover", f"The n from which each strategy is clearly ahead of {run.catalogue.baseline}",
        ["workload", *names],
        [[workload, *(_crossover_cell(*pair) for pair in pairs)]
         for workload, pairs in found.items()],
        [{"workload": workload, "strategy": name, "not_ahead_at": behind, "ahead_from": ahead}
         for workload, pairs in found.items() for name, (behind, ahead) in zip(names, pairs)],
        detail=True)


def section(run: Run) -> Section:
    return Section("Growth with the number of timers", [], [
        crossover_table(run), growth_table(run)], [], [
        "A strategy gets ahead somewhere between two measured sizes, and closer --sizes narrow "
        "the range. Each repetition is fitted to a + b n and to a + b log2(n+1) by least relative "
        "squares. What is found goes by the factor beside it: under 2 is nearly flat, and O(n) "
        "takes n^0.6. A structure that outgrows a cache can look steeper than its algorithm."])
