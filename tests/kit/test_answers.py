"""What the report concludes: the answer, the scores, the winners, the advice and our targets."""

import json

from kit import Refusal
from kit.analysis import advice, combine, console, estimates, explain, overhead, question, report
from kit.analysis import results, scores, synthetic as synthetic_scores, targets, traffic, winners
from synthetic import (BATCH_SIZES, CASES, TRACES, InFolder, absent, catalogue_with, cells,
                       corpus_rows, overhead_rows, rows, table, whole_run)


class Traffic(InFolder):
    # Against libev's 80 ns, the wheel's three traces give 8, 4 and 2.
    COSTS = {"libev": 80, "wheel": lambda n: 10 if n < 100 else 20 if n < 1000 else 40,
             "classic-calls": 160, "list": lambda n: 10 * n}

    def section(self, saved_rows):
        run = self.run_of(saved_rows)
        return traffic.section(run, scores.recorded(run)[0])

    def test_the_score_with_its_worst_trace_the_real_poll_and_the_share_of_a_core(self):
        section = self.section(corpus_rows(self.COSTS, jitter=0)
                               + corpus_rows({"libev": 300, "wheel": 200}, "polled-", jitter=0))
        self.assertRegex(section.paragraphs[0],
                         r"stubbed, wheel is 4\.0 times faster than libev\. With the real poll it "
                         r"is 1\.5 times faster .* 0\.10% of a core under wheel")
        self.assertEqual(table([section], "corpus-score")["wheel"]["worst trace"],
                         "nginx-proxy-10000")
        self.assertEqual(table([section], "corpus-score")["classic-calls"]["score"],
                         "2.00 times slower (2.00 to 2.00)")
        self.assertEqual(table([section], "corpus-polled-share")["dns"]["wheel"],
                         "2.00 (2.00 to 2.00)")

    def test_a_worst_case_that_is_not_clear_says_so(self):
        costs = {"libev": 80, "wheel": lambda n: 80 if n < 100 else 20}
        run = self.run_of(corpus_rows(costs) + rows("churn", costs | {"wheel": 80}, BATCH_SIZES))
        sections = [traffic.section(run, scores.recorded(run)[0]), synthetic_scores.section(run)]
        for name in ("corpus-score", "score"):
            self.assertRegex(table(sections, name)["wheel"]["worst"], "tie|inconclusive")

    def test_a_score_that_lacks_a_trace_says_so(self):
        section = self.section(corpus_rows(self.COSTS) + absent("corpus-dns/list/12", "skipped: x"))
        self.assertIn("on 2 of 3 traces", table([section], "corpus-score")["list"]["score"])

    def test_a_users_trace_has_its_own_score_and_shape(self):
        section = self.section(corpus_rows(self.COSTS) + rows("replay", self.COSTS, [10], jitter=0))
        self.assertIn("wheel is 8.0 times faster", section.paragraphs[0])
        shape = table([section], "traces-shape")["replay.csv"]
        self.assertEqual([shape[key] for key in ("seconds", "distinct delays", "moved")],
                         ["10.0", "3", "49.0%"])

    def test_a_users_traces_go_by_their_files_names_and_count_by_their_cost(self):
        catalogue = catalogue_with(replay={"shape": {"file": "a/生产.csv", "rows": 1e6}})
        catalogue["workloads"] += [
            {"name": f"replay-{place}", "traits": ["recorded", "stub-poll"],
             "shape": {"file": f"{place}/app.csv", "rows": 14, "duration_ns": 5}} for place in "bc"]
        run = self.run_of(rows("replay", {"wheel": 20, "sorted": 21, "libev": 40}, [10], jitter=0)
                          + rows("replay-b", {"wheel": 90, "sorted": 9, "libev": 9}, [1], jitter=0),
                          catalogue=catalogue)
        sections = report.document(run).summary
        self.assertEqual(list(table(sections, "traces-times")), ["生产.csv", "b/app.csv"])
        self.assertEqual(list(table(sections, "advice")), ["生产.csv", "b/app.csv"])
        self.assertRegex(table(sections, "traces-score")["wheel"]["score"], "^2.00 times faster")
        self.assertIn("keep wheel", advice.section(run).paragraphs[0])

    def test_held_out_traces_come_before_the_corpus_which_is_marked(self):
        catalogue = catalogue_with(**{name: {"traits": ["held-out", *traits]} for name, traits in (
            ("corpus-dns", ["recorded", "stub-poll"]), ("overhead-busy-corpus-dns", ["overhead",
                                                                                     "busy"]),
            ("overhead-sleeping-corpus-dns", ["overhead", "sleeping"]))})
        saved = corpus_rows(self.COSTS) + overhead_rows({"wheel": 50, "libev": 99}, TRACES)
        sections = report.document(self.run_of(saved, catalogue=catalogue)).summary
        for text in sections[0].paragraphs + sections[1].paragraphs:
            self.assertRegex(text, "^On the held-out traces(?!.*tuned)")
        self.assertEqual([("tuned" in " ".join(each.notes), each.title) for each in sections[2:4]],
                         [(False, "Recorded traffic: the held-out traces"),
                          (True, "Recorded traffic: the corpus")])

    def test_any_baseline(self):
        (run,) = combine.select([self.run_of(corpus_rows(self.COSTS, jitter=0))], None, None, None,
                                "List")
        row = table(report.document(run).summary, "corpus-ratios")["dns"]
        self.assertEqual((row["wheel"], row["classic-calls"]),
                         ("12.0 times faster (12.0 to 12.0)", "1.33 times slower (1.33 to 1.33)"))
        self.assertEqual(self.run_of([], baseline="list").yardstick(["wheel", "list"]), "list")
        with self.assertRaisesRegex(Refusal, "no baseline 'heap'"):
            combine.select([run], None, None, None, "heap")

    def test_a_first_lap_is_marked(self):
        for counters in {"first_lap": 1}, {"slow": 1, "timed_share": 1}:
            section = self.section(rows("replay", {"list": 9}, [10], **counters)
                                   + rows("replay", {"wheel": 9}, [10], slow=0, timed_share=1))
            row = table([section], "traces-times")["replay.csv"]
            self.assertEqual(["first lap" in row[name] for name in ("list", "wheel")],
                             [True, False])

    def test_excerpts_and_a_missing_stub_are_marked(self):
        saved = (rows("replay", {"list": 9}, [10], timed_share=0.2)
                 + rows("replay", {"libuv": 9}, [10], real_poll=1))
        row = table([self.section(saved)], "traces-times")["replay.csv"]
        self.assertIn("timed on excerpts", row["list"])
        self.assertIn("real poll", row["libuv"])
        self.assertIn("stub under libuv", report.warnings(self.run_of(saved))[0])

    def test_the_question_is_answered(self):
        run = self.run_of(corpus_rows(self.COSTS, jitter=0) + rows(
            "nearest", {"list": lambda n: 200 + 4 * n, "wheel": 300}, jitter=0))
        search, recorded = question.section(run).paragraphs
        self.assertRegex(search, r"^The list is slower from 100 timers on\. With 10 it is not\. "
                                 "With 1,000,000, a pass takes 13,000 times as long")
        self.assertRegex(recorded, "wheel is 190 times faster than list")

    def test_a_cell_with_too_few_samples_decides_nothing(self):
        others = rows("nearest", {"list": lambda n: 100 + n, "skiplist": 100}, [1000, 1_000_000])
        for repetitions in 2, 5:
            saved = others + rows("nearest", {"list": 2.9e7}, [100_000], repetitions, jitter=0) + [
                row | {"real_time": (29.5e6, 3.8e6)[row["repetition_index"]]}
                for row in rows("nearest", {"skiplist": 1}, [100_000], 2)]
            document = report.document(self.run_of(saved))
            self.assertIn("slower from 1,000 timers on", document.summary[0].paragraphs[0])
            self.assertEqual(table(document.details, "nearest")["100,000"]["skiplist"],
                             "too few samples")

    def test_an_inconclusive_size_does_not_bound_the_answer(self):
        run = self.run_of(rows("nearest", {"list": lambda n: n, "wheel": 100}, [100, 1000], 3,
                               jitter=0.2))
        self.assertRegex(question.section(run).paragraphs[0],
                         "from 1,000 timers on. With 100, this run could not tell")

    def test_synthetic_scores(self):
        run = self.run_of(rows("idle-8", {"libev": 30, "wheel": 10}, [100, 500, 10_000], jitter=0)
                          + rows("churn", {"libev": 20, "wheel": 10}, jitter=0))
        self.assertRegex(synthetic_scores.section(run).paragraphs[0],
                         r"scenarios, wheel is 3\.0 times faster than libev\. On the batch .* 2\.0 "
                         r"times faster than libev \(on 3 of 12 cases")

    def test_no_name_is_special(self):
        def text(folder):
            return "\n".join(console.everything(report.document(results.load(folder))))

        folder = self.saved(whole_run())
        before, saved = text(folder), (folder / "results.json").read_text()
        # Each new name is as long as the old, so that the layout stays.
        names = {"wheel": "qqqqq", "list": "zzzz", "libev": "jjjjj", "nearest": "kkkkkkk",
                 "churn": "vvvvv"}
        for old, new in names.items():
            saved = saved.replace(old, new)
        (folder / "results.json").write_text(json.dumps(json.loads(saved)))
        after = text(folder)
        for old, new in names.items():
            after = after.replace(new, old)
        self.assertEqual(after, before)


