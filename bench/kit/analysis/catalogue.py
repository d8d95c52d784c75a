"""Makes columns of what a run's manifest says of its workloads and implementations."""

from collections.abc import Container
from pathlib import PurePath

from .. import Json

TRACE_SUITES = ("traces", "held-out", "corpus")  # The first is the user's own.
PARAMETERS = ("scale", "working_set", "build")
SHAPE = ("mean_timers", "distinct_delays", "median_operations_per_pass",
         "mean_operations_per_pass", "cancelled_share", "moved_share", "fired_share")
# Each of these is a trait, and the value that it gives. The first that a workload has decides.
_KINDS = {"probe": "probe", "overhead": "overhead", "bare-queue": "bare", "stub-poll": "stubbed"}
_LOOPS = {"busy": "busy", "sleeping": "sleeping"}
_SUITES = {"held-out": "held-out", "corpus": "corpus", "recorded": "traces", "overhead": "cases",
           "given": "scenarios", "scenario-score": "scenarios", "batch-score": "batches"}


def _by_trait(traits: Container[str], values: dict[str, str], otherwise: str = "") -> str:
    return next((value for trait, value in values.items() if trait in traits), otherwise)


def _setting(parameters: Json) -> str:
    """Such as "scale 10, working set 4M"."""
    texts = {name: f"{value:,}" if name == "scale" else value for name, value in parameters.items()}
    for shift, unit in (10, "K"), (20, "M"):
        if (size := parameters.get("working_set")) and size % (1 << shift) == 0:
            texts["working_set"] = f"{size >> shift}{unit}"
    return ", ".join(f"{name.replace('_', ' ')} {text}" for name, text in texts.items())


def _label(entry: Json, suite: str, files: set[str]) -> str:
    """A user's trace goes by its file's name, or by its path if two have one name."""
    if suite == "traces" and (file := entry.get("shape", {}).get("file")):
        is_unique = sum(PurePath(each).name == PurePath(file).name for each in files) == 1
        return str(PurePath(file).name if is_unique else file)
    return str(entry.get("varies") or entry["name"]).removeprefix(f"{suite}-")


def workloads(catalogue: Json) -> dict[str, Json]:
    entries = {entry["name"]: entry for entry in catalogue["workloads"]}
    files = {entry.get("shape", {}).get("file", "") for entry in entries.values()}
    found = {}
    for place, (name, entry) in enumerate(entries.items()):
        # Another way to replay a trace leaves the shape to the trace's first workload.
        link = entry.get("polled_from") or entry.get("overhead_from") or entry.get("tail_from")
        first = entries.get(link, entry)
        traits, shape = entry.get("traits", []), first.get("shape", {})
        suite, parameters = _by_trait(first.get("traits", []), _SUITES), entry.get("parameters", {})
        seconds = shape.get("duration_ns", 0) / 1e9
        selectors = [entry, first] if "polled" in traits else [entry]
        found[name] = {
            "workload_place": place, "label": _label(first, suite, files), "suite": suite,
            "kind": _by_trait(traits, _KINDS, "polled"), "loop": _by_trait(traits, _LOOPS),
            "unit": entry.get("unit", "operation"), "description": entry.get("description", ""),
            "is_search": "search" in traits and "still" in traits,
            "words": " ".join(word for each in selectors
                              for word in (each["name"], *each.get("groups", ()))),
            "setting": _setting(parameters), **{key: parameters.get(key) for key in PARAMETERS},
            # A user's traces may be a server's and those of helpers that lived for a moment.
            "weight": (shape.get("rows") or 1) / max(seconds, 1) if suite == "traces" else 1,
            "trace_rows": shape.get("rows"), "trace_passes": shape.get("passes"),
            "trace_seconds": seconds or None, "notice": shape.get("notice", ""),
            **{key: shape.get(key) for key in SHAPE}}
    return found


def _author(entry: Json) -> str:
    """Only a queue's adapter names one."""
    by_role = {"strategy": "aetimers", "calls": "aetimers",
               "peer": f"{entry['name']} {entry.get('version', '')}".strip()}
    return str(entry.get("author") or by_role.get(entry["role"], ""))


def implementations(catalogue: Json) -> dict[str, Json]:
    return {entry["name"]: {
        "implementation_place": place, "role": entry["role"], "author": _author(entry),
        "tick_ns": entry.get("tick_ns", 0), "ordered": entry.get("ordered", False),
        "traits": " ".join(entry.get("traits", [])), "twin_of": entry.get("twin_of", ""),
        "about": entry.get("description", "")}
        for place, entry in enumerate(catalogue["implementations"])}
