"""The report's files and the console, from whole, odd and hostile results."""

import contextlib
import csv
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd

from kit.analysis import commands, question, runs
from synthetic import InFolder, absent, catalogue_with, overhead_rows, rows, whole_run

ROOT = Path(__file__).resolve().parents[2]
DEFAULT = Path(__file__).with_name("format-1.2.json.xz")
MANUAL = (ROOT / "docs/reports.md").read_text(encoding="utf-8")


class Files(InFolder):
    def publish(self, saved, *selection):
        self.out = self.folder / "out"
        with (warnings.catch_warnings(), open(self.folder / "console", "w") as console,
              contextlib.redirect_stdout(console), contextlib.redirect_stderr(console)):
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("error", UserWarning)
            commands.report([saved], self.out, *selection)
        self.console = (self.folder / "console").read_text()
        page = (self.out / "report.html").read_text()
        self.assertLessEqual(page.count("<table>"), 10)
        self.assertNotRegex(page, r"[ >(](nan|inf|None)\b")
        return page

    def assert_fits_two_columns(self):
        done = subprocess.run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"],
                              cwd=self.out / "tables", capture_output=True, errors="replace")
        self.assertEqual(done.returncode, 0, done.stdout[-2000:])
        self.assertEqual(re.findall(r"Overfull.*\n.*", done.stdout), [])

    def test_a_default_run_is_short_and_in_order(self):
        page = self.publish(DEFAULT)
        self.assertRegex(" / ".join(re.findall("<h2>(.*)</h2>", page)), "^When does the search .* "
                         "/ Ranking / Each trace .* / Which strategy to use / How it was measured$")
        # Two more are those of the run itself.
        self.assertLessEqual(sum(path.is_file() for path in self.out.rglob("*")) + 2, 50)
        self.assertEqual(re.findall(r'(?:src|href)="(?!data:|#)', page), [])
        self.assertEqual((self.out / "tables/question.tex").read_text().count("toprule"), 1)
        self.assertIn("<dt>stubbed poll", page)
        self.assertNotIn("bare queue", page)
        self.assertRegex(self.console, "(?s)matters from 100 timers.*-Dtimer=wheel.*report.html")
        self.assert_fits_two_columns()

    def test_the_manuals_ten_lines_draw_the_main_figure_from_the_samples(self):
        self.publish(DEFAULT)
        [program] = re.findall("```python\n(.*?)```", MANUAL, re.DOTALL)
        self.assertLessEqual(len(program.splitlines()), 10)
        subprocess.run([sys.executable, "-c", f"{program}search.to_csv('0'); traces.to_csv('1')"],
                       cwd=self.out, check=True, env=os.environ | {"MPLBACKEND": "agg"})
        self.assertTrue((self.out / "question.pdf").exists())
        for index, panel in enumerate(question.section(runs.load(DEFAULT)).figures[0].panels):
            for name in "list", "sorted", "skiplist":
                self.assertEqual(
                    [round(time) for time in pd.read_csv(self.out / str(index))[name]],
                    [round(row.cells[name].value) for row in panel.table.rows])

    def test_a_selection_has_its_own_samples_and_the_files_for_a_paper(self):
        self.publish(self.saved(whole_run()), ["nearest", "churn", "corpus-dns"],
                     ["list", "sorted", "skiplist"], [], "list")
        for name in *re.findall(r"\{paper/(.*)\}", MANUAL), "tables/corpus-dns-ratios.tex":
            self.assertTrue((self.out / name).exists(), name)
        self.assertIn("the time of list", (self.out / "tables/churn-ratios.tex").read_text())
        samples = pd.read_csv(self.out / "samples.csv")
        self.assertEqual(set(samples.workload),
                         {"nearest", "churn", "corpus-dns", "polled-corpus-dns"})
        self.assertEqual(set(samples.implementation), {"list", "sorted", "skiplist"})
        self.assertEqual(list(samples.columns[samples.isna().all()]), ["left_out"])

    def test_a_whole_run(self):
        self.assertIn("<dt>bare queue", self.publish(self.saved(whole_run())))
        self.assert_fits_two_columns()

    def test_released_runs(self):
        self.assertIn("-Dtimer=wheel", self.publish(Path(__file__).with_name("format-1.json")))
        page = self.publish(Path(__file__).with_name("format-1.1.json"))
        self.assertRegex(page, r"(?s)>app\.before\.csv<.*>生产\.csv<.*cold first lap")
        self.assertIn("app.before.csv", (self.out / "tables/traces-stubbed.csv").read_text())
        self.assert_fits_two_columns()

    def test_odd_subsets(self):
        subsets = {
            "one of everything": rows("nearest", {"heap": 5}, [10], repetitions=1),
            "the control alone": rows("nearest", {"list": 5, "wheel": 5}, [0]),
            "peers alone": rows("polled-replay", {"libev": 5, "libuv": 9}, [10]),
            "a trace with no timers": rows("replay", {"list": 5, "wheel": 9}, [0]),
            "no list or libev": rows("nearest", {"heap": 5, "wheel": 5}, [0, 1, 10], jitter=0),
            "nothing ran": absent("replay/list/10", "skipped: x") + absent("memory/heap/10", "y"),
            "no baseline": rows("replay", {"list": 5}, [10]) + absent("replay/wheel/10", "failed"),
            "overhead alone": overhead_rows({"wheel": 0}, noise=0),
            "overhead around zero": overhead_rows({"wheel": 0, "heap": 3, "libev": -2}, {"one": 1}),
            "zero counters": rows("memory", {"list": 0}, bytes_per_timer=0),
            "wild samples": rows("replay", {"list": 1e6, "wheel": 1e6}, [10], 3, jitter=6),
        }
        for name, subset in subsets.items():
            with self.subTest(name):
                self.publish(self.saved(subset))

    def test_users_text_stays_text(self):
        name, text = r"=a_$\b{$|<i>", "<script>é雪\udcff\033 \\input{x} 100% #1 & | `a`\n[b](c)" * 9
        page = self.publish(self.saved(
            rows("all", {name: 5, "list": 50}, [10, 100]) + rows("..", {"list": 5}, [10])
            + absent("all/heap/10", "@" + text) + absent("all/wheel/10", "failed: " + text),
            command=text, catalogue=catalogue_with(
                lawn={"name": name, "author": text}, reset={"name": ".."},
                churn={"name": "all", "description": text})))
        self.assertNotRegex(page, "<script>|<i>")
        self.assertIn("&lt;script&gt;é雪", page)
        self.assertNotIn("\033", self.console)
        self.assertIn(r"=a_$\b{$|&lt;i&gt;", (self.out / "plots/all-2.svg").read_text())
        self.assertIn(r"=a\_\$\\b{\$\|\<i\>", (self.out / "tables/all-2.md").read_text())
        for path in self.out.rglob("*.csv"):
            with path.open(newline="") as file:
                fields = [field for row in csv.reader(file) for field in row]
            self.assertEqual([field for field in fields if field.startswith(("=", "@"))], [], path)
        self.assert_fits_two_columns()

    def test_a_selection_is_written_apart_and_needs_no_reader(self):
        saved = self.saved(rows("churn", {"libev": 30, "wheel": 10}, [1000]))
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer) as closed:
            done = subprocess.run(
                [ROOT / "bench/run", "--report", saved, "--implementations=wheel"],
                stdout=closed, stderr=closed)
        self.assertEqual(done.returncode, 0)
        self.assertEqual([path.parent.name for path in saved.rglob("report.html")], ["selection"])
