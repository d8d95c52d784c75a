"""Saved runs with known answers."""

import copy
import math
import random
import tempfile
import unittest
from pathlib import Path

from kit import store
from kit.analysis import commands, runs

SIZES = (0, 1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)
STRATEGIES = ("list", "sorted", "skiplist", "heap", "wheel")
# Each trace's peak of live timers. At a million rows in ten seconds, 100 ns a row is 1% of a core.
TRACES = {"corpus-dns": 12, "corpus-proxy-100": 210, "corpus-nginx-proxy-10000": 20_140}
LOOPS = {"busy": 700, "sleeping": 7500}  # Each one's bare pass.
CASES = {"one": 1, "timeouts": 1000, "classic": 1000, "nearest": 1000}


def _overhead(name, loop, *traits):
    return {"name": f"overhead-{loop}-{name}", "unit": "pass", "groups": ["overhead"],
            "traits": ["overhead", loop, *traits]}


def _trace(name, peak, *traits):
    shape = {"rows": 1e6, "duration_ns": 1e10, "passes": 1e5, "searches": 1e5, "operations": 8e5,
             "fired": 40, "peak_timers": peak, "mean_timers": peak * 0.9, "distinct_delays": 3,
             "median_operations_per_pass": 6, "mean_operations_per_pass": 8.25,
             "cancelled_share": 0.5, "moved_share": 0.49, "fired_share": 0.01, "notice": "",
             "file": f"{name}.csv"}
    common = {"unit": "row", "sizes": [peak]}
    return [common | {"name": name, "shape": shape, "groups": list(traits),
                      "traits": ["recorded", "bare-queue", *traits]},
            common | {"name": f"polled-{name}", "polled_from": name,
                      "traits": ["recorded", "polled", *traits]},
            *(_overhead(name, loop, *traits) | {"overhead_from": name} for loop in LOOPS)]


_TRAITS = {"wheel": ["default"], "list": ["baseline"], "libev": ["reference"], "floor": ["floor"],
           "plain-heap": ["yardstick"]}
_ROLES = {"strategy": STRATEGIES, "outside": ("rbtree", "lawn"),
          "queue": ("theirs", "floor", "plain-heap"), "calls": ("classic-calls",),
          "peer": ("libev", "libuv", "libevent", "ivykis")}
CATALOGUE = {
    "implementations": [
        *({"name": name, "role": role, "traits": _TRAITS.get(name, []), "description": f"A {role}",
           "author": "Them 1.0" if name == "theirs" or role == "peer" else "aetimers",
           "tick_ns": 10**6 * (name == "theirs"), "ordered": role in ("strategy", "outside")}
          for role, names in _ROLES.items() for name in names),
        {"name": "twin", "role": "twin", "twin_of": "wheel"}],
    "workloads": [
        *_trace("replay", 10),
        *(each for name, peak in TRACES.items() for each in _trace(name, peak, "corpus")),
        *(_overhead(name, loop) for loop in LOOPS for name in CASES),
        {"name": "nearest", "unit": "pass", "groups": ["core"],
         "traits": ["search", "still", "control", "core"]},
        *({"name": name, "groups": ["core"], "traits": ["core", "batch-score"]}
          for name in ("churn", "reset", "fire")),
        {"name": "idle-8", "traits": ["scenario-score", "bare-queue"]},
        *({"name": name, "traits": ["probe"]} for name in ("memory", "tail-fire", "live-5000"))]}


def catalogue_with(**changes):
    """The catalogue, with those entries updated."""
    changed = copy.deepcopy(CATALOGUE)
    for entry in changed["implementations"] + changed["workloads"]:
        entry.update(changes.get(entry["name"], {}))
    return changed


def rows(workload, costs, sizes=SIZES, repetitions=5, jitter=0.01, seed=1, **counters):
    """`costs` maps an implementation to its time as a function of n, or to a constant."""
    generator = random.Random(f"{workload} {seed}")
    return [{"name": f"{workload}/{name}/{n}", "repetition_index": index, "time_unit": "ns",
             "real_time": (cost(n) if callable(cost) else cost)
             * math.exp(generator.gauss(0, jitter))} | counters
            for name, cost in costs.items() for n in sizes for index in range(repetitions)]


