"""Runs this folder's unittest cases, and reports them as TAP."""

import sys
import textwrap
import unittest
from pathlib import Path


class TapResult(unittest.TestResult):
    failed = 0

    def stopTest(self, test):
        problems = [text for _, text in self.failures + self.errors]
        self.failures.clear()
        self.errors.clear()
        self.failed += bool(problems)
        print(f"{'not ok' if problems else 'ok'} {self.testsRun} - {test.id()}")
        print(textwrap.indent("".join(problems), "# "), end="", flush=True)


loader, result = unittest.TestLoader(), TapResult()
loader.testNamePatterns = [f"*{part}*" for part in sys.argv[1:]] or None
loader.discover(str(Path(__file__).parent)).run(result)
print(f"1..{result.testsRun}")
print(f"kit: {result.testsRun - result.failed} passed, {result.failed} failed")
sys.exit(bool(result.failed or result.errors or not result.testsRun))
