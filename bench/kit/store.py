"""Reads and writes the files in a run's folder, and remembers which of them are ours.

results.json has Google Benchmark's format, and holds the rows of all the run's processes.
"""

import json
import lzma
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import Json, Refusal, say

FORMAT = 1
RESULTS, MANIFEST, SAMPLES, PAGE = "results.json", "manifest.json", "samples.csv", "report.html"
PUBLISHED = f"{RESULTS}.xz"
_WRITTEN = ".written.json"  # Lists our files. No other is ever replaced or deleted.


def _written(folder: Path) -> set[str]:
    listing = folder / _WRITTEN
    try:
        names = set(json.loads(listing.read_bytes())) if listing.exists() else set()
        # A folder may come from someone else, whose list must not reach outside it.
        return {name for name in names if not Path(name).is_absolute()
                and ".." not in Path(name).parts and (folder / name).is_file()}
    except (ValueError, TypeError) as error:
        raise Refusal(f"{listing} is damaged ({error}). Delete it, and try again") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the place of `path` only once it is whole."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise Refusal(f"cannot write {path}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _remember(folder: Path, names: set[str]) -> None:
    with replacing(folder / _WRITTEN) as draft:
        draft.write_text(json.dumps(sorted(names), indent=0) + "\n")


def _claim(folder: Path, names: set[str]) -> None:
    """Makes these places ours. What a user has put in one of them is given another name."""
    ours = _written(folder)
    for name in sorted(names - ours):
        aside = path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        while aside.exists() or aside.is_symlink():
            aside = aside.with_name(f"{aside.stem}.yours{aside.suffix}")
        if aside != path:
            path.rename(aside)
            say(f"{path} was not written by bench/run, and is in its way. It is now {aside.name}.")
    _remember(folder, ours | names)


def check_free(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise Refusal(f"{folder} is not a folder")
    for name in () if overwrite else (RESULTS, PUBLISHED, MANIFEST, SAMPLES, PAGE):
        if (folder / name).exists():
            raise Refusal(f"{folder} already holds {name}. "
                          "Choose another --out, or add --overwrite")


def clear(folder: Path, starts: tuple[str, ...] = ("",)) -> None:
    """Deletes the files that we wrote, or those of them whose places start in one of these ways."""
    ours = _written(folder)
    if doomed := {name for name in ours if name.startswith(starts)}:
        for name in doomed:
            (folder / name).unlink()
        _remember(folder, ours - doomed)


def new_folder(parent: Path) -> Path:
    while (folder := parent / time.strftime("%Y-%m-%d-%H%M%S")).exists():
        time.sleep(1)
    return folder


def keep(folder: Path, place: Path, source: Path) -> None:
    """Copies an input file to `place`, which is relative to the folder."""
    _claim(folder, {str(place)})
    with replacing(folder / place) as draft:
        shutil.copyfile(source, draft)


def write(folder: Path, files: dict[str, bytes]) -> None:
    _claim(folder, set(files))
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def save(folder: Path, context: Json, manifest: Json, rows: list[Json]) -> None:
    """The manifest is also inside results.json, so that this one file is enough for a report."""
    repetitions = Counter(row["name"] for row in rows)
    family = {name: index for index, name in enumerate(repetitions)}
    lines = [json.dumps(row | {"family_index": family[row["name"]], "per_family_instance_index": 0,
                               "repetitions": repetitions[row["name"]]})
             for row in sorted(rows, key=lambda row: family[row["name"]])]
    head = json.dumps(context | {"ae_manifest": manifest}, indent=2)
    body = ",\n".join(lines)
    write(folder, {RESULTS: f'{{"context": {head},\n"benchmarks": [\n{body}\n]}}\n'.encode(),
                   MANIFEST: f"{json.dumps(manifest, indent=2)}\n".encode()})


def results_file(folder: Path) -> Path:
    return next((folder / name for name in (RESULTS, PUBLISHED) if (folder / name).exists()),
                folder / RESULTS)


def read(path: Path) -> tuple[Json, Json, list[Json]]:
    """The context, manifest and rows of a results file."""
    try:
        with (lzma.open(path) if path.suffix == ".xz" else path.open("rb")) as file:
            saved = json.load(file)
    except (ValueError, RecursionError, lzma.LZMAError, EOFError) as error:
        raise Refusal(f"{path} is damaged, or is not JSON: {error}") from None
    match saved:
        case {"context": {"ae_manifest": {"format": int(version)}}} if version > FORMAT:
            raise Refusal(f"{path} has format {version}, and this release reads up to format "
                          f"{FORMAT}. Open it with a newer one")
        case {"context": {"ae_manifest": {"format": 1} as manifest} as context,
              "benchmarks": list(rows)}:
            return dict(context), dict(manifest), rows
    raise Refusal(f"{path} is damaged, or bench/run did not write it: "
                  "it needs `benchmarks`, and a `context` with an `ae_manifest`")
