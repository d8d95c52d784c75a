"""Gives a catalogue to runs saved by release 1.0, which had none.

The catalogue is a run's description of its implementations and workloads: see catalogue.py.

This file is frozen: it says what the names meant in that release, whatever they mean today.
"""

from .. import Json

_BUILT_IN = ("list", "sorted", "skiplist", "heap", "wheel")
_PEER_PACKAGES = {"libev": "libev-dev", "libuv": "libuv1-dev", "libevent": "libevent-dev",
                  "classic": ""}

_BATCH = ("churn", "reset", "touch", "fire")
_HOLD = ("hold-exponential", "hold-uniform", "hold-biased", "hold-bimodal", "hold-triangular")
_PURGATORY = ("purgatory-fast", "purgatory-slow")
_PATTERN = ("pattern-ascending", "pattern-descending", "pattern-equal", "pattern-oldest",
            "pattern-earlier")
_TAIL = ("tail-churn", "tail-touch", "tail-fire")
_STALL = ("stall-equal", "stall-random")
_LATENESS = ("lateness", "lateness-1us", "lateness-100us", "lateness-10ms")
_PROBES = (*_TAIL, "memory", "resident", *_STALL, *_LATENESS)
_SYNTHETIC = ("nearest", "churn", "churn-nopass", "reset", "touch", "touch-classic", "touch-lazy",
              "fire", "cron", "sockets", *_HOLD, "updown", "burst", *_PURGATORY, *_PATTERN,
              *_PROBES)
_GROUPS = {"all": _SYNTHETIC, "core": ("nearest", *_BATCH), "hold": _HOLD, "purgatory": _PURGATORY,
           "pattern": _PATTERN, "tail": _TAIL, "stall": _STALL}
_TRAITS = {"recorded": ("replay",), "probe": _PROBES,
           "search": ("nearest",), "still": ("nearest", "churn-nopass"), "batch-score": _BATCH}
# A key of the shape, and the name that it had in Google Benchmark's context after "trace_".
_SHAPE = {"rows": "rows", "duration_ns": "duration_ns", "passes": "phases",
          "mean_timers": "mean_timers"}


def _implementations(context: Json, manifest: Json) -> list[Json]:
    default = context.get("ae_default_timer", "wheel")
    special = {"default": default, "baseline": "list", "reference": "libev"}
    found: list[Json] = [{"name": name, "role": "strategy" if name in _BUILT_IN else "outside"}
                         for name in manifest["strategies"]]
    found.append({"name": "twin", "role": "twin", "twin_of": default})
    found += [{"name": name, "role": "missing" if name in manifest["missing_peers"] else "peer",
               "version": manifest["peers"].get(name, ""), "package": package}
              for name, package in _PEER_PACKAGES.items()]
    return [each | {"traits": [trait for trait, name in special.items() if name == each["name"]]}
            for each in found]


def _workload(name: str, context: Json, manifest: Json) -> Json:
    workload = {"name": name, "description": manifest["workloads"].get(name, ""),
                "unit": {"replay": "row", "nearest": "pass"}.get(name, "operation"),
                "groups": [group for group, names in _GROUPS.items() if name in names],
                "traits": [trait for trait, names in _TRAITS.items() if name in names]}
    if name == "replay" and "trace_rows" in context:
        workload["shape"] = {key: context.get(f"trace_{key}", "") for key in ("file", "notice")} | {
            key: float(context[f"trace_{old}"]) for key, old in _SHAPE.items()
            if f"trace_{old}" in context}
    return workload


def catalogue(context: Json, manifest: Json) -> Json:
    return {"implementations": _implementations(context, manifest),
            "workloads": [_workload(name, context, manifest) for name in ("replay", *_SYNTHETIC)]}
