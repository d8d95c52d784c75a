"""The trace format, which docs/traces.md describes. lib/trace/trace_format.h is its definition for
C, and a test holds the two together."""

from typing import NamedTuple

VERSION = 1
FORMAT_NAME = "aetimers trace format"
FORMAT_LINE = f"# {FORMAT_NAME} {VERSION}\n"
COLUMNS = ("time_ns", "id", "delay_ns", "event")
HEADER = ",".join(COLUMNS) + "\n"

MOST_LINES = 50_000_000
MOST_BYTES = 4 << 30


class Event(NamedTuple):
    name: str
    takes_id: bool
    takes_delay: bool


EVENTS = (
    Event("create", True, True),
    Event("reset", True, True),
    Event("delete", True, False),
    Event("search", False, False),
    Event("phase", False, False),
    Event("pass", False, False),
    Event("fire", True, False),
    Event("rearm", True, True),
    Event("return", True, False),
    Event("end", True, False),
    Event("start", False, False),
    Event("stop", False, False),
)
