"""What the tests of traces share. The variable AE_BENCH names the built ae-bench."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from kit import Refusal
from kit.measuring.engine import Engine
from kit.measuring.workloads import Trace, Workload

ROOT = Path(__file__).resolve().parents[2]
AE_BENCH = Path(os.environ["AE_BENCH"])
HEADER = "time_ns,id,delay_ns,event\n"


class TraceTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "trace.csv")

    def write(self, content):
        if isinstance(content, Path):
            return content
        self.file.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.file

    def load(self, content, copies=0):
        """The shape, and whether the trace is cut off."""
        path = self.write(content)
        trace, engine = Trace(path, path, path.name), Engine(AE_BENCH.parent / "engine/ae-engine")
        if copies:
            trace = Trace(path, path, path.name, original=trace, copies=copies)
        with engine.scripts:
            engine.load_traces([Workload("replay", "", [], trace=trace)])
        return trace.shape | {"cut_off": "the trace is cut off" in trace.shape["notice"]}

    def refusal(self, content):
        with self.assertRaises(Refusal) as refused:
            self.load(content)
        return str(refused.exception)

    def measure(self, *flags):
        """ae-bench's rows, by workload and implementation."""
        done = subprocess.run([AE_BENCH, "--effort=0.01", "--benchmark_format=json", *flags],
                              capture_output=True, text=True)
        self.assertTrue(done.stdout, done.stderr)
        rows = {tuple(row["name"].split("/")[:2]): row
                for row in json.loads(done.stdout)["benchmarks"]}
        self.assertEqual(done.returncode, 0, [(name, row.get("error_message")) for name, row
                                              in rows.items() if "error_message" in row])
        return rows
