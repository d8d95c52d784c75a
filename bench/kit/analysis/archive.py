"""The published runs: each is compressed, holds no path, and has a label for its host's name."""

import json
import lzma
import re
from pathlib import Path, PurePath
from typing import Any

from .. import Refusal
from . import results
from .. import store
from .results import Run

_FOLDERS = re.compile(r"""(?<![\w./-])(?:~|\.\.?)?/(?:[^\s/'":]+/)*(?=[^\s/])""")


def _without_paths(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _without_paths(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    if isinstance(value, str):
        return PurePath(value).name if key in ("file", "executable") else _FOLDERS.sub("", value)
    return value


def add(saved: Path, parent: Path, machine: str) -> Path:
    """Copies a run to a folder of the same name. It replaces only an earlier run of its machine."""
    run = results.load(saved)
    source, name = run.sources[0], run.sources[0].path.resolve().parent.name
    file = parent / name / store.PUBLISHED
    if file.exists() and (other := results.load(file).sources[0].machine[0]) != machine:
        raise Refusal(f"{file} is from {other}. Rename your run's folder to {name}.{machine}")
    # The command as it was typed names the user's files, and the one that repeats it does not.
    manifest = source.manifest | {"command": source.manifest.get("repeat", "")}
    content = {"context": source.context | {"host_name": machine, "ae_manifest": manifest},
               "benchmarks": run.rows}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(lzma.compress(json.dumps(_without_paths(content)).encode()))
    return file


def load(parent: Path) -> dict[str, dict[str, Run]]:
    """By name, and then by machine. NAME.LABEL is the run NAME again, on a further machine."""
    found: dict[str, dict[str, Run]] = {}
    for file in sorted(parent.glob(f"*/{store.PUBLISHED}")):
        run = results.load(file)
        found.setdefault(file.parent.name.partition(".")[0], {})[run.sources[0].machine[0]] = run
    return found
