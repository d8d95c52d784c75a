"""What a run spends its time on. The names here are invented, since a name decides nothing."""

import io
import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from kit import WrongFlag
from kit.measuring import machine, measure, options, plan, workloads
from kit.measuring.implementations import Implementation
from kit.measuring.workloads import Trace, Workload

SIZES = [100, 1_000_000]
TRACE = Trace(Path(), Path(), "real", shape={"peak_timers": 77})
LOOPS = [Implementation("scan", "strategy", "", ["baseline"]),
         Implementation("best", "strategy", "", ["default"]),
         Implementation("flat", "queue", "", ["floor"]),
         Implementation("plain", "calls", ""),
         Implementation("rival", "peer", "", ["reference"], package="rival-dev"),
         Implementation("other", "peer", "", package="other-dev")]
LOADS = {each.name: each for each in [
    Workload("real", "", ["recorded", "corpus", "bare-queue"], trace=TRACE, groups=["corpus"]),
    Workload("slow", "", ["recorded", "corpus", "polled"], trace=TRACE, made_from="real"),
    Workload("extra", "", ["overhead", "sleeping", "held-out"], trace=TRACE, made_from="real"),
    Workload("huge", "", ["recorded", "held-out", "large", "bare-queue"], trace=TRACE),
    Workload("look", "", ["search", "still", "control"], SIZES),
    Workload("serve", "", ["live", "probe"], [100, 1000]),
    Workload("busy", "", ["batch-score"], SIZES)]}


def planned(*arguments):
    parsed = options.parse(arguments)
    return plan.make(parsed, plan.choose_workloads(parsed, list(LOADS.values()), LOOPS), LOOPS)


def running(workload, n, *arguments):
    return {case.implementation for case in planned(*arguments).cases
            if (case.workload, case.n) == (workload, n)}


class Selection(unittest.TestCase):
    def test_a_default_run_has_every_strategy_on_the_search_and_the_traces(self):
        for workload, n in ("slow", 77), ("look", 0), ("look", 100):
            self.assertEqual(running(workload, n), {"scan", "best", "rival", "twin"})
        self.assertEqual(running("real", 77), {"scan", "best", "flat", "twin"})
        self.assertEqual(running("look", 1_000_000), {"scan", "best", "rival"})
        self.assertEqual(running("extra", 77), {"best", "rival"})
        self.assertEqual(running("busy", 100), set())

    def test_only_the_first_large_trace_is_in_a_default_run(self):
        for large, is_run in (["huge", "other"], True), (["other", "huge"], False):
            with mock.patch.object(workloads, "LARGE_TRACES", large):
                self.assertEqual(bool(running("huge", 77)), is_run)

    def test_a_queue_of_the_users_narrows_a_default_run_to_bare_queues(self):
        self.assertEqual({case.workload for case in planned("--queue=.").cases}, {"real"})

    def test_what_is_named_runs_in_full(self):
        self.assertEqual(running("busy", 1_000_000, "--workloads=busy"),
                         {"scan", "best", "rival", "other"})
        self.assertIn("twin", running("busy", 1_000_000, "--sizes=1000000"))
        self.assertIn("plain", running("slow", 77, "--workloads=corpus"))
        self.assertIn("scan", running("look", 0, "--sizes=5"))
        self.assertIn("other", running("slow", 77, "--baseline=other"))

    def test_a_live_server_runs_only_when_named_and_at_its_own_sizes(self):
        self.assertEqual({case.n for case in planned("--workloads=serve").cases}, {100, 1000})
        self.assertEqual(running("serve", 100) | running("serve", 100, "--sizes=100"), set())

    def test_a_users_trace_is_replayed_in_each_way_that_ours_are(self):
        offered = workloads.find({"workloads": []}, [Path("mine.csv")], [])
        for named, more in (("tail-held-out", {"tail-replay"}), ("idle-1", set()),
                            ("overhead-busy-corpus-unbound", {"overhead-busy-replay"})):
            parsed = options.parse(["--quick", "--workloads", named])
            chosen = plan.choose_workloads(parsed, offered, LOOPS)
            self.assertEqual({each.name for each in chosen if each.has("given")}, {"replay"} | more)

    def test_any_selection_has_a_twin_which_cannot_be_named(self):
        for names, anchor in ("scan", "scan"), ("best,rival", "best"):
            self.assertEqual(planned(f"--implementations={names}").twin.twin_of, anchor)
        with self.assertRaisesRegex(WrongFlag, "'twin' is unknown"):
            planned("--implementations=twin")

    def test_a_group_has_all_that_begin_with_its_name(self):
        offered = workloads.find({"workloads": []}, [Path("mine.csv")], [])
        for group in "polled", "tail":
            self.assertEqual(workloads.named(offered, [group]),
                             [each for each in offered if each.name.startswith(group)])

    def test_each_trace_is_named_after_its_whole_file(self):
        files = [Path("app.before.csv"), Path("app.after.CSV.xz")]
        offered = workloads.find({"workloads": []}, files, [])
        self.assertEqual([each.name for each in workloads.named(offered, ["replay"])],
                         ["replay-app-after", "replay-app-before"])

    def test_runs_differ_in_their_seeds_unless_given_one(self):
        self.assertNotEqual(planned().settings.seed, planned().settings.seed)
        self.assertEqual(planned("--seed=0").settings.seed, 0)


