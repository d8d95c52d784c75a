"""What a report says, on runs whose answers are known."""

import copy
from pathlib import Path

from kit.analysis import advice, commands, plots, question, runs
from synthetic import (CATALOGUE, InFolder, TRACES, absent, catalogue_with, corpus_rows,
                       overhead_rows, rows, table, texts)

DEFAULT = Path(__file__).with_name("format-1.2.json.xz")
TUNING = "tuning traces"
SIZES = [1, 10, 100, 1_000, 10_000]


def drawn(panel):
    return {column.heading: [float(f"{row.cells[column.heading].value:.3g}")
                             for row in panel.table.rows] for column in panel.table.columns}


class Question(InFolder):
    def answer(self, saved_rows):
        return " ".join(question.section(self.run_of(saved_rows)).answers)

    def test_a_clear_but_small_difference_does_not_matter(self):
        costs = {"list": lambda n: 800 + 5 * n, "skiplist": 800}
        self.assertEqual(
            self.answer(rows("nearest", costs, SIZES, jitter=0)),
            "The search matters from 100 timers. With that many, a pass is 1.62 times slower under "
            "the unsorted list than under the skip list. With 10,000 it is 63.5 times slower. "
            "With 10, no difference that matters was seen.")

    def test_a_large_difference_that_is_lost_in_noise_is_not_called_small(self):
        costs = {"list": lambda n: 100 + n, "skiplist": 100}
        saved = rows("nearest", costs, [100, 10_000], repetitions=3, jitter=0)
        saved[0]["real_time"] = 100
        self.assertRegex(self.answer(saved), "from 10,000 .* With 100, the run was too noisy")

    def test_a_lead_that_is_lost_again_is_no_answer(self):
        costs = {"list": lambda n: 200 if n == 10 else 100, "wheel": 100}
        self.assertIn("not seen to matter, with up to 10,000",
                      self.answer(rows("nearest", costs, SIZES)))

    def test_the_choice_of_design_follows_the_traffic(self):
        for times, choice in [((100, 105, 900), "Take the skip list .* on 1 of 3 traces, by 9.0 "),
                              ((50, 100, 100), r"Take the sorted list .* by 2.0 times \(dns\)"),
                              ((50, 100, 900), "it depends on the traffic.* the other 1,"),
                              ((90, 100, 115), "no difference that matters was seen.$")]:
            costs = {"sorted": dict(zip(TRACES.values(), times)).get, "skiplist": 100}
            self.assertRegex(self.answer(corpus_rows(costs, "polled-", jitter=0)), choice)

    def test_an_answer_from_a_bare_queue_says_so(self):
        costs = {"sorted": 300, "skiplist": 100}
        self.assertIn("on a bare queue", self.answer(corpus_rows(costs)))
        self.assertNotIn("bare", self.answer(corpus_rows(costs, "polled-")))

    def test_a_quoted_figure_keeps_its_doubts(self):
        saved = (corpus_rows({"list": lambda n: n}, "polled-", timed_share=0.1)
                 + corpus_rows({"skiplist": 100}, "polled-"))
        self.assertIn("200 times (nginx-proxy-10000, timed on excerpts)", self.answer(saved))

    def test_a_sorted_list_that_did_not_finish_is_not_level(self):
        saved = (corpus_rows({"sorted": 100, "skiplist": 100}, "polled-")
                 + absent("polled-corpus-dns/sorted/12", "skipped: too slow"))
        self.assertRegex(self.answer(saved), "Take the skip list .* too slow to finish 1 of 3")

    def test_a_real_default_run_shows_where_the_two_lists_part(self):
        section = question.section(runs.load(DEFAULT))
        self.assertRegex(" ".join(section.answers),
                         r"^The search matters from 100 timers.* 11 times \(nginx-10000\)")
        times = drawn(section.figures[0].panels[1])
        self.assertEqual(round(times["sorted"][-1] / times["skiplist"][-1]), 11)

    def test_instructions_are_the_measure_once_they_are_counted(self):
        saved = [row | {"instructions": 900 if "/sorted/" in row["name"] else 300}
                 for row in corpus_rows({"sorted": 10, "skiplist": 10}, jitter=0)]
        run = self.run_of(saved + corpus_rows({"sorted": 99, "skiplist": 99}, "polled-",
                                              uncounted="callgrind does not see the kernel"))
        section = question.section(run)
        self.assertRegex(section.answers[0], "Take the skip list .* 3.0 times.*By instructions")
        self.assertEqual(drawn(section.figures[0].panels[0])["sorted"], [900] * 3)
        self.assertEqual(table(run, "ranking-bare")["skiplist aetimers yes"]
                         [f"{TUNING}, instructions"].text, "3.00× less")
        self.assertEqual([each.name for each in commands.document(run).tables()
                          if "callgrind does not" in str(each)], [])


