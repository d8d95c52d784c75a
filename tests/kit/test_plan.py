"""What a run spends its time on. The names here are invented, since a name decides nothing."""

import math
import unittest
from pathlib import Path
from unittest import mock

from kit.analysis.case import Case
from kit.measuring import measure, options, plan, spread, workloads
from kit.measuring.implementations import Implementation
from kit.measuring.workloads import Trace, Workload

SIZES = [100, 1_000_000]
TRACE = Trace(Path(), Path(), "real", shape={"peak_timers": 77})
LOOPS = [Implementation("scan", "strategy", "", ["baseline"]),
         Implementation("best", "strategy", "", ["default"]),
         Implementation("plain", "calls", ""),
         Implementation("rival", "peer", "", ["reference"], package="rival-dev"),
         Implementation("other", "peer", "", package="other-dev")]
LOADS = {each.name: each for each in [
    Workload("real", "", ["recorded", "corpus"], trace=TRACE, groups=["corpus"]),
    Workload("slow", "", ["recorded", "corpus", "polled"], trace=TRACE, made_from="real"),
    Workload("extra", "", ["overhead", "sleeping", "corpus"], trace=TRACE, made_from="real"),
    Workload("look", "", ["search", "still", "control"], SIZES),
    Workload("serve", "", ["live", "probe"], [100, 1000]),
    Workload("busy", "", ["batch-score"], SIZES)]}


def planned(*arguments):
    parsed = options.parse(arguments)
    return plan.make(parsed, plan.choose_workloads(parsed, list(LOADS.values())), LOOPS)


def running(workload, n, *arguments):
    return {case.implementation for case in planned(*arguments).cases
            if (case.workload, case.n) == (workload, n)}


class Selection(unittest.TestCase):
    def test_a_default_run_has_every_strategy_on_the_search_and_the_traces(self):
        for workload, n in ("real", 77), ("slow", 77), ("look", 0), ("look", 100):
            self.assertEqual(running(workload, n), {"scan", "best", "rival", "twin"})
        self.assertEqual(running("look", 1_000_000), {"scan", "best", "rival"})
        self.assertEqual(running("extra", 77), {"best", "rival"})
        self.assertEqual(running("busy", 100), set())

    def test_what_is_named_runs_in_full(self):
        self.assertEqual(running("busy", 1_000_000, "--workloads=busy"),
                         {"scan", "best", "rival", "other"})
        self.assertIn("twin", running("busy", 1_000_000, "--sizes=1000000"))
        self.assertIn("plain", running("slow", 77, "--workloads=corpus"))
        self.assertIn("scan", running("look", 0, "--sizes=5"))
        self.assertIn("other", running("real", 77, "--baseline=other"))

    def test_a_live_server_runs_only_when_named_and_at_its_own_sizes(self):
        self.assertEqual({case.n for case in planned("--workloads=serve").cases}, {100, 1000})
        self.assertEqual(running("serve", 100) | running("serve", 100, "--sizes=100"), set())

    def test_a_users_trace_is_replayed_in_each_way_that_ours_are(self):
        offered = workloads.find({"workloads": []}, [Path("mine.csv")], [])
        for named, more in (("tail-held-out", {"tail-replay"}), ("idle-1", set()),
                            ("overhead-busy-corpus-unbound", {"overhead-busy-replay"})):
            parsed = options.parse(["--quick", "--workloads", named])
            chosen = plan.choose_workloads(parsed, offered)
            self.assertEqual({each.name for each in chosen if each.has("given")}, {"replay"} | more)

    def test_any_selection_has_a_twin(self):
        for names, anchor in ("scan", "scan"), ("scan,twin", "scan"), ("twin", "best"):
            self.assertEqual(planned(f"--implementations={names}").twin.twin_of, anchor)


def contest(workload, **spreads):
    """Six repetitions, in which each implementation's time swings by this factor."""
    found = spread.Contest(LOADS[workload], 100, [Case(workload, name, 100) for name in spreads],
                           repetitions=6, setup_seconds=1)
    found.logs = {name: {index: math.log(factor) * (index % 2) for index in range(6)}
                  for name, factor in spreads.items()}
    return found


class SpareTime(unittest.TestCase):
    def test_it_goes_to_the_widest_interval_and_only_to_its_cases(self):
        narrow, wide = contest("look", best=1, scan=1.3), contest("look", best=1, scan=2, other=1)
        self.assertIs(spread.choose(planned(), [narrow, wide], 10), wide)
        self.assertEqual([case.implementation for case in wide.running], ["best", "scan"])

    def test_a_score_comes_first(self):
        scored, other = contest("real", best=1, rival=1.3), contest("look", best=1, rival=2)
        self.assertIs(spread.choose(planned(), [other, scored], 10), scored)

    def test_it_ends_when_all_is_narrow_or_the_time_is_up(self):
        self.assertIsNone(spread.choose(planned(), [contest("look", best=1, scan=1.01)], 10))
        self.assertIsNone(spread.choose(planned(), [contest("look", best=1, scan=2)], 0.5))


class Repetitions(unittest.TestCase):
    def samples(self, load="busy", **counters_of_scan):
        """How often each implementation is sampled, if `scan` has these counters by seed."""
        def answer(workload, cases, settings):
            return {"context": {}, "benchmarks": [
                {"name": str(case), "real_time": 5, "seconds": 0.1, "disturbed": 0}
                | {name: by_seed.get(settings.seed, 0) for name, by_seed in counters_of_scan.items()
                   if case.implementation == "scan"} for case in cases]}

        run = measure.Measurement(mock.Mock(measure=answer), planned(
            "--quick", f"--workloads={load}", "--sizes=100"), lambda _: None, lambda: None)
        with mock.patch.object(measure, "say"):
            run.run(None)
        return [sum(f"/{name}/" in row["name"] for row in run.rows)
                for name in ("scan", "best", "rival")]

    def test_a_live_server_gets_enough_for_an_interval(self):
        self.assertEqual(self.samples("serve"), [3, 3, 3])

    def test_a_case_with_too_few_good_samples_is_measured_again_with_the_anchor(self):
        self.assertEqual(self.samples(), [3, 3, 3])
        self.assertEqual(self.samples(disturbed={2: 1}), [4, 4, 3])
