"""Opening saved runs: released ones, damaged ones, parts of one, and several together."""

import copy
import csv
import json
import re
from pathlib import Path

from kit import Refusal
from kit.analysis import combine, compare, console, machines, plots, report, results, samples
from kit.case import Case
from kit.analysis.catalogue import Implementation
from synthetic import InFolder, absent, catalogue_with, corpus_rows, rows, table

RELEASED = Path(__file__).with_name("format-1.json")


class Released(InFolder):
    def test_every_row_of_a_released_run_is_there(self):
        run, saved = results.load(RELEASED), json.loads(RELEASED.read_text())["benchmarks"]
        for row in saved:
            case = Case.parse(row["name"])
            if "error_message" in row:
                self.assertEqual(run.reasons[case], row["error_message"])
            elif case in run.reasons:
                self.assertRegex(run.reasons[case], "^too few samples")
            elif case.implementation != "twin":
                self.assertEqual(run.samples(case, "real_time")[row["repetition_index"]],
                                 row["real_time"])
        self.assertEqual(run.noise.cases, 4)

    def test_every_row_of_either_release_is_in_the_samples(self):
        for path in RELEASED, RELEASED.with_name("format-1.1.json"):
            run = results.load(path)
            text = samples.as_csv(run.catalogue, samples.judged(run.catalogue, run.rows))
            self.assertEqual(
                [float(row["real_time"] or 0) for row in csv.DictReader(text.splitlines())],
                [row["real_time"] for row in json.loads(path.read_text())["benchmarks"]])

    def test_the_environment_is_shown(self):
        run = self.run_of([], environment={"CC": "clang"})
        self.assertEqual(table(report.document(run).details, "manifest")["CC"]["value"], "clang")

    def test_the_migration_gives_roles_traits_and_the_shape(self):
        run = results.load(RELEASED)
        catalogue = run.catalogue
        self.assertEqual((catalogue.default, catalogue.baseline, catalogue.reference),
                         ("wheel", "list", "libev"))
        self.assertEqual([run.workloads(trait) for trait in ("recorded", "search", "probe")],
                         [["replay"], ["nearest"], ["memory"]])
        self.assertEqual(catalogue.workloads["replay"].shape["rows"], 7208)
        self.assertEqual(catalogue.workloads.keys(), run.sources[0].manifest["workloads"].keys())

    def test_an_own_strategy_and_a_missing_peer_survive(self):
        saved = json.loads(RELEASED.read_text().replace("/list/", "/pairing/"))
        saved["context"]["ae_manifest"]["strategies"].append("pairing")
        saved["context"]["ae_manifest"]["missing_peers"] = ["libuv"]
        (self.folder / "results.json").write_text(json.dumps(saved))
        run = results.load(self.folder)
        self.assertEqual(run.implementations(roles=["outside"]), ["pairing"])
        self.assertIn("package is libuv1-dev", " ".join(console.everything(report.document(run))))

    def test_a_missing_peer_is_named_only_if_the_run_wanted_it(self):
        run = self.run_of(rows("nearest", {"list": 9}, [10]))
        for name in ("wanted", "unasked"):
            run.catalogue.implementations[name] = Implementation(name, "missing")
        run.sources[0].manifest["missing_peers"] = ["wanted"]
        text = " ".join(console.everything(report.document(run)))
        self.assertEqual(re.findall(r"(\w+) was missing", text), ["wanted"])

    def test_a_comparison_says_that_the_released_replay_had_the_real_poll(self):
        new = self.run_of(rows("replay", {"wheel": 20}, [205]) + rows("nearest", {"list": 9}, [10]))
        document = compare.document(results.load(RELEASED), new)
        self.assertRegex(document.warnings[0], "^replay differs: it had the real poll in the old")
        self.assertIn("Of 1 timed case,", document.summary[0].paragraphs[0])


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
        return results.load(self.folder)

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
                (whole.replace('"sorted",', "7,"), "name cannot be 7"),
                (with_rows(7), "not a case"), (with_rows(row, row), "twice"),
                (with_rows(row | {"real_time": "5"}), "not a case"),
                (with_rows(row | {"real_time": float("nan")}), "time nan"),
                (with_rows(row | {"real_time": 1e-300}), "time 1e-300"),
                (with_rows(row | {"instructions": 1e300}), r"instructions 1e\+300"),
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
        for saved in released, json.loads((new / "results.json").read_text()):
            for *parents, key in _paths(saved):
                for wrong in None, 0, -1, 1e-300, 10**400, "", "nan", [7], {"a": None}:
                    place = damaged = copy.deepcopy(saved)
                    for parent in parents:
                        place = place[parent]
                    place[key] = wrong
                    with self.subTest(path=(*parents, key), wrong=wrong):
                        try:
                            report.document(self.load(json.dumps(damaged)))
                        except Refusal as refusal:
                            self.assertIn("results.json", str(refusal))


