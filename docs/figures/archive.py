"""The published runs: each is compressed, holds no path, and has a label for its host's name."""

import json
import lzma
import re
from pathlib import Path, PurePath
from typing import Any

from kit import Refusal, store
from kit.analysis import runs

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
    source = runs.load(saved).sources[0].path
    name = source.resolve().parent.name
    file = parent / name / store.PUBLISHED
    if file.exists() and (other := runs.load(file).sources[0].host) != machine:
        raise Refusal(f"{file} is from {other}. Rename your run's folder to {name}.{machine}")
    context, manifest, rows = store.read(source)
    # The command as it was typed names the user's files, and the one that repeats it does not.
    manifest["command"] = manifest.get("repeat", "")
    content = {"context": context | {"host_name": machine, "ae_manifest": manifest},
               "benchmarks": rows}
    file.parent.mkdir(parents=True, exist_ok=True)
    with store.replacing(file) as draft:
        draft.write_bytes(lzma.compress(json.dumps(_without_paths(content)).encode()))
    return file


def load(parent: Path) -> dict[str, list[runs.Run]]:
    """By name. NAME.LABEL is the run NAME again, on a further machine."""
    found: dict[str, list[runs.Run]] = {}
    for file in sorted(parent.glob(f"*/{store.PUBLISHED}")):
        found.setdefault(file.parent.name.partition(".")[0], []).append(runs.load(file))
    return found
