"""Tells the user how far a run has come."""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from .. import say
from . import interruption

# Where the output is a file, a line of progress comes this often.
LINE_SECONDS = 30
Step = TypeVar("Step")


def through(stage: str, steps: Sequence[tuple[str, Step]]) -> Iterator[tuple[str, Step]]:
    """Gives each step, after the name of its workload, until the run is interrupted."""
    started, said_at = time.monotonic(), -math.inf
    for done, (name, step) in enumerate(steps):
        if interruption.is_asked():
            return
        text = f"{stage} {done + 1} of {len(steps)}"
        if 10 * done >= len(steps):  # Steps differ too much to judge by a few.
            seconds = (time.monotonic() - started) * (len(steps) / done - 1)
            text += f", about {math.ceil(seconds / 60)} min left"
        if sys.stderr.isatty():
            say(f"{text}: {name}"[:79], end="")
        elif time.monotonic() - said_at > LINE_SECONDS:
            say(f"{text}: {name}")
            said_at = time.monotonic()
        try:
            yield name, step
        finally:
            say("\r\033[K" * sys.stderr.isatty(), end="")
