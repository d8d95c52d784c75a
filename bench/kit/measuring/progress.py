"""Tells the user how far a run has come."""

import math
import sys
import time

from .. import say

# Where the output is a file, a line of progress comes this often.
LINE_SECONDS = 30


class Progress:
    """Of one stage of a run, which has a known number of steps."""

    def __init__(self, stage: str, steps: int) -> None:
        self._stage = stage
        self._steps = steps
        self._done = 0
        self._started = time.monotonic()
        self._said_at = -math.inf

    def _time_left(self) -> str:
        if 10 * self._done < self._steps:  # Steps differ too much to judge by a few.
            return ""
        seconds = (time.monotonic() - self._started) * (self._steps / self._done - 1)
        return f", about {math.ceil(seconds / 60)} min left"

    def begin_step(self, name: str) -> None:
        text = f"{self._stage} {self._done + 1} of {self._steps}{self._time_left()}: {name}"
        self._done += 1
        if sys.stderr.isatty():
            say(f"\r\033[K{text[:79]}", end="")
        elif time.monotonic() - self._said_at > LINE_SECONDS:
            say(text)
            self._said_at = time.monotonic()

    def clear(self) -> None:
        if sys.stderr.isatty():
            say("\r\033[K", end="")
