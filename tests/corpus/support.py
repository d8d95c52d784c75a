"""What the tests of the importer and of the corpus share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BENCH = Path(__file__).resolve().parents[2] / "bench"


class TraceTestCase(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def assert_replays(self, trace):
        """The reader refuses a trace in which a fire row is not what a replay fires."""
        result = subprocess.run(
            [os.environ["AE_BENCH"], f"--trace={trace}", "--workloads=replay",
             "--benchmark_list_tests"],
            capture_output=True, text=True,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
