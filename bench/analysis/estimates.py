"""The statistics. A sample is one repetition: a process and a seed of its own.

Disturbances scale a time rather than add to it, and a ratio should not depend on which way up it
is taken. So means and Student's t intervals are those of logarithms.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
Samples = dict[int, float]  # By repetition.


@dataclass(frozen=True)
class Estimate:
    """One sample gives no interval: then `low` and `high` are NaN, and compare false."""
    value: float
    low: float
    high: float
    count: int


@cache
def _student(degrees_of_freedom: float) -> float:
    return float(stats.t.ppf((1 + CONFIDENCE) / 2, degrees_of_freedom))


def mean(values: Sequence[float]) -> Estimate:
    count, centre = len(values), float(np.mean(values))
    margin = _student(count - 1) * np.std(values, ddof=1) / count**0.5 if count > 1 else math.nan
    return Estimate(centre, centre - margin, centre + margin, count)


def _exponential(logarithm: Estimate) -> Estimate:
    value, low, high = np.exp([logarithm.value, logarithm.low, logarithm.high]).tolist()
    return Estimate(value, low, high, logarithm.count)


def geometric_mean(values: Iterable[float]) -> Estimate | None:
    logarithms = [math.log(value) for value in values if value > 0]
    return _exponential(mean(logarithms)) if logarithms else None


def shared(groups: Iterable[Samples]) -> list[int]:
    """The repetitions that all of them have."""
    return sorted(set.intersection(*(set(samples) for samples in groups)))


def ratio(first: Samples, second: Samples) -> Estimate | None:
    """Of the geometric means. If both ran in the same repetitions, it is taken within each, which
    cancels what that process and seed did to both."""
    if not first or not second:
        return None
    if first.keys() != second.keys():
        return unpaired_ratio(first, second)
    return geometric_mean(first[index] / second[index] for index in first)


def mean_ratio(pairs: Sequence[tuple[Samples, Samples]]) -> Estimate | None:
    """The geometric mean of the pairs' ratios. Its interval is as wide as that of the same mean
    taken within each repetition that has them all."""
    centre = geometric_mean(each.value for pair in pairs if (each := ratio(*pair)))
    within = centre and geometric_mean(
        math.prod(first[index] / second[index] for first, second in pairs) ** (1 / len(pairs))
        for index in shared(samples for pair in pairs for samples in pair))
    if not centre or not within:
        return None
    margin = within.high / within.value
    return Estimate(centre.value, centre.value / margin, centre.value * margin, within.count)


def unpaired_ratio(first: Samples, second: Samples) -> Estimate:
    """With Welch's interval."""
    groups = [np.log(list(samples.values())) for samples in (first, second)]
    centre, count = groups[0].mean() - groups[1].mean(), min(map(len, groups))
    margin = math.nan
    if count > 1:
        variances = [group.var(ddof=1) / len(group) for group in groups]
        spread = sum(part**2 / (len(group) - 1) for part, group in zip(variances, groups))
        margin = _student(sum(variances)**2 / spread) * sum(variances)**0.5 if spread else 0
    return _exponential(Estimate(centre, centre - margin, centre + margin, count))


@dataclass(frozen=True)
class Noise:
    """The factor within which an implementation stayed of itself in 95% of cases, or NaN."""
    of_means: float
    of_single_runs: float
    cases: int

    def tells_apart(self, ratio: Estimate) -> bool:
        factor = max(ratio.value, 1 / ratio.value)
        if ratio.count == 1:
            return factor > self.of_single_runs
        return (ratio.low > 1 or ratio.high < 1) and not factor <= self.of_means


def noise(twins: Sequence[tuple[Samples, Samples]]) -> Noise:
    def floor(logarithms: list[float]) -> float:
        if not logarithms:
            return math.nan
        return math.exp(np.quantile(np.abs(logarithms), CONFIDENCE, method="higher"))

    cases = [logarithms for first, second in twins if (logarithms := [
        math.log(first[index] / second[index]) for index in first if index in second])]
    return Noise(floor([float(np.mean(case)) for case in cases if len(case) > 1]),
                 floor([value for case in cases for value in case]), len(cases))
