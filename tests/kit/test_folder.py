"""A run's folder: only the files that we wrote are ever replaced or deleted."""

import contextlib
import io
import json
import os
from pathlib import Path

from kit import Refusal
from kit import store
from kit.analysis import commands
from synthetic import InFolder, rows, save


class Folder(InFolder):
    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)

    def files(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("[!.]*")
                if path.is_file()}

    def test_a_users_files_outlive_reports_comparisons_and_overwriting(self):
        mine = {"plots/drawing.pdf": "a", "tables/mine.tex": "b", "inputs/notes": "c"}
        self.write(mine | {"plots/churn.pdf": "in the way", "plots/churn.yours.pdf": "earlier"})
        with contextlib.redirect_stderr(io.StringIO()) as said, \
                open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere):
            store.check_free(self.folder, False)
            save(self.folder, rows("churn", {"wheel": 5}, [10]))
            store.keep(self.folder, Path("inputs/kept"), Path(__file__))
            commands.report([self.folder])
            commands.compare(self.folder, self.folder, self.folder)
        self.assertRegex(said.getvalue(), r"churn\.pdf was not written .* churn\.yours\.yours\.pdf")
        self.assertNotIn("plots/churn.svg", self.files())
        self.assertLessEqual({"inputs/kept", "samples.csv", "report.html"}, self.files())
        with self.assertRaisesRegex(Refusal, "--overwrite"):
            store.check_free(self.folder, False)
        store.clear(self.folder)
        self.assertEqual({name: (self.folder / name).read_text() for name in self.files()}, mine | {
            "plots/churn.yours.pdf": "earlier", "plots/churn.yours.yours.pdf": "in the way"})

    def test_a_full_disk_is_named_with_the_file_and_costs_nothing_saved(self):
        save(self.folder, rows("churn", {"wheel": 5}, [10]))
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        (self.folder / ".results.json.partial").symlink_to("/dev/full")
        with self.assertRaisesRegex(Refusal, "cannot write .*/results.json: No space left"):
            save(self.folder, rows("churn", {"wheel": 6}, [10]))
        self.assertEqual(set(self.folder.iterdir()), set(before))
        self.assertEqual({path: path.read_bytes() for path in before}, before)

    def test_a_list_cannot_reach_outside_its_folder(self):
        self.write({"mine": "", "run/.written.json": json.dumps(
            ["../mine", str(self.folder / "mine")])})
        store.clear(self.folder / "run")
        self.assertEqual(self.files(), {"mine"})
