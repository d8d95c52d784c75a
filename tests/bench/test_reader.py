"""What the reader of traces accepts, and what it says of the rest."""

import gzip
import io
import lzma
import os
import random
import re
import resource
import subprocess

from kit import Refusal, trace_format
from kit.inputs import BadInput, durations, trace
from loading import AE_BENCH, HEADER, ROOT, TraceTest

FORMAT_1 = ROOT / "tests/trace/format-1.csv"
CLEAN = HEADER + "0,a,2000,create\n0,b,1000,create\n1000,,,pass\n2000,,,pass\n"
SAME_AS_CLEAN = [
    CLEAN.rstrip(), "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\r"),
    CLEAN.replace(",", "|"),
    "sep=;\ntime_ns;id;delay_ns;event\n0;a;2000,0;create\n0;b;1000;create\n1000;;;pass\n"
    "2000;;;pass\n",
    CLEAN.replace(",", "\t").replace("\t2000", "\t2 000"),
    '"time_ns","id","delay_ns","event"\n"0","a,""","2000" ,"create"\n"0","b","1000","create"\n'
    '"1000","","","pass"\n"2000","","","pass"',
    "Event, Time (ns), ID, DELAY_NS\nCREATE, 0, A, 2us\nCreate , 0, b, 1 US\npass, 1000\n"
    "pass, 2000\n",
    'The "time_ns of a 5" id,\n# aetimers trace format 1,,,\n\n,,,\n' + HEADER
    + "\n0,a,2000,create\n,,,\n  \n# b is sooner\n0,b,1000,create\n1000,,,pass\n"
    "2000,,,pass,,\n\n\n",
    ',id,note,event,delay_ns,time_ns\n0,#1,"two\nlines",create,2000.0,0\n1,#2,,create,1000.00,0\n'
    "2,,,pass,,1000\n3,,,pass,,2000\n",
    "id,time_ns,delay_ns,event\n#1,0,2000,create\n#2,0,1000,create\n,1000,,pass\n,2000,,pass\n",
    CLEAN.replace(",a,", ",É,").replace(",b,", ",é,"),
    CLEAN.replace(",a,", ",\xe9,").encode("latin-1"),
    gzip.compress(CLEAN.encode()), lzma.compress(CLEAN.encode())]

FIRING = HEADER + "0,a,0,create\n0,,,pass\n0,a,,fire\n"
REFUSALS = [
    ("", "the file is empty"), ("0,a,5,create\n", "no header"), (HEADER, "no whole row"),
    ("title\ntime_ms,id,delay_ns,event\n", "line 2: the header has no column time_ns"),
    ("time_ns,id,ID,delay_ns,event\n", "line 1: the header has two columns named id"),
    ("\n# aetimers trace format 2\nother,columns\n", "line 2: the trace has format 2"),
    ("# AETIMERS TRACE FORMAT 10,,,\n" + HEADER, "line 1: the trace has format 10"),
    ("\n# aetimers recorded this wrongly: 5 timers hid\n" + CLEAN, "as wrong: 5 timers hid"),
    ('"# AETIMERS RECORDED THIS WRONGLY: 5 hid";;;\n' + CLEAN, "marked this trace as wrong: 5 hid"),
    (CLEAN.encode("utf-16"), "UTF-16"),
    (lzma.compress(CLEAN.encode())[:-20], "cut off"),
    (gzip.compress(CLEAN.encode())[:-9], "cut off"),
    (HEADER + "x" * 3_000_000, "longer than 1 MiB"),
    (FIRING + "0,b,,end\n", 'line 5: id "b" is not the timer whose callback is open'),
    (FIRING + "0,,,pass\n0,a,,fire\n", 'line 6: id "a" fires while its callback is open'),
    (FIRING + "0,a,,return\n", 'line 5: id "a" was neither reset nor deleted'),
    (FIRING + "0,a,,delete\n0,a,5,rearm\n", 'line 6: id "a" was deleted'),
    *((HEADER + rows, message) for rows, message in [
        ("1.2E+15,,,pass\n", 'line 2: time_ns "1.2E+15" may have been rounded'),
        ('0,a,"1,2e+15",create\n', 'line 2: delay_ns "1,2e+15" may have been rounded'),
        ("0,1E+15,5,create\n", 'line 2: id "1E+15" may have been rounded'),
        ("1.000,,,pass\n", 'line 2: time_ns "1.000" is ambiguous'),
        ('"1,000",,,pass\n', 'line 2: time_ns "1,000" is ambiguous'),
        ("0,a,1,000,create\n", "line 2: the row has more cells"),
        ("1.5ms,,,pass\n", 'line 2: time_ns "1.5ms" is not a whole number'),
        ("5 min,,,pass\n", "is not a whole number"), ("²,,,pass\n", "is not a whole number"),
        ("9223372036854775808,,,pass\n", "does not fit"), ("9223372037s,,,pass\n", "does not fit"),
        ("-1,,,pass\n", 'line 2: time_ns "-1" is negative'),
        ("9,,,pass\r\n\r\n8,,,pass\n", 'line 4: time_ns "8" goes back'),
        (",,,pass\n", "line 2: time_ns is missing"),
        ("0,a,,create\n", "line 2: delay_ns is missing"),
        ("0,,5,create\n", "line 2: id is missing"), ("0,,,delete\n", "line 2: id is missing"),
        ("0,a,,pass\n", 'line 2: id "a" does not belong'),
        ("0,,5,pass\n", 'line 2: delay_ns "5" does not belong'),
        ("0,,,\x1b[2J\n", 'line 2: event "?[2J" is not one of'),
        ('0,"a,5,create\n0,,,pass\n', "line 2: a quote is never closed"),
        ('0,"a\nb",5,create\n0,c,,delete\n', 'line 4: id "c" is unknown'),
        ("0,a,5,create\n0,a,,delete\n0,a,5,reset\n", 'line 4: id "a" is unknown'),
        ("0,a,5,create\n0,A,5,create\n", "line 3: a live timer already has this id"),
        ("0,a,5,create\n4,,,pass\n4,a,,fire\n4,a,,end\n", "line 4: this timer does not fire"),
        ("0,a,5,create\n5,a,,fire\n5,a,,end\n", "line 3: this timer does not fire"),
        ("0,a,5,create\n5,a,,end\n", 'line 3: id "a" is not the timer whose callback is open'),
        ("0,,,stop\n0,,,pass\n", "line 3: a trace holds one loop"),
        ("0,,,pass\n0,,,start\n", "line 3: a trace holds one loop"),
        # A cut cannot explain these, although the last row has no line end.
        ("0,,,pass\n0,x,,delete", 'line 3: id "x" is unknown'),
        ("0,,,pass\n1.2E+15,,,pass", "line 3: time_ns")])]

