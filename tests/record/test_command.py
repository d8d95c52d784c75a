"""The flags of bench/record, and the processes around the loops."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time

from recording import RECORD, ROOT, RecordingCase, events, operations, program


class Processes(RecordingCase):
    def start(self, command):
        process = subprocess.Popen(self.command_line(command), text=True, stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                   start_new_session=True,
                                   preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(process.stdin.close)
        self.addCleanup(process.stdout.close)
        return process

    def test_streams_arguments_and_status_pass_through(self):
        done = self.record(["sh", "-c", 'cat; printf "[%s]" "$@"; echo oops >&2; exit 7', "sh",
                            "--out", "a b", ""], input="in", status=7, warning="with status 7")
        self.assertEqual(done.stdout, "in[--out][a b][]")
        self.assertTrue(done.stderr.startswith("oops\n"))

    def test_the_command_gets_our_signal_state_and_descriptors(self):
        for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            self.assertEqual(self.record(command, warning="no event loop").stdout,
                             subprocess.check_output(command, text=True))

    def test_a_command_that_cannot_run(self):
        self.assertIn("cannot run ./absent: No such", self.record(["./absent"], status=127).stderr)
        self.assertIn("Permission denied", self.record([ROOT / "LICENSE"], status=126).stderr)
        self.assertEqual(list(self.out.iterdir()), [])

    def test_threads_and_successive_loops(self):
        self.record(program("libev", "threads"))
        self.assertEqual(self.firings(), [1, 2, 3, 4])

    def test_forked_workers_inherit_timers(self):
        self.record(program("libev", "workers"))
        self.assertEqual(self.firings(), [1, 2, 3])

    def test_many_children_that_only_tidy_up(self):
        done = self.record(program("libev", "brood"))
        self.assertIn("no trace for 200 loop(s)", done.stderr)
        self.assertEqual(self.firings(), [0, 1, 1])
        # Each grandchild inherits what was armed at its parent's fork, less what that one stopped.
        self.assertEqual(sorted(events(trace).count("create") for trace in self.traces()),
                         [1, 2, 3])

    def test_a_daemon_that_locks_its_memory(self):
        if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] < 8 << 20:
            self.skipTest("ulimit -l is too low")
        self.trace_of("libev", "locked")

    def test_a_daemon_that_gives_up_all_that_it_can(self):
        self.record(program("libev", "confined"))
        self.wait_until(lambda: list(self.out.iterdir()) == self.traces())
        self.assertEqual(self.firings(), [5])

    def test_a_process_that_outlives_the_command(self):
        process = self.start(program("libev", "outlive"))
        self.assertEqual(process.stdout.read(), "0\n")
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.firings(), [1])
        process.stdin.close()
        self.wait_until(lambda: list(self.out.iterdir()) == self.traces())
        self.assertEqual(self.firings(), [2])

    def test_a_daemon_on_aetimers_that_has_not_loaded_the_recorder(self):
        process = self.start(["env", "-u", "LD_PRELOAD", *program("aetimers", "outlive")])
        self.assertEqual(process.wait(), 0)
        time.sleep(0.3)  # Long enough for the trace to be completed too soon.
        process.stdin.close()
        self.wait_until(lambda: list(self.out.iterdir()) == self.traces())
        self.assertEqual(self.firings(), [6])

    def test_a_fatal_signal_leaves_a_whole_trace(self):
        for send, number in ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)):
            process = self.start(program("libev", "idle"))
            self.assertEqual(process.stdout.readline(), "ready\n")
            send(process.pid, number)
            self.assertEqual(process.wait(60), -number)
            self.assertEqual(self.firings(), [1])
            self.assertEqual(operations(self.traces()[0]),
                             ["create t1 1ms", "create t2 100000ms", "fire t1", "end t1"])
            self.traces()[0].unlink()

    def test_each_signal_arrives_once(self):
        # Real-time signals are queued, and the lowest comes first.
        process = self.start([sys.executable, "-uc", """if True:
            import signal
            wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1}
            signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
            print("ready")
            while signal.sigwait(wanted) == signal.SIGRTMIN:
                print("got it")"""])
        self.assertEqual(process.stdout.readline(), "ready\n")
        os.killpg(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN)
        os.kill(process.pid, signal.SIGRTMIN + 1)
        self.assertEqual(process.stdout.read(), 2 * "got it\n")
        self.assertEqual(process.wait(), 0)


class Limits(RecordingCase):
    def test_max_size_ends_each_trace_cleanly(self):
        self.record(program("aetimers", "busy"), ["--max-size", "20k"])
        done = self.record(program("libuv", "random"), ["--max-size=20K"])
        self.assertIn("reached the size limit", done.stderr)
        self.assertEqual([count > 0 for count in self.firings()], [True, True])
        for trace in self.traces():
            self.assertTrue(10000 < trace.stat().st_size <= 20480)


class Flags(RecordingCase):
    def test_mistakes_are_named(self):
        out = ["--out", self.out]
        for arguments, cause in (
                ([], "--out DIR is missing"),
                (["--", "true"], "--out DIR is missing"),
                (["--out"], "--out needs a value"),
                (["--out", "--", "true"], "--out needs a value"),
                ([*out, "--"], "no command"),
                ([*out, *out, "true"], "--out is given twice"),
                ([*out, "--fast", "true"], "unknown flag --fast"),
                ([*out, "--max-size", "big", "true"], "big is not a size"),
                ([*out, "--max-size", "-1", "true"], "at least 1K"),
                ([*out, "--max-size", "1023", "true"], "at least 1K")):
            done = subprocess.run([RECORD, *arguments], capture_output=True, text=True)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)
        self.assertFalse(self.out.exists())

    def test_the_command_does_not_run_without_a_folder(self):
        self.out = ROOT / "LICENSE"
        done = self.record(["echo", "ran"], status=125)
        self.assertEqual(done.stdout, "")
        self.assertIn("LICENSE", done.stderr)

    def test_a_checkout_that_cannot_be_written(self):
        bench = self.folder / "checkout/bench"
        shutil.copytree(ROOT / "bench/recorder", bench / "recorder")
        (bench.parent / "lib/trace").mkdir(parents=True)
        for name in ("bench/record", "bench/packages.sh", "lib/trace/trace_format.h"):
            shutil.copy(ROOT / name, bench.parent / name)
        # Permissions do not stop root, but a file in the way does.
        (bench.parent / "build-record").touch()
        cache = self.folder / "my cache"
        self.trace_of("asyncio", "calls", record=bench / "record",
                      env=dict(os.environ, XDG_CACHE_HOME=str(cache)))
        self.assertTrue((cache / "aetimers").is_dir())
