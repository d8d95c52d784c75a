"""Carries out --scale, --working-set and --builds: each value makes a workload of its own."""

import argparse
import re
from dataclasses import replace
from itertools import product
from typing import Any

from .. import Json, WrongFlag
from .workloads import Trace, Workload

_FLAG_OF_PARAMETER = {"scale": "scale", "working_set": "working_set", "build": "builds"}


def _suffix(parameters: Json) -> str:
    words = []
    if "scale" in parameters:
        words.append(f"x{parameters['scale']}")
    if (size := parameters.get("working_set")) is not None:
        shift, unit = next((shift, unit) for shift, unit in ((20, "m"), (10, "k"), (0, ""))
                           if size % (1 << shift) == 0 and (size or not shift))
        words.append(f"set{size >> shift}{unit}")
    if "build" in parameters:
        words.append(re.sub("[^a-z0-9]+", "-", parameters["build"].replace(":", "-order")))
    return "".join(f"-{word}" for word in words)


def _has_effect(parameter: str, workload: Workload) -> bool:
    if parameter == "working_set":
        return workload.has("overhead") or not workload.has("probe", "real-clock")
    return parameter != "scale" or bool(workload.trace)


def expand(options: argparse.Namespace, offered: list[Workload],
           chosen: list[Workload]) -> tuple[list[Workload], list[Workload]]:
    """Both lists, with each workload that a flag varies replaced by its variations."""
    values: dict[str, list[Any]] = {name: given for name, flag in _FLAG_OF_PARAMETER.items()
                                    if (given := getattr(options, flag, None))}
    for name in values:
        if not any(_has_effect(name, each) for each in chosen):
            raise WrongFlag(f"--{name.replace('_', '-')} has no effect on these workloads")
    scaled: dict[tuple[int, int], Trace] = {}

    def vary(workload: Workload, parameters: Json) -> Workload:
        if not parameters:
            return workload
        trace, copies = workload.trace, parameters.get("scale")
        if trace and copies:
            trace = scaled.setdefault((id(trace), copies), Trace(
                trace.path, trace.source, trace.label, original=trace, copies=copies))
        # A trace's bare workload takes every parameter, which this one may not.
        of_bare = {name: given[0] for name, given in values.items()} | parameters
        return replace(workload, name=workload.name + _suffix(parameters), trace=trace,
                       made_from=workload.made_from and workload.made_from + _suffix(of_bare),
                       groups=[*workload.groups, workload.name], parameters=parameters,
                       varies=workload.name)

    variations = {}
    for each in offered:
        names = [name for name in values if _has_effect(name, each)]
        variations[each.name] = [vary(each, dict(zip(names, combination)))
                                 for combination in product(*(values[name] for name in names))]
    return ([one for each in offered for one in variations[each.name]],
            [one for each in chosen for one in variations[each.name]])
