"""The trace format, which docs/traces.md describes. lib/trace/trace_format.h is its definition for
C. The events are read from there, and a test holds the rest together."""

import re
from pathlib import Path

VERSION = 1
FORMAT_NAME = "aetimers trace format"
FORMAT_LINE = f"# {FORMAT_NAME} {VERSION}\n"
COLUMNS = ("time_ns", "id", "delay_ns", "event")
HEADER = ",".join(COLUMNS) + "\n"

MOST_LINES = 50_000_000
MOST_BYTES = 4 << 30

_DEFINITION = (Path(__file__).parents[2] / "lib/trace/trace_format.h").read_text()
# Each one's name, whether it takes an id, and whether it takes a delay.
EVENTS = [(name, takes_id == "1", takes_delay == "1") for name, takes_id, takes_delay
          in re.findall(r'X\(\w+, "(\w+)", (\d), (\d)\)', _DEFINITION)]
