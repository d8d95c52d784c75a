"""bench/import-nginx, on logs whose operations are known.

Each kind of line follows its format in nginx's src/event or src/os/unix."""

import bz2
import gzip
import lzma
import random
import re
import resource
import signal
import subprocess
import time
from unittest import mock

from recorder.nginx.draft import Draft
from support import BENCH, TraceTestCase

HEADER = ["# aetimers trace format 1", "time_ns,id,delay_ns,event"]


def log(*messages, process=71, level="debug"):
    return "".join(
        f"2024/05/01 10:00:00 [{level}] {process}#{process}: {message}\n" for message in messages
    )


def one_pass(*after_poll, in_poll=(), waited=0, process=71):
    return log("worker cycle", "epoll timer: -1", *in_poll, f"timer delta: {waited}", *after_poll,
               process=process)


def add(descriptor, delay, deadline):
    return f"*9 event timer add: {descriptor}: {delay}:{deadline}"


def remove(descriptor, deadline):
    return f"*9 event timer del: {descriptor}: {deadline}"


POSTED = "posted event 000055D0C8A1B2C0"


class ImportTestCase(TraceTestCase):
    ARMED = one_pass(in_poll=[add(3, 5, 105)])
    ARMED_ROWS = "0ms,,,search 0ms,t1,5ms,create 0ms,,,phase"

    def run_import(self, text, pack=bytes, limit=None, wrapper=()):
        (self.directory / "debug.log").write_bytes(pack(text.encode("latin-1")))
        return subprocess.run(
            [*wrapper, BENCH / "import-nginx", "--out", "traces", "debug.log"],
            cwd=self.directory, capture_output=True, text=True,
            preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
        )

    def remove_traces(self):
        for trace in self.traces():
            trace.unlink()

    def traces(self):
        return sorted((self.directory / "traces").glob("*"))

    def import_rows(self, text, **options):
        """The rows of each trace between its start and stop. The reader must accept them all."""
        result = self.run_import(text, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.printed = result.stdout
        all_rows = []
        for trace in self.traces():
            self.assert_replays(trace)
            lines = trace.read_text().splitlines()
            self.assertEqual(lines[:2], HEADER)
            self.assertEqual([lines[2], lines[-1].split(",")[3]], ["0ms,,,start", "stop"])
            all_rows.append(lines[3:-1])
        return all_rows

    def assert_rows(self, text, *expected, **options):
        self.assertEqual(self.import_rows(text, **options), [rows.split() for rows in expected])


class Operations(ImportTestCase):
    def test_arming_cancelling_and_firing(self):
        self.assert_rows(
            one_pass(waited=7, in_poll=[add(3, 500, 90500), add(4, 900, 90900)])
            + one_pass(waited=20, in_poll=[remove(4, 90900)])
            + one_pass(remove(3, 90500), add(3, 100, 90601), waited=481),
            """0ms,,,search 7ms,t1,500ms,create 7ms,t2,900ms,create 7ms,,,phase
               7ms,,,search 27ms,t2,,delete 27ms,,,phase
               27ms,,,search 508ms,,,phase 508ms,t1,,fire 508ms,t3,100ms,create 508ms,t1,,end""",
        )
        self.assertIn("3 passes, 3 timers armed, 1 cancelled, 1 fired", self.printed)

    def test_a_due_timer_that_a_descriptors_handler_removes_does_not_fire(self):
        self.assert_rows(
            one_pass(in_poll=[add(3, 5, 105)]) + one_pass(waited=9, in_poll=[remove(3, 105)]),
            """0ms,,,search 0ms,t1,5ms,create 0ms,,,phase
               0ms,,,search 9ms,t1,,delete 9ms,,,phase""",
        )

    def test_a_handler_cancels_a_later_timer_that_is_due_too(self):
        self.assert_rows(
            one_pass(in_poll=[add(3, 5, 105), add(4, 5, 105), add(5, 5, 105)])
            + one_pass(remove(3, 105), remove(5, 105), remove(4, 105), waited=5),
            """0ms,,,search 0ms,t1,5ms,create 0ms,t2,5ms,create 0ms,t3,5ms,create 0ms,,,phase
               0ms,,,search 5ms,,,phase 5ms,t1,,fire 5ms,t3,,delete 5ms,t1,,end
               5ms,t2,,fire 5ms,t2,,end""",
        )

    def test_a_skipped_move_leaves_the_old_deadline_and_a_real_one_is_two_rows(self):
        skipped = "*9 event timer: 3, old: 1100, new: 1399"
        self.assert_rows(
            one_pass(in_poll=[add(3, 1000, 1100)])
            + one_pass(waited=299, in_poll=[skipped])
            + one_pass(waited=1, in_poll=[remove(3, 1100), add(3, 1000, 1400)]),
            """0ms,,,search 0ms,t1,1000ms,create 0ms,,,phase 0ms,,,search 299ms,,,phase
               299ms,,,search 300ms,t1,,delete 300ms,t1,1000ms,create 300ms,,,phase""",
        )
        self.assertIn("Left out: 1 moves of under 300 ms", self.printed)

    def test_a_timer_that_is_due_as_a_handler_arms_it_fires_in_a_phase_of_its_own(self):
        self.assert_rows(
            one_pass(remove(3, 100), add(4, 0, 100), remove(4, 100), in_poll=[add(3, 0, 100)]),
            """0ms,,,search 0ms,t1,0ms,create 0ms,,,phase 0ms,t1,,fire 0ms,t2,0ms,create
               0ms,t1,,end 0ms,,,phase 0ms,t2,,fire 0ms,t2,,end""",
        )

    def test_deferred_handlers_come_before_and_after_the_timers(self):
        self.assert_rows(
            one_pass(in_poll=[add(3, 5, 105)])
            + one_pass(POSTED, add(4, 50, 155), remove(3, 105),
                       POSTED, add(5, 0, 105), remove(5, 105), waited=5),
            """0ms,,,search 0ms,t1,5ms,create 0ms,,,phase 0ms,,,search 5ms,t2,50ms,create
               5ms,,,phase 5ms,t1,,fire 5ms,t1,,end 5ms,t3,0ms,create 5ms,t3,,delete""",
        )

    def test_an_older_nginx_has_no_phase_until_its_clock_moves(self):
        self.assert_rows(
            one_pass(in_poll=[add(3, 0, 100)]) + one_pass(remove(3, 100), waited=1),
            "0ms,,,search 0ms,t1,0ms,create 0ms,,,search 1ms,,,phase 1ms,t1,,fire 1ms,t1,,end",
        )

    def test_a_handler_reads_the_clock_again(self):
        self.assert_rows(
            log(add(3, 0, 100)) + one_pass(remove(3, 100), add(3, 10, 140)),
            """0ms,t1,0ms,create 0ms,,,search 0ms,,,phase 0ms,t1,,fire 30ms,t2,10ms,create
               30ms,t1,,end""",
        )

    def test_a_timer_whose_owner_is_stray_memory(self):
        self.assert_rows(
            one_pass(in_poll=[add(-1431655766, 5, 105), remove(21845, 105)]),
            "0ms,,,search 0ms,t1,5ms,create 0ms,t1,,delete 0ms,,,phase",
        )

    def test_a_simulated_worker(self):
        chance = random.Random(1)
        now, deadlines, text, fired, cancelled = 5000, {}, "", 0, 0
        for _ in range(500):
            waited = chance.choice([0, 0, 1, 7])
            now += waited
            in_poll, after_poll = [], []
            for descriptor in chance.sample(range(40), chance.randrange(4)):
                if descriptor in deadlines:
                    in_poll.append(remove(descriptor, deadlines.pop(descriptor)))
                    cancelled += 1
                delay = chance.choice([0, 20, 21, 60])
                deadlines[descriptor] = now + delay
                in_poll.append(add(descriptor, delay, now + delay))
            for descriptor in sorted(deadlines, key=deadlines.get):
                if deadlines[descriptor] <= now:
                    after_poll.append(remove(descriptor, deadlines.pop(descriptor)))
                    fired += 1
            text += one_pass(*after_poll, in_poll=in_poll, waited=waited)
        events = [row.split(",")[3] for row in self.import_rows(text)[0]]
        self.assertGreater(min(fired, cancelled), 100)
        self.assertEqual(
            [events.count(event) for event in ("search", "phase", "fire", "delete")],
            [500, 500, fired, cancelled],
        )


class Logs(ImportTestCase):
    def test_each_worker_has_a_trace_and_the_master_has_none(self):
        other = one_pass(in_poll=[add(3, 8, 108)], process=72)
        mixed = zip(self.ARMED.splitlines(True), other.splitlines(True))
        self.assert_rows(
            "".join(ours + theirs for ours, theirs in mixed)
            + log("exit", process=70, level="notice"),
            self.ARMED_ROWS, "0ms,,,search 0ms,t1,8ms,create 0ms,,,phase",
        )

    def test_a_process_id_that_is_used_again(self):
        self.assert_rows(
            self.ARMED + log("exit", level="notice") + self.ARMED, self.ARMED_ROWS, self.ARMED_ROWS
        )

    def test_other_lines_leave_no_mark(self):
        noise = log(
            '*9 http header: "X-Note: event timer del: 3: 105"',
            '*9 http uri: "/home/\xff\xfe/timer"',
            "*9 accept: 192.0.2.7:5000 fd:3",
            "delete posted event 000055D0C8A1B2C0",
        )
        self.assert_rows(noise + self.ARMED + noise + "Host: timer\n", self.ARMED_ROWS)

    def test_other_pollers_and_line_ends(self):
        for poll in ("kevent timer: 500, changes: 1", "eventport timer: -1", "devpoll timer: 5",
                     "poll timer: 0", "select timer: 60000", "iocp timer: 500"):
            with self.subTest(poll):
                self.remove_traces()
                text = self.ARMED.replace("epoll timer: -1", poll).replace("\n", "\r\n")
                self.assert_rows(text, self.ARMED_ROWS)

    def test_the_cache_manager_and_loader_and_an_idle_worker_have_no_trace(self):
        manager = log("event timer add: -1: 0:100", "epoll timer: 0", "timer delta: 0",
                      "event timer del: -1: 100", "event timer add: -1: 10000:10100", process=73)
        loader = log("event timer add: -1: 60000:60100", "epoll timer: 60000", process=74)
        self.assert_rows(manager + loader + one_pass(process=72) + self.ARMED, self.ARMED_ROWS)

    def test_a_worker_whose_only_timer_has_no_descriptor_has_a_trace(self):
        self.assert_rows(one_pass(in_poll=[add(-1, 5, 105)]), self.ARMED_ROWS)

    def test_a_crashed_workers_process_id_is_used_again(self):
        crash = log("worker process 71 exited on signal 11 (core dumped)", process=70,
                    level="alert")
        self.assert_rows(self.ARMED + crash + self.ARMED, self.ARMED_ROWS, self.ARMED_ROWS)

    def test_a_packed_log(self):
        for packer in (gzip, lzma, bz2):
            with self.subTest(packer.__name__):
                self.assert_rows(self.ARMED, self.ARMED_ROWS, pack=packer.compress)
                self.remove_traces()
                self.assert_refused(self.ARMED, "debug.log: it cannot be read",
                                    pack=lambda text: packer.compress(text)[:-9])

    def test_more_workers_than_descriptors(self):
        text = "".join(one_pass(in_poll=[add(3, 5, 105)], process=pid) for pid in range(1, 1101))
        result = self.run_import(text, limit=(resource.RLIMIT_NOFILE, 64))
        self.assertEqual((result.returncode, len(self.traces())), (0, 1100), result.stderr)

    def test_many_timers_on_one_deadline_take_linear_time(self):
        # A search among them would take minutes of processor time, and this takes about a second.
        owners = range(40_000)
        text = (one_pass(in_poll=[add(owner, 5, 105) for owner in owners])
                + one_pass(*[remove(owner, 105) for owner in owners[:10_000]], waited=5,
                           in_poll=[remove(owner, 105) for owner in reversed(owners[10_000:])]))
        self.import_rows(text, limit=(resource.RLIMIT_CPU, 20))
        self.assertIn("40,000 timers armed, 30,000 cancelled, 10,000 fired", self.printed)

    def test_a_log_that_starts_and_ends_in_the_middle(self):
        self.assert_rows(
            log(remove(8, 170), "timer delta: 0") + self.ARMED
            + log("epoll timer: 5", add(4, 5, 107), add(5, 5, 107))[:-2],
            f"0ms,,,phase {self.ARMED_ROWS} 0ms,,,search 2ms,t2,5ms,create",
        )
        self.assertIn("Left out: 1 timers whose arming is not in the log", self.printed)

    def test_a_log_may_begin_at_any_line(self):
        lines = (one_pass(waited=25000, in_poll=[add(5, 60000, 1060000)])
                 + one_pass(add(7, 5, 1000025), waited=20, in_poll=[add(6, 60000, 1060020)])
                 + one_pass(remove(7, 1000025), waited=5, in_poll=[add(8, 60000, 1060025)])
                 + one_pass(remove(5, 1060000), waited=59975)).splitlines(True)
        for first in range(11):
            self.remove_traces()
            text = "".join(lines[first:])
            rows = [row.split(",") for row in self.import_rows(text)[0]]
            self.assertEqual([row[2] for row in rows if row[2]],
                             [delay + "ms" for delay in re.findall(r"add: \d: (\d+)", text)])
            self.assertNotIn("delete", [row[3] for row in rows])

    def test_a_timer_from_before_the_log_shares_a_deadline(self):
        self.assert_rows(one_pass(in_poll=[add(3, 5, 105), remove(4, 105)]), self.ARMED_ROWS)

    def test_a_clock_of_32_bits_wraps_anywhere(self):
        for start in (2**32 - early for early in (31, 30, 21, 15, 11, 5, 1)):
            def at(time_ms):
                return (start + time_ms + 1) % 2**32 - 1  # The highest is printed as -1.

            self.remove_traces()
            self.assert_rows(
                one_pass(in_poll=[add(3, 10, at(10)), add(4, 30, at(30))])
                + one_pass(remove(3, at(10)), waited=20,
                           in_poll=[remove(4, at(30)), add(5, 9, at(29))]),
                """0ms,,,search 0ms,t1,10ms,create 0ms,t2,30ms,create 0ms,,,phase 0ms,,,search
                   20ms,t2,,delete 20ms,t3,9ms,create 20ms,,,phase 20ms,t1,,fire 20ms,t1,,end""")

    def test_delays_that_are_negative_or_beyond_32_bits(self):
        for logged, delay in ((-1, -1), (2**32 - 5, -5), (2**64 - 5, -5), (2**35, 2**35)):
            self.remove_traces()
            changes = [add(3, logged, 100 + delay), remove(3, 100 + delay)]
            self.assert_rows(one_pass(in_poll=changes),
                             f"0ms,,,search 0ms,t1,{delay}ms,create 0ms,t1,,delete 0ms,,,phase")

    def test_the_clock_moves_while_a_polls_handlers_run(self):
        self.assert_rows(
            self.ARMED + one_pass(waited=3, in_poll=[add(4, 50, 151), add(5, 50, 153)]),
            f"{self.ARMED_ROWS} 0ms,,,search 1ms,t2,50ms,create 3ms,t3,50ms,create 3ms,,,phase")

    def test_a_clock_that_goes_back(self):
        for more in (one_pass(waited=2**32 - 900), one_pass(waited=2**64 - 900),
                     one_pass(in_poll=[add(4, 5, 50)])):
            self.assert_refused(self.ARMED + more, "goes back")

    def assert_refused(self, text, cause, **options):
        result = self.run_import(text, **options)
        self.assertEqual(result.returncode, 1)
        self.assertIn(cause, result.stderr)
        self.assertEqual(self.traces(), [])

    def test_a_log_that_is_not_a_debug_log(self):
        self.assert_refused("", "no pass")
        self.assert_refused(log("start worker processes", level="notice"), "--with-debug")
        self.assert_refused(log(add(3, 5, 105)), "no pass")

    def test_a_log_with_no_timers(self):
        self.assert_refused(one_pass(), "no timer")

    def test_a_log_that_lacks_lines(self):
        self.assert_refused(
            self.ARMED + one_pass(waited=9) + one_pass(),
            "line 9: process 71 has not fired the timer of line 3",
        )
        self.assert_refused(log("epoll timer: 5") + self.ARMED, "line 3: process 71 polls again")
        self.assert_refused(self.ARMED + log("timer delta: 1"), "line 5: process 71 ends a poll")

    def test_an_earlier_trace_is_kept(self):
        self.import_rows(self.ARMED)
        before = self.traces()[0].read_text()
        result = self.run_import(self.ARMED + one_pass())
        self.assertEqual(result.returncode, 1)
        self.assertIn("nginx-1.csv exists", result.stderr)
        self.assertEqual(self.traces()[0].read_text(), before)


class Mishaps(ImportTestCase):
    BUSY = "".join(one_pass(remove(3, now), in_poll=[add(3, 0, now)], waited=1)
                   for now in range(100, 2100))

    def whole_trace(self):
        self.import_rows(self.BUSY)
        text = self.traces()[0].read_text()
        self.remove_traces()
        return text

    def assert_cut(self, result, cause, whole):
        """Returns the size of what was kept."""
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, f"warning: traces/nginx-1.csv is cut off .*: {cause}")
        [trace] = self.traces()
        kept = trace.read_text()
        self.assertTrue(whole.startswith(kept) and kept.endswith("\n") and ",stop" not in kept)
        self.assert_replays(trace)
        self.remove_traces()
        return len(kept)

    def test_a_file_size_limit_keeps_the_whole_rows(self):
        whole = self.whole_trace()
        for size in (*range(50_000, 50_100, 17), len(whole) - 1):
            result = self.run_import(self.BUSY, limit=(resource.RLIMIT_FSIZE, size))
            self.assertGreater(self.assert_cut(result, "File too large", whole), size - 25)

    def test_no_room_for_any_row_leaves_no_file(self):
        result = self.run_import(self.BUSY, limit=(resource.RLIMIT_FSIZE, 40))
        self.assertEqual((result.returncode, self.traces()), (1, []))
        self.assertIn("warning: process 71 has no trace: File too large", result.stderr)

    def test_a_full_disk_keeps_the_whole_rows(self):
        unshare = ["unshare", "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            self.skipTest("no user namespace, in which to mount a small disk")
        whole = self.whole_trace()
        script = """mkdir disk && mount -t tmpfs -o size=64k none disk && cd disk &&
                    ln -s ../debug.log . && "$@"; status=$?; cp -r traces ..; exit $status"""
        result = self.run_import(self.BUSY, wrapper=[*unshare, "sh", "-c", script, "sh"])
        self.assertGreater(self.assert_cut(result, "No space left", whole), 65_500)

    def test_a_trace_ends_at_the_most_lines_that_can_be_replayed(self):
        draft = Draft(self.directory / "draft")
        with mock.patch("kit.trace_format.MOST_LINES", 2500):
            for _ in range(7000):
                draft.add("0,,,pass\n")
            draft.flush()
        self.assertEqual(len(draft.path.read_text().splitlines()), 2500)
        self.assertIn("replayed", draft.cut_by)

    def start_slow_import(self):
        """Returns once it has written rows, and waits for the rest of its log."""
        process = subprocess.Popen(
            [BENCH / "import-nginx", "--out", "traces", "/dev/stdin"], cwd=self.directory,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.kill)
        process.stdin.write(self.BUSY)
        process.stdin.flush()
        while process.poll() is None and not list(self.directory.glob("traces/.*/*")):
            time.sleep(0.01)
        return process

    def test_an_interrupted_import_keeps_the_whole_rows(self):
        whole = self.whole_trace()
        process = self.start_slow_import()
        process.send_signal(signal.SIGTERM)
        process.wait()
        result = subprocess.CompletedProcess([], process.returncode, *process.communicate())
        self.assert_cut(result, "Interrupted", whole)

    def test_two_imports_at_once_replace_nothing(self):
        slow = self.start_slow_import()
        self.assertEqual(self.run_import(self.ARMED).returncode, 0)
        before = (self.directory / "traces/nginx-1.csv").read_text()
        self.assertIn("nginx-1.csv exists", slow.communicate()[1])
        self.assertEqual(slow.returncode, 1)
        self.assertEqual([trace.read_text() for trace in self.traces()], [before])
