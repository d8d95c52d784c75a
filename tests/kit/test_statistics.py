"""Intervals, verdicts and growth, on data whose answers are known."""

import math
import random

import numpy as np
from scipy import stats

from kit.analysis import cells, estimates, growth, matters, report, timings
from kit.case import Case
from kit.analysis.document import Cell
from kit.analysis.estimates import Estimate
from synthetic import InFolder, absent, catalogue_with, rows, table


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
        for estimate, text in [((508_214, math.nan, math.nan, 1), "510,000 (one run)"),
                               ((2.184, 1.991, 2.393, 5), "2.18 (1.99 to 2.39)"),
                               ((4.34, 1.55, 12.2, 3), "4.3 (1.6 to 12)"),
                               ((0.984, 0.94, 1.03, 5), "0.98 (0.94 to 1.03)")]:
            self.assertEqual(str(Cell.of(Estimate(*estimate))), text)


class Verdicts(InFolder):
    def verdict(self, run, name, other="wheel"):
        return run.noise.verdict(run.ratio(Case("churn", name, 10), other))

    def test_a_steady_difference_inside_the_noise_floor_is_not_clear(self):
        run = self.run_of(rows("churn", {"wheel": 100, "twin": 120, "heap": 105, "sorted": 115,
                                         "list": 130, "lawn": 70}, sizes=[10], jitter=0))
        self.assertAlmostEqual(run.noise.of_means, 1.2)
        self.assertEqual([self.verdict(run, name) for name in ("heap", "sorted", "list", "lawn")],
                         ["tie", "inconclusive", "slower", "faster"])

    def test_a_tenfold_gap_with_a_wide_interval_is_inconclusive(self):
        run = self.run_of(rows("churn", {"wheel": 100, "twin": 100}, [10], 3, jitter=0) + [
            row | {"real_time": (100, 1000, 10_000)[row["repetition_index"]]}
            for row in rows("churn", {"heap": 1}, [10], 3)])
        self.assertRegex(str(cells.ratio(run, Case("churn", "heap", 10), "wheel")),
                         r"^10 times slower \(.*; inconclusive\)$")

    def test_a_time_is_not_bold_if_any_other_is_clearly_faster(self):
        erratic = [row | {"real_time": (1, 400, 20)[row["repetition_index"]]}
                   for row in rows("churn", {"heap": 1}, [10], 3)]
        run = self.run_of(rows("churn", {"list": 160, "wheel": 25}, [10], 3, jitter=0) + erratic)
        self.assertEqual([cell.is_bold for cell in timings.times_table(run, "churn").rows[0][1:]],
                         [False, True, True])

    def test_one_run_is_judged_by_the_twins_single_runs(self):
        single = rows("churn", {"wheel": 100, "heap": 110, "list": 200}, [10], 1, jitter=0)
        self.assertEqual(self.verdict(self.run_of(single), "list"), "inconclusive")
        one_pair = self.run_of(single + rows("churn", {"twin": 110}, [10], 1, jitter=0))
        self.assertEqual(self.verdict(one_pair, "list"), "inconclusive")
        run = self.run_of(single + rows("fire", {"wheel": 100, "twin": 110}, [10], 9, jitter=0))
        self.assertEqual([self.verdict(run, "heap"), self.verdict(run, "list")],
                         ["inconclusive", "slower"])

    def test_any_implementation_can_have_the_twin(self):
        run = self.run_of(rows("churn", {"sorted": 100, "twin": 107}, [10], jitter=0),
                          catalogue=catalogue_with(twin={"twin_of": "sorted"}))
        self.assertAlmostEqual(run.noise.of_means, 1.07)
        self.assertEqual(run.implementations(), ["sorted"])

    def test_two_times_that_disagree_say_so(self):
        run = self.run_of([row | {"real_time": (10, 16)[row["repetition_index"]]}
                           for row in rows("churn", {"heap": 1}, [10], 2)])
        self.assertRegex(run.reasons[Case("churn", "heap", 10)], "two differ by over 1.5 times")

    def test_a_case_given_up_once_has_no_time(self):
        run = self.run_of(rows("churn", {"list": 5}, [10]) + absent("churn/list/10", "skipped: x"))
        self.assertEqual(table([timings.section(run, "churn")], "churn")["10"]["list"], "skipped")

    def test_disturbed_samples_are_left_out_and_counted_and_keep_their_counts(self):
        saved = rows("churn", {"list": 41}, [10], jitter=0)
        saved[0] |= {"real_time": 5049, "disturbed": 1, "instructions": 77}
        run = self.run_of(saved + rows("churn", {"heap": 9}, [10], 2, disturbed=1), busy=0.9)
        case = Case("churn", "list", 10)
        self.assertAlmostEqual(run.time(case).value, 41)
        self.assertEqual(run.median(case, "instructions"), 77)
        self.assertEqual(cells.absent(run, case.under("heap")).text, "disturbed")
        self.assertRegex(" ".join(report.warnings(run)), "busy: .* 0.90 cores.* 3 disturbed")
        self.assertEqual(report.warnings(self.run_of(saved[1:], busy=0.1)), [])


