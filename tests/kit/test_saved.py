"""Opening saved runs: released ones, damaged ones, parts of one, and several together."""

import copy
import json
import random
from pathlib import Path

from kit import Refusal, store
from kit.analysis import combine, commands, compare, runs
from synthetic import InFolder, absent, catalogue_with, corpus_rows, rows, table, texts

RELEASED = Path(__file__).with_name("format-1.json")
PUBLISHED = sorted(Path(__file__).parents[2].glob(f"docs/runs/*/{store.PUBLISHED}"))
DAMAGES_TRIED = 100  # A report takes a tenth of a second.


class Released(InFolder):
    def test_every_stored_run_opens_whole_and_gives_a_report(self):
        self.assertTrue(PUBLISHED)
        for path in *RELEASED.parent.glob("format-*"), *PUBLISHED:
            with self.subTest(path):
                run = runs.load(path)
                self.assertEqual(sorted(run.samples.real_time.fillna(0)),
                                 sorted(row["real_time"] for row in store.read(path)[2]))
                self.assertTrue(commands.document(run).tables())

    def test_the_migration_gives_roles_traits_and_the_shape(self):
        saved = json.loads(RELEASED.read_text().replace("/list/", "/pairing/"))
        saved["context"]["ae_manifest"]["strategies"].append("pairing")
        saved["context"]["ae_manifest"]["missing_peers"] = ["libuv"]
        (self.folder / "results.json").write_text(json.dumps(saved))
        run = runs.load(self.folder)
        self.assertEqual((run.with_trait("default"), run.names("outside")), ("wheel", ["pairing"]))
        replay = run.where("workload == 'replay'").samples.iloc[0]
        self.assertEqual((replay.kind, replay.trace_rows), ("polled", 7208))
        self.assertIn("package is libuv1-dev", " ".join(commands.document(run).warnings))


def _paths(value, path=()):
    """The path to every part of a JSON value, taking the first entry of a list for them all."""
    if path:
        yield path
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from _paths(value[key], (*path, key))


