"""Sweeps of a parameter or a macro, variants of a strategy, and the tails on traces."""

import copy
import csv

from kit.analysis import combine, console, machines, publish, report
from synthetic import CATALOGUE, InFolder, TRACES, absent, corpus_rows, rows, table


def varied(*values, only="corpus"):
    """The catalogue with those workloads once for each value, as NAME-0, NAME-1 and so on."""
    changed = copy.deepcopy(CATALOGUE)
    changed["workloads"] += [
        entry | {"name": f"{entry['name']}-{place}", "varies": entry["name"], "parameters": value}
        | {key: f"{entry[key]}-{place}" for key in entry if key.endswith("_from")}
        for entry in changed["workloads"] if only in entry["name"]
        for place, value in enumerate(values)]
    return changed


def at(place, saved_rows):
    return [row | {"name": row["name"].replace("/", f"-{place}/", 1)} for row in saved_rows]


def sections(run):
    document = report.document(run)
    return document.summary + document.details


def plots(run):
    return {plot.name: plot for section in sections(run) for plot in section.plots}


class Parameters(InFolder):
    def scaled(self, more=(), **manifest):
        return self.run_of(
            at(0, corpus_rows({"list": 200, "wheel": 50, "libev": 100}, "polled-", jitter=1e-5))
            + at(1, corpus_rows({"list": 900, "wheel": 25, "libev": 100}, "polled-", jitter=1e-5))
            + list(more), catalogue=varied({"scale": 1}, {"scale": 10}), **manifest)

    def test_values_are_never_pooled(self):
        run = self.scaled()
        found = table(sections(run), "sweep-corpus-polled")
        self.assertRegex(found["scale 1"]["wheel"], r"^2\.00 times faster")
        self.assertRegex(found["scale 10"]["wheel"], r"^4\.00 times faster")
        self.assertRegex(table(sections(run), "corpus-polled-score-scale-10")["list"]["score"],
                         r"^9\.00 times slower")
        beside = table(machines.document([run, self.scaled(cpu="B")]).summary,
                       "corpus-polled-machines")
        self.assertRegex(beside["wheel"]["machine 2, scale 10"], r"^4\.00 times faster")
        with open(run.sources[0].path.with_name("samples.csv")) as file:
            self.assertEqual({row["scale"] for row in csv.DictReader(file)}, {"1", "10"})

    def test_a_trace_has_its_time_for_a_pass_and_its_share(self):
        # A pass has ten rows, and 100 ns for each row is 1% of a core.
        found = sections(self.scaled())
        self.assertRegex(table(found, "sweep-corpus-polled-times")["dns"]["list"], "^9,000 ")
        self.assertRegex(table(found, "sweep-corpus-polled-share")["dns"]["list"], r"^9\.00 ")

    def test_the_plot_is_against_the_parameter_and_leaves_out_a_partial_mean(self):
        run = self.scaled(at(1, absent("polled-corpus-dns/list/12", "skipped: too slow")))
        (axes,) = plots(run)["scale-corpus-polled"].draw().axes
        self.assertEqual([each.get_text() for each in axes.get_xticklabels()], ["1", "10"])
        self.assertEqual([[f"{y:.2f}" for y in line.get_ydata()] for line in axes.lines[:2]],
                         [["2.00", "nan"], ["0.50", "0.25"]])
        self.assertIn("on 2 of 3 traces",
                      table(sections(run), "sweep-corpus-polled")["scale 10"]["list"])

    def test_one_value_is_an_ordinary_report_that_says_so(self):
        changed = varied({"working_set": 4 << 20})
        changed["workloads"] = [each for each in changed["workloads"] if each["name"] not in TRACES]
        changed["workloads"].append(
            {"name": "tail", "tail_from": "corpus-dns", "traits": ["probe"]})
        run = self.run_of(at(0, corpus_rows({"wheel": 50, "libev": 100}))
                          + rows("tail", {"wheel": 1}, [12], pass_p50_ns=9), catalogue=changed)
        self.assertRegex(sections(run)[0].paragraphs[0], "with working set 4M.*no effect.* tail.$")
        self.assertEqual(list(table(sections(run), "corpus-tail")), ["dns"])
        self.assertRegex(table(sections(run), "corpus-score")["wheel"]["score"], "^[12].* faster")

    def test_a_plain_workload_is_shared_unless_it_was_also_varied(self):
        parts = combine.by_parameters(self.scaled(rows("nearest", {"wheel": 9}, [10])))
        self.assertEqual(["nearest" in part.workloads() for part in parts], [True, True])
        parts = combine.by_parameters(self.scaled(corpus_rows({"wheel": 7}, "polled-", jitter=0)))
        self.assertEqual([round(part.time(part.timed_tasks()[0].under("wheel")).value)
                          for part in parts], [7, 50, 25])

    def test_two_parameters_on_synthetic_work(self):
        values = [{"working_set": size, "build": build}
                  for size in (0, 1 << 18, 1 << 22) for build in ("gcc", "gcc:1")]
        run = self.run_of([row for place in range(6) for row in at(place, rows(
            "nearest", {"list": 100 * (place + 1), "wheel": 50}, [0, 100], jitter=0))],
            catalogue=varied(*values, only="nearest"))
        drawn = [plot for plot in sections(run)[0].plots if plot.name == "working-set-nearest"]
        self.assertEqual([[round(y) for y in plot.draw().axes[0].lines[0].get_ydata()]
                          for plot in drawn], [[100, 300, 500], [200, 400, 600]])
        self.assertIn(b">gcc:1<", *publish.draw(plots(run)["build-nearest"], "svg"))
        self.assertEqual([len(row) for row in sections(run)[0].tables[0].rows], [5] * 12)


