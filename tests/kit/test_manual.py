"""docs/figures/make: publishing a run, and filling the pages from it."""

import lzma
import subprocess
import sys
from pathlib import Path

from kit import Refusal
from kit.analysis import commands, runs
from synthetic import InFolder, absent, catalogue_with, corpus_rows, save

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "docs/figures"))
import archive  # noqa: E402
import manual  # noqa: E402

TABLE = "## The score\n<!-- table: main ranking-polled -->\nstale\n<!-- end -->\nAfter\n"
QUOTE = 'It is [stale](docs/results.md#the-score "wheel / tuning traces").\n'


class Manual(InFolder):
    def setUp(self):
        super().setUp()
        self.readme, self.results = self.folder / "README.md", self.folder / "docs/results.md"
        self.add("main", "first-vm", 31)
        self.results.write_text(TABLE)
        self.readme.write_text(QUOTE)

    def add(self, name, machine, wheel, more=(), context=None, **manifest):
        (self.folder / name).mkdir(exist_ok=True)
        rows = corpus_rows({"list": 500, "wheel": wheel, "libev": 100}, "polled-", jitter=1e-5)
        return archive.add(save(self.folder / name, [*rows, *more], context, **manifest),
                           self.folder / "docs/runs", machine)

    def make(self, *flags):
        return subprocess.run([sys.executable, ROOT / "docs/figures/make", "--root", self.folder,
                               *flags], capture_output=True, text=True)

    def test_the_check_fails_when_a_page_or_a_figure_differs(self):
        self.readme.write_text(QUOTE + '![](docs/figures/a.svg "main question --baseline list")\n')
        self.assertEqual(self.make().returncode, 0)
        self.assertIn("It is [3.2 times faster](", self.readme.read_text())
        self.assertRegex(self.results.read_text(), r"(?s)first-vm.*\| wheel .* 3\.23× .*-->\nAfter")
        self.assertEqual(self.make("--check").returncode, 0)
        for file in self.readme, self.results, self.folder / "docs/figures/a.svg":
            file.write_text(file.read_text().replace("3.2", "4.2").replace("dns", "sdn"))
        done = self.make("--check")
        self.assertEqual((done.returncode, done.stderr.count("differs")), (1, 3))
        self.assertIn("4.2", self.readme.read_text())

    def test_machines_are_columns_and_a_quote_is_of_the_first(self):
        with self.assertRaisesRegex(Refusal, r"from first-vm\. Rename .* main\.second-vm"):
            self.add("main", "second-vm", 50)
        self.add("main.second-vm", "second-vm", 50)
        made = manual.files(self.folder)
        self.assertRegex(made[self.results].decode(), r"(?s)traces on first-vm \| tuning traces "
                         r"on second-vm \|.*\| wheel \| aetimers \| 3\.23× [^|]*\| 2\.00× ")
        self.assertIn(b"[3.2 times faster]", made[self.readme])

    def test_each_machine_has_its_own_command(self):
        self.add("main", "first-vm", 31, repeat="bench/run --repetitions=20")
        self.add("main.second-vm", "second-vm", 50, repeat="bench/run --repetitions=12")
        self.results.write_text(TABLE + "<!-- table: runs -->\n<!-- end -->\n")
        self.assertRegex(manual.files(self.folder)[self.results].decode(),
                         r"\| first-vm \| [^|]*=20 \|.*\n\| main \| second-vm \| [^|]*=12 \|")

    def test_what_the_runs_lack_is_refused(self):
        for old, new, message in (("main ", "other ", "no run other"),
                                  ("ranking-polled", "absent", "no table absent"),
                                  ("ranking-polled", "ranking-polled --fast 1", "not flags"),
                                  ("The score", "Moved", 'README.md: "wheel / .*" names')):
            self.results.write_text(TABLE.replace(old, new))
            with self.assertRaisesRegex(Refusal, message):
                manual.files(self.folder)

    def test_a_published_run_names_no_path_or_host_and_opens(self):
        file = self.add(
            "own", "first-vm", 50, absent("nearest/list/1", "failed: /secret/a/b.so: no ae"),
            {"host_name": "secret", "executable": "/secret place/ae-engine"},
            command="bench/run --out secret/x", repeat="bench/run --trace=inputs/t.csv",
            environment={"LD_LIBRARY_PATH": "/secret/lib:/secret/lib64"},
            catalogue=catalogue_with(replay={"shape": {"file": "secret place/t.csv"}}))
        self.assertNotIn(b"secret", lzma.decompress(file.read_bytes()))
        self.assertTrue(runs.load(file.parent).samples.ns.equals(
            runs.load(self.folder / "own").samples.ns))
        self.assertRegex(commands.document(runs.load(file.parent)).warnings[0], ": b.so: no ae$")
        file.write_bytes(file.read_bytes()[:-40])
        with self.assertRaisesRegex(Refusal, "damaged"):
            runs.load(file.parent)
