"""Intervals and verdicts, on data whose answers are known."""

import math
import random

import numpy as np
from scipy import stats

from kit.analysis import estimates, method, wording
from kit.analysis.estimates import Estimate
from synthetic import InFolder, absent, catalogue_with, rows, table, texts


class Intervals(InFolder):
    def test_interval_is_students_on_logarithms(self):
        estimate = estimates.geometric_mean([math.e, math.e**2, math.e**3])
        self.assertAlmostEqual(math.log(estimate.value), 2)
        self.assertAlmostEqual(math.log(estimate.high), 2 + 4.302653 / math.sqrt(3), places=5)

    def test_intervals_cover_the_true_ratio_95_times_in_100(self):
        generator, covered = random.Random(1), 0
        for _ in range(2000):
            pair = [{index: scale * generator.lognormvariate(0, 0.2) for index in range(4)}
                    for scale in (3, 1)]
            ratio = estimates.ratio(*pair)
            covered += ratio.low < 3 < ratio.high
        self.assertAlmostEqual(covered / 2000, 0.95, delta=0.015)

    def test_a_scores_interval_holds_with_uneven_repetitions_and_slow_minutes(self):
        generator = random.Random(1)
        for drift in 0, 0.1:
            covered = 0
            for _ in range(1000):
                minutes = [generator.lognormvariate(0, drift) for _ in range(9)]
                score = estimates.mean_ratio([
                    ({index: 2 * minutes[index] * generator.lognormvariate(0, 0.1)
                      for index in range(count)}, dict.fromkeys(range(9), 1))
                    for count in (3, 3, 4, 5, 5, 7, 9, 9)])
                covered += score.low < 2 < score.high
            self.assertTrue(940 <= covered <= 990, (drift, covered))

    def test_an_overheads_score_holds_though_samples_may_be_negative(self):
        generator = random.Random(1)
        for noise in 10, 60:
            covered = 0
            for _ in range(500):
                pairs = [[estimates.as_times({index: generator.gauss(mean, noise)
                                              for index in range(6)}) for mean in (3 * own, own)]
                         for own in (70, 80, 100, 100, 150, 200, 300, 300)]
                score = estimates.mean_ratio([pair for pair in pairs if all(pair)])
                covered += score.low < 3 < score.high
            self.assertTrue(470 <= covered <= 497, (noise, covered))

    def test_too_few_shared_repetitions_are_not_paired(self):
        self.assertEqual(estimates.ratio({0: 8, 1: 9, 2: 7}, {2: 1, 3: 2, 4: 1}).count, 3)

    def test_errors_that_cancel_by_luck_do_not_narrow_a_score(self):
        ones = dict.fromkeys(range(3), 1)
        score = estimates.mean_ratio([({0: 1, 1: 2, 2: 4}, ones), ({0: 4, 1: 2, 2: 1}, ones)])
        self.assertGreater(score.high / score.value, 2)

    def test_pairing_cancels_a_slow_process_and_uses_the_shared_repetitions(self):
        ratio = estimates.ratio({0: 20, 1: 200, 2: 22, 3: 999}, {0: 10, 1: 100, 2: 11})
        np.testing.assert_allclose([ratio.low, ratio.high, ratio.count], [2, 2, 3])

    def test_samples_of_different_runs_are_not_paired(self):
        apart = {0: 50, 1: 200}, {2: 5, 3: 20}
        self.assertAlmostEqual(estimates.ratio(*apart).value, 10)
        self.assertAlmostEqual(estimates.mean_ratio([apart, ({0: 40}, {0: 1})]).value, 20)

    def test_unpaired_interval_ends_where_welchs_test_does(self):
        new, old = [10, 12, 15, 11], [7, 7.1, 7.3]
        ratio = estimates.unpaired_ratio(dict(enumerate(new)), dict(enumerate(old)))
        test = stats.ttest_ind(np.log(new) - math.log(ratio.low), np.log(old), equal_var=False)
        self.assertAlmostEqual(test.pvalue, 0.05)

    def test_digits_are_those_that_the_data_support(self):
        for estimate, text in [((508_214, math.nan, math.nan, 1), ("510,000", "")),
                               ((2.184, 1.991, 2.393, 5), ("2.18", "1.99–2.39")),
                               ((4.34, 1.55, 12.2, 3), ("4.3", "1.6–12")),
                               ((0.984, 0.94, 1.03, 5), ("0.98", "0.94–1.03"))]:
            found = Estimate(*estimate)
            self.assertEqual((wording.figure(found), wording.interval(found)), text)


