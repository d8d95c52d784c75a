"""Means and ratios with their confidence intervals, and the verdict on whether a ratio is clear.

A sample is one repetition of a case, which has a process and a seed of its own.

Disturbances scale a time rather than add to it, and a ratio should not depend on which way up it
is taken. So means and Student's t intervals are those of logarithms.
"""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import stdtrit

CONFIDENCE = 0.95
TIE = 1.10  # A ratio is a tie only if its whole interval is within this factor of 1.
MATTERS = 1.25  # A clear difference matters from this factor on.
ENOUGH = 3  # With two samples, an interval reaches thirteen standard errors either way.
Samples = dict[int, float]  # The keys are repetitions.
Verdict = Literal["faster", "slower", "tie", "inconclusive"]


@dataclass(frozen=True)
class Estimate:
    """A value and its confidence interval, from `count` samples.

    One sample gives no interval: `low` and `high` are then NaN, so any comparison of them is false.
    """
    value: float
    low: float
    high: float
    count: int

    @property
    def inverse(self) -> "Estimate":
        return Estimate(1 / self.value, 1 / self.high, 1 / self.low, self.count)

    def scaled(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.low * factor, self.high * factor, self.count)


@cache
def _student(degrees_of_freedom: float) -> float:
    """The half-width of an interval, in standard errors."""
    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))


def _from_logarithm(centre: float, margin: float, count: int) -> Estimate:
    margin = min(margin, 300)  # Wild samples must not overflow.
    return Estimate(math.exp(centre), math.exp(centre - margin), math.exp(centre + margin), count)


def mean(values: Sequence[float]) -> Estimate:
    count, centre = len(values), statistics.fmean(values)
    squares = sum((value - centre)**2 for value in values)
    margin = _student(count - 1) * (squares / (count - 1) / count)**0.5 if count > 1 else math.nan
    return Estimate(centre, centre - margin, centre + margin, count)


def geometric_mean(values: Iterable[float]) -> Estimate | None:
    logarithms = [math.log(value) for value in values if value > 0]
    if not logarithms:
        return None
    found = mean(logarithms)
    return _from_logarithm(found.value, found.high - found.value, found.count)


def _paired_ratios(first: Samples, second: Samples) -> Samples:
    """Empty if pairing would leave too few of the samples."""
    both = sorted(first.keys() & second.keys())
    is_enough = len(both) >= min(ENOUGH, len(first), len(second))
    return {index: first[index] / second[index] for index in both if is_enough}


def as_times(differences: Samples) -> Samples:
    """Stand-ins for samples that may be zero or negative, and so have no logarithm. Their geometric
    mean is the samples' arithmetic mean m, and the logarithm of each is the tangent at m. So a
    ratio of stand-ins is a ratio of means, with the delta method's interval. That fails near zero,
    so there are none unless m is above its standard error."""
    values = list(differences.values())
    centre = statistics.fmean(values)
    if centre <= (statistics.stdev(values) / len(values)**0.5 if len(values) > 1 else 0):
        return {}
    return {index: centre * math.exp(value / centre - 1) for index, value in differences.items()}


def ratio(first: Samples, second: Samples) -> Estimate:
    """The first time over the second. It is taken within each repetition that has both, which
    cancels what that process and seed did to both. If too few have both, as with samples from
    different runs, the two means are compared instead."""
    return geometric_mean(_paired_ratios(first, second).values()) or unpaired_ratio(first, second)


def unpaired_ratio(first: Samples, second: Samples) -> Estimate:
    """The ratio of the geometric means, with Welch's interval."""
    groups = [np.log(list(samples.values())) for samples in (first, second)]
    centre, count = groups[0].mean() - groups[1].mean(), min(map(len, groups))
    margin = math.nan
    if count > 1:
        variances = [group.var(ddof=1) / len(group) for group in groups]
        spread = sum(part**2 / (len(group) - 1) for part, group in zip(variances, groups))
        margin = _student(sum(variances)**2 / spread) * sum(variances)**0.5 if spread else 0
    return _from_logarithm(centre, margin, count)


def mean_ratio(pairs: Sequence[tuple[Samples, Samples]],
               weights: Sequence[float] = ()) -> Estimate | None:
    """The weighted geometric mean of the pairs' ratios.

    It gets the wider of two intervals. One takes the pairs to be independent. But a slow minute
    can bend many ratios the same way, so the other adds up the errors of each repetition before it
    squares them (a cluster-robust variance).
    """
    if not pairs:
        return None
    weights, factors = weights or [1] * len(pairs), []
    for (first, second), weight in zip(pairs, weights):
        paired = _paired_ratios(first, second)
        parts = [paired] if paired else [first, {i: 1 / time for i, time in second.items()}]
        factors += [(part, weight / sum(weights)) for part in parts]
    centre, errors, errors_by_repetition = 0.0, [], defaultdict[int, float](float)
    for factor, weight in factors:
        count, own_centre = len(factor), statistics.fmean(map(math.log, factor.values()))
        centre += weight * own_centre
        for index, value in factor.items():
            errors.append(weight * (math.log(value) - own_centre) / (count * (count - 1) or 1)**0.5)
            errors_by_repetition[index] += errors[-1]
    counts, shares = [len(factor) for factor, _ in factors], [weight for _, weight in factors]
    margin = math.nan if min(counts) == 1 else max(
        _student(sum(counts) - len(counts)) * math.hypot(*errors),
        _student(statistics.harmonic_mean(counts, shares) - 1)
        * math.hypot(*errors_by_repetition.values()))
    return _from_logarithm(centre, margin, min(counts))


@dataclass(frozen=True)
class Noise:
    """The noise floor, found by timing one implementation twice, the second time as its "twin".

    In 95% of cases the two stayed within the factor `of_means` of each other, or `of_single_runs`
    when single samples are compared. Either is NaN if the run has nothing to base it on.
    """
    of_means: float
    of_single_runs: float
    cases: int

    def verdict(self, ratio: Estimate) -> Verdict:
        """For the ratio of A's time to B's: whether A is faster or slower, or neither is shown."""
        factor = max(ratio.value, 1 / ratio.value)
        if ratio.count == 1:
            is_clear = factor > self.of_single_runs
        else:
            is_clear = (ratio.low > 1 or ratio.high < 1) and not factor <= self.of_means
        if is_clear:
            return "slower" if ratio.value > 1 else "faster"
        return "tie" if 1 / TIE <= ratio.low and ratio.high <= TIE else "inconclusive"


def noise(cases: Sequence[list[float]]) -> Noise:
    """`cases` holds the twin's time over the original's, for each case and repetition."""
    def floor(ratios: list[float]) -> float:
        factors = [max(each, 1 / each) for each in ratios]
        return float(np.quantile(factors, CONFIDENCE, method="higher")) if factors else math.nan

    means = [each for case in cases if (each := geometric_mean(case)) and each.count > 1]
    singles = [each for case in cases for each in case]
    of_single_runs = floor(singles)
    if singles:
        # A few pairs may agree by luck, and a single run has no interval to make up for that. So
        # this floor is at least Student's prediction interval for one more pair.
        spread = math.hypot(*map(math.log, singles)) / math.sqrt(len(singles))
        of_single_runs = max(of_single_runs, math.exp(_student(len(singles)) * spread))
    return Noise(floor([each.value for each in means]), of_single_runs, len(cases))
