"""Whatever a library logs, in whatever order, its trace must replay exactly its `fire` rows."""

import json
import os
import random
import resource
import subprocess
import sys
import unittest

from logs_events import KINDS
from recording import HERE, RecordingCase, program


def at(time_ns, kind, timer=0, delay_ns=0):
    return time_ns, kind, timer, delay_ns


def random_events(seed):
    generator, time_ns = random.Random(seed), 1000
    for _ in range(1000):
        kind = generator.choice(KINDS)
        time_ns += generator.choice([-1, 0, 1, 2, 3] + 15 * [0])
        yield at(time_ns, kind, 0 if kind in ("search", "phase") else generator.randint(1, 6),
                 generator.choice([-2**61, 2**61] + 6 * [-1, 0, 1, 2, 3, 4]))


class Streams(RecordingCase):
    def log(self, *loops, **options):
        return self.record([sys.executable, HERE / "logs_events.py"], input=json.dumps(loops),
                           **options)

    def check_rows(self, events, expected):
        done = self.log([at(100, "search"), *events])
        self.firings()
        self.assertEqual(self.traces()[0].read_text().splitlines()[4:], expected.split())
        return done

    def test_equal_deadlines_fire_in_the_order_of_arming(self):
        self.check_rows([at(100, "arm", 1, 5), at(100, "arm", 2, 5), at(106, "phase"),
                         at(106, "expire", 2), at(106, "expire", 1)],
                        "0,t1,5,create 0,t2,5,create 6,,,phase "
                        "6,t1,,fire 6,t1,,end 6,t2,,fire 6,t2,,end 6,,,stop")

    def test_a_late_firing_moves_to_the_phase_at_which_it_was_due(self):
        self.check_rows([at(100, "arm", 1, 5), at(105, "phase"), at(109, "phase"),
                         at(109, "expire", 1)],
                        "0,t1,5,create 5,,,phase 5,t1,,fire 5,t1,,end 9,,,phase 9,,,stop")

    def test_an_early_firing_shortens_its_delay(self):
        done = self.check_rows([at(100, "arm", 1, 5), at(104, "phase"), at(104, "expire", 1)],
                               "0,t1,4,create 4,,,phase 4,t1,,fire 4,t1,,end 4,,,stop")
        self.assertIn("1 timers fired before their deadlines", done.stderr)

    def test_a_due_timer_that_is_moved_is_deleted_and_created(self):
        self.check_rows([at(100, "arm", 1, 5), at(106, "phase"), at(106, "arm", 1, 5)],
                        "0,t1,5,create 6,t1,,delete 6,,,phase 6,t1,5,create 6,,,stop")

    def test_a_stream_that_contradicts_itself_gets_a_warning(self):
        def passes(count, step_ns):
            return [at(100 + n * step_ns, kind) for n in range(count) for kind in KINDS[:2]]

        arming = at(100, "arm", 1, 5)
        for events, warning in (
                ([arming, at(100, "search", 0, 3)], "2 timers were in the library"),
                ([arming, at(100, "expire", 2)], "1 timers fired that were not seen"),
                ([arming, at(100, "cancel", 2)], "1 timers were cancelled that were not seen"),
                ([at(100, "arm", 1, 0), *passes(3, 1)], "every delay was read as 0"),
                ([arming, *passes(70, 10**6)], "1 timers stayed unfired"),
                ([at(100, "arm", 1, 10**9), *passes(1, 0), at(100, "expire", 1)], "long before"),
                ([arming, at(105, "expire", 1)], "no pass was seen"),
                ([arming, *passes(3, 5), at(110, "expire", 1), at(110, "cancel", 1)], None)):
            with self.subTest(warning):
                self.log(events, warning=warning)

    def test_the_main_trace_is_named_and_so_are_those_too_small_to_matter(self):
        def loop(timers):
            return [at(1, "arm", n + 1, 99) for n in range(timers)] + 20 * [at(1, "search")]

        report = self.log(loop(20), loop(300), loop(1)).stderr
        middling, main, small = self.traces()
        self.assertIn(f"the main trace is {main}\n", report)
        self.assertIn(f"{small}: 20 passes, 1 armings, 0 firings, up to 1 live timers; too small",
                      report)
        self.assertEqual(report.count("too small"), 1)
        self.assertNotIn("keep its own timers", report)
        self.assertIn("keep its own timers", self.log(loop(2)).stderr)

    def test_any_events_give_a_trace_that_replays(self):
        self.log(*(list(random_events(seed)) for seed in range(20)), warning="recorded wrongly")
        self.assertEqual(len(self.firings()), 20)

    @unittest.skipUnless("AE_BENCH" in os.environ, "the benchmark is not built")
    def test_the_benchmark_accepts_them_and_sees_a_cut(self):
        self.log(*(list(random_events(seed)) for seed in range(5)), warning="recorded wrongly")
        plan = [os.environ["AE_BENCH"], "--workloads=replay", "--benchmark_list_tests"]
        command = plan + [f"--trace={trace}" for trace in self.traces()]
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("has marked this trace as wrong", done.stderr)
        for trace in self.traces():
            trace.write_text(trace.read_text().replace("recorded this wrongly", ""))
        done = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

        self.out = self.folder / "cut"
        self.record(program("libev", "busy"), warning="cut off",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**17, 2**17)))
        done = subprocess.run([*plan, f"--trace={self.traces()[0]}"], capture_output=True,
                              text=True, check=True)
        self.assertIn("cut off", done.stderr)

    def test_a_size_limit_may_fall_anywhere(self):
        self.log(*(list(random_events(seed)) for seed in range(20, 40)),
                 flags=["--max-size", "1K"], warning="recorded wrongly")
        self.firings()
        self.assertEqual([trace.stat().st_size <= 1024 for trace in self.traces()], 20 * [True])
