"""The implementations that a run can choose from."""

from dataclasses import asdict, dataclass, field

from .. import Json, WrongFlag
from . import packages
from .workloads import Workload

BASELINE = "list"  # ae's own O(N) search.
REFERENCE = "libev"  # A score is its time over ours.
TWIN = "twin"


@dataclass(frozen=True)
class Implementation:
    name: str
    # "strategy", "outside" (one that was added), "queue", "calls" (another use of our loop), "peer"
    # (another loop), "missing" (a peer that is not installed) or "twin".
    role: str
    description: str
    traits: list[str] = field(default_factory=list)
    version: str = ""
    package: str = ""  # Debian's, for a peer.
    author: str = ""  # These three are from a queue's adapter.
    tick_ns: int = 0
    ordered: bool = False
    twin_of: str = ""

    @property
    def is_only_a_loop(self) -> bool:
        return self.role in ("calls", "peer")

    def runs_on(self, workload: Workload) -> bool:
        return not self.is_only_a_loop if workload.has("bare-queue") else self.role != "queue"

    def entry(self) -> Json:
        """For a run's catalogue."""
        return {key: value for key, value in asdict(self).items() if value != ""}


def find(facts: Json) -> list[Implementation]:
    """Those that the engine says it has, and the peers that it was built without."""
    peers = packages.of_peers()
    special = {"default": facts["build"]["default_timer"], "baseline": BASELINE,
               "reference": REFERENCE, "kernel-timer": "wheel-kernel-timer", "floor": "floor",
               "yardstick": "plain-heap"}
    built = {each["name"] for each in facts["implementations"] if each["role"] == "peer"}
    missing = [{"name": name, "role": "missing", "description": "Another event loop"}
               for name in peers if name not in built]
    found = [Implementation(**each, package=peers.get(each["name"], ""),
                            traits=[trait for trait in special if special[trait] == each["name"]])
             for each in facts["implementations"] + missing]
    names = [TWIN, "all", *(each.name for each in found)]
    for each in found:
        if names.count(each.name) > 1 or each.role != "peer" and each.name == "classic":
            raise WrongFlag(f"the benchmark already has a {each.name}: rename yours")
    return found


def twin_of(name: str) -> Implementation:
    return Implementation(TWIN, "twin", "The same again, to show the noise", twin_of=name)
