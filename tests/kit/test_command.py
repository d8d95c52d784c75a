"""bench/run as a user calls it, from another directory, on tiny selections."""

import json
import lzma
import os
import re
import shlex
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

from kit.measuring import build, command, manifest, options, strategies
from running import EXAMPLE, RUN, Running

TINY = ("--quick", "--workloads=churn", "--sizes=10", "--repetitions=2")


class Command(Running):
    def test_wrong_flags_list_the_right_ones(self):
        for arguments, expected in [
                (["--fast"], "--quick.*--workloads.*unrecognized arguments: --fast"),
                (["--workloads", "chrun"], "'chrun' is unknown.*churn"),
                (["--implementations", "tree"], "'tree' is unknown.*skiplist.*libuv"),
                (["--sizes", "1,000"], "write 1000"), (["--sizes", "10000001"], "0 to 10000000"),
                (["--repetitions", "0"], "from 1"),
                (["--cancel-share", "90"], "from 0.001 to 0.999999"),
                (["--trace", "none.csv"], "not a file"), (["--out", ""], "empty"),
                (["--classic-ae", RUN, "--classic-ae", RUN], "only once"),
                (["--strategy", f"{EXAMPLE}:ARITY=2,4"], "does not use the macro ARITY"),
                (["--report", ".", "--seed", "0"], "--seed has no effect")]:
            with self.subTest(arguments):
                self.assertRegex(self.call(*arguments, status=2), expected)

    def test_the_list_names_what_can_be_chosen_on_one_screen(self):
        text = subprocess.check_output([RUN, "--list"], text=True)
        self.assertRegex(text, "(?s)corpus-{.*nginx-100,.*idle-{1, 8, 64}.*hold-.*libuv.*rbtree")
        self.assertLessEqual(len(text.splitlines()), 30)

    def test_an_early_interrupt_gets_a_plain_line(self):
        saved = build.ROOT / "docs/runs/default"
        for arguments in TINY, ["--report", saved]:
            for seconds in 0.06, 0.1, 0.15, 0.3, 0.6:
                with subprocess.Popen([RUN, *arguments, "--out=out"], cwd=self.folder, text=True,
                                      stderr=subprocess.PIPE, start_new_session=True) as run:
                    time.sleep(seconds)
                    os.killpg(run.pid, signal.SIGINT)
                    self.assertNotIn("Traceback", run.communicate()[1])
                self.assertNotEqual(run.returncode, 0)

    def test_a_run_is_saved_kept_rebuilt_and_compared(self):
        self.call(*TINY, "--out=out", "--seed=7", "--operations-per-pass=3",
                  "--implementations", "List, wheel", AE_TIMER="sorted")
        saved = self.results()
        self.assertEqual([(row["seed"], row["repetition_index"], row["repetitions"]) for row
                          in saved["benchmarks"] if row["name"] == "churn/list/10"],
                         [(7, 0, 2), (8, 1, 2)])
        self.assertEqual(self.timed(), {"churn/list/10", "churn/wheel/10", "churn/twin/10"})
        self.assertEqual(saved["context"]["ae_operations_per_pass"], "3")
        manifest = self.manifest()
        self.assertEqual((manifest["format"], manifest["complete"]), (1, True))
        self.assertIn("-O2", manifest["flags"].split())

        self.assertIn("--overwrite", self.call(*TINY, "--out=out", status=1))
        self.call("--compare", "out", "out", "--out=out", "--overwrite", status=1)
        self.assertEqual(self.results(), saved)

        (self.folder / "alone.json").write_text(json.dumps(saved))
        self.call("--report=alone.json", "--out=again")
        self.assertEqual((self.folder / "again/report.html").read_text(),
                         (self.folder / "out/report.html").read_text())

        (self.folder / "out/notes.txt").write_text("mine")
        self.call(*TINY, "--out=out", "--overwrite", "--workloads=nearest,churn-nopass")
        self.assertFalse((self.folder / "out/plots/churn.svg").exists())
        self.assertTrue((self.folder / "out/notes.txt").exists())
        self.assertIn("no measured case in common",
                      self.call("--compare", "alone.json", "out", status=1))
        self.assertIn("0 are slower", self.call("--compare", "alone.json", "alone.json"))

    def test_an_interrupted_run_keeps_what_it_finished(self):
        for send, number in ((os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM),
                             (os.killpg, signal.SIGHUP)):
            with self.start(*TINY, "--repetitions=1000", "--overwrite") as run:
                send(run.pid, number)
                output = run.communicate()[0]
            self.assertEqual(run.returncode, 130)
            self.assertIn("was interrupted", output)
            self.assertIn("churn/list/10", self.timed())
            self.assertNotIn("FAILED", (self.folder / "out/report.html").read_text())
            (self.folder / "out/results.json").unlink()

    def test_a_case_ends_at_its_limit_and_the_rest_is_reported(self):
        output = self.call(*TINY, "--workloads=tail-churn", "--sizes=10,100000", "--out=out",
                           "--implementations=sorted", "--max-seconds=0.5")
        self.assertIn("There is no result for", output)
        self.assertRegex((self.folder / "out/tables/skipped.csv").read_text(),
                         "100000.*skipped: given up after 0.5 s")
        self.assertEqual(self.timed(), {"tail-churn/sorted/10"})

    def trace(self, name, timers):
        (self.folder / name).write_bytes((lzma.compress if name.endswith(".xz") else bytes)((
            "time_ns,event,id,delay_ns\n"
            + "".join(f"0,create,t{index},{1000 + index}ms\n" for index in range(timers))
            + "".join(f"{time}ms,pass,,\n" for time in range(1, 1100))).encode()))
        return name

    def test_a_trace_is_replayed_under_every_strategy(self):
        output = self.call("--quick", "--trace", self.trace("my <trace>.csv", 2000), "--out=out")
        self.assertRegex(output, "For your traffic, .* -Dtimer=")
        self.assertEqual(self.timed(), {f"replay/{name}/2000" for name in (
            "list", "sorted", "skiplist", "heap", "wheel", "twin", "floor", "plain-heap")})
        [replay] = [each for each in self.manifest()["catalogue"]["workloads"]
                    if each["name"] == "replay"]
        self.assertEqual(replay["shape"]["fired"], 100)
        self.assertIn("my &lt;trace&gt;.csv", (self.folder / "out/report.html").read_text())

    def test_several_traces_all_count(self):
        self.call("--trace", self.trace("A.csv", 5), self.trace("a.csv.xz", 6), "--out=out",
                  "--trace", self.trace("b.csv", 7), "--implementations=libev", "--repetitions=1")
        self.assertEqual(self.timed(), {
            f"polled-replay-{trace}/{name}/{n}"
            for trace, n in (("a", 5), ("a-2", 6), ("b", 7)) for name in ("libev", "twin")})

    def test_the_corpus_replays_under_every_loop(self):
        self.call("--quick", "--workloads=corpus,polled-corpus", "--repetitions=1",
                  "--out=out")
        traces = len(list((build.ROOT / "bench/corpus").glob("*.csv.xz")))
        self.assertEqual(len(self.timed()), (8 + 12) * traces)

    def test_a_scenario_runs_and_the_run_can_be_repeated(self):
        (self.folder / "My load.toml").write_text(
            'timers = 50\noperations_per_pass = [2, 4]\ndelay = "5s"\nmoved = 0.9\n')
        self.call("--quick", "--scenario", "My load.toml", "--implementations=heap",
                  "--repetitions=1", "--out=out")
        self.assertEqual(self.timed(), {f"my-load-{batch}/{name}/50" for batch in (2, 4)
                                        for name in ("heap", "twin", "floor", "plain-heap")})
        (self.folder / "My load.toml").unlink()
        first, self.folder = self.results(), self.folder / "out"
        self.call(*shlex.split(self.manifest(".")["repeat"])[1:], "--out=out")
        self.assertEqual(*({(row["name"], row["checksum"]) for row in results["benchmarks"]}
                           for results in (first, self.results())))

    def test_files_that_change_during_a_run_are_measured_and_kept_as_they_were(self):
        scenario, trace = self.folder / "mine.toml", self.folder / self.trace("app.csv", 5)
        scenario.write_text('timers = 50\ndelay = "5s"\nfired = 1\n')
        before = {path.name: path.read_text() for path in (scenario, trace)}
        with self.start("--quick", "--scenario", scenario, "--trace", trace, "--repetitions=4",
                        "--implementations=heap") as run:
            scenario.write_text('timers = 50\ndelay = "5s"\nmoved = 0.9\n')
            trace.write_text(before[trace.name] + "5s,create,late,1s\n7s,pass,,\n")
            run.communicate()
        self.assertEqual(run.returncode, 0)
        self.assertEqual({path.name: path.read_text()
                          for path in (self.folder / "out/inputs").iterdir()}, before)
        rows = self.results()["benchmarks"]
        self.assertEqual(len({row["checksum"] for row in rows if "replay" in row["name"]}), 1)
        self.assertEqual({row["fired"] == row["operations"] for row in rows
                          if "mine/heap" in row["name"]}, {True})

    def test_the_environment_of_the_build_is_kept_and_repeated(self):
        self.call(*TINY, "--implementations=list", "--out=out", GLIBC_TUNABLES="a b",
                  MALLOC_ARENA_MAX="1")
        self.assertEqual(self.timed(), {"churn/list/10", "churn/twin/10"})
        self.assertEqual(self.manifest()["environment"]["GLIBC_TUNABLES"], "a b")
        self.assertRegex(self.manifest()["repeat"],
                         "^env .*'GLIBC_TUNABLES=a b' .*MALLOC_ARENA_MAX=1 .*bench/run --quick ")
        with mock.patch.dict(os.environ, CC="clang", CFLAGS="-O3"):
            self.assertLessEqual({"CC": "clang", "CFLAGS": "-O3"}.items(),
                                 manifest._environment().items())

    def test_a_busy_machine_gets_a_warning_and_a_result(self):
        def keep_to_one_core():
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

        self.call("--list")  # The build should not have to share its core.
        with subprocess.Popen(["timeout", "120", "sh", "-c", "while :; do :; done"],
                              preexec_fn=keep_to_one_core) as rival:
            with self.start("--workloads=churn", "--sizes=1000", "--implementations=list,heap",
                            "--repetitions=3", preexec_fn=keep_to_one_core) as run:
                errors = run.communicate()[1]
            rival.terminate()
        self.assertEqual(run.returncode, 0)
        self.assertRegex(errors, "(?s)Warning: the machine is busy.*Measuring")
        self.assertRegex((self.folder / "out/tables/churn.csv").read_text(), r"heap.*\d\.\d")

    def test_every_combination_of_macros_gets_a_name_of_its_own(self):
        request = strategies.Request(Path("a-rather-long-name-for-a-file.c"),
                                     {"LAZY": ["0", "1"], "BUCKET_SHIFT": ["20", "24"]})
        names = {each.name for each in strategies.variants([request], [])}
        self.assertEqual(names, {f"a-rather-long-name-for-a-file-{lazy}-{shift}"
                                 for lazy in (0, 1) for shift in (20, 24)})

    def test_each_link_order_is_a_build_of_its_own(self):
        self.call(*TINY, "--implementations=heap", "--builds=gcc,gcc:1,gcc:2", "--out=out")
        self.assertEqual(self.timed(), {f"churn-gcc{order}/{name}/10" for name in ("heap", "twin")
                                        for order in ("", "-order1", "-order2")})
        addresses = set()
        for order in ".", "order-1", "order-2":
            folder = (build.ROOT / "build-bench/standard-gcc" / order).resolve()
            loaded = subprocess.check_output(["ldd", folder / build.ENGINE], text=True)
            library = Path(re.search(r"libaetimers\S* => (.*) \(", loaded)[1]).resolve()
            self.assertEqual(library.parent, folder / "lib")
            addresses.add(subprocess.check_output(["nm", "-D", library]))
        self.assertEqual(len(addresses), 3)

    def test_a_reader_that_leaves_does_not_cost_the_report(self):
        subprocess.run(["sh", "-c", '"$@" 2>&1 | head -1', "sh", RUN, *TINY, "--out=out"],
                       cwd=self.folder, stdout=subprocess.DEVNULL)
        self.assertTrue((self.folder / "out/report.html").exists())

    def test_old_versions_are_named_before_anything_is_installed(self):
        (self.folder / "meson").write_text("#!/bin/sh\necho 0.61.2\n")
        (self.folder / "meson").chmod(0o755)
        self.assertRegex(self.call(status=1, PATH=f"{self.folder}:{os.environ['PATH']}"),
                         r"bench/run: the benchmark needs meson 1.0 or later "
                         r"\(this system has 0.61.2\)$")

    def test_a_read_only_checkout_builds_and_saves_elsewhere(self):
        with (mock.patch("os.access", lambda path, _: not path.is_relative_to(build.ROOT)),
              mock.patch.dict(os.environ, XDG_CACHE_HOME=str(self.folder)),
              mock.patch("pathlib.Path.cwd", lambda: self.folder)):
            scratch = Path("scratch")
            self.assertTrue(build.folder_for_builds(scratch).is_relative_to(self.folder))
            os.environ["XDG_CACHE_HOME"] = "/dev/null/no-home"
            self.assertEqual(build.folder_for_builds(scratch), scratch)
            self.assertEqual(command._new_folder(options.parse([])).parent, self.folder / "results")

    def test_a_bad_trace_gets_its_line_and_leaves_nothing(self):
        (self.folder / "bad.csv").write_text("time_ns,event,id,delay_ns\n1.2E+15,create,a,5\n")
        self.assertIn("line 2", self.call("--trace=bad.csv", "--out=out", status=1))
        self.assertFalse((self.folder / "out").exists())

    def test_a_strategy_is_measured_and_warned_of_once_wrong(self):
        mine = self.folder / "my heap.c"
        mine.write_text(EXAMPLE.read_text())
        self.call(*TINY, "--strategy", mine.name, "--implementations=heap", "--out=out")
        self.assertEqual(self.timed(), {"churn/heap/10", "churn/pairing/10", "churn/twin/10"})
        self.assertIn("pairing", (self.folder / "out/tables/churn.csv").read_text())

        # The old date would pass for unchanged in a build that trusted it.
        mine.write_text(EXAMPLE.read_text().replace("aeTimerPrecedes(b, a)",
                                                    "b->deadline < a->deadline"))
        os.utime(mine, (0, 0))
        output = self.call(*TINY, "--strategy", mine.name, "--out=out", "--overwrite",
                           "--workloads=burst,nearest", "--implementations=heap", status=1)
        self.assertRegex(output, "out of order.*[Ss]eed.*Warning: so do not use it")
        self.assertLessEqual({"burst/heap/10", "nearest/pairing/10"}, self.timed())
        self.assertNotIn("burst/pairing/10", self.timed())

    def test_shipped_swept_and_renamed_strategies_share_a_run(self):
        (self.folder / "copy.c").write_text((build.ROOT / "timers/list.c").read_text().replace(
            "aeTimerList", "aeTimerExtra").replace('"list"', '"mine"'))
        self.call(*TINY, "--workloads=nearest-moving", "--sizes=30000", "--implementations=lawn",
                  "--strategy", "copy.c", "--out=out",
                  "--strategy", f"{build.ROOT}/bench/strategies/radix.c:CHUNK_CELLS=8,32")
        self.assertEqual(self.timed(), {
            f"nearest-moving/{name}/{n}" for n in (0, 30000) for name in (
                "lawn", "mine", "radix-chunk_cells-8", "radix-chunk_cells-32", "twin")})
        # A scan of 30,000 timers is slow on any machine, whatever it is called.
        self.assertTrue(all(row["timed_share"] < 1 for row in self.results()["benchmarks"]
                            if row["name"] == "nearest-moving/mine/30000"))

    def test_one_long_pass_does_not_make_a_lazy_structure_slow(self):
        self.call("--quick", "--workloads=idle-1", "--sizes=100000", "--repetitions=3", "--out=out",
                  "--implementations=skiplist-lazy", "--max-seconds=0")
        for row in self.results()["benchmarks"]:
            self.assertGreater(row["operations"], 1000)

    def test_a_classic_library_is_one_more_peer(self):
        with build.alone(builds := build.folder_for_builds(self.folder)):
            library = next((build.build(builds, []) / "lib").glob("lib*.so"))
        (self.folder / "my ae.so").write_bytes(library.read_bytes())
        self.call(*TINY, "--classic-ae", "my ae.so", "--implementations=list", "--out=out")
        self.assertEqual(self.timed(), {"churn/list/10", "churn/classic/10", "churn/twin/10"})

    def test_instruction_counts_show_the_lists_scan(self):
        self.call(*TINY, "--workloads=nearest", "--sizes=100", "--implementations=list",
                  "--instructions", "--out=out")
        counts = {row["name"]: row["instructions"] for row in self.results()["benchmarks"]
                  if "instructions" in row}
        self.assertTrue(200 < counts["nearest/list/100"] - counts["nearest/list/0"] < 5000, counts)
        self.assertTrue((self.folder / "out/tables/nearest-instructions.csv").exists())

    def test_explain_counts_the_entries_visited(self):
        self.call(*TINY, "--workloads=nearest,churn,cron,idle-1", "--sizes=10,1000", "--explain",
                  "--implementations=list,sorted", "--repetitions=1", "--out=out")
        rows = {row["name"]: row for row in self.results()["benchmarks"]}
        for n in 10, 1000:
            # One scan for the nearest timer, and one for those that are due.
            self.assertEqual(rows[f"nearest/list/{n}"]["visits"], 2 * n)
            self.assertEqual(rows[f"nearest/sorted/{n}"]["visits"],
                             rows["nearest/sorted/10"]["visits"])
        self.assertAlmostEqual(rows["idle-1/list/1000"]["visits"], 2000, delta=20)
        self.assertGreater(rows["churn/sorted/1000"]["instructions"], 500)
        self.assertGreater(rows["nearest/list/1000"]["l1_misses"],
                           rows["nearest/list/10"]["l1_misses"])
        self.assertIn("real clock", rows["cron/list/10"]["uncounted"])