class Growth(InFolder):
    COSTS = {"list": lambda n: 200 + 2 * n, "skiplist": lambda n: 200 + 50 * math.log2(n + 1),
             "wheel": 300, "twin": 300}

    def setUp(self):
        super().setUp()
        self.nearest = self.run_of(rows("nearest", self.COSTS))

    def orders(self, run):
        return [row[4].text for row in growth.growth_table(run).rows]

    def test_fits_recover_the_coefficients(self):
        for name, model, slope in ("list", growth.LINEAR, 2), ("skiplist", growth.LOGARITHMIC, 50):
            fit = growth.fit(self.nearest, "nearest", name, model)
            np.testing.assert_allclose([fit.a, fit.b.value], [200, slope], rtol=0.02)
            self.assertTrue(fit.b.low < slope < fit.b.high)

    def test_each_order_is_named(self):
        self.assertEqual(self.orders(self.nearest), ["O(n)", "nearly flat", "nearly flat"])

    def test_the_order_goes_by_the_factor_that_is_shown(self):
        for factor, order in (0.72, "nearly flat"), (1.5, "nearly flat"), (3, "below O(n)"):
            costs = {"wheel": lambda n: {1: 1, 100: 50, 10_000: 50 * factor}[n]}
            run = self.run_of(rows("nearest", costs, [1, 100, 10_000], jitter=0))
            row = growth.growth_table(run).rows[0]
            self.assertEqual((float(row[3].text), row[4].text), (factor, order))

    def test_sizes_with_shorter_passes_stay_out_of_the_fit(self):
        run = self.run_of(rows("churn", {"sorted": lambda n: 10 + n if n > 256 else 5000}),
                          {"ae_operations_per_pass": "256"})
        self.assertLess(growth.fit(run, "churn", "sorted", growth.LINEAR).error, 0.02)

    def test_crossover_brackets_the_true_one(self):
        self.assertEqual(growth.crossover(self.nearest, "nearest", "wheel"), (10, 100))
        self.assertEqual(growth.crossover(self.nearest, "nearest", "skiplist"), (100, 1000))

    def test_a_lead_that_is_lost_again_is_no_crossover(self):
        run = self.run_of(rows("churn", {"list": 100, "sorted": lambda n: 10 + n}))
        self.assertEqual(growth.crossover(run, "churn", "sorted"), (1_000_000, None))

    def test_shares_are_reached_where_arithmetic_says(self):
        times = matters.pass_times(self.nearest, "nearest", "list")
        for share in 0.01, 0.1:
            expected = share * (200 + 1e5) / (2 * (1 - share))
            self.assertAlmostEqual(matters.reaches(times, share, 1e5) / expected, 1, delta=0.03)
        self.assertIsNone(
            matters.reaches(matters.pass_times(self.nearest, "nearest", "wheel"), 0.01, 1e3))

    def test_noise_is_neither_a_share_nor_growth(self):
        run = self.run_of(rows("nearest", {"wheel": 3000, "twin": 3000}, repetitions=3, jitter=0.6))
        self.assertIsNone(matters.reaches(matters.pass_times(run, "nearest", "wheel"), 0.01, 1e3))
        self.assertIn(self.orders(run)[0], ("nearly flat", "inconclusive"))

    def test_the_first_timers_clock_reading_is_no_share(self):
        run = self.run_of(rows("nearest", {"heap": lambda n: 700 if n else 500}))
        self.assertIsNone(matters.reaches(matters.pass_times(run, "nearest", "heap"), 0.01, 1e3))

    def test_a_cost_that_is_gone_at_the_largest_size_is_no_share(self):
        run = self.run_of(rows("nearest", {"heap": lambda n: 900 if n == 1000 else 500}))
        times = matters.pass_times(run, "nearest", "heap")
        self.assertEqual(max(times.values()), times[0])

    def test_leaving_the_cache_is_not_linear_growth(self):
        run = self.run_of(rows("churn", {"wheel": lambda n: 140 if n > 100_000 else 20}))
        self.assertEqual(self.orders(run), ["below O(n)"])
