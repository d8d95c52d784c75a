"""What --list prints: the names that can be chosen, by families, so that they fit on a screen."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable

from . import queues, strategies
from .implementations import Implementation
from .workloads import Workload

_WIDTH, _INDENT = 100, 14
_HEADING_OF_ROLE = {"strategy": "strategies", "outside": "added", "calls": "our loop",
                    "queue": "bare queues", "peer": "other loops", "missing": "missing"}


def _families(names: Iterable[str]) -> list[str]:
    """Names that begin with the same word, written together: idle-{1, 8, 64}."""
    endings = defaultdict(list)
    for name in names:
        first_word, dash, ending = name.replace("held-out", "held out").partition("-")
        endings[first_word.replace(" ", "-") + dash].append(ending)
    return [start + (own[0] if len(own) == 1 else "{" + ", ".join(own) + "}")
            for start, own in endings.items()]


def _heading(workload: Workload) -> str:
    if workload.trace:
        return "traces"
    if workload.has("overhead"):
        return "overhead"
    return "probes" if workload.has("probe") else "synthetic"


def _paragraphs(names_by_heading: dict[str, list[str]]) -> list[str]:
    return [textwrap.fill(" ".join(names), _WIDTH, initial_indent=f"  {heading}".ljust(_INDENT),
                          subsequent_indent=" " * _INDENT, break_on_hyphens=False)
            for heading, names in names_by_heading.items()]


def text(loads: list[Workload], loops: list[Implementation]) -> str:
    workloads, implementations = defaultdict(list), defaultdict(list)
    for load in loads:
        if not load.made_from:
            workloads[_heading(load)].append(load.name)
    for loop in loops:
        implementations[_HEADING_OF_ROLE.get(loop.role, loop.role)].append(loop.name)
    implementations["when named"] = [path.stem for path in strategies.shipped_files()]
    implementations["by others"] = queues.shipped_names()
    ways = dict.fromkeys(f"{load.way_of_replay}{'TRACE' if load.trace else 'SCENARIO'}"
                         for load in loads if load.made_from)
    groups = "all core batch scenarios large, and any part of a name before a dash"
    return "\n".join([
        "--workloads (docs/workloads.md describes them)",
        *_paragraphs({heading: _families(names) for heading, names in workloads.items()}),
        *_paragraphs({"in a loop": list(ways), "groups": [groups]}),
        "--implementations",
        *_paragraphs(implementations)])
