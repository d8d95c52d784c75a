"""Calls the engine. engine/main.c says what it can be asked."""

import json
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NoReturn

from .. import Json, Refusal, say
from ..case import Case
from ..inputs import BadInput, trace as traces
from ..inputs.scenario import under_flags
from ..inputs.snapshot import naming
from . import interruption
from .implementations import TWIN, Implementation
from .workloads import Trace, Workload

MOST_TIMERS = 10_000_000


class Crash(Refusal):
    """The engine ended without its answer."""


@dataclass(frozen=True)
class Settings:
    """What holds for all cases of a request. The flags of the same names say what each means."""
    seed: int = 1
    operations_per_pass: int = 256
    cancel_share: float | None = None  # None leaves each scenario its own.
    durations: int = 0
    effort: float = 1
    max_seconds: float = 60
    timed_share: float = 0  # 0 lets the warm-up decide.
    tries: int = 3  # For a sample that loses the processor.
    probes_queues: bool = True  # For their bytes, longest calls and vain wake-ups.

    def for_engine(self) -> Json:
        usual_cancel_share = 0.9816843611112658  # 1 - e^-4: a time-out lasts 4n operations.
        return vars(self) | {"cancel_share": self.cancel_share or usual_cancel_share}


def _path_of(file: IO[bytes]) -> str:
    """For the engine. Files with no name leave nothing behind, however a run ends."""
    file.flush()
    os.set_inheritable(file.fileno(), True)
    return f"/proc/self/fd/{file.fileno()}"