class Ranking(InFolder):
    QUEUES = {"wheel": 10, "heap": 22, "theirs": 12, "floor": 2, "plain-heap": 20}

    def test_queues_stand_against_the_yardstick_with_their_authors_and_costs(self):
        saved = corpus_rows(self.QUEUES, jitter=0)
        for row in saved:
            n = int(row["name"].rpartition("/")[2])
            if row["repetition_index"] == 0 and "floor" not in row["name"]:
                row |= {"bytes_per_timer": 40 + 2014 / n, "longest_call_ns": 24_000 / n,
                        "vain_wakes_per_pass": 0.25}
        run = self.run_of(saved)
        found = table(run, "ranking-bare")
        self.assertEqual([(keys, row[TUNING].text) for keys, row in found.items()], [
            ("floor aetimers never fires", "10.0× faster"), ("wheel aetimers yes", "2.00× faster"),
            ("theirs Them 1.0 ticks of 1.0 ms", "1.67× faster"),
            ("plain-heap aetimers yes, ties in any order", "20.0 ns"),
            ("heap aetimers yes", "1.10× slower")])
        self.assertEqual([cell.text for cell in found["wheel aetimers yes"].values()][2:],
                         ["40.1", "2.0 µs", "0.25"])

    def test_ways_of_measuring_are_never_pooled(self):
        stubbed = catalogue_with(**{"corpus-dns": {"traits": ["recorded", "stub-poll", "corpus"]}})
        costs = {"wheel": 10, "heap": lambda n: 90 if n == TRACES["corpus-dns"] else 20}
        run = self.run_of(corpus_rows(costs, jitter=0) + corpus_rows(
            {"wheel": 100, "heap": 110}, "polled-", jitter=0), catalogue=stubbed)
        self.assertEqual([list(table(run, f"ranking-{kind}").values())[1][TUNING].text
                          for kind in ("stubbed", "bare", "polled")],
                         ["9.00× slower", "2.00× slower", "1.10× slower"])

    def test_a_failed_check_is_shown_with_its_cause_and_is_not_ranked(self):
        run = self.run_of(corpus_rows({"wheel": 10, "theirs": 1}) + absent(
            "corpus-dns/theirs/12", "failed: timer 17 fired 3000 ns early"))
        self.assertEqual(commands.document(run).warnings, [
            "theirs FAILED in 1 case. On corpus-dns with 12 timers: timer 17 fired 3000 ns early"])
        self.assertEqual(list(table(run, "ranking-bare").values())[-1][TUNING].text, "failed")

    def test_a_mean_that_lacks_a_trace_says_so_and_comes_last(self):
        run = self.run_of(corpus_rows({"wheel": 10, "heap": 1}, "polled-", jitter=0)
                          + absent("polled-corpus-dns/heap/12", "skipped: too slow"))
        self.assertEqual([texts(row)[TUNING] for row in table(run, "ranking-polled").values()],
                         ["10.0 ns", "10.0× faster; on 2 of 3"])

    def test_a_users_traces_go_by_their_files_and_count_by_their_rows(self):
        changed = copy.deepcopy(CATALOGUE)
        changed["workloads"] += [
            {"name": f"replay-{count}", "unit": "row", "traits": ["recorded", "given"],
             "shape": {"file": f"/some/app.{count}.csv", "rows": count, "duration_ns": 1}}
            for count in (1, 3)]
        run = self.run_of(rows("replay-1", {"wheel": 1, "heap": 16}, [5], jitter=0)
                          + rows("replay-3", {"wheel": 1, "heap": 1}, [5], jitter=0),
                          catalogue=changed)
        self.assertEqual(list(table(run, "traces-polled")), ["app.1.csv 5", "app.3.csv 5"])
        self.assertEqual(texts(table(run, "ranking-polled")["heap aetimers"]), {
            "your traces": "2.00× slower", "worst of your traces": "16.0× slower on app.1.csv"})

    def test_overhead_is_a_share_of_the_references_unless_it_is_near_zero(self):
        costs = {"wheel": 100, "libev": 400, "libuv": -1}
        found = table(self.run_of(overhead_rows(costs, {"one": 1}, noise=0)), "overhead")
        self.assertEqual([texts(row)["overhead"] for row in found.values()], ["25.0%", "near zero"])
        self.assertEqual(found["synthetic cases wheel"]["whole pass"].text, "16% cheaper")

    def test_the_values_of_a_sweep_are_never_pooled(self):
        changed = catalogue_with(churn={"parameters": {"working_set": 0}, "varies": "churn"},
                                 reset={"parameters": {"working_set": 4 << 20}, "varies": "churn"})
        run = self.run_of(rows("churn", {"wheel": 10, "heap": 20}, [10], jitter=0)
                          + rows("reset", {"wheel": 10, "heap": 5}, [10], jitter=0),
                          catalogue=changed)
        found = table(run, "ranking-polled")
        self.assertEqual([found[f"working set {size} heap aetimers"]["synthetic work"].text
                          for size in ("0", "4M")], ["2.00× slower", "2.00× faster"])


