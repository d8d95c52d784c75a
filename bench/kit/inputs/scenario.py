"""Reads a scenario (docs/scenarios.md), and gives it in the form that the engine takes.
engine/script/from_scenario.h says what each value means."""

import difflib
import math
import re
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import Json, traits
from . import BadInput

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_KEYS = ("description", "timers", "operations_per_pass", "delay", "moved", "cancelled", "fired",
         "when_ended", "choice", "zipf_exponent", "poll", "handles", "traits")
_DISTRIBUTIONS = {"uniform": ("min", "max", "distinct"), "exponential": ("mean",),
                  "triangular": ("min", "max"), "constant": ("value",)}
_UNITS_NS = {"us": 1e3, "ms": 1e6, "s": 1e9, "min": 60e9, "h": 3600e9}
_LONGEST_DELAY_NS = 240 * _UNITS_NS["h"]
_LONGEST_LIST = 64
_SHARE_ROUNDING = 1e-6
LARGEST_FILE = 1 << 20


def under_flags(scenario: Json, operations_per_pass: int, cancel_share: float | None,
                durations: int) -> Json:
    found = dict(scenario)
    found["operations_per_pass"] = scenario["operations_per_pass"] or operations_per_pass
    has_operations = scenario["fired"] < 1
    if has_operations and cancel_share:
        factor = cancel_share / (1 - scenario["fired"])
        found.update(moved=scenario["moved"] * factor, cancelled=scenario["cancelled"] * factor,
                     fired=1 - cancel_share)
    if has_operations and durations:
        found["delays"] = [each | {"distinct": durations} for each in scenario["delays"]]
    return found


def _check_keys(table: Json, known: Sequence[str], where: str = "") -> None:
    for key in table:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, 1)
            advice = f"Did you mean {close[0]}?" if close else f"The keys are {', '.join(known)}."
            raise BadInput(f"the key {key!r} is unknown{where}. {advice}")


def _number(key: str, value: object, least: float, most: float, whole: bool = False) -> float:
    if (isinstance(value, bool) or not isinstance(value, (int, float))
            or not least <= value <= most or whole and value != int(value)):
        raise BadInput(f"{key} must be a {'whole ' * whole}number from {least:,} to {most:,}, "
                       f"not {value!r}")
    return value


def _as_list(table: Json, key: str) -> list[Any]:
    if key not in table:
        return []
    values = table[key] if isinstance(table[key], list) else [table[key]]
    if not 1 <= len(values) <= _LONGEST_LIST:
        raise BadInput(f"{key} must have from 1 to {_LONGEST_LIST} entries")
    return values


def _counts(table: Json, key: str) -> list[int]:
    return sorted({int(_number(key, each, 1, 10_000_000, True)) for each in _as_list(table, key)})


def _word(key: str, value: object, known: Sequence[str]) -> str:
    if not isinstance(value, str) or value.lower() not in known:
        raise BadInput(f"{key} must be one of {', '.join(map(repr, known))}, not {value!r}")
    return value.lower()


def _option(table: Json, key: str, default: str, *others: str) -> str:
    return _word(key, table.get(key, default), (default, *others))


def _duration(key: str, value: object) -> float:
    match = re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?)\s*([a-z]+)\s*", str(value).lower())
    if not match or match[2] not in _UNITS_NS:
        raise BadInput(f'{key} must be a time with a unit ({", ".join(_UNITS_NS)}), such as '
                       f'"250ms", not {value!r}')
    if (ns := float(match[1]) * _UNITS_NS[match[2]]) > _LONGEST_DELAY_NS:
        raise BadInput(f"{key} must be at most 240h, not {value!r}")
    return round(ns)


