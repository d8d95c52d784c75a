"""Finds what the run may use of the machine, and watches how much other work that does."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from .. import say

# Other work that takes this many cores earns a warning at the start, where it is watched briefly.
BUSY_CORES, WATCHED_SECONDS = 0.5, 0.5


def _words(*files: Path) -> list[str]:
    return [word for file in files if file.exists() for word in file.read_text().split()]


def _quotas(root: Path) -> Iterator[float]:
    """In CPUs, for each control group that this process is in, and for those above it."""
    mount = root / "sys/fs/cgroup"
    for line in _words(root / "proc/self/cgroup"):
        controllers, _, place = line.partition(":")[2].partition(":/")
        for group in Path(place), *Path(place).parents:
            folder = mount / controllers / group
            # The first file is that of version 2. No quota is "max" there, and -1 in version 1.
            match _words(folder / "cpu.max", folder / "cpu.cfs_quota_us",
                         folder / "cpu.cfs_period_us"):
                case [quota, period] if quota.isdecimal():
                    yield int(quota) / int(period)


def usable_cpus(root: Path = Path("/")) -> str:
    """Such as "2 logical CPUs", or "1 of 8 logical CPUs" under taskset or a quota."""
    usable, present = min([len(os.sched_getaffinity(0)), *_quotas(root)]), os.cpu_count()
    return f"{present} logical CPUs" if usable == present else (
        f"{usable:.3g} of {present} logical CPUs")


def _others_cpu_seconds() -> float:
    """What the machine has spent since it started, and has had stolen, apart from on this run."""
    user, nice, system, _, _, irq, softirq, steal = map(
        int, Path("/proc/stat").read_text().split()[1:9])
    return ((user + nice + system + irq + softirq + steal) / os.sysconf("SC_CLK_TCK")
            - sum(os.times()[:4]))


class OtherWork:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self._seconds_at_start = _others_cpu_seconds()

    def cores(self) -> float:
        """The average since this was made."""
        # The kernel counts in ticks, so a very short span's figure would be mostly rounding.
        span = max(WATCHED_SECONDS, time.monotonic() - self.started)
        return max(0, _others_cpu_seconds() - self._seconds_at_start) / span


def warn_if_busy() -> None:
    other_work = OtherWork()
    time.sleep(WATCHED_SECONDS)
    if (cores := other_work.cores()) > BUSY_CORES:
        say(f"Warning: the machine is busy: other work takes {cores:.1f} of its {os.cpu_count()} "
            "cores. The run goes on, and its report will say what the figures are worth. For firm "
            "ones, close other programs and start again.")
