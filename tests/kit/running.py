"""What the tests that call bench/run share."""

import json
import os
import signal
import subprocess
import time

from kit.measuring import build
from synthetic import InFolder

RUN = build.ROOT / "bench/run"
EXAMPLE = build.ROOT / "docs/examples/strategy/pairing_heap.c"

# A shell's background job ignores Ctrl-C, and nohup a hang-up. Children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Running(InFolder):
    def call(self, *arguments, status=0, **environment):
        done = subprocess.run([RUN, *arguments], cwd=self.folder, capture_output=True, text=True,
                              env=os.environ | environment)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.assertNotRegex(done.stderr, r"Traceback|\wWarning")
        return " ".join((done.stdout + done.stderr).split())

    def start(self, *arguments, **options):
        """Returns once the run has saved its first samples."""
        run = subprocess.Popen([RUN, *arguments, "--out=out"], text=True, cwd=self.folder,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                               start_new_session=True, **options)
        while run.poll() is None and not (self.folder / "out/results.json").exists():
            time.sleep(0.05)
        return run

    def results(self):
        return json.loads((self.folder / "out/results.json").read_text())

    def manifest(self, run="out"):
        return json.loads((self.folder / run / "manifest.json").read_text())

    def timed(self):
        return {row["name"] for row in self.results()["benchmarks"] if "error_message" not in row}