def churn(costs, times=(), **options):
    """With `times`, each repetition takes the next of them."""
    found = rows("churn", costs, [10], **{"repetitions": len(times) or 5, "jitter": 0} | options)
    return [row | {"real_time": times[row["repetition_index"]]} if times else row for row in found]


class Verdicts(InFolder):
    def verdicts(self, saved_rows, **manifest):
        row = table(self.run_of(saved_rows, **manifest), "churn-ratios")["10"]
        return {name: cell.verdict for name, cell in row.items() if cell.verdict}

    def test_a_steady_difference_inside_the_noise_floor_is_not_clear(self):
        self.assertEqual(
            self.verdicts(churn({"wheel": 100, "twin": 120, "heap": 105, "sorted": 115, "list": 130,
                                 "lawn": 70})),
            {"heap": "tie", "sorted": "inconclusive", "list": "slower", "lawn": "faster"})

    def test_a_tenfold_gap_with_a_wide_interval_is_inconclusive(self):
        saved = churn({"wheel": 100, "twin": 100}) + churn({"heap": 1}, (100, 1000, 10_000))
        self.assertEqual(self.verdicts(saved), {"heap": "inconclusive"})

    def test_one_run_is_judged_by_the_twins_single_runs(self):
        single = churn({"wheel": 100, "heap": 110, "list": 200}, repetitions=1)
        for saved in single, single + churn({"twin": 110}, repetitions=1):
            self.assertEqual(self.verdicts(saved)["list"], "inconclusive")
        self.assertEqual(
            self.verdicts(single + rows("fire", {"wheel": 100, "twin": 110}, [10], 9, jitter=0)),
            {"heap": "inconclusive", "list": "slower"})

    def test_any_implementation_can_have_the_twin(self):
        run = self.run_of(churn({"sorted": 100, "twin": 107}),
                          catalogue=catalogue_with(twin={"twin_of": "sorted"}))
        self.assertAlmostEqual(run.noise[""].of_means, 1.07)
        self.assertEqual(run.names(), ["sorted"])


class WhichSamplesCount(InFolder):
    def shown(self, saved_rows, **manifest):
        return texts(table(self.run_of(saved_rows, **manifest), "churn")["10"])

    def test_too_few_or_two_that_disagree_do_not(self):
        self.assertEqual(self.shown(churn({"heap": 1}, (10, 16))), {"heap": "too few samples"})
        self.assertEqual(self.shown(churn({"heap": 1}, (10, 10)) + churn({"wheel": 5})),
                         {"heap": "too few samples", "wheel": "5.00"})

    def test_a_case_given_up_once_has_no_time(self):
        self.assertEqual(self.shown(churn({"list": 5}) + absent("churn/list/10", "skipped: x")),
                         {"list": "skipped"})

    def test_a_disturbed_sample_is_left_out_and_keeps_its_counts(self):
        saved = churn({"list": 41})
        saved[0] |= {"real_time": 5049, "disturbed": 1, "instructions": 77}
        self.assertEqual(self.shown(saved), {"list": "41.0"})
        run = self.run_of(saved, busy=0.9)
        self.assertEqual(texts(table(run, "churn-instructions")["10 instructions"]),
                         {"list": "77.0"})
        self.assertRegex(" ".join(method.warnings(run)), "busy: .* 0.90 cores")
        self.assertEqual(method.warnings(self.run_of(saved, busy=0.1)), [])

    def test_on_a_busy_machine_processor_time_counts_and_is_marked(self):
        saved = churn({"heap": 5000}, cpu_time=200, disturbed=1)
        self.assertEqual(self.shown(saved), {"heap": "200; busy machine"})
        self.assertIn("1 case had to be timed by processor time",
                      method.warnings(self.run_of(saved))[0])

    def test_an_excerpt_of_a_scaled_trace_needs_about_the_wholes_rows_in_a_pass(self):
        scaled = catalogue_with(replay={"parameters": {"scale": 30}})
        for operations, share, counts in (9, 0.1, 1), (2, 0.1, 0), (40, 0.4, 0), (2, 1, 1):
            run = self.run_of(rows("replay", {"list": 9}, [5], 1, timed_share=share, passes=1,
                                   operations=operations), catalogue=scaled)
            self.assertEqual(list(run.samples.counts), [counts], operations)
