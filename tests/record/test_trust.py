"""A trace is right, or there is a warning with the true cause. The program is undisturbed."""

import os
import shutil
import subprocess
import sys

from recording import CALLS_LIBEV, HERE, ROOT, RecordingCase, operations, program

ARMS_THROUGH_OWN_COPY = """
    #include <dlfcn.h>
    #include <ev.h>
    #define SHARED(name) ((__typeof__(&name))dlsym(dlopen("libev.so.4", RTLD_LAZY), #name))
    int main(void) {
        static ev_timer timers[5001];
        struct ev_loop *loop = SHARED(ev_loop_new)(0);
        for (int i = 0; i <= 5000; i++) {
            ev_timer_set(&timers[i], 100, 0);
            (i ? ev_timer_start : SHARED(ev_timer_start))(loop, &timers[i]);
        }
        return !SHARED(ev_run)(loop, EVRUN_NOWAIT);
    }"""
WAITS_ON_EPOLL = """
    #include <sys/epoll.h>
    int main(void) { return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 1200); }"""


class OtherBuilds(RecordingCase):
    def stand_in_libev(self, *flags, name="stand_in.so"):
        return self.build(name, "-shared", "-fPIC", HERE / "stand_in_libev.c", *flags)

    def test_libev_with_other_members_in_its_watchers(self):
        for members in ("", "char data[100];"):
            flag = f"-DEV_COMMON={members}"
            self.record([self.build("caller", flag, self.stand_in_libev(flag), source=CALLS_LIBEV)])
            trace, = self.traces()
            self.assertEqual(operations(trace),
                             ["create t1 2000ms", "reset t1 3000ms", "fire t1", "end t1"])
            trace.unlink()

    def test_a_library_that_hides_its_calls_to_itself(self):
        library = self.stand_in_libev("-Wl,-Bsymbolic-functions")
        caller = self.build("caller", library, source=CALLS_LIBEV)
        self.record([caller], warning=f"{library} hides its calls to itself")
        self.assertEqual(list(self.out.iterdir()), [])
        # The warning's advice.
        own_build = self.stand_in_libev(name="own.so")
        self.record([caller], env=dict(os.environ, LD_PRELOAD=str(own_build)))
        self.assertEqual(self.firings(), [1])

    def test_a_libevent_that_shows_nothing_but_its_polls(self):
        library = self.build("stand_in.so", "-shared", "-fPIC", source="""
            #include <event2/event_struct.h>
            #include <poll.h>
            int event_get_version_number(void) { return 0x02010c00; }
            size_t event_get_struct_event_size(void) { return sizeof(struct event); }
            int event_dispatch(void) { return poll(0, 0, 0); }""")
        caller = self.build("caller", library, source="int event_dispatch(void); "
                            "int main(void) { return event_dispatch(); }")
        self.record([caller], warning="hides its inner functions, as a build with CMake does")

    def test_a_library_in_ld_preload_causes_no_warning(self):
        self.record(["sh", "-c", '"$@" && sleep 0.6', "sh", *program("libev", "repeat")],
                    env=dict(os.environ, LD_PRELOAD="libev.so.4"))

    def test_an_unknown_version_or_layout_is_refused(self):
        libev = "ev_timer_start ev_loop_new ev_iteration ev_feed_event ev_version_major"
        libuv = "uv_timer_start uv_loop_size uv_handle_size uv_version"
        libevent = "event_base_loop event_get_struct_event_size event_get_version_number"
        for names, version, cause in (
                (libev, 5, "is not version 4"), (libev, 4, "unknown layout"),
                (libuv, 0x020000, "is not version 1"), (libuv, 0x010000, "unknown layout"),
                (libevent, 0x02020100, "2.1"), (libevent, 0x02010100, "unknown layout")):
            source = "".join(f"long {name}() {{ return {version}; }}" for name in names.split())
            if names == libev:
                source += "double ev_timer_remaining() { return 0; } void f() { ev_feed_event(); }"
            library = self.build("odd.so", "-shared", "-fPIC", source=source)
            entry = names.split()[0]
            caller = self.build("caller", library,
                                source=f"long {entry}(); int main() {{ return !{entry}(); }}")
            self.record([caller], warning=cause)
            self.assertEqual(self.traces(), [])

    def test_libuv_with_uv_timer_again_inlined(self):
        # A function of the program's own comes before the recorder's, which so misses the call.
        inlined = self.build("inlined", HERE / "on_libuv.c", "-luv", "-ldl", source="""
            #include <uv.h>
            int uv_timer_again(uv_timer_t *t) {
                return t->repeat ? uv_timer_start(t, t->timer_cb, t->repeat, t->repeat) : 0;
            }""")
        self.record([inlined, "repeat"])
        self.assertEqual(operations(self.traces()[0]),
                         ["create t1 1ms", *3 * ["fire t1", "rearm t1"], "delete t1"])

    def half_seen_program(self):
        return self.build("half-seen", "-l:libev.a", "-ldl", "-lm", source=ARMS_THROUGH_OWN_COPY)

    def test_a_trace_that_lacks_timers_is_marked(self):
        done = self.record([self.half_seen_program()], warning="5000 timers were in the library")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertRegex(self.traces()[0].read_text().splitlines()[1],
                         "^# aetimers recorded this wrongly: 5000 timers were in the library")

    def test_a_daemons_warnings_are_kept_in_a_file(self):
        process = subprocess.Popen(
            self.command_line(["sh", "-c", 'exec 3<&0; (read _ <&3; "$@") >/dev/null 2>&1 &', "sh",
                               self.half_seen_program()]),
            stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        process.wait()
        process.stdin.close()
        self.wait_until(lambda: not list(self.out.glob(".*")))
        report, = self.out.glob("warnings-*.txt")
        self.check_warning(report.read_text(), "timers were in the library")


class UnseenPrograms(RecordingCase):
    def check_message(self, command, warning, **options):
        done = self.record(command, warning=warning, **options)
        self.assertEqual(list(self.out.iterdir()), [])
        return done

    def test_no_loop(self):
        self.check_message(["true"], "no event loop was seen")

    def test_a_program_that_fails_as_it_starts(self):
        for script, status, news in (("exit 3", 3, "with status 3"),
                                     ("ulimit -c 0; kill -SEGV $$", -11, "of signal 11")):
            done = self.check_message(["sh", "-c", script], news, status=status)
            self.assertNotIn("libev", done.stderr)

    def test_the_lack_of_a_loop_is_reported_while_the_program_runs(self):
        process = subprocess.Popen(self.command_line(["cat"]), stdin=subprocess.PIPE,
                                   stderr=subprocess.PIPE, text=True)
        line = next(line for line in process.stderr if "building" not in line)
        process.communicate()
        self.assertIn("no event loop has been seen", line)

    def test_a_helpers_trace_does_not_hide_that_the_server_has_none(self):
        hidden = self.build("hidden", HERE / "on_libevent.c", "-l:libevent_core.a")
        own = self.build("own", source=WAITS_ON_EPOLL.replace("1200", "0"))
        for server in (hidden, own):
            self.record(["sh", "-c", '"$0" repeat; "$@"', server, *program("libev", "repeat")],
                        warning=f"{server.name}: its event loop is not recorded")

    def test_a_process_that_polls_before_its_loop_starts_is_not_named(self):
        self.record([sys.executable, "-c", "import asyncio, select; select.epoll().poll(0); "
                     "asyncio.run(asyncio.sleep(0.002))"])
        self.assertEqual(self.firings(), [1])

    def test_the_copied_library_is_recorded_or_says_why_not(self):
        subprocess.run([ROOT / "lib/amalgamate", self.folder / "copy"], check=True)
        copied = self.build("copied", HERE / "on_aetimers.c", *self.folder.glob("copy/*.c"),
                            f"-I{self.folder}/copy", "-pthread")
        script = 'AE_TRACE=$AE_TRACE/gone; AE_TRACE_OPTIONAL=$AE_TRACE; exec "$0" repeat'
        self.check_message(["sh", "-c", script, copied], "cannot start its trace: No such file")
        self.record([copied, "repeat"])
        self.assertEqual(self.firings(), [3])

    def test_a_static_program(self):
        static = self.build("static", "-static", source=WAITS_ON_EPOLL)
        self.check_message([static], "statically linked, as Go")
        self.check_message(["sh", "-c", '"$0"; true', static], "static: it is not recorded")

    def test_a_static_library(self):
        mixed = self.build("mixed", HERE / "on_libevent.c", "-l:libevent_core.a")
        done = self.check_message([mixed, "repeat"], "not a statically linked copy")
        self.assertEqual(done.stdout, "3\n")

    def test_a_cleared_environment(self):
        self.check_message(["env", "-i", self.build("server", source=WAITS_ON_EPOLL)],
                           "server: it is not recorded, since it was started without")

    def test_a_process_that_cannot_open_the_spool(self):
        done = self.check_message(
            ["sh", "-c", 'AE_RECORD_SPOOL=/dev/null/spool "$@" 2>&1', "sh",
             shutil.copy(program("libev", "")[0], self.folder), "repeat"], "Not a directory")
        self.assertEqual(done.stdout, "3\n")
