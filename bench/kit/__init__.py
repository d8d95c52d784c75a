"""The benchmark's front end: all of it that reads what people type or save, plans, or reports.

Data flows one way. `inputs` reads traces and scenarios. `measuring` builds the engine, which is in
C, has it measure them, and saves the samples. `analysis` turns saved samples into a report.
"""

import os
import sys
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


class Refusal(Exception):
    """A reason to stop, worded for the user."""


class WrongFlag(Refusal):
    """A flag that could be checked only against the built engine, or a saved run."""


def refuse_unknown(flag: str, words: Iterable[object], known: Iterable[object]) -> None:
    known = dict.fromkeys(known)
    for word in words:
        if word not in known:
            raise WrongFlag(f"argument {flag}: {word!r} is unknown. Choose from: "
                            + ", ".join(map(str, known)))


def say(text: str, end: str = "\n") -> None:
    """Prints progress or a problem."""
    try:
        print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        # The pipe's reader or the terminal has gone, but the results are still wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
