"""Builds a run's manifest: the command, machine, compiler and inputs needed to repeat it."""

import argparse
import os
import platform
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from .. import Json
from ..store import FORMAT
from ..inputs.snapshot import Snapshot
from . import build, machine
from .build import ROOT, file_digest, source_digest
from .implementations import Implementation
from .plan import Plan
from .workloads import Workload

# What the environment can change about the programs once they are built.
_RUN_VARIABLES = ("LD_PRELOAD", "LD_LIBRARY_PATH", "GLIBC_TUNABLES")


def _commit() -> str:
    # A tarball may be unpacked inside some other repository, whose commit is not ours.
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return "unknown"
    done = subprocess.run(["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"],
                          cwd=ROOT, capture_output=True, text=True)
    return done.stdout.strip() or "unknown"


def _cpu() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)", info.read_text(), re.M) if info.exists() else None
    return f"{model[1] if model else platform.machine()}, {machine.usable_cpus()}"


def _compiler(build_folder: Path) -> Json:
    compiler, flags = build.compiler_of(build_folder, "plain-heap.c")
    version = subprocess.run([*compiler, "--version"], capture_output=True, text=True).stdout
    return {"compiler": version.partition("\n")[0], "flags": " ".join(flags)}


def _environment() -> dict[str, str]:
    return {name: value for name, value in sorted(os.environ.items())
            if name in (*build.VARIABLES, *_RUN_VARIABLES) or name.startswith("MALLOC_")}


def _repeating_command(options: argparse.Namespace, snapshot: Snapshot) -> str:
    """To be run in the run's folder."""
    variables = [f"{name}={value}" for name, value in _environment().items()]
    words = [*["env"] * bool(variables), *variables, "bench/run"]
    for name, value in vars(options).items():
        flag = f"--{name.replace('_', '-')}"
        if name in ("out", "overwrite", "report") or value is None or value is False:
            continue
        if name == "strategy":
            words += [f"{flag}={each.spelled(snapshot.places[each.path])}" for each in value]
        elif name in ("trace", "scenario", "queue", "classic_ae"):
            paths = value if isinstance(value, list) else [value]
            words += [f"{flag}={snapshot.places[path]}" for path in paths]
        elif isinstance(value, list):
            words.append(f"{flag}={','.join(map(str, value))}")
        else:
            words.append(flag if value is True else f"{flag}={value}")
    return shlex.join(words)


def _checksums(options: argparse.Namespace, snapshot: Snapshot, plan: Plan) -> dict[str, str]:
    files = {"trace": [each.trace.path for each in plan.workloads.values() if each.trace],
             "scenario": options.scenario, "queue": options.queue,
             "strategy": [request.path for request in options.strategy],
             "classic_ae": [options.classic_ae] * bool(options.classic_ae)}
    found: dict[str, str] = {}
    for kind, paths in files.items():
        for path in dict.fromkeys(paths):
            label = f"{kind} {path.name}"
            label += f" ({len(found)})" * (label in found)
            measured = [snapshot.folder / place
                        for place in snapshot.files.get(path, {}).values()] or [path]
            found[label] = f"{path.name} (SHA-256 {file_digest(*measured)})"
    return found


def describe(options: argparse.Namespace, arguments: Sequence[str], build_folder: Path,
             snapshot: Snapshot, plan: Plan, loops: list[Implementation],
             loads: list[Workload]) -> Json:
    return {
        "format": FORMAT,
        "complete": False,
        "command": shlex.join(["bench/run", *arguments]),
        "repeat": _repeating_command(options, snapshot),
        "environment": _environment(),
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "commit": _commit(),
        "sources": source_digest(),
        **_compiler(build_folder),
        "cpu": _cpu(),
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "seed": plan.settings.seed,
        **({"baseline": options.baseline} if options.baseline else {}),
        "missing_peers": [each.name for each in loops if each.role == "missing" and not {
            "all", each.name}.isdisjoint(options.implementations or [each.name])],
        "inputs": _checksums(options, snapshot, plan),
        "catalogue": {"implementations": [each.entry() for each in loops],
                      "workloads": [each.entry() for each in loads]},
    }