EVENT_FIRST = "event,time_ns,id,delay_ns\npass,50\n"
NOTICES = [  # The text, its rows, whether it is cut off, and the notice.
    (EVENT_FIRST + "create,50,a,10", 2, False, "line 3: the last row has no line end"),
    (EVENT_FIRST + "create,50,a,", 1, True, "line 3: the trace is cut off in this row"),
    (EVENT_FIRST + 'create,50,a,"10', 1, True, "a quote is never closed"),
    (EVENT_FIRST + "pass,6", 1, True, 'time_ns "6" goes back'),
    (HEADER + "0,,,pass\n0,,,pas", 1, True, 'event "pas" is not one of'),
    (HEADER + "0,,,pass\n1,,,pa" + "\0" * 5_000_000, 1, True, 'event "pa" is not one of'),
    (FIRING, 3, True, "line 4: the trace is cut off inside the callback"),
    (HEADER + "0,a,5,create\n", 1, False, "no search, phase or pass rows")]


def events_of(content):
    """Without their line numbers."""
    events = io.BytesIO()
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    notices = trace.Reader(file).read(events)
    return notices, [(*fields, kind % 16) for *fields, kind
                     in trace._RECORD.iter_unpack(events.getvalue())]


class Reader(TraceTest):
    def test_format_1_opens(self):
        """Never change the file or these figures: it must open in every release."""
        expected = {"notice": "", "rows": 30, "duration_ns": 300_000_000, "creates": 6, "resets": 3,
                    "deletes": 3, "searches": 5, "passes": 5, "fired": 6, "peak_timers": 5,
                    "mean_timers": 4}
        shape = self.load(FORMAT_1)
        self.assertEqual({key: shape[key] for key in expected}, expected)

    def test_c_and_python_define_one_format(self):
        header = (ROOT / "lib/trace/trace_format.h").read_text()
        self.assertEqual(len(trace_format.EVENTS), header.count("X(AE_TRACE_"))
        macros = {name: eval(value.replace("LL", "")) for name, value
                  in re.findall(r"^#define AE_TRACE_(\w+) (.+)$", header, re.M)}
        self.assertEqual(
            [macros["FORMAT_LINE"] + "\n", macros["HEADER"] + "\n", macros["MOST_LINES"],
             macros["MOST_BYTES"]],
            [trace_format.FORMAT_LINE, trace_format.HEADER, trace_format.MOST_LINES,
             trace_format.MOST_BYTES])

    def test_saved_or_typed_forms_agree(self):
        self.assertEqual(events_of(CLEAN)[1],
                         [(0, 2000, 1, 0), (0, 1000, 2, 0), (1000, 0, 0, 5), (2000, 0, 0, 5)])
        for content in SAME_AS_CLEAN:
            with self.subTest(content):
                self.assertEqual(events_of(content), events_of(CLEAN))

    def test_durations_have_their_value(self):
        for text, value in {"0": 0, "-7": -7, "+007": 7, "3us": 3000, "3 MS": 3_000_000,
                            "3s": 3 * 10**9, "1,234,567": 1234567, "1.234.567,00": 1234567,
                            "1'234": 1234, "12\xa0345 ms": 12_345_000_000,
                            "9223372036854775807ns": 2**63 - 1}.items():
            self.assertEqual(durations.nanoseconds(text), value)

    def test_faults_get_their_file_line_and_cause(self):
        for content, message in REFUSALS:
            with self.subTest(message):
                self.assertRegex(self.refusal(content), f"trace.csv: .*{re.escape(message)}")

    def test_no_doubt_is_silent(self):
        for content, rows, is_cut_off, notice in NOTICES:
            with self.subTest(notice):
                shape = self.load(content)
                self.assertEqual((shape["rows"], shape["cut_off"]), (rows, is_cut_off))
                self.assertIn(notice, shape["notice"])

    def test_a_cut_at_any_byte_keeps_the_whole_rows(self):
        text = FORMAT_1.read_text()
        for length in range(text.index("start") + len("start"), len(text) - 1):
            notices, events = events_of(text[:length])
            self.assertEqual(len(events), text[:length + 1].count("\n") - 2, length)
            self.assertIn("the trace is cut off", notices[0], length)

    def test_any_damage_gives_a_shape_or_a_message(self):
        pieces = [b",", b"\n", b'"', b"\r", b"\0", b"\xff", b"-", b"9" * 19, b"t0", b"fire", b"end",
                  b"0,,,pass\n", b" ", b"s"]
        lines, outcomes = FORMAT_1.read_bytes().splitlines(keepends=True), set()
        for seed in range(300):
            rng, damaged = random.Random(seed), list(lines)
            for _ in range(rng.randint(1, 3)):
                at = rng.randrange(len(damaged))
                line, column = damaged[at], rng.randrange(len(damaged[at]) + 1)
                damaged[at] = rng.choice([b"", line * 2, rng.choice(lines),
                                          line[:column] + rng.choice(pieces) + line[column:]])
            try:
                outcomes.add(self.load(b"".join(damaged))["rows"] > 0)
            except Refusal as refusal:
                self.assertRegex(str(refusal), r"line \d+|no header", seed)
                outcomes.add("refused")
        self.assertEqual(outcomes, {True, "refused"})

    def test_the_limits_hold(self):
        self.assertIn("more than 50000000 lines", self.refusal(HEADER + "\n" * 50_000_000))
        nested = [f"0,{depth},0,create\n0,,,pass\n0,{depth},,fire\n" for depth in range(1001)]
        self.assertEqual(self.load(HEADER + "".join(nested[:-1]))["fired"], 1000)
        self.assertIn("line 3004: more than 1000 callbacks are open",
                      self.refusal(HEADER + "".join(nested)))
        os.truncate(self.file, (4 << 30) + 1)
        self.assertIn("larger than 4 GiB", self.refusal(self.file))

    def test_only_regular_files_open(self):
        os.mkfifo(self.file)
        for path, cause in (self.file.parent, "is a folder"), (self.file, "is not a file"):
            done = subprocess.run([AE_BENCH, "--trace", path], capture_output=True, text=True,
                                  timeout=60)
            self.assertIn(cause, done.stderr)

    def test_a_large_file_that_is_no_trace_is_refused_from_its_start(self):
        file = io.BytesIO(b"some other log\n" * 2_000_000)
        with self.assertRaisesRegex(BadInput, "no header"):
            trace.Reader(file)
        self.assertLess(file.tell(), 2 << 20)

    def test_too_little_memory_is_named_with_the_file(self):
        self.write(HEADER + "".join(f"0,{index},5,create\n" for index in range(1_500_000)))
        done = subprocess.run(
            [AE_BENCH, "--trace", self.file, "--benchmark_list_tests"],
            capture_output=True, text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (100 << 20, 100 << 20)))
        self.assertEqual(done.stderr, f"ae-bench: {self.file}: there is not enough memory\n")