def corpus_rows(costs, prefix="", **options):
    return [row for name, peak in TRACES.items()
            for row in rows(prefix + name, costs, [peak], **options)]


def overhead_rows(costs, sizes=CASES, repetitions=5, noise=5, seed=1):
    """`sizes` maps each case or trace to its n. The noise is in nanoseconds."""
    generator = random.Random(seed)
    return [{"name": f"overhead-{loop}-{workload}/{name}/{n}", "repetition_index": index,
             "time_unit": "ns", "real_time": 0, "cpu_time": bare + cost, "bare_ns": bare,
             "overhead_ns": cost + generator.gauss(0, noise)}
            for loop, bare in LOOPS.items() for workload, n in sizes.items()
            for name, cost in costs.items() for index in range(repetitions)]


def absent(name, reason):
    return [{"name": name, "error_occurred": True, "error_message": reason}]


COSTS = {"list": lambda n: 20 + n, "sorted": lambda n: 12 + n / 3,
         "skiplist": lambda n: 30 + 6 * math.log2(n + 1), "heap": lambda n: 9 + math.log2(n + 1),
         "wheel": 14, "twin": 14, "rbtree": 50, "lawn": 15}


def whole_run():
    """Something of every kind that a run can hold."""
    loops = COSTS | {"classic-calls": 44, "libev": 30, "libuv": 70, "libevent": 60}
    search = dict.fromkeys(loops, 200) | {"list": lambda n: 200 + 4 * n}
    found = (corpus_rows(COSTS | {"theirs": 18, "floor": 2, "plain-heap": 16}, jitter=0.04,
                         bytes_per_timer=40, longest_call_ns=2500, vain_wakes_per_pass=0.01)
             + corpus_rows(loops, "polled-", jitter=0.04) + rows("nearest", search, jitter=0.03)
             + rows("churn", loops, SIZES[1:], jitter=0.1)
             + rows("idle-8", COSTS, [100, 10_000], repetitions=1)
             + rows("memory", {"wheel": 1, "libev": 1}, [1000, 100_000], bytes_per_timer=57)
             + overhead_rows({"wheel": 100, "libev": 300, "ivykis": 150}, CASES | TRACES)
             + absent("fire/sorted/1000000", "skipped: took more than --max-seconds 2"))
    for row in found:
        workload, name, n = row["name"].split("/")
        if name == "list" and int(n) > 10_000:
            row["timed_share"] = 0.1
        if row.get("repetition_index") == 0 and workload == "idle-8":
            row |= {"instructions": 100 + row["real_time"], "l1_misses": 0.5, "ll_misses": 0,
                    "branch_misses": 0.25, "visits": int(n), "comparisons": 2}
    return found


def save(folder, saved_rows, context=None, **manifest):
    store.save(folder, {"host_name": "one"} | (context or {}),
               {"format": 1, "complete": True, "inputs": {}, "catalogue": CATALOGUE, "cpu": "A",
                "repeat": "bench/run --workloads=all"}
               | manifest, saved_rows)
    return folder


def table(run, name):
    """A table of the run's report. Its rows go by their keys, with spaces between."""
    found = next(each for each in commands.document(run).tables() if each.name == name)
    return {" ".join(filter(None, row.key_texts())): row.cells for row in found.rows}


def texts(cells):
    return {heading: "; ".join([cell.text, *cell.remarks]) for heading, cell in cells.items()}


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="kit with spaces ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def saved(self, saved_rows, context=None, **manifest):
        return save(Path(tempfile.mkdtemp(dir=self.folder)), saved_rows, context, **manifest)

    def run_of(self, saved_rows, context=None, **manifest):
        return runs.load(self.saved(saved_rows, context, **manifest))