class Selection(InFolder):
    def setUp(self):
        super().setUp()
        costs = {"list": 9, "sorted": 5, "wheel": 2, "twin": 2}
        self.whole = self.run_of(rows("nearest", costs) + rows("churn", costs) + corpus_rows(costs)
                                 + corpus_rows(costs, "polled-") + rows("idle-8", costs, [100]))

    def test_a_part_keeps_its_noise_floor_its_looks_its_controls_and_its_traces(self):
        (run,) = combine.select([self.whole], ["core", "corpus-dns"], ["List", "sorted"], [100])
        self.assertEqual(run.workloads(), ["corpus-dns", "polled-corpus-dns", "nearest", "churn"])
        self.assertEqual((run.implementations(), run.sizes("nearest")),
                         (["list", "sorted"], [0, 100]))
        self.assertEqual(run.noise, self.whole.noise)
        self.assertEqual(plots.look(run.catalogue, "sorted"),
                         plots.look(results.load(RELEASED).catalogue, "sorted"))

    def test_what_the_run_lacks_is_refused_with_what_it_has(self):
        for asked, message in [((["chrun"], None, None), "'chrun'.*churn"),
                               ((None, ["heap"], None), "'heap'.*list, sorted, wheel$"),
                               ((None, None, [5]), "size 5.* 1000,"),
                               ((["idle-8"], None, [10]), "selects no case")]:
            with self.subTest(asked), self.assertRaisesRegex(Refusal, message):
                combine.select([self.whole], *asked)


class Several(InFolder):
    def churn(self, wheel, heap, context=None, **manifest):
        return self.run_of(rows("churn", {"wheel": wheel, "heap": heap}, [10], 3, jitter=0),
                           context, **manifest)

    def test_runs_of_one_machine_are_pooled_and_stay_paired(self):
        (run,) = combine.by_machine([self.churn(10, 20), self.churn(40, 80)])
        case = Case("churn", "heap", 10)
        self.assertEqual((round(run.time(case).value), run.time(case).count), (40, 6))
        self.assertAlmostEqual(run.ratio(case, "wheel").high, 2)

    def test_a_result_replaces_a_skip_and_a_failure_replaces_a_result(self):
        run = combine.merge([self.churn(10, 20), self.run_of(
            absent("churn/heap/10", "skipped: x") + absent("churn/wheel/10", "failed: y"))])
        self.assertEqual(run.reasons, {Case("churn", "wheel", 10): "failed: y"})
        self.assertEqual(list(run.counters), [Case("churn", "heap", 10)])

    def test_other_code_other_work_and_the_same_run_are_not_pooled(self):
        def replay(**manifest):
            return self.run_of(rows("replay", {"wheel": 5}, [10]), **manifest)

        other_trace = catalogue_with(replay={"shape": {"rows": 5}})
        for runs, cause in [
                ([self.churn(1, 2, sources="a"), self.churn(1, 2, sources="b")], "in sources"),
                ([self.churn(1, 2, {"ae_durations": n}) for n in "03"], "in durations"),
                ([replay(), replay(catalogue=other_trace)], "another trace"),
                ([self.churn(1, 2), self.churn(1, 2)], "the same run")]:
            with self.subTest(cause), self.assertRaisesRegex(Refusal, cause):
                combine.by_machine(runs)

    def test_machines_stand_side_by_side_as_ratios(self):
        runs = combine.by_machine([self.churn(10, 20), self.churn(100, 400, cpu="B"),
                                   self.churn(10, 50, {"host_name": "two"})])
        row = table(machines.document(runs).details, "churn")["10"]
        self.assertEqual([row[f"machine {place}"][:5] for place in (1, 2, 3)],
                         ["2.00 ", "4.00 ", "5.00 "])

    def test_a_comparison_finds_the_change_and_warns_of_other_work(self):
        document = compare.document(self.churn(50, 100, {"ae_durations": "0"}),
                                    self.churn(50, 200, {"ae_durations": "3"}))
        self.assertEqual(table(document.details, "churn")["10"], {
            "n": "10", "heap": "2.00 (2.00 to 2.00; slower)", "wheel": "1.00 (1.00 to 1.00; tie)"})
        self.assertIn("differ in durations", document.warnings[0])
