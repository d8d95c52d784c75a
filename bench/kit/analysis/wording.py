"""Formats numbers and intervals as text, with no more digits than the data support."""

import math

from .estimates import Estimate


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value) or 1))


def number(value: float, digits: int = 3) -> str:
    """Rounded to that many significant digits."""
    value = float(f"{value:.{digits}g}")
    if not 1e-6 <= abs(value) < 1e12:
        return f"{value:g}"
    return f"{value:,.{max(digits - 1 - _magnitude(value), 0)}f}"


def _digits_of(estimate: Estimate) -> int:
    """Three significant digits if the interval is narrow enough to need the third, or else two."""
    third_digit = 10 ** (_magnitude(estimate.value) - 2)
    return 3 if estimate.high - estimate.low < 70 * third_digit else 2


def figure(estimate: Estimate) -> str:
    return number(estimate.value, _digits_of(estimate))


def interval(estimate: Estimate) -> str:
    def shown(end: float) -> str:
        """An end just across a power of ten keeps the figure's decimals: 0.98 (0.94 to 1.03)."""
        shift = (_magnitude(end) - _magnitude(estimate.value)) * (0 < end < 2 * estimate.value)
        return number(end, min(max(_digits_of(estimate) + shift, 2), 3))

    return f"{shown(estimate.low)}–{shown(estimate.high)}" if estimate.count > 1 else ""


# Four ways to word a ratio. Each gives the figure to show, and the words that follow it.
def faster(ratio: Estimate) -> tuple[Estimate, str]:
    return (ratio, "× slower") if ratio.value > 1 else (ratio.inverse, "× faster")


def less(ratio: Estimate) -> tuple[Estimate, str]:
    return (ratio, "× more") if ratio.value > 1 else (ratio.inverse, "× less")


def share(ratio: Estimate) -> tuple[Estimate, str]:
    return ratio.scaled(100), "%"


def cheaper(ratio: Estimate) -> tuple[Estimate, str]:
    sign = 100 if ratio.value > 1 else -100
    low, high = sorted(sign * (end - 1) for end in (ratio.low, ratio.high))
    return (Estimate(sign * (ratio.value - 1), low, high, ratio.count),
            "% dearer" if sign > 0 else "% cheaper")


def duration(nanoseconds: float, digits: int = 2) -> str:
    nanoseconds = float(f"{nanoseconds:.{digits}g}")
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if abs(nanoseconds) >= size:
            return f"{number(nanoseconds / size, digits)} {unit}"
    return f"{number(nanoseconds, digits)} ns"


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def listed(names: list[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