class Damage(InFolder):
    def load(self, text):
        (self.folder / "results.json").write_text(text)
        return runs.load(self.folder)

    def test_each_gets_its_cause(self):
        whole = RELEASED.read_text()

        def with_rows(*changed):
            return json.dumps(json.loads(whole) | {"benchmarks": changed})

        row = rows("churn", {"list": 5}, [1], repetitions=1)[0]
        for text, cause in [
                ("", "not JSON"), (whole[:len(whole) // 2], "not JSON"), ("[]", "did not write"),
                ('{"context": {}, "benchmarks": []}', "did not write"),
                (whole.replace('"format": 1', '"format": 2'), "format 2.*newer"),
                (whole.replace('"strategies"', '"other"'), "lacks 'strategies'"),
                (whole.replace('"list",', "7,"), "not a case of its catalogue"),
                (with_rows(7), "not a case"), (with_rows(row, row), "twice"),
                (with_rows(row | {"real_time": "5"}), "not a case"),
                (with_rows(row | {"real_time": float("nan")}), "no time"),
                (with_rows(row | {"real_time": 1e-300}), "impossible real_time"),
                (with_rows(row | {"instructions": 1e300}), "impossible instructions"),
                (with_rows(row | {"time_unit": "ms"}), "not a case"),
                (with_rows(row | {"name": "../list/1"}), "not a case")]:
            with self.subTest(cause), self.assertRaisesRegex(Refusal, cause):
                self.load(text)

    def test_any_wrong_value_anywhere_gives_a_message_or_a_report(self):
        new = self.saved(rows("replay", {"wheel": 5, "list": 9, "libev": 7}, [10], 2, disturbed=0,
                              timed_share=1, visits=1), busy=0.1, inputs={"trace": "a"})
        released = json.loads(RELEASED.read_text())
        del released["benchmarks"][9:], released["context"]["caches"]
        released["context"]["ae_manifest"]["workloads"] = {"replay": "A row"}
        wrong_values = None, 0, -1, 1e-300, 10**400, "", "nan", [7], {"a": None}
        damages = [(saved, path, wrong) for saved in (
            released, json.loads((new / "results.json").read_text()))
            for path in _paths(saved) for wrong in wrong_values]
        for saved, (*parents, key), wrong in random.Random(1).sample(damages, DAMAGES_TRIED):
            place = damaged = copy.deepcopy(saved)
            for parent in parents:
                place = place[parent]
            place[key] = wrong
            with self.subTest(path=(*parents, key), wrong=wrong):
                try:
                    commands.document(self.load(json.dumps(damaged)))
                except Refusal as refusal:
                    self.assertIn("results.json", str(refusal))


class Selection(InFolder):
    def setUp(self):
        super().setUp()
        costs = {"list": 9, "sorted": 5, "wheel": 2, "twin": 2}
        self.whole = self.run_of(rows("nearest", costs) + rows("churn", costs) + corpus_rows(costs)
                                 + corpus_rows(costs, "polled-") + rows("idle-8", costs, [100]))

    def test_a_part_keeps_its_noise_floor_its_controls_and_its_traces(self):
        run = combine.select(self.whole, ["core", "corpus-dns"], ["list", "sorted"], [100])
        self.assertEqual(set(zip(run.samples.workload, run.samples.n)), {
            ("corpus-dns", 12), ("polled-corpus-dns", 12), ("nearest", 0), ("nearest", 100),
            ("churn", 0), ("churn", 100)})
        self.assertEqual((run.names(), run.noise), (["list", "sorted"], self.whole.noise))

    def test_what_the_run_lacks_is_refused_with_what_it_has(self):
        for asked, message in [((["chrun"], [], []), "'chrun'.*churn"),
                               (([], ["heap"], []), "'heap'.*list, sorted, wheel$"),
                               (([], [], [5]), "--sizes: 5 .* 1000,"),
                               (([], ["list"], [], "wheel"), "--baseline: 'wheel'"),
                               ((["idle-8"], [], [10]), "selects no case")]:
            with self.subTest(asked), self.assertRaisesRegex(Refusal, message):
                combine.select(self.whole, *asked)


class Several(InFolder):
    def churn(self, wheel, heap, context=None, **manifest):
        return self.run_of(rows("churn", {"wheel": wheel, "heap": heap}, [10], 3, jitter=0),
                           context, **manifest)

    def test_runs_of_one_machine_are_pooled_and_stay_paired(self):
        run = combine.by_machine([self.churn(10, 20), self.churn(40, 80, seed=4)])
        time = table(run, "churn")["10"]["heap"].estimate
        ratio = table(run, "churn-ratios")["10"]["heap"].estimate
        self.assertEqual((round(time.value), time.count), (40, 6))
        self.assertAlmostEqual(ratio.high, 2)

    def test_a_result_replaces_a_skip_and_a_failure_replaces_a_result(self):
        run = combine.by_machine([self.churn(10, 20), self.run_of(
            absent("churn/heap/10", "skipped: x") + absent("churn/wheel/10", "failed: y"))])
        self.assertEqual(texts(table(run, "churn")["10"]), {"heap": "20.0", "wheel": "failed"})

    def test_other_code_other_work_and_the_same_seeds_are_not_pooled(self):
        def replay(host="one", **changes):
            return self.run_of(rows("replay", {"wheel": 5}, [10]), {"host_name": host},
                               catalogue=catalogue_with(replay=changes))

        for both, cause in [
                ([self.churn(1, 2, sources="a"), self.churn(1, 2, sources="b")], "in sources"),
                ([self.churn(1, 2, {"ae_durations": n}) for n in "03"], "in durations"),
                ([replay(), replay(shape={"rows": 5})], "another trace"),
                ([replay(), replay(traits=["recorded", "stub-poll"])], "another way to measure"),
                ([replay(), replay("two", traits=["recorded", "stub-poll"])], "another way"),
                ([self.churn(1, 2), self.churn(3, 4, seed=3)], "the seed 3")]:
            with self.subTest(cause), self.assertRaisesRegex(Refusal, cause):
                combine.by_machine(both)

    def test_machines_stand_side_by_side(self):
        run = combine.by_machine([self.churn(10, 20), self.churn(100, 400, cpu="B"),
                                  self.churn(10, 50, {"host_name": "two"})])
        self.assertEqual(texts(table(run, "ranking-polled")["heap aetimers"]), {
            "synthetic work on one (A)": "2.00× slower",
            "synthetic work on one (B)": "4.00× slower",
            "synthetic work on two": "5.00× slower"})

    def test_a_comparison_finds_the_change_and_warns_of_other_settings(self):
        document = compare.document(self.churn(50, 100, {"ae_durations": "0"}),
                                    self.churn(50, 200, {"ae_durations": "3"}))
        self.assertEqual([texts(row.cells)["change"] for row in document.tables()[0].rows],
                         ["2.00× slower", "1.00× faster; tie"])
        self.assertIn("differ in durations", document.warnings[0])

    def test_a_comparison_leaves_out_what_was_measured_in_another_way(self):
        new = self.run_of(rows("replay", {"wheel": 20}, [205]) + rows("nearest", {"list": 9}, [10]))
        document = compare.document(runs.load(RELEASED), new)
        self.assertRegex(document.warnings[0], "^replay is left out: .* another way to measure")
        self.assertIn("Of 1 timed case", document.sections[0].answers[0])