class Strategies(InFolder):
    def with_outside(self, costs, **sweeps):
        changed = copy.deepcopy(CATALOGUE)
        changed["implementations"] += [{"name": name, "role": "outside", "sweep": sweep}
                                       for name, sweep in sweeps.items()]
        return self.run_of(corpus_rows(costs, jitter=1e-5), catalogue=changed)

    def test_a_macro(self):
        costs = {"mine2": 40, "mine4": 20, "mine16": 80}
        run = self.with_outside(costs, **{
            name: {"file": "mine", "macros": {"ARITY": name[4:]}} for name in costs})
        self.assertRegex(table(sections(run), "sweep-mine-arity")["corpus, poll stubbed"]["16"],
                         r"^2\.00 times slower")
        line = plots(run)["sweep-mine-arity-traces"].draw().axes[0].lines[0]
        self.assertEqual([round(y, 2) for y in line.get_ydata()], [1, 0.5, 2])

    def test_a_macro_has_a_plot_at_each_scale(self):
        changed = varied({"scale": 1}, {"scale": 10})
        changed["implementations"] += [
            {"name": f"mine{arity}", "role": "outside",
             "sweep": {"file": "mine", "macros": {"ARITY": arity}}} for arity in "24"]
        drawn = plots(self.run_of(
            at(0, corpus_rows({"mine2": 10, "mine4": 20}, jitter=0))
            + at(1, corpus_rows({"mine2": 40, "mine4": 20}, jitter=0)), catalogue=changed))
        self.assertEqual([round(drawn[f"sweep-mine-arity-traces-scale-{scale}"].draw().axes[0]
                                .lines[0].get_ydata()[1], 2) for scale in (1, 10)], [2, 0.5])

    def test_a_table_on_the_console_stands_under_its_own_heading(self):
        run = self.with_outside({"heap": 60, "heap-lazy": 20}, **{"heap-lazy": {}})
        self.assertIn("== Variants ==\n\nEach variant",
                      "\n".join(console.summary(report.document(run), self.folder)))

    def test_a_variant_stands_against_its_original(self):
        run = self.with_outside({"heap": 60, "wheel": 10, "heap-lazy": 20, "list-cached": 5},
                                **{"heap-lazy": {}, "list-cached": {}})
        row = table(sections(run), "variants")["corpus, poll stubbed"]
        self.assertEqual(list(row), ["work", "heap-lazy"])
        self.assertRegex(row["heap-lazy"], r"^3\.00 times faster")


class Tails(InFolder):
    def test_traces_are_rows_and_a_percentile_needs_enough_passes(self):
        changed = copy.deepcopy(CATALOGUE)
        changed["workloads"] += [{"name": f"tail-{name}", "tail_from": name,
                                  "traits": ["probe", "timed-passes", "corpus"]} for name in TRACES]
        for passes, last in (999, ["pass, p99", "2.0 us"]), (1000, ["pass, p99.9", "30 us"]):
            run = self.run_of(corpus_rows({"wheel": 1}, "tail-", passes=passes, pass_p99_ns=2000,
                                          pass_p999_ns=30_000), catalogue=changed)
            found = table(sections(run), "corpus-tail")
            self.assertEqual(len(found), len(TRACES))
            self.assertEqual(list(found["dns"].values())[1:], last)
