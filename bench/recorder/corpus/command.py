"""The command line of bench/corpus/record-all, and the way from a recording to a stored trace."""

import argparse
import itertools
import lzma
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import sandbox
from .catalogue import (BENCH, CORPUS, TUNING_RECORDINGS, HELD_OUT_RECORDINGS, RECORDINGS,
                        RecordingError, stored_path)

# A stored trace is cut to this length, since the benchmark replays it many times.
MAX_LINES = 3_000_000


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/corpus/record-all",
        description="Records the tuning traces again, in about half a minute for each. "
        "Other work on the machine changes what is recorded.",
    )
    parser.add_argument("--out", metavar="DIR", type=Path, default=CORPUS,
                        help="where to write NAME.csv.xz; by default, over the stored ones")
    parser.add_argument("names", metavar="NAME", nargs="*", default=list(TUNING_RECORDINGS),
                        help=f"by default all of: {', '.join(TUNING_RECORDINGS)}. These take 2 to "
                        "15 minutes each, and go in DIR/held-out: "
                        f"{', '.join(HELD_OUT_RECORDINGS)}")
    options = parser.parse_args(arguments)
    for name in options.names:
        if name not in RECORDINGS:
            parser.error(f"no trace is named {name}: choose from {', '.join(RECORDINGS)}")
    return options


def build_recorder() -> None:
    """Runs bench/record once outside the sandbox, since its first run may install packages."""
    with tempfile.TemporaryDirectory() as unused:
        first_run = subprocess.run([BENCH / "record", "--out", unused, "--", "true"],
                                   capture_output=True, text=True)
    if first_run.returncode != 0:
        raise RecordingError(f"bench/record does not work:\n{first_run.stderr}")


def record(name: str, directory: Path) -> None:
    program = RECORDINGS[name].program
    print(f"{name}: {program.package} {sandbox.program_version(name)}", flush=True)
    session = [sys.executable, "-m", "recorder.corpus.session", name]
    if sandbox.run_isolated(name, session, directory) != 0:
        raise RecordingError(f"{name} was not recorded. Its files are kept in {directory}")
    server_output = directory / "server.out"
    if name in HELD_OUT_RECORDINGS and b"bench/record: warning" in server_output.read_bytes():
        raise RecordingError(f"{name} is not stored, since bench/record warns: see {server_output}")


def first_passes(trace: Path, max_lines: int) -> bytes:
    """The whole trace if it fits, and otherwise as many whole passes from its start as do."""
    with trace.open("rb") as file:
        lines = list(itertools.islice(file, max_lines + 1))
    if len(lines) > max_lines:
        while not lines.pop().endswith((b",search\n", b",pass\n")):
            pass
        print(f"  The trace is too long, and is kept up to this row: {lines[-1].decode().strip()}")
    return b"".join(lines)


def store(name: str, directory: Path, out: Path) -> None:
    traces = directory / "traces"
    nginx_log = RECORDINGS[name].program.nginx_log
    if nginx_log:
        subprocess.run([BENCH / "import-nginx", "--out", traces, directory / nginx_log], check=True)
    # Keep the largest trace, which is that of the loop that serves the clients. A program may run
    # other loops, to start up or to watch over its workers.
    trace = max(traces.glob("*.csv"), key=lambda path: path.stat().st_size, default=None)
    if trace is None:
        raise RecordingError(f"{name} left no trace: see {directory / 'server.out'}")
    rows = first_passes(trace, MAX_LINES)
    stored = stored_path(name, out)
    stored.parent.mkdir(exist_ok=True)
    stored.write_bytes(lzma.compress(rows))
    print(f"  {stored}: {len(rows.splitlines()):,} lines, {stored.stat().st_size:,} bytes")


def main(arguments: list[str]) -> int:
    options = parse_arguments(arguments)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        for name in options.names:
            sandbox.fetch_programs(name)
        build_recorder()
        for name in options.names:
            directory = Path(tempfile.mkdtemp(prefix=f"corpus-{name}-"))
            record(name, directory)
            store(name, directory, options.out)
            shutil.rmtree(directory)
    except (RecordingError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench/corpus/record-all: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