def _delay(given: object, is_alone: bool) -> Json:
    table = given if isinstance(given, dict) else {"value": given}
    name = _word("delay.distribution", table.get("distribution", "constant"), list(_DISTRIBUTIONS))
    _check_keys(table, ("distribution", "share", *_DISTRIBUTIONS[name]), f" in a {name} delay")
    for key in (*_DISTRIBUTIONS[name], *["share"] * (not is_alone)):
        if key not in table and key != "distinct":
            raise BadInput(f"a {name} delay needs the key {key}")
    times = {key: _duration(f"delay.{key}" if table is given else "delay", table[key])
             for key in ("value", "min", "max", "mean") if key in table}
    least = times.get("value", times.get("min", 0))
    scale = times.get("mean", times.get("max", least) - least)
    if scale < 0:
        raise BadInput("delay.max is less than delay.min")
    if least + scale < _UNITS_NS["us"]:
        raise BadInput("a delay must reach 1us")
    return {"share": _number("delay.share", table.get("share", 1), 0, 1),
            "distribution": name, "least_ns": least, "scale_ns": scale,
            "distinct": int(_number("delay.distinct", table.get("distinct", 0), 0, 60_000, True))}


def _delays(table: Json) -> list[Json]:
    if not (given := _as_list(table, "delay")):
        raise BadInput('the key delay is missing. The simplest is: delay = "30s"')
    delays = [_delay(each, len(given) == 1) for each in given]
    total = sum(each["share"] for each in delays)
    if not math.isclose(total, 1, abs_tol=_SHARE_ROUNDING):
        raise BadInput(f"the values of delay.share add up to {total:g}, not to 1")
    return delays


def _outcomes(table: Json) -> Json:
    moved, cancelled = (_number(key, table.get(key, 0), 0, 1) for key in ("moved", "cancelled"))
    fired = _number("fired", table.get("fired", max(0, 1 - moved - cancelled)), 0, 1)
    if not math.isclose(total := moved + cancelled + fired, 1, abs_tol=_SHARE_ROUNDING):
        raise BadInput(f"moved, cancelled and fired add up to {total:g}, not to 1")
    # The share that fires sets the pace, and a share of 0 would take an endless one.
    fired = max(fired, _SHARE_ROUNDING)
    scale = (1 - fired) / (moved + cancelled or 1)
    idles = _option(table, "when_ended", "rearm", "idle") == "idle"
    if idles and fired > 0.9:
        raise BadInput('when_ended = "idle" needs moved and cancelled to add up to 0.1 or more, '
                       "since the same operations arm the idle timers")
    return {"moved": moved * scale, "cancelled": cancelled * scale, "fired": fired, "idles": idles}


def _traits(table: Json) -> list[str]:
    found = [_word("traits", each, list(traits.OF_SCENARIOS)) for each in _as_list(table, "traits")]
    needs_loop = {"probe", "timed-passes", "classic"} & set(found)
    if _option(table, "poll", "none", "stub", "real") != "real" and not needs_loop:
        found.append("bare-queue")
    if _option(table, "handles", "connection", "array") == "connection":
        found.append("connections")
    return found


def _description(table: Json) -> str:
    text = table.get("description", "An operation of the scenario")
    control_codes_and_line_ends = ("Cc", "Zl", "Zp")
    if not isinstance(text, str) or any(unicodedata.category(each) in control_codes_and_line_ends
                                        for each in text.replace("\t", " ")):
        raise BadInput(f"description must be one line of text, not {text!r}")
    return text


def read(path: Path) -> list[Json]:
    """One for each of its numbers of operations in a pass."""
    with path.open("rb") as file:
        if len(content := file.read(LARGEST_FILE + 1)) > LARGEST_FILE:
            raise BadInput("this is over 1 MiB, and a scenario is a few lines")
    try:
        table = tomllib.loads(content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        raise BadInput(error) from None
    _check_keys(table, _KEYS)
    choice = _option(table, "choice", "uniform", "zipf", "in turn")
    if "zipf_exponent" in table and choice != "zipf":
        raise BadInput('zipf_exponent has no effect without choice = "zipf"')
    name = re.sub("[^a-z0-9]+", "-", path.stem.lower())[:32].strip("-") or "scenario"
    batches = _counts(table, "operations_per_pass") or [0]  # 0 leaves it to the flag.
    return [{"name": f"{name}-{batch}" if len(batches) > 1 else name,
             "description": _description(table), "traits": _traits(table),
             "sizes": _counts(table, "timers"), "operations_per_pass": batch,
             "delays": _delays(table), **_outcomes(table), "choice": choice,
             "zipf_exponent": _number("zipf_exponent", table.get("zipf_exponent", 1), 0, 10)}
            for batch in batches]
