"""The stored traces keep to what bench/corpus/README.md says of them."""

import contextlib
import io
import itertools
import lzma
import re
import subprocess
from unittest import mock

from recorder.corpus.catalogue import CORPUS, RECORDINGS, RecordingError
from recorder.corpus.command import MAX_LINES, first_passes, parse_arguments, record
from support import TraceTestCase

TUNED_ON = {path.name.removesuffix(".csv.xz"): path for path in CORPUS.glob("*.csv.xz")}
HELD_OUT = {"held-out-" + path.name.removesuffix(".csv.xz"): path
            for path in CORPUS.glob("held-out/*.csv.xz")}
STORED = TUNED_ON | HELD_OUT
LARGE = {name: path for name, path in HELD_OUT.items() if RECORDINGS[name].is_large}
ROW = r"\d+(?:ms)?,(?:t\d+)?,(?:-?\d+(?:ms|ns)?)?,[a-z]+\n"
TITLES = "# aetimers trace format 1\ntime_ns,id,delay_ns,event\n"


class StoredTraces(TraceTestCase):
    def test_each_can_be_recorded_again_and_is_described(self):
        self.assertEqual(set(STORED), set(RECORDINGS))
        for name in RECORDINGS:
            self.assertRegex(name, r"^[a-z0-9-]{1,24}$")
            self.assertIn(f"| `{name}` |", (CORPUS / "README.md").read_text())

    def test_the_files_stay_small(self):
        for traces, limit in ((TUNED_ON, 10_000_000), (HELD_OUT, 20_000_000), (LARGE, 15_000_000)):
            self.assertLessEqual(sum(path.stat().st_size for path in traces.values()), limit)

    def test_each_replays_fires_and_holds_only_numbers_for_several_timeouts(self):
        for name, path in STORED.items():
            with self.subTest(name):
                text = lzma.decompress(path.read_bytes()).decode("ascii")
                self.assertEqual(re.sub(ROW, "", text), TITLES)
                self.assertLessEqual(text.count("\n"), MAX_LINES)
                self.assertTrue(",fire\n" in text)

                end = text[text.rindex("\n", 0, -1):].split(",")[0]
                seconds = int(end[:-2]) / 1e3 if end.endswith("ms") else int(end) / 1e9
                timeouts = seconds / RECORDINGS[name].program.idle_timeout_seconds
                self.assertGreater(timeouts, 2 if name == "held-out-aiosmtpd" else 3)

                changes = re.findall(r",(create|delete|end)\n", text)
                peak = max(itertools.accumulate(1 if each == "create" else -1 for each in changes))
                self.assertRegex((CORPUS / "README.md").read_text(), rf"`{name}` .* {peak:,} \|\n")
                self.assertEqual(peak >= 10_000, name in LARGE)

                trace = self.directory / "trace.csv"
                trace.write_text(text)
                self.assert_replays(trace)


class RecordAll(TraceTestCase):
    def test_a_long_trace_is_cut_before_a_pass(self):
        one_pass = "0,,,search\n0,t1,0,create\n0,,,phase\n0,t1,,fire\n0,t1,,end\n"
        trace = self.directory / "trace.csv"
        trace.write_text(TITLES + 3 * one_pass)
        for max_lines, passes in ((17, 3), (16, 2), (12, 2), (11, 1)):
            with contextlib.redirect_stdout(io.StringIO()):
                kept = first_passes(trace, max_lines)
            self.assertEqual(kept.decode(), TITLES + passes * one_pass)

    def test_with_no_names_the_held_out_traces_are_left_alone(self):
        self.assertCountEqual(parse_arguments([]).names, TUNED_ON)

    def test_a_held_out_trace_with_a_warning_is_refused(self):
        (self.directory / "server.out").write_text("bench/record: warning: a timer was lost\n")
        with mock.patch("recorder.corpus.command.sandbox") as sandbox, \
                contextlib.redirect_stdout(io.StringIO()):
            sandbox.run_isolated.return_value = 0
            with self.assertRaisesRegex(RecordingError, "held-out-nsd is not stored"):
                record("held-out-nsd", self.directory)

    def test_an_unknown_name_is_refused(self):
        result = subprocess.run([CORPUS / "record-all", "apache"], capture_output=True, text=True)
        self.assertEqual(result.returncode, 2)
        self.assertIn("no trace is named apache", result.stderr)