class Workloads(InFolder):
    def test_a_shared_poll_does_not_make_more_timers_look_cheaper(self):
        saved = [row for n in SIZES for row in rows(
            "churn", {"wheel": 20 + 800 / min(n, 256)}, [n], jitter=0, operations=min(n, 256),
            passes=1)]
        [figure] = commands.document(self.run_of(saved)).figures()
        self.assertEqual([(panel.label, drawn(panel)["wheel"]) for panel in figure.panels], [
            ("time of a pass", [820, 1000, 2800]), ("time for each operation", [23.1, 23.1])])

    def test_a_percentile_needs_enough_samples_and_a_late_client_is_marked(self):
        saved = rows("live-5000", {"wheel": 1}, [10], latency_p99_ns=80_000, latency_p999_ns=1e6,
                     requests=999)
        saved[3]["client_kept_up"] = 0
        self.assertEqual([texts(row) for row in table(self.run_of(saved), "live-5000").values()],
                         [{"wheel": "80.0; client fell behind"}])

    def test_an_axis_has_a_few_ticks_however_far_its_values_reach(self):
        for most in 190, 200, 400, 1500, 3000, 9000, 20_000:
            run = self.run_of(rows("churn", {"wheel": 190, "heap": most}, [10, 100], jitter=0))
            [axes] = commands.document(run).figures()[0].drawing().axes
            low, high = axes.get_ylim()
            self.assertIn(sum(low <= tick <= high for tick in axes.get_yticks()), range(2, 6), most)

    def test_names_have_looks_of_their_own(self):
        names = ["list", "libev", "rbtree", "lawn", "mine-arity-2", "mine-arity-4", "mine-arity-8"]
        self.assertEqual(len({str(plots.look(name)) for name in names}), len(names))


class Advice(InFolder):
    def advice(self, saved_rows):
        return " ".join(advice.section(self.run_of(saved_rows)).answers)

    def test_the_default_wins_every_tie(self):
        for seed in range(5):
            costs = {"wheel": 10_300, "twin": 10_800, "heap": 10_000}
            saved = rows("replay", costs, [10], seed=seed)
            self.assertRegex(self.advice(saved), "keep wheel.*-Dtimer=wheel$")

    def test_a_lead_must_matter_and_be_noticeable(self):
        for wheel, heap, text in [
                (500, 200, r"use heap\. heap is 2.50 times faster than wheel.* 5.00% .*=heap$"),
                (500, 450, "keep wheel.* No other is faster by enough to matter.*=wheel$"),
                (50, 20, "keep wheel.* heap is 2.50 times faster.* at most 0.500% .*=wheel$")]:
            saved = rows("replay", {"wheel": wheel, "heap": heap}, [10], jitter=0)
            self.assertRegex(self.advice(saved), text)

    def test_it_quotes_the_real_loop_where_that_was_measured(self):
        costs = {"wheel": 350, "heap": 360}
        self.assertIn("3.50% of a core (dns), in a real loop", self.advice(
            corpus_rows({"wheel": 1, "heap": 2}) + corpus_rows(costs, "polled-", jitter=0)))

    def test_only_traces_and_scenarios_give_advice(self):
        costs = {"list": 9e6, "heap": 10, "wheel": 20}
        self.assertEqual(self.advice(rows("churn", costs) + rows("nearest", costs)), "")
        self.assertEqual(self.advice(rows("idle-8", costs, [10], jitter=0)),
                         "For these scenarios, use heap. heap is 2.00 times faster than wheel. "
                         "The meson option: -Dtimer=heap")

    def test_a_strategy_that_did_not_finish_is_not_advised(self):
        self.assertRegex(self.advice(corpus_rows({"sorted": 1, "wheel": 5000})
                                     + absent("corpus-dns/sorted/12", "skipped: too slow")),
                         "missing for sorted.*-Dtimer=wheel")
