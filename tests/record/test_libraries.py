"""Each recorder on small programs whose operations are known."""

import os
import sys

from recording import RecordingCase, events, operations, program, rows

FIRES_ONCE = ["create t1 2ms", "fire t1", "end t1"]
FIRES_THRICE = 3 * ["fire t1", "rearm t1"] + ["delete t1"]
CANCELS_A_DUE_TIMER = ["create t1 1ms", "create t2 2ms", "delete t2", "fire t1", "end t1"]


class Library:
    """The tests that hold for every library."""

    def check(self, scenario, expected):
        self.assertEqual(operations(self.trace_of(self.library, scenario)), expected)

    def check_random(self, scenario="random", **options):
        trace = self.trace_of(self.library, scenario, **options)
        self.assertGreaterEqual(events(trace).count("fire"), 3000)
        # The program has 40 timers.
        self.assertLessEqual({row[1] for row in rows(trace)}, {""} | {f"t{n}" for n in range(41)})
        return trace

    def test_a_due_timer_that_is_cancelled_does_not_fire(self):
        self.check("due", CANCELS_A_DUE_TIMER)

    def test_every_pass_has_a_search_and_a_phase(self):
        self.assertEqual(events(self.trace_of(self.library, "passes")),
                         ["start", "create", *7 * ["search", "phase"], "stop"])

    def test_random_calls_replay_exactly(self):
        self.check_random()


class Libev(Library, RecordingCase):
    library = "libev"

    def test_start_stop_again_and_once(self):
        self.check("calls", ["create t1 100000ms", "reset t1 101000ms", "delete t1",
                             "create t1 101000ms", "delete t1", *FIRES_ONCE])

    def test_repeat(self):
        self.check("repeat", ["create t1 1ms", *FIRES_THRICE])

    def test_periodic(self):
        found = [text.split()[0] for text in operations(self.trace_of("libev", "periodic"))]
        self.assertEqual(found, ["create", "reset", *2 * ["fire", "rearm"], "delete"])

    def test_an_event_fed_by_hand_is_no_firing_and_undoes_none(self):
        self.check("by-hand", ["create t1 1ms", "fire t1", "end t1"])

    def test_time_stands_while_the_loop_is_suspended(self):
        found = events(self.trace_of("libev", "suspend"))
        self.assertEqual(found, ["start", "create", "search", "phase", "delete", "stop"])

    def test_a_program_that_invokes_its_callbacks_itself(self):
        self.assertEqual(events(self.trace_of("libev", "invoker")).count("phase"), 7)

    def test_a_library_that_came_with_a_plug_in(self):
        done = self.record([sys.executable, "-c", """if True:
            import ctypes
            ev = ctypes.CDLL("libev.so.4")
            ev.ev_loop_new.restype = ctypes.c_void_p
            loop = ctypes.c_void_p(ev.ev_loop_new(0))
            callback = ctypes.CFUNCTYPE(None)(lambda: print("fired"))
            ev.ev_once(loop, -1, 0, ctypes.c_double(0.002), callback, None)
            ev.ev_run(loop, 0)"""])
        self.assertEqual(done.stdout, "fired\n")
        self.assertEqual(operations(self.traces()[0]), FIRES_ONCE)


class Libuv(Library, RecordingCase):
    library = "libuv"

    def test_start_stop_again_and_close(self):
        self.check("calls", ["create t1 100000ms", "reset t1 101000ms", "reset t1 102000ms",
                             "delete t1", "create t1 103000ms", "delete t1",
                             "create t1 2.30584e+12ms", "reset t1 2ms", "fire t1", "end t1"])

    def test_repeat(self):
        self.check("repeat", ["create t1 1ms", *FIRES_THRICE])

    def test_a_timer_that_fires_in_the_phase_that_armed_it(self):
        self.check("zero", 3 * ["create t1 0ms", "fire t1", "end t1"])

    def test_the_timer_of_fs_poll(self):
        found = [text.split()[0] for text in operations(self.trace_of("libuv", "own-timer"))]
        self.assertEqual(found, ["create", "delete"])

    def test_libuvs_own_stop_and_again_leave_no_rows(self):
        trace = self.check_random()
        delays = {row[2] for row in rows(trace) if row[2]}
        self.assertEqual(delays, {"0", "1000000", "2000000", "3000000"})


class Libevent(Library, RecordingCase):
    library = "libevent"

    def test_add_remove_delete_free_finalize_and_once(self):
        self.check("calls", ["create t1 100000ms", "reset t1 101000ms", "delete t1",
                             "create t1 102000ms", "delete t1", "create t1 103000ms", "delete t1",
                             "create t1 104000ms", "delete t1", *FIRES_ONCE])

    def test_persist(self):
        self.check("repeat", ["create t1 2ms", *FIRES_THRICE])

    def test_common_time_outs(self):
        self.check("common", ["create t1 2ms", *FIRES_THRICE])

    def test_io_pushes_a_persistent_time_out_back(self):
        self.check("io", ["create t1 100000ms", *2 * ["reset t1 100000ms"], "delete t1"])

    def test_bufferevent(self):
        self.check("buffered", ["create t1 2ms", "fire t1", "rearm t1", "delete t1"])

    def test_an_event_activated_by_hand_is_no_firing_and_undoes_none(self):
        self.check("by-hand", ["create t1 1ms", "fire t1", "end t1"])

    def test_a_base_that_caches_no_time(self):
        self.check_random("uncached")

    def test_poll_and_select(self):
        for shunned in (["EVENT_NOEPOLL"], ["EVENT_NOEPOLL", "EVENT_NOPOLL"]):
            environment = dict(os.environ, **dict.fromkeys(shunned, "1"))
            trace = self.trace_of("libevent", "passes", env=environment)
            self.assertEqual(events(trace).count("search"), 7)


class Asyncio(Library, RecordingCase):
    library = "asyncio"

    def test_call_later_call_at_wait_for_and_sleep(self):
        self.check("calls", ["create t1 100000ms", "delete t1", "create t1 101100ms", "delete t1",
                             "create t1 102000ms", "delete t1", *FIRES_ONCE])

    def test_constant_delays_stay_constant(self):
        delays = {row[2] for row in rows(self.check_random()) if row[2]}
        self.assertEqual(delays, {"-1000000", "0", "1000000", "2000000"})

    def test_asyncio_timeout_keeps_its_delay(self):
        delays = [row[2] for row in rows(self.trace_of("asyncio", "time-outs")) if row[2]]
        self.assertEqual(delays, 50 * ["107500000000"])

    def test_loops_threads_and_forks(self):
        self.record(program("asyncio", "loops"))
        self.assertEqual(self.firings(), [1, 2, 3, 4])


class Aetimers(RecordingCase):
    def test_a_whole_trace_is_kept(self):
        self.assertEqual(events(self.trace_of("aetimers", "repeat")).count("rearm"), 2)

    def test_a_loop_that_is_never_deleted(self):
        self.trace_of("aetimers", "leave")

    def test_a_program_that_gives_up_root(self):
        self.trace_of("aetimers", "user")

    def test_death_in_a_callback(self):
        self.record(program("aetimers", "killed"), status=-9)
        self.assertEqual(self.firings(), [3])

    def test_a_loop_that_was_made_before_daemon(self):
        self.record(program("aetimers", "daemon"))
        self.wait_until(lambda: list(self.out.iterdir()) == self.traces())
        self.assertEqual(self.firings(), [3])