class Advice(InFolder):
    def advice(self, saved_rows):
        return " ".join(advice.section(self.run_of(saved_rows)).paragraphs)

    def test_the_default_wins_every_tie(self):
        for seed in range(20):
            saved = rows("replay", {"wheel": 103, "twin": 108, "heap": 100}, [10], seed=seed)
            self.assertRegex(self.advice(saved), "keep wheel.*-Dtimer=wheel$")
            self.assertRegex(table([winners.section(self.run_of(saved))], "advice")["replay.csv"][
                "as recorded"], r"^wheel \(tie with heap\)")

    def test_no_other_strategy_wins_while_the_default_still_may(self):
        erratic = [row | {"real_time": (70, 240)[row["repetition_index"] % 2]}
                   for row in rows("churn", {"wheel": 1}, [10])]
        run = self.run_of(rows("churn", {"heap": 100, "sorted": 102}, [10], jitter=0) + erratic)
        self.assertEqual(table([winners.section(run)], "advice")["churn"]["10"],
                         "heap or wheel (inconclusive)")

    def test_a_clear_gain_is_a_share_of_a_core(self):
        text = self.advice(rows("replay", {"wheel": 500, "heap": 200}, [10], jitter=0))
        self.assertRegex(text, r"use heap\..* saves 3\.0% of a core against wheel\. "
                               "The meson option: -Dtimer=heap$")

    def test_no_change_is_advised_that_nobody_could_notice(self):
        self.assertRegex(self.advice(rows("replay", {"wheel": 50, "heap": 20}, [10], jitter=0)),
                         r"keep wheel.* heap would save 0\.30% of a core, which is too little")
        self.assertRegex(self.advice(rows("replay", {"list": 5, "sorted": 2}, [10], jitter=0)),
                         "no reason to change(?!.*-Dtimer)")

    def test_one_heavy_loss_outweighs_small_wins(self):
        times = {"sorted": (10, 7500, 20), "skiplist": (20, 10, 30), "list": (900, 900, 10)}
        text = self.advice(rows("churn", {name: lambda n, row=row: row[n - 1]
                                          for name, row in times.items()}, [1, 2, 3], jitter=0))
        self.assertRegex(text, r"and not wheel.* saves 5\.8% of a core against list.*=skiplist$")

    def test_advice_names_what_it_lacks_and_why_there_is_none(self):
        saved = [row | {"disturbed": "dns/heap" in row["name"]}
                 for row in corpus_rows({"wheel": 50, "heap": 20})]
        self.assertIn("This lacks dns (heap, disturbed", self.advice(saved))
        self.assertRegex(self.advice([row for row in saved if "dns" in row["name"]]),
                         "no advice.*heap, disturbed")

    def test_a_busy_machine_gives_a_marked_answer_from_processor_time(self):
        saved = [row | {"cpu_time": row["real_time"], "real_time": 5000, "disturbed": 1}
                 for row in rows("replay", {"wheel": 500, "heap": 200}, [10], jitter=0)]
        document = report.document(self.run_of(saved))
        self.assertRegex(self.advice(saved), "use heap.* saves 3.0%")
        self.assertRegex(document.warnings[0], "2 cases had to be timed by processor time")
        self.assertEqual(table(document.summary, "traces-times")["replay.csv"]["heap"],
                         "200 (200 to 200; busy machine)")

    def test_a_strategy_that_could_not_finish_a_case_is_not_advised(self):
        text = self.advice(rows("churn", {"sorted": 1, "wheel": 5}, [10])
                           + rows("churn", {"wheel": 5}, [100])
                           + absent("churn/sorted/100", "skipped: too slow"))
        self.assertIn("-Dtimer=wheel", text)

    def test_an_outside_strategy_is_compared_and_its_wins_are_listed(self):
        saved = rows("churn", {"lawn": lambda n: n, "wheel": 20, "heap": 30}, [10, 40], jitter=0)
        self.assertRegex(self.advice(saved), r"lawn is not built in. It is level .*-Dtimer=wheel$")
        section = winners.section(self.run_of(saved))
        self.assertEqual(table([section], "advice")["churn"]["10"], "lawn (2.00x as fast as wheel)")
        self.assertEqual([list(map(str, row)) for row in section.tables[1].rows],
                         [["churn", "10", "lawn", "2.00 times slower (2.00 to 2.00)"]])