class Repetitions(unittest.TestCase):
    def samples(self, *arguments, **counters_of_scan):
        """How often each implementation is sampled, if `scan` has these counters by seed."""
        def answer(workload, cases, settings):
            return {"context": {}, "benchmarks": [
                {"name": str(case), "real_time": 5, "seconds": 0.1, "disturbed": 0}
                | {name: by_seed[settings.seed] for name, by_seed in counters_of_scan.items()
                   if case.implementation == "scan" and settings.seed in by_seed}
                for case in cases]}

        results = mock.Mock(rows=[], context={}, saved_at=None)
        with mock.patch("sys.stderr", io.StringIO()) as self.said:
            measure.run(mock.Mock(measure=answer), planned(
                "--workloads=busy", "--sizes=100", "--seed=1", *arguments), results)
        return [sum(f"/{name}/" in row["name"] for row in results.rows)
                for name in ("scan", "best", "rival")]

    def test_their_number_does_not_depend_on_the_samples(self):
        self.assertEqual(self.samples(), [5, 5, 5])
        self.assertEqual(self.samples(real_time={2: 500}, disturbed={3: 1}, seconds={1: 9}),
                         [5, 5, 5])

    def test_a_trace_on_a_bare_queue_gets_twice_as_many(self):
        repetitions = planned().repetitions
        self.assertEqual((repetitions["real"], repetitions["slow"]), (8, 4))

    def test_a_live_server_gets_enough_for_an_interval(self):
        self.assertEqual(self.samples("--quick", "--workloads=serve"), [3, 3, 3])

    def test_a_case_that_was_given_up_is_not_tried_again(self):
        self.assertEqual(self.samples(error_occurred={2: True}), [2, 5, 5])

    def test_progress_counts_the_steps_and_the_time_left(self):
        with mock.patch("kit.measuring.progress.LINE_SECONDS", -1):
            self.samples("--repetitions=7")
        self.assertIn("measuring 3 of 7, about 1 min left: busy", self.said.getvalue())


class Processors(unittest.TestCase):
    def usable(self, affinity, files):
        with (tempfile.TemporaryDirectory() as root, mock.patch.object(os, "cpu_count", lambda: 8),
              mock.patch.object(os, "sched_getaffinity", lambda _: range(affinity))):
            for name, text in files.items():
                Path(root, name).parent.mkdir(parents=True, exist_ok=True)
                Path(root, name).write_text(text)
            return machine.usable_cpus(Path(root))

    def test_the_manifest_says_what_the_run_could_use(self):
        self.assertEqual(self.usable(8, {}), "8 logical CPUs")
        self.assertEqual(self.usable(1, {}), "1 of 8 logical CPUs")
        self.assertEqual(self.usable(8, {
            "proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/cpu.max": "max 100000\n",
            "sys/fs/cgroup/a/cpu.max": "50000 100000\n"}), "0.5 of 8 logical CPUs")
        self.assertEqual(self.usable(4, {
            "proc/self/cgroup": "3:cpu,cpuacct:/box\n1:name=systemd:/\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "150000\n",
            "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n"}), "1.5 of 8 logical CPUs")
