"""Saved runs with known answers."""

import math
import random
import tempfile
import unittest
from pathlib import Path

from analysis import results, store
from analysis.catalogue import STRATEGIES

SIZES = (0, 1, 10, 100, 1_000, 10_000, 100_000, 1_000_000)


def rows(workload, costs, sizes=SIZES, repetitions=5, jitter=0.01, seed=1):
    """`costs` maps an implementation to its time as a function of n, or to a constant."""
    generator = random.Random(f"{workload} {seed}")
    return [{"name": f"{workload}/{name}/{n}", "repetition_index": index, "time_unit": "ns",
             "real_time": (cost(n) if callable(cost) else cost)
             * math.exp(generator.gauss(0, jitter))}
            for name, cost in costs.items() for n in sizes for index in range(repetitions)]


def absent(name, reason):
    return [{"name": name, "error_occurred": True, "error_message": reason}]


def table(sections, name):
    found = [each for section in sections for each in section.tables if each.name == name]
    return found[0].cells.set_index(found[0].cells.columns[0])


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="kit with spaces ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def saved(self, saved_rows, context=None, **manifest):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        store.save(folder, {"ae_default_timer": "wheel"} | (context or {}), {
            "format": 1, "complete": True, "strategies": list(STRATEGIES), "peers": {},
            "missing_peers": [], "inputs": {}, "workloads": {}} | manifest, saved_rows)
        return folder

    def run_of(self, saved_rows, context=None, **manifest):
        return results.load(self.saved(saved_rows, context, **manifest))
