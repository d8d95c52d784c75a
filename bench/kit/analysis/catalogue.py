"""The implementations and workloads that a run knew of, as its manifest describes them.

The analysis treats no name specially: it asks for roles and traits. ../traits.py lists a workload's
traits, and `Catalogue` has a property for each of an implementation's. The roles are:

strategy  A built-in strategy. Only these can be advised.
outside   A strategy that the run added.
peer      Another event loop.
calls     The default strategy, through the classic calls.
twin      One of the others again, for the noise floor.
missing   A peer that was not installed.
"""

from dataclasses import dataclass, field, fields
from pathlib import PurePath
from typing import Any

from .. import Json


def is_figure(value: object) -> bool:
    """Whether this is a number of a plausible size. Others would overflow in ratios and plots."""
    return isinstance(value, (int, float)) and (value == 0 or 1e-12 < abs(value) < 1e19)


def require(is_sound: bool, name: str, value: object) -> None:
    if not is_sound:
        raise ValueError(f"{name} cannot be {value!r:.60}")


@dataclass(frozen=True)
class Implementation:
    name: str
    role: str
    traits: list[str] = field(default_factory=list)
    description: str = ""
    version: str = ""
    twin_of: str = ""  # For the role "twin": the implementation that it runs again.
    package: str = ""  # For the role "missing": what to install.
    sweep: Json = field(default_factory=dict)  # From --strategy: its `file`, and its `macros`.

    def __post_init__(self) -> None:
        require(not self.sweep or isinstance(self.sweep.get("file"), str)
                and isinstance(self.sweep.get("macros"), dict), "sweep", self.sweep)


@dataclass(frozen=True)
class Workload:
    name: str
    description: str = ""
    unit: str = "operation"  # Its times are nanoseconds for each of these.
    groups: list[str] = field(default_factory=list)
    traits: list[str] = field(default_factory=list)
    score_sizes: list[int] = field(default_factory=list)
    polled_from: str = ""  # For a replay with the real poll: the same replay with it stubbed.
    overhead_from: str = ""  # For a trace's overhead: its stubbed replay.
    tail_from: str = ""  # For the distribution of a trace's passes: the same.
    parameters: Json = field(default_factory=dict)  # Its scale, working_set or build.
    varies: str = ""  # With parameters: the name that it has without them.
    operations_per_pass: float = 0  # 0 unless the workload fixes it.
    shape: Json = field(default_factory=dict)  # For a trace: its rows, duration, peak timers, etc.

    def __post_init__(self) -> None:
        require(all(map(is_figure, self.score_sizes)), "score_sizes", self.score_sizes)
        require(all(isinstance(value, int) and 0 <= value < 1e19 if key in ("scale", "working_set")
                    else isinstance(value, (int, str)) for key, value in self.parameters.items()),
                "parameters", self.parameters)
        for key, value in self.shape.items():
            require(isinstance(value, str) if key in ("file", "notice") else
                    is_figure(value) and value >= 0, f"the {key} of {self.name}", value)

    def _first_of(self, *traits: str) -> str:
        return next((trait for trait in traits if trait in self.traits), "")

    @property
    def kind(self) -> str:
        return self._first_of("probe", "overhead") or (
            "stubbed" if "stub-poll" in self.traits else "polled")

    @property
    def loop(self) -> str:
        return self._first_of("busy", "sleeping")

    def suite_at(self, n: int) -> str:
        if "recorded" in self.traits or self.overhead_from:
            return self._first_of("held-out", "corpus") or "traces"
        if self.kind == "overhead":
            return "cases"
        return {"scenario-score": "scenarios", "batch-score": "batches"}.get(
            self._first_of("scenario-score", "batch-score"), "") * (n in self.score_sizes)


def _by_name(kind: Any, entries: list[Json]) -> dict[str, Any]:
    """Keys that `kind` does not know are left for later releases."""
    blank, found = kind("", ""), {}
    for entry in entries:
        known = {each.name: entry[each.name] for each in fields(kind) if each.name in entry}
        for key, value in known.items():
            require(is_figure(value) if is_figure(default := getattr(blank, key)) else
                    type(value) is type(default), f"the catalogue's {key}", value)
        require(all(isinstance(word, str) for word in known.get("groups", ())), "groups", entry)
        found[entry["name"]] = kind(**known)
    return found


@dataclass(frozen=True)
class Catalogue:
    """Both dictionaries are in the order in which a report shows their entries."""
    implementations: dict[str, Implementation]
    workloads: dict[str, Workload]

    @classmethod
    def parse(cls, saved: Json) -> "Catalogue":
        return cls(_by_name(Implementation, saved["implementations"]),
                   _by_name(Workload, saved["workloads"]))

    def trace_of(self, workload: str) -> Workload:
        """The entry that has the shape of the trace that a workload replays; or else its own."""
        entry = self.workloads[workload]
        return self.workloads.get(entry.polled_from or entry.overhead_from or entry.tail_from,
                                  entry)

    def label(self, workload: str) -> str:
        """A user's trace goes by its file's name, or by its path if two have one name."""
        files = {name: each.shape["file"] for name, each in self.workloads.items()
                 if each.suite_at(0) == "traces" and each.shape.get("file")}
        if not (file := files.get(self.trace_of(workload).name)):
            return workload
        names = [PurePath(each).name for each in set(files.values())]
        name = PurePath(file).name if names.count(PurePath(file).name) == 1 else file
        return f"{name}, real poll" if self.workloads[workload].polled_from else str(name)

    def rate(self, workload: str) -> float:
        """A trace's rows in a second. A process that lived for a moment counts as a second."""
        shape = self.trace_of(workload).shape
        return float(shape.get("rows", 1) / max(shape.get("duration_ns", 0) / 1e9, 1))

    def weight(self, workload: str) -> float:
        """In a score. A user's traces may be a server's and those of its idle helpers."""
        return self.workloads[workload].suite_at(0) == "traces" and self.rate(workload) or 1

    def _with_trait(self, trait: str) -> str:
        return next((name for name, each in self.implementations.items()
                     if trait in each.traits and each.role != "twin"), "")

    @property
    def default(self) -> str:
        """The strategy that a build uses unless it is told otherwise."""
        return self._with_trait("default")

    @property
    def baseline(self) -> str:
        """The strategy that searches all its timers for the nearest."""
        return self._with_trait("baseline")

    @property
    def reference(self) -> str:
        """The peer that scores are taken against."""
        return self._with_trait("reference")
