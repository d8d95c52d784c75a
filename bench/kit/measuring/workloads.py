"""The workloads that a run can choose from: the engine's own, the scenarios and the traces."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .. import Json, Refusal, WrongFlag, refuse_unknown, traits as known_traits
from ..inputs import scenario as scenarios
from ..inputs.snapshot import naming
from .packages import BENCH

USUAL_SIZE = 1000
_GROUP_OF_TRAIT = {"core": "core", "batch-score": "batch", "scenario-score": "scenarios"}
# In a report, recorded traffic comes first.
_ORDER = ("given", "held-out", "corpus", "scenario-score", "search", "core")
_OUR_TRACES = {"corpus": BENCH / "corpus", "held-out": BENCH / "corpus/held-out"}
# A default run takes only the first.
LARGE_TRACES = (BENCH / "corpus/large.txt").read_text().split()


@dataclass
class Trace:
    """A file that several workloads replay. The engine fills in the rest when it loads it."""
    path: Path  # As the user knows it.
    source: Path  # Where it is read.
    label: str
    original: "Trace | None" = None  # For --scale: the trace that this has `copies` of.
    copies: int = 1
    script_at: int = 0
    shape: Json = field(default_factory=dict)


@dataclass
class Workload:
    name: str
    description: str
    traits: list[str]
    own_sizes: list[int] = field(default_factory=list)
    scenario: Json | None = None
    trace: Trace | None = None
    made_from: str = ""  # For a way to play it in a loop: the workload on a bare queue.
    groups: list[str] = field(default_factory=list)
    # For --scale, --working-set and --builds: their values, and the workload that they vary.
    parameters: Json = field(default_factory=dict)
    varies: str = ""

    def has(self, *traits: str) -> bool:
        """Whether it has any of these."""
        return any(trait in self.traits for trait in traits)

    def answers_to(self, names: Sequence[str]) -> bool:
        return any(name == self.name or name in self.groups for name in names)

    @property
    def way_of_replay(self) -> str:
        """The start that its name has on every trace, such as "tail-". Most have none."""
        return self.name.removesuffix(self.made_from) if self.made_from else ""

    @property
    def sizes(self) -> list[int]:
        if self.trace:
            return [self.trace.shape["peak_timers"]] if self.trace.shape else []
        return self.own_sizes or [USUAL_SIZE]

    def entry(self) -> Json:
        """For a run's catalogue."""
        unit = ("row" if self.has("recorded") else
                "pass" if self.has("search", "overhead") else "operation")
        link = ("overhead_from" if self.has("overhead") else
                "polled_from" if self.has("polled") else "tail_from")
        optional = {link: self.made_from, "parameters": self.parameters, "varies": self.varies,
                    "operations_per_pass": self.scenario and self.scenario["operations_per_pass"],
                    "shape": self.trace and self.has("recorded") and self.trace.shape}
        return {"name": self.name, "description": self.description, "unit": unit,
                "groups": self.groups, "traits": self.traits, "sizes": self.sizes,
                **{key: value for key, value in optional.items() if value}}


def _of_engine(facts: Json) -> list[Workload]:
    found = [Workload(each["name"], each["description"], each["traits"].split(), each["sizes"])
             for each in facts["workloads"]]
    for each in found:
        if unknown := set(each.traits) - set(known_traits.ALL):
            raise Refusal(f"the workload {each.name} has the unknown trait {unknown.pop()}")
    return found


def _of_scenario_file(path: Path, source: Path) -> list[Workload]:
    with naming(path):
        return [Workload(each["name"], each["description"], [*each["traits"]], each["sizes"], each)
                for each in scenarios.read(source)]


def _of_trace(name: str, trace: Trace, origin: str) -> list[Workload]:
    def variant(prefix: str, description: str, *traits: str) -> Workload:
        return Workload(prefix + name, description,
                        [*traits, origin, "connections", *["large"] * (name in LARGE_TRACES)],
                        trace=trace, made_from=name if prefix else "")

    return [variant("", "One row of a trace, on a bare queue", "recorded", "bare-queue"),
            variant("polled-", "One row of a trace, in a loop", "recorded", "polled"),
            variant("tail-", "The distribution of a pass's time on a trace",
                    "probe", "timed-passes"),
            *(variant(f"overhead-{pace}-", f"A {pace} loop's pass on a trace", "overhead", pace)
              for pace in ("busy", "sleeping"))]


