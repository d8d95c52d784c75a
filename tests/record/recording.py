"""What the tests of bench/record share."""

import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
RECORD = ROOT / "bench/record"
PROGRAMS = Path(os.environ["RECORDED_PROGRAMS"])
CALLS_LIBEV = """
    #include <ev.h>
    int main(void) {
        struct ev_loop *loop = ev_loop_new(0);
        ev_timer timer = {.at = 2, .repeat = 3};
        ev_timer_start(loop, &timer);
        ev_timer_again(loop, &timer);
        return ev_run(loop, 0);
    }"""


def program(library, scenario):
    if library == "asyncio":
        return [sys.executable, HERE / "on_asyncio.py", scenario]
    return [PROGRAMS / f"on_{library}", scenario]


def rows(trace):
    return [line.split(",") for line in trace.read_text().splitlines()[2:] if line[0].isdigit()]


def nanoseconds(cell):
    return int(cell.rstrip("ns"))


def events(trace):
    return [row[3] for row in rows(trace)]


def operations(trace):
    """The rows about timers, such as "create t1 2ms". A rearm's delay depends on the clock."""
    return [f"{event} {name}" + (f" {nanoseconds(delay) / 1e6:g}ms"
                                 if event in ("create", "reset") else "")
            for _, name, delay, event in rows(trace) if name]


class RecordingCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.folder.chmod(0o755)
        self.out = self.folder / "new folder" / "traces"

    def command_line(self, command, flags=(), record=RECORD):
        return [record, "--out", self.out, *flags, "--", *command]

    def record(self, command, flags=(), record=RECORD, status=0, warning=None, **options):
        """Fails on any warning, unless `warning` is given, which one of them must then contain."""
        done = subprocess.run(self.command_line(command, flags, record), capture_output=True,
                              text=True, timeout=100, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.check_warning(done.stderr, warning)
        return done

    def check_warning(self, report, warning):
        warnings = "\n".join(line for line in report.splitlines() if "record: warning: " in line)
        if warning is None:
            self.assertEqual(warnings, "")
        else:
            self.assertIn(warning, warnings, report)

    def build(self, name, *arguments, source=""):
        subprocess.run(["cc", "-D_GNU_SOURCE", "-o", self.folder / name, "-xc", "-", "-xnone",
                        *arguments], input=source, text=True, check=True, capture_output=True)
        return self.folder / name

    def traces(self):
        return sorted(self.out.glob("*.csv"))

    def replay(self, trace):
        """Checks that each phase fires just the timers that are due, in order. Counts them."""
        armed, due, now = {}, [], 0
        for sequence, (time_ns, name, delay_ns, event) in enumerate(rows(trace)):
            self.assertGreaterEqual(nanoseconds(time_ns), now)
            now = nanoseconds(time_ns)
            if name:
                self.assertEqual(name in armed, event != "create")
            if delay_ns:
                armed[name] = (now + nanoseconds(delay_ns), sequence, name)
            elif event in ("delete", "end"):
                del armed[name]
            elif event == "fire":
                self.assertEqual(due.pop()[2], name)
            elif event in ("phase", "pass", "stop"):
                self.assertEqual(due, [])
                due = sorted((timer for timer in armed.values() if timer[0] <= now), reverse=True)
        return events(trace).count("fire")

    def firings(self):
        """How many timers each trace fires when it is replayed. All must be whole."""
        for trace in self.traces():
            self.assertEqual(events(trace)[-1], "stop")
        return sorted(self.replay(trace) for trace in self.traces())

    def cut_firings(self):
        """The same for the only trace, which must be of whole rows, and show that it was cut."""
        trace, = self.traces()
        self.assertEqual(list(self.out.iterdir()), [trace])
        self.assertNotIn("stop", events(trace))
        self.assertTrue(trace.read_text().endswith("\n"))
        return self.replay(trace)

    def trace_of(self, library, scenario, **options):
        """Records a program with one loop, whose replay must fire as often as it says it did."""
        for old in self.traces():
            old.unlink()
        done = self.record(program(library, scenario), **options)
        self.assertEqual(self.firings(), [int(done.stdout)])
        self.assertEqual(list(self.out.iterdir()), self.traces())
        return self.traces()[0]

    def wait_until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
