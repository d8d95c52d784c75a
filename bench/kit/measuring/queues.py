"""The queues that a run adds: those of --queue, and the shipped ones that it names."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import Refusal, say, store
from . import packages

SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
FOLDER = packages.BENCH / "queues"


@dataclass(frozen=True)
class Sources:
    path: Path  # As it was named.
    folder: Path  # Where the compiler runs.
    words: list[str]  # For the compiler: the files, and then their flags.


def _text(file: Path) -> str:
    return file.read_text(errors="replace")


def _in_folder(folder: Path) -> list[Path]:
    """Leaves out those that another includes, hidden ones, and the copies in a saved run."""
    saved_runs = [each.parent for each in folder.rglob(store.RESULTS) if each.parent != folder]
    files = [each for each in sorted(folder.rglob("*")) if each.suffix in SUFFIXES
             and "/." not in f"/{each.relative_to(folder)}"
             and not any(map(each.is_relative_to, saved_runs))]
    included = {Path(name).name for each in files
                for name in re.findall(r'^\s*#\s*include\s*"(.*?)"', _text(each), re.M)}
    return [each for each in files if each.name not in included]


def sources_of(path: Path, *more_flags: str) -> Sources:
    folder, files = (path, _in_folder(path)) if path.is_dir() else (path.parent, [path])
    if not files:
        raise Refusal(f"{path} holds no file that ends in {', '.join(SUFFIXES)}")
    lines = [line for each in files
             for line in re.findall(r"bench-flags:(.*?)(?:\*/|$)", _text(each), re.M)]
    try:
        flags = shlex.split(" ".join(lines))
    except ValueError as error:
        raise Refusal(f"{path}: in bench-flags: {error}") from None
    return Sources(path, folder, [*(f"./{each.relative_to(folder)}" for each in files), "-I.",
                                  "-Iinclude", f"-I{FOLDER}", *flags, *more_flags])


def shipped_names() -> list[str]:
    return [name for words in packages.table(FOLDER / "packages.txt") for name in words[2:]]


def install_shipped(named: Sequence[str]) -> list[Sources]:
    found = []
    for file, package, *names in packages.table(FOLDER / "packages.txt"):
        if {"all", *names}.isdisjoint(named):
            continue
        if packages.install([package]):
            version = f'-DBENCH_PACKAGE_VERSION="{packages.version_of(package)}"'
            found.append(sources_of(FOLDER / file, version))
        else:
            say(f"Going on without {', '.join(names)}.")
    return found