class Overhead(InFolder):
    COSTS = {"wheel": 100, "libev": 300, "ivykis": 50}

    def test_the_headline_the_peers_and_the_whole_pass(self):
        section = overhead.section(self.run_of(overhead_rows(self.COSTS, CASES | TRACES, noise=0)))
        self.assertRegex(section.paragraphs[0], r"corpus, busy, wheel has 3\.0 times less overhead "
                         "than libev. That makes a whole pass 20% cheaper. .*tuned on")
        self.assertEqual([cell.text for cell in section.tables[0].rows[4]][:4],
                         ["ivykis", "corpus, busy", "2.00 times more", "2.00 times more"])
        self.assertEqual(section.tables[0].rows[4][-1].text, "6.7% dearer")
        row = table([section], "overhead-cases-times")["sleeping-one, 1"]
        self.assertEqual((row["bare pass"], row["wheel"]), ("7.50 us", "100 (100 to 100)"))

    def test_an_added_strategy_has_its_own_answer(self):
        section = overhead.section(self.run_of(
            overhead_rows(self.COSTS | {"lawn": 150}, {"replay": 10}, noise=0)))
        self.assertRegex(section.paragraphs[1], r"your trace, sleeping, lawn has 2\.0 times less")
        self.assertRegex(table([section], "overhead-each")["lawn"]["whole pass"], "^15% cheaper")

    def test_more_sizes_do_not_make_up_for_a_missing_case(self):
        run = self.run_of([row for n in (1, 10, 100, 1000)
                           for row in overhead_rows(self.COSTS, {"one": n})])
        self.assertIn("on 8 of 14 cases", overhead.section(run).paragraphs[0])

    def test_it_stays_out_of_everything_else(self):
        def others(saved_rows):
            document = report.document(self.run_of(saved_rows))
            del document.details[-2:]  # The method and the manifest.
            document.summary = [each for each in document.summary if "add to" not in each.title]
            return console.everything(document)

        saved = rows("churn", {"wheel": 5, "twin": 5, "list": 50, "libev": 9}, [10, 100])
        self.assertEqual(others(saved), others(saved + overhead_rows(
            {"wheel": 900, "twin": 90, "list": 1, "libev": 9}, CASES | TRACES)))

    def test_an_overhead_near_zero_gives_no_ratio_or_a_marked_one(self):
        def row(*overheads):
            saved = overhead_rows({"libev": 300}, {"one": 1}, 3) + [
                each | {"overhead_ns": overheads[each["repetition_index"]]}
                for each in overhead_rows({"wheel": 0}, {"one": 1}, 3)]
            return table([overhead.section(self.run_of(saved))], "overhead-cases-ratios")[
                "busy-one, 1"]["wheel"]

        for overheads in (0, 0, 0), (-9, -5, 2), (-30, 0, 31):
            self.assertEqual(row(*overheads), "overhead near zero")
        self.assertRegex(row(-1, 40, 51), r"^10 times less \(.*overhead near zero")


