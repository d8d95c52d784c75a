"""Whatever stops the writing, the whole rows so far are kept, and the trace shows the cut."""

import json
import os
import resource
import signal
import subprocess
import sys
import time

from recording import HERE, RecordingCase, program

# Runs "$@" with a small disk at $0, and then copies what is on it to $0/../kept.
ON_SMALL_DISK = """mount -t tmpfs -o size=$SIZE none "$0" && "$@"; status=$?
                   cp -R "$0" "$0/../kept"; exit $status"""
NAMESPACE = ["unshare", "--map-root-user", "--mount"]


class Cuts(RecordingCase):
    def record_on_small_disk(self, size, command, warning, **options):
        self.out.mkdir(parents=True)
        if subprocess.run([*NAMESPACE, "mount", "-t", "tmpfs", "none", self.out],
                          capture_output=True).returncode:
            self.skipTest("no mount namespace can be made")
        done = subprocess.run([*NAMESPACE, "env", f"SIZE={size}", "sh", "-c", ON_SMALL_DISK,
                               self.out, *self.command_line(command)], capture_output=True,
                              text=True, timeout=100, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.check_warning(done.stderr, warning)
        self.out = self.out.parent / "kept"
        return done

    def record_with_file_limit(self, limit, command, warning):
        self.record(["true"], warning="")  # Builds the recorder, with no limit in force.
        return self.record(command, warning=warning, preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (limit, limit)))

    def filling_the_disk(self, script, command):
        return ["sh", "-c", script.format(fill='cat /dev/zero >"$0/filler" 2>/dev/null'), self.out,
                *command]

    def test_the_disk_has_too_little_room(self):
        done = self.record_on_small_disk("1m", program("libev", "busy"), "space left on the disk")
        self.assertEqual(done.stdout, "1000\n")
        self.assertTrue(300 < self.cut_firings() < 1000)

    def test_something_else_takes_the_room_for_the_trace(self):
        # These rows take more room than their events do, and so cannot all fit.
        events = [(1, "search", 0, 0)] + 2000 * [
            (10**17, "arm", 1, -2**61), (10**17, "phase", 0, 0), (10**17, "expire", 1, 0)]
        command = self.filling_the_disk('"$@"; {fill}; true',
                                        [sys.executable, HERE / "logs_events.py"])
        self.record_on_small_disk("1m", command, "No space left", input=json.dumps([events]))
        (self.out / "filler").unlink()
        self.assertTrue(1000 < self.cut_firings() < 2000)

    def test_the_disk_is_full_before_the_first_event(self):
        done = self.record_on_small_disk(
            "1m", self.filling_the_disk('{fill}; "$@"', program("libev", "busy")),
            "not recorded at all: No space left")
        self.assertEqual(done.stdout, "1000\n")

    def test_a_full_disk_before_linux_5_14(self):
        old_kernel = self.build("old.so", "-shared", "-fPIC", source="""
            #include <errno.h>
            int madvise(void) { errno = EINVAL; return -1; }""")
        done = self.record_on_small_disk(
            "1m", self.filling_the_disk('{fill}; "$@"', program("libev", "busy")),
            "No space left", env=dict(os.environ, LD_PRELOAD=str(old_kernel)))
        self.assertEqual(done.stdout, "1000\n")

    def test_a_program_on_aetimers_closes_its_descriptors(self):
        done = self.record(program("aetimers", "closer"), warning="closed the trace's descriptor")
        self.assertEqual(done.stdout, "6\n")
        self.assertIn(self.cut_firings(), (2, 3))

    def test_the_disk_is_full_before_a_loop_on_aetimers_is_created(self):
        done = self.record_on_small_disk(
            "1m", self.filling_the_disk('{fill}; "$@"', program("aetimers", "repeat")),
            "cannot start its trace: No space left")
        self.assertEqual(done.stdout, "3\n")

    def test_a_child_on_aetimers_cannot_make_its_own_file(self):
        done = self.record(program("aetimers", "child-of-nameless"),
                           warning="cannot start its trace: No such file")
        self.assertEqual(done.stdout, "3\n")

    def test_a_bad_folder_of_the_users_own_still_fails(self):
        self.record(["env", "AE_TRACE=/nonexistent", *program("aetimers", "repeat")], status=1,
                    warning="with status 1")

    def test_the_disk_fills_under_aetimers(self):
        self.record_on_small_disk("32k", program("aetimers", "busy"), "No space left")
        self.assertGreater(self.cut_firings(), 0)

    def test_a_limit_on_the_size_of_files(self):
        for library, limit in (("libev", 4 * 65536), ("aetimers", 20000), ("aetimers", 20007)):
            done = self.record_with_file_limit(limit, program(library, "busy"), "ulimit -f")
            self.assertTrue(0 < self.cut_firings() < int(done.stdout))
            self.traces()[0].unlink()

    def test_the_writing_can_be_interrupted(self):
        process = subprocess.Popen(self.command_line(program("libev", "very-busy")), text=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        self.wait_until(lambda: any(draft.stat().st_size for draft in self.out.glob(".*/*.csv")))
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.6)  # An earlier signal is taken as meant for the command.
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        self.check_warning(process.communicate()[1], "interrupted")
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertLess(self.cut_firings(), 50000)
