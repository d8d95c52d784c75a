"""The strategies of a run that are not built into the library."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .packages import BENCH

LONGEST_NAME = 48  # As the conformance check has it.


@dataclass(frozen=True)
class Request:
    """One --strategy: a file, and for each of some macros the values to measure it at."""
    path: Path
    sweeps: dict[str, list[str]]

    def spelled(self, path: object) -> str:
        return str(path) + "".join(f":{macro}={','.join(values)}"
                                   for macro, values in self.sweeps.items())


@dataclass(frozen=True)
class Variant:
    path: Path
    macros: dict[str, str]

    @property
    def name(self) -> str:
        """Empty if it keeps the name that its file gives it."""
        words = [self.path.stem, *itertools.chain(*self.macros.items())] if self.macros else []
        name = re.sub("[^a-z0-9_.]+", "-", "-".join(words).lower())
        if len(name) > LONGEST_NAME:  # The values alone still tell the variants apart.
            values = "".join(f"-{value}" for value in self.macros.values()).lower()
            name = name[:max(1, min(len(self.path.stem), LONGEST_NAME - len(values)))] + values
        return name

    def source(self) -> str:
        return "".join([*(f"#define {macro} {value}\n" for macro, value in self.macros.items()),
                        f'#include "{self.path}"\n'])


def variants(requests: Sequence[Request], implementations: Sequence[str]) -> list[Variant]:
    """Those of --strategy, and the ones in bench/strategies that --implementations names."""
    found = [Variant(request.path, dict(zip(request.sweeps, values))) for request in requests
             for values in itertools.product(*request.sweeps.values())]
    shipped = [Variant(path, {}) for path in shipped_files()
               if path.stem in implementations or "all" in implementations]
    return [each for each in shipped if each not in found] + found


def shipped_files() -> list[Path]:
    return sorted((BENCH / "strategies").glob("*.c"))
