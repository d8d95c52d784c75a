"""A run: its table of samples, and how it was made."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from .. import Json, Refusal, store
from . import estimates, migration, samples
from .samples import TASK

WORK_SETTINGS = ("operations per pass", "cancel share", "durations")
_MANIFEST_FACTS = ("command", "repeat", "date", "seconds", "busy", "commit", "sources", "compiler",
                   "flags", "cpu", "system", "seed")
_CONTEXT_FACTS = ("version", "default timer", "poller", *WORK_SETTINGS, "effort")


@dataclass(frozen=True)
class Source:
    """One results file, and how its run was made."""
    path: Path
    host: str
    facts: dict[str, str]
    inputs: list[str]  # The facts that are checksums of files.
    notices: list[str]
    is_complete: bool
    busy_cores: float


@dataclass(frozen=True)
class Run:
    samples: pd.DataFrame
    sources: list[Source]
    noise: dict[str, estimates.Noise]  # By the column `machine`. A selection keeps the whole's.
    baseline: str = ""  # What the user wants ratios to be taken against.
    selection: str = ""  # The flags that narrowed it, if any did.

    def where(self, condition: str | pd.Series) -> "Run":
        """`condition` is a query, or a mask if it holds a user's words."""
        mask = self.samples.eval(condition) if isinstance(condition, str) else condition
        return replace(self, samples=self.samples[mask])

    def with_columns(self, **columns: Any) -> "Run":
        return replace(self, samples=self.samples.assign(**columns))

    def sorted_by(self, column: str) -> "Run":
        return replace(self, samples=self.samples.sort_values(column, kind="stable"))

    def __bool__(self) -> bool:
        return bool(self.names())

    def names(self, *roles: str) -> list[str]:
        """Of the implementations, or of those in these roles. A twin only shows the noise."""
        found = self.samples.drop_duplicates("implementation").sort_values("implementation_place")
        return list(found.implementation[found.role.isin(roles) if roles else found.role != "twin"])

    def with_trait(self, *traits: str) -> str:
        """The implementation that has the first of these that any has."""
        own = dict(zip(self.samples.implementation, self.samples.traits))
        return next((name for trait in traits for name in own if trait in own[name].split()), "")

    def against(self, *traits: str) -> str:
        """What to take ratios against: the user's choice, or one with a trait, or the first."""
        names = self.names()
        return next(name for name in (self.baseline, self.with_trait(*traits), *names)
                    if name in names)


def noise_floor(table: pd.DataFrame) -> estimates.Noise:
    # Samples that are too few and disagree are noise too, and must raise the floor.
    table = table[~table.is_given_up & ~table.left_out.str.startswith("disturbed")
                  & ~table.kind.isin(["probe", "overhead"])]
    pairs = table[table.role == "twin"].merge(
        table, left_on=[*TASK, "repetition", "twin_of"], suffixes=("", "_original"),
        right_on=[*TASK, "repetition", "implementation"])
    ratios = pairs.ns / pairs.ns_original
    return estimates.noise([list(each) for _, each in ratios.groupby([pairs.workload, pairs.n])])


def _source(path: Path, context: Json, manifest: Json) -> Source:
    entries = manifest["catalogue"]["implementations"]
    facts = ({key: manifest.get(key) for key in _MANIFEST_FACTS} | manifest.get("environment", {})
             | {key: context.get("ae_" + key.replace(" ", "_")) for key in _CONTEXT_FACTS}
             | {each["name"]: each.get("version") for each in entries if each["role"] == "peer"}
             | manifest["inputs"])
    missing = [f"{each['name']} was missing, and is left out. Its package is {each.get('package')}."
               for each in entries if each["name"] in manifest.get("missing_peers", ())]
    return Source(path, str(context.get("host_name")),
                  {key: str(value) for key, value in facts.items() if value not in (None, "")},
                  list(manifest["inputs"]), [*missing, *map(str, manifest.get("notices", ()))],
                  bool(manifest["complete"]), float(manifest.get("busy", 0)))


def load(path: Path) -> Run:
    """`path` is a run's folder, or its results file."""
    file = store.results_file(path) if path.is_dir() else path
    if not file.is_file():
        raise Refusal(f"there is no saved run at {path}: {file.name} is missing")
    context, manifest, rows = store.read(file)
    try:
        if "catalogue" not in manifest:
            manifest["catalogue"] = migration.catalogue(context, manifest)
        table = samples.read(manifest, rows)
        return Run(table, [_source(file, context, manifest)], {"": noise_floor(table)},
                   str(manifest.get("baseline", "")))
    except KeyError as error:
        raise Refusal(f"{file} is damaged: its manifest lacks {error}") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise Refusal(f"{file} is damaged: {error}") from None