class Counts(InFolder):
    def test_a_case_without_counts_gives_the_reason(self):
        run = self.run_of(rows("churn", {"heap": 5}, [10], 1, instructions=120, visits=0)
                          + rows("churn", {"libev": 5}, [10], 1, instructions=99)
                          + rows("churn", {"sorted": 5}, [10], 1, uncounted="it takes too long"))
        self.assertEqual([list(map(str, row[1:])) for row in explain.table(run, "churn").rows],
                         [["sorted", "not counted", "not counted", "it takes too long"],
                          ["heap", "120", "0.00", ""], ["libev", "99.0", "not counted", ""]])

    def test_the_corpus_has_the_mean_of_its_traces(self):
        run = self.run_of(whole_run())
        found = cells(explain.suite_table(run, scores.traces(run, "corpus")))["list"]
        self.assertEqual(found["entries visited"], f"{round(sum(TRACES.values()) / 3, -1):,.0f}")


class Targets(InFolder):
    def targets(self, saved_rows):
        return cells(targets.table(self.run_of(saved_rows)))

    def batches(self, sizes):
        wheel = {"churn": 25, "reset": 25, "touch": 25, "fire": 100}
        return self.targets([row for workload, time in wheel.items() for row in rows(
            workload, {"libev": 100, "wheel": time, "heap": 125}, sizes, jitter=0)])

    def test_targets_follow_the_scores(self):
        found = self.batches(BATCH_SIZES)
        self.assertRegex(found["Score of wheel on the batch workloads"]["measured"], r"^2\.83 ")
        self.assertEqual([found[what]["verdict"] for what in (
            "Score of wheel on the batch workloads",
            "Score of wheel on the batch workloads, at worst",
            "Score of heap on the batch workloads", "Score of wheel on the corpus")],
            ["Met.", "Missed.", "Missed.", "Not measured."])

    def test_overhead_targets(self):
        found = self.targets(overhead_rows({"wheel": 100, "libev": 250, "ivykis": 60},
                                           CASES | TRACES, noise=1))
        self.assertEqual([row["verdict"] for what, row in found.items()
                          if what.startswith("Overhead") and "held-out" not in what],
                         ["Missed.", "Met.", "Missed.", "Missed.", "Met.", "Met.", "Met."])

    def test_a_partial_score_says_so(self):
        self.assertEqual(self.batches([1000])["Score of wheel on the batch workloads"]["verdict"],
                         "Met. 4 of the 12 cases were measured.")

    def test_an_interval_across_the_target_leaves_it_open(self):
        self.assertEqual(targets.verdict([estimates.geometric_mean([1.9, 2.3])], 2), "Likely met.")
        self.assertEqual(targets.verdict([estimates.geometric_mean([1.9])], 2), "Likely missed.")

    def test_memory_targets_leave_out_the_callers_ids(self):
        found = list(self.targets(rows(
            "resident", {"wheel": 1}, [1_000_000], handle_bytes=8, resident_bytes_per_timer=70,
            resident_churned_bytes_per_timer=108, resident_ended_bytes_per_timer=13)).values())
        self.assertEqual([row["verdict"] for row in found[-5:-2]], ["Met.", "Missed.", "Met."])
        self.assertEqual(found[-3]["measured"], "5.0%")

    def test_one_hiccup_does_not_decide_a_stall(self):
        for arm_ns, verdict in (([4e6], "Likely missed."), ([4e6, 1e5, 1e5], "Likely met."),
                                ([1e5] * 3, "Met."), ([4e6] * 3, "Missed.")):
            found = self.targets([
                row | {"worst_arm_ns": arm_ns[row["repetition_index"]], "worst_cancel_ns": 10}
                for row in rows("stall-equal", {"wheel": 1}, [1_000_000], len(arm_ns))])
            self.assertEqual(list(found.values())[-2]["verdict"], verdict)