def _of_traces(prefix: str, origin: str, paths: Sequence[Path],
               source_of: Callable[[Path], Path]) -> list[Workload]:
    found: dict[str, list[Workload]] = {}
    file_names = [path.name for path in paths]
    for path in paths:
        stem = re.sub(r"(\.\w+)?(\.xz|\.gz)?$", "", path.name.lower(), count=1)
        stem = re.sub("[^a-z0-9]", "-", stem)[:60]
        name = first = prefix if origin == "given" and len(paths) == 1 else f"{prefix}-{stem}"
        number = 1
        while name in found:
            name = f"{first}-{(number := number + 1)}"
        label = path.name if file_names.count(path.name) == 1 else f"{path.parent.name}/{path.name}"
        found[name] = _of_trace(name, Trace(path, source_of(path), label), origin)
    return [each for variants in found.values() for each in variants]


def _add_users_scenario(found: list[Workload], given: Workload) -> None:
    for each in found:
        if each.scenario == given.scenario:
            each.traits += ["given"] * (not each.has("given"))
            return
    # A changed copy of one of ours must not join a group, nor take the name of one.
    given = replace(given, traits=[*(each for each in given.traits if each not in _GROUP_OF_TRAIT),
                                   "given"])
    while (given.name in ("all", "large", *_GROUP_OF_TRAIT.values())
           or given.name in (each.name for each in found) or given.name.startswith("polled-")
           or any(each.name.startswith(f"{given.name}-") for each in found
                  if not each.has("given"))):
        given.name = f"own-{given.name}"
    found.append(given)


def _in_a_loop(scenario: Workload) -> Workload:
    traits = [each for each in scenario.traits if each not in ("bare-queue", *_GROUP_OF_TRAIT)]
    return replace(scenario, name=f"polled-{scenario.name}", traits=[*traits, "polled"],
                   made_from=scenario.name)


def _set_groups(found: list[Workload]) -> None:
    """Any part of a name before a dash is a group, unless a workload has that name."""
    names = {each.name for each in found}
    for each in found:
        prefixes = [each.name[:dash.start()] for dash in re.finditer("-", each.name)]
        each.groups = ["all", *["large"] * (each.has("large") and not each.made_from),
                       *(group for trait, group in _GROUP_OF_TRAIT.items() if each.has(trait)),
                       *(prefix for prefix in prefixes if prefix not in names)]


def _rank(workload: Workload) -> tuple[object, ...]:
    kind = next((rank for rank, trait in enumerate(_ORDER) if workload.has(trait)), len(_ORDER))
    # Numbers in names count by their value.
    name = re.sub("[0-9]+", lambda number: number[0].zfill(12), workload.name)
    return kind, workload.has("overhead"), workload.has("polled", "probe"), name


def find(facts: Json, traces: Sequence[Path], scenario_files: Sequence[Path],
         source_of: Callable[[Path], Path] = lambda path: path) -> list[Workload]:
    """In the order of a report. `source_of` says where a file of the user's is to be read."""
    found = _of_engine(facts) + _of_traces("replay", "given", traces, source_of)
    for origin, folder in _OUR_TRACES.items():
        found += _of_traces(origin, origin, sorted(folder.glob("*.csv.xz")), lambda path: path)
    for path in sorted((BENCH / "scenarios").glob("*.toml")):
        found += _of_scenario_file(path, path)
    for path in scenario_files:
        for given in _of_scenario_file(path, source_of(path)):
            _add_users_scenario(found, given)
    found += [_in_a_loop(each) for each in found if each.scenario and each.has("bare-queue")]
    _set_groups(found)
    return sorted(found, key=_rank)


def named(offered: list[Workload], names: list[str]) -> list[Workload]:
    """Those that --workloads names, by themselves or through a group."""
    if "replay" in names and not any(each.answers_to(["replay"]) for each in offered):
        raise WrongFlag("the workload replay needs --trace=FILE")
    refuse_unknown("--workloads", names, [*(group for each in offered for group in each.groups),
                                          *(each.name for each in offered)])
    return [each for each in offered if each.answers_to(names)]
