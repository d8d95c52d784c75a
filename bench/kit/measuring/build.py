"""Builds the engine in a folder of its own."""

import fcntl
import hashlib
import json
import os
import random
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from .. import Refusal, say
from . import packages
from .queues import FOLDER as QUEUES, Sources
from .strategies import Variant

ROOT = packages.BENCH.parent
ENGINE = "bench/engine/ae-engine"
LAUNCHER = "bench/ae-bench"
CONFORMANCE = "tests/model/ae-conformance"
STRATEGY_HEADERS = (ROOT / "timers", ROOT / "timers/include")
# What meson takes from the environment.
VARIABLES = ("CC", "CXX", "CC_LD", "CXX_LD", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS",
             "PKG_CONFIG_PATH")


def source_digest() -> str:
    """Identifies what goes into the program, with or without git."""
    files = [ROOT / "meson.build", ROOT / "meson_options.txt"]
    for folder in ("lib", "timers", "backends", "bench"):
        files += sorted(path for path in (ROOT / folder).rglob("*")
                        if path.suffix in (".c", ".cpp", ".h", ".build", ".toml", ".txt"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]


def file_digest(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]


def folder_for_builds(scratch: Path) -> Path:
    """In the checkout if that can be written, else in the user's cache, else in `scratch`."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    for folder in (ROOT / "build-bench",
                   cache / "aetimers" / hashlib.sha256(bytes(ROOT)).hexdigest()[:16]):
        with suppress(OSError):
            if folder.is_absolute():
                folder.mkdir(parents=True, exist_ok=True)
                if os.access(folder, os.W_OK):
                    return folder
    return scratch


def _inputs(strategies: Sequence[Variant], environment: Mapping[str, str]) -> str:
    """Meson remembers its first options, compiler and search for packages, and ninja trusts
    modification times. So a build is reused only while none of this has changed."""
    compiler = subprocess.run("${CC:-cc} --version", shell=True, capture_output=True,
                              env=environment).stdout
    return json.dumps({
        "root": str(ROOT),
        "sources": source_digest(),
        "strategies": [[each.source(), file_digest(*files_of_strategy([each]))]
                       for each in strategies],
        "compiler": compiler.hex(),
        "environment": [environment.get(name) for name in VARIABLES],
        "packages": packages.are_present([*packages.of_peers().values(), "valgrind"])})


def _step(*command: str | Path, environment: Mapping[str, str] | None = None,
          folder: Path | None = None) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          errors="replace", env=environment, cwd=folder)
    if done.returncode:
        raise Refusal(f"the build failed:\n{done.stdout.strip()}")
    return done.stdout


def files_compiled(words: Sequence[str], folder: Path) -> list[Path]:
    """The sources, what they include and the libraries that are named by path; but not the
    system's headers, nor those that the build itself provides."""
    done = subprocess.run([*shlex.split(os.environ.get("CC", "cc")), "-MM", "-MG", *words],
                          capture_output=True, cwd=folder)
    names = [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")
             for word in re.findall(r"(?:\\ |\S)+", os.fsdecode(done.stdout))]
    return sorted({Path(os.path.abspath(folder / name)) for name in (*names, *words)
                   if os.path.isfile(folder / name)
                   and Path(name).parent not in (*STRATEGY_HEADERS, QUEUES)})


def files_of_strategy(variants: Sequence[Variant]) -> list[Path]:
    """`variants` are of one file."""
    return sorted({file for each in variants for file in files_compiled(
        [f"./{each.path.name}", *(f"-I{folder}" for folder in STRATEGY_HEADERS),
         *(f"-D{macro}={value}" for macro, value in each.macros.items())], each.path.parent)})


def compiler_of(folder: Path, source: str) -> tuple[list[str], list[str]]:
    """The compiler that a build uses for that file, and the flags that shape its code."""
    words = next(shlex.split(entry["command"])
                 for entry in json.loads((folder / "compile_commands.json").read_text())
                 if entry["file"].endswith(source))
    return (list(takewhile(lambda word: not word.startswith("-"), words)),
            [word for word in words if re.match(r"-([ODUgm]|f(?!diagnostics))", word)])


def _add_queues(folder: Path, queues: Sequence[Sources]) -> None:
    """They are built anew for each run. One compiler takes both C and C++, so that it can optimise
    across their files."""
    added = folder / "bench/queues/added"
    shutil.rmtree(added, ignore_errors=True)
    added.mkdir()
    compiler, flags = compiler_of(folder, "plain-heap.c")
    for index, queue in enumerate(queues):
        say(f"Building {queue.path}.")
        _step(*compiler, *flags, *shlex.split(os.environ.get("LDFLAGS", "")), "-shared",
              f"-Wl,--no-undefined,--version-script={QUEUES}/exports.map", *queue.words,
              "-lstdc++", "-lm", "-o", added / f"{index}-{queue.path.stem}.so", folder=queue.folder)


def _set_up(folder: Path, strategies: Sequence[Variant], counting: bool,
            environment: Mapping[str, str]) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    entries = []
    for index, strategy in enumerate(strategies):
        wrapper = folder / f"outside-{index}.c"
        wrapper.write_bytes(os.fsencode(strategy.source()))
        entries.append(f"{strategy.name}={wrapper}" if strategy.name else str(wrapper))
    _step("meson", "setup", folder, ROOT, "--buildtype=debugoptimized", "-Dtests=disabled",
          "-Dbench=enabled", f"-Dextra_timers={entries!r}", f"-Dcount_work={str(counting).lower()}",
          environment=environment)


def check_conformance(folder: Path) -> None:
    """A strategy that the library could not rely on may still be right on the work that is timed,
    where it is checked again. So only a fault in a strategy's table or name ends the run."""
    _step("ninja", "-C", folder, CONFORMANCE)
    say("Running the conformance tests on the outside strategies.")
    _step(folder / CONFORMANCE, "--timer", "wheel", "--seed", "1")  # It first checks all tables.
    whole = subprocess.run([folder / CONFORMANCE], capture_output=True, errors="replace")
    if whole.returncode:
        say(f"{whole.stderr.strip()}\nWarning: so do not use it in a program. It is still "
            "measured, on the work that it gets right.")


def build(builds: Path, strategies: Sequence[Variant], queues: Sequence[Sources] = (),
          counting: bool = False, compiler: str = "") -> Path:
    """Returns a current build folder. In a counting build, strategies count their work."""
    kind = "counting" if counting else "scratch" if strategies else "standard"
    folder = builds / (f"{kind}-{compiler}" if compiler else kind)
    environment = os.environ | ({"CC": compiler} if compiler else {})
    stamp, inputs = folder / "inputs.json", _inputs(strategies, environment)
    if not stamp.exists() or stamp.read_text() != inputs:
        say(f"Building in {folder}.")
        _set_up(folder, strategies, counting, environment)
        stamp.write_text(inputs)
    _step("ninja", "-C", folder, LAUNCHER)
    _add_queues(folder, queues)
    return folder


def _relinked(folder: Path, order: int) -> Path:
    """A copy of the engine and the library, linked from the same objects in a shuffled order."""
    copy = folder / f"order-{order}"
    shutil.rmtree(copy, ignore_errors=True)
    for part in "lib", "bench/engine", "bench/queues":
        shutil.copytree(folder / part, copy / part, symlinks=True,
                        ignore=shutil.ignore_patterns("*.p"))
    for target in "lib" / Path((folder / "lib/libaetimers.so").resolve().name), Path(ENGINE):
        words = shlex.split(_step("ninja", "-t", "commands", "-s", target, folder=folder))
        objects = [word for word in words if word.endswith(".o")]
        random.Random(order).shuffle(objects)
        words = [objects.pop() if word.endswith(".o") else word for word in words]
        words[words.index("-o") + 1] = str(copy / target)
        _step(*words, folder=folder)
    return copy


def engine_of(name: str, builds: Path, strategies: Sequence[Variant],
              queues: Sequence[Sources]) -> Path:
    """`name` is one of --builds: a compiler, and maybe a link order after a colon."""
    compiler, _, order = name.partition(":")
    folder = build(builds, strategies, queues, compiler=compiler)
    return (_relinked(folder, int(order)) if order else folder) / ENGINE


@contextmanager
def alone(builds: Path) -> Iterator[None]:
    """Keeps other runs of this checkout waiting: they would disturb this one."""
    with (builds / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another bench/run in this checkout to end.")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
