"""The study's tables and figures, on runs whose answers are known."""

import copy
import re
import sys
from pathlib import Path

from kit import Refusal
from kit.inputs import scenario
from synthetic import CATALOGUE, InFolder, absent, rows, texts

FIGURES = Path(__file__).resolve().parents[2] / "docs/figures"
sys.path.append(str(FIGURES))
import archive  # noqa: E402
import manual  # noqa: E402
import study  # noqa: E402

SCENARIOS = [each for path in sorted(FIGURES.glob("scenarios/*.toml"))
             for each in scenario.read(path)]
SIZES = [10, 1_000, 100_000]


def costs(name):
    """The sorted list is slow with several delays, and with two only where timers fire."""
    is_orderly = name.endswith("-1") or name == "moving-2"
    return {"list": lambda n: 1000 + n, "sorted": lambda n: 1000 + n * (not is_orderly),
            "heap": lambda n: 1000 + n / 100, "skiplist": 1500, "wheel": 1000}


class Study(InFolder):
    def setUp(self):
        super().setUp()
        catalogue = copy.deepcopy(CATALOGUE)
        for each in catalogue["workloads"]:
            each["traits"] = [trait.replace("corpus", "held-out") for trait in each["traits"]]
        catalogue["workloads"] += [{"name": each["name"], "traits": [*each["traits"], "given"]}
                                   for each in SCENARIOS]
        self.catalogue = catalogue
        self.grid_rows = [row for name in ("nearest", *(each["name"] for each in SCENARIOS))
                          for row in rows(name, costs(name), SIZES, 3, 0, operations=1, passes=1)]
        queues = {"wheel": lambda n: 10 if n < 100 else 15, "plain-heap": 30, "floor": 2}
        self.server_rows = [
            row for name, n in (("corpus-dns", 12), ("corpus-nginx-proxy-10000", 20_140))
            for row in rows(name, queues, [n], 3, 0)
            + rows(f"polled-{name}", costs("firing-2"), [n], 3, 0)]

    def test_each_scenario_has_the_delays_of_its_name(self):
        self.assertEqual(len(SCENARIOS), 8)
        for each in SCENARIOS:
            self.assertEqual(str(sum(delay["distinct"] or 1 for delay in each["delays"])),
                             each["name"].partition("-")[2])

    def test_the_map_has_the_simplest_that_is_good_on_both_kinds_of_traffic(self):
        grid = self.run_of(self.grid_rows + absent("moving-1/sorted/1000", "skipped: too slow"),
                           catalogue=self.catalogue)
        found = study.map_of_choices(grid)
        self.assertEqual([list(texts(row.cells).values()) for row in found.rows],
                         [["list"] * 4, ["heap"] * 4, ["sorted", "wheel", "wheel", "wheel"]])

    def test_large_and_small_servers_stand_apart(self):
        servers = self.run_of(self.server_rows, catalogue=self.catalogue)
        self.assertEqual(texts(study.structures(servers).rows[1].cells),
                         {"large servers": "2.00× faster", "small servers": "3.00× faster"})
        self.assertEqual([cell.text for cell in study.choice_for_each_server(servers).cells()],
                         ["list", "heap"])
        with self.assertRaisesRegex(Refusal, "no case with suite == 'scenarios'"):
            study.map_of_choices(servers)

    def test_a_page_gets_the_three_figures_and_their_tables(self):
        for name, own in ("grid", self.grid_rows), ("servers", self.server_rows):
            archive.add(self.saved(own, catalogue=self.catalogue).rename(self.folder / name),
                        self.folder / "docs/runs", "vm")
        page = self.folder / "docs/study.md"
        page.write_text(
            '![](1.svg "grid+servers owners-question")\n![](2.svg "grid+servers map")\n'
            '![](3.svg "servers gains")\n# A\n<!-- table: grid crossover -->\n<!-- end -->\n'
            '[?](#a "timers fire, two delays / 1,000 / list")\n')
        made = {path.name: content.decode() for path, content in manual.files(self.folder).items()}
        self.assertIn("[1.3 times slower]", made["study.md"])
        for name, words in ("1", "Timers fire"), ("2", "dns: list"), ("3", "plain-heap"):
            self.assertIn(words, made[f"{name}.svg"])
        # A name that comes from a hash of unrounded places would differ from one run to the next.
        self.assertEqual(re.findall('<clipPath id="(.*)"', made["1.svg"]),
                         ["clip0", "clip1", "clip2", "clip3"])