@dataclass
class Engine:
    path: Path
    classic_library: Path | None = None
    environment: dict[str, str] | None = None
    twin_of: str = ""
    of_builds: dict[str, Path] = field(default_factory=dict)  # The engines of --builds.
    # The scripts of the traces that have been loaded.
    scripts: IO[bytes] = field(default_factory=tempfile.TemporaryFile)

    def _call(self, *arguments: str | Path, wrapper: Sequence[str] = (),
              build: str = "") -> tuple[str, str]:
        """Returns what it printed, and the cause if it failed."""
        path = self.of_builds.get(build, self.path)
        with subprocess.Popen([*wrapper, path, *arguments], env=self.environment,
                              close_fds=False, errors="replace", stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as child, interruption.passed_to(child):
            output, errors = child.communicate()
        if child.returncode < 0:
            return output, f"the engine ended early ({signal.strsignal(-child.returncode)})"
        last_words = errors.strip().rpartition(f"{self.path.name}: ")[2]
        return output, (last_words or "the engine failed") if child.returncode else ""

    def _ask(self, *arguments: str | Path, refusal: type[Exception] = BadInput) -> Json:
        output, cause = self._call(*arguments)
        if cause:
            raise refusal(cause)
        return dict(json.loads(output))

    def describe(self) -> Json:
        return self._ask("describe", *filter(None, [self.classic_library]), refusal=Refusal)

    def _read(self, trace: Trace) -> None:
        with trace.source.open("rb") as file, tempfile.TemporaryFile() as events:
            notices = traces.Reader(file).read(events)
            answer = self._ask("convert", _path_of(events), _path_of(self.scripts))
        trace.script_at = answer["script_at"]
        trace.shape = {"file": os.fsencode(trace.label).decode(errors="replace"),
                       "notice": "; ".join(notices), **answer["shape"]}

    def _scale(self, trace: Trace, original: Trace) -> None:
        if trace.copies * original.shape["peak_timers"] > MOST_TIMERS:
            raise BadInput(f"--scale {trace.copies} would give it over {MOST_TIMERS:,} timers")
        answer = self._ask("scale", _path_of(self.scripts), str(original.script_at),
                           str(trace.copies))
        trace.script_at = answer["script_at"]
        kept = ("file", "notice", "distinct_delays", "cancelled_share", "moved_share",
                "fired_share")
        trace.shape = {key: original.shape[key] for key in kept} | answer["shape"]

    def _load(self, trace: Trace, tells_notice: bool) -> None:
        if trace.shape:
            return
        with naming(trace.path):
            if trace.original:
                self._load(trace.original, tells_notice)
                return self._scale(trace, trace.original)
            self._read(trace)
        if tells_notice and trace.shape["notice"]:
            say(f"{trace.path}: {trace.shape['notice']}")

    def load_traces(self, workloads: Iterable[Workload]) -> None:
        """Reads each one's trace and makes its script, unless that has been done."""
        for each in workloads:
            if each.trace:
                self._load(each.trace, each.has("given"))

    def _requested(self, workload: Workload, cases: Sequence[Case], settings: Settings) -> Json:
        found: Json = {"name": workload.varies or workload.name, **workload.parameters,
                       "traits": " ".join(workload.traits)}
        found["cases"] = [
            {"name": str(case), "n": case.n,
             "implementation": self.twin_of if case.implementation == TWIN else case.implementation}
            for case in cases]
        if workload.trace:
            found["trace"] = {"scripts": _path_of(self.scripts),
                              "script_at": workload.trace.script_at}
        if workload.scenario:
            found["scenario"] = under_flags(workload.scenario, settings.operations_per_pass,
                                            settings.cancel_share, settings.durations)
        return found

    def _request(self, work: Iterable[tuple[Workload, Sequence[Case]]], settings: Settings,
                 context: dict[str, str]) -> IO[bytes]:
        file = tempfile.TemporaryFile()
        file.write(json.dumps({
            "settings": settings.for_engine(), "context": context,
            "classic_library": self.classic_library and str(self.classic_library),
            "workloads": [self._requested(workload, cases, settings) for workload, cases in work],
        }).encode())
        return file

    def become(self, work: Iterable[tuple[Workload, Sequence[Case]]], settings: Settings,
               context: dict[str, str], flags: Sequence[str]) -> NoReturn:
        """Hands this process over to Google Benchmark, with these flags of its own."""
        with self._request(work, settings, context) as request:
            for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python has set them to be ignored.
                signal.signal(number, signal.SIG_DFL)
            os.execv(self.path, [str(self.path), "measure", _path_of(request), *flags])

    def measure(self, workload: Workload, cases: Sequence[Case], settings: Settings) -> Json:
        """Google Benchmark's results of one process, in which the cases run in a random order."""
        with self._request([(workload, cases)], settings, {}) as request:
            output, cause = self._call("measure", _path_of(request), "--benchmark_format=json",
                                       "--benchmark_enable_random_interleaving=true",
                                       build=workload.parameters.get("build", ""))
        try:
            return dict(json.loads(output))
        except ValueError:
            raise Crash(cause) from None

    def simulate(self, workload: Workload, cases: Sequence[Case], settings: Settings,
                 with_misses: bool) -> dict[Case, dict[str, float]]:
        """Callgrind's events for each operation. The engine has them dumped by case."""
        counts = {}
        with tempfile.TemporaryDirectory() as folder, \
                self._request([(workload, cases)], settings, {}) as request:
            _, cause = self._call("measure", _path_of(request), wrapper=[
                "valgrind", "--quiet", "--tool=callgrind", "--instr-atstart=no",
                "--collect-atstart=no", *["--cache-sim=yes", "--branch-sim=yes"] * with_misses,
                f"--callgrind-out-file={folder.replace('%', '%%')}/dump-%p"])
            for dump in Path(folder).iterdir():
                if found := re.search(
                        r"^desc: Trigger: Client Request: (\S+) (\S+)$.*?^events: ([^\n]*).*"
                        r"^totals: ([^\n]*)", dump.read_text(errors="replace"), re.M | re.S):
                    counts[Case.parse(found[1])] = {
                        event: int(total) / float(found[2])
                        for event, total in zip(found[3].split(), found[4].split())}
        if cause and not counts and not interruption.is_asked():
            raise Crash(f"callgrind gave no counts:\n{cause}")
        return counts


def context(facts: Json, offered: list[Implementation], settings: Settings) -> dict[str, str]:
    """What the results say of the build and the settings, beside Google Benchmark's context."""
    def names(*roles: str) -> str:
        return ",".join(each.name for each in offered if each.role in roles) or "none"

    numbers = {key: f"{value:.16g}" for key, value in settings.for_engine().items()
               if key not in ("timed_share", "tries", "probes_queues")}
    ours = {"strategies": names("strategy", "outside"), "missing_peers": names("missing"),
            **facts["build"], **numbers}
    return {**{f"{each.name}_version": each.version for each in offered if each.role == "peer"},
            **{f"ae_{key}": value for key, value in ours.items()}}
