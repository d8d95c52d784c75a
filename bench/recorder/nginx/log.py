"""Picks out the lines of nginx's debug log that concern timers and the event loop.

One pass of a worker's loop logs these messages, in this order:

    worker cycle                        the cache manager and loader run the same loop without this
    epoll timer: 4980                   it has found its nearest deadline, and polls
    ...                                 the handlers of ready descriptors run
    timer delta: 12                     they are done; its clock moved 12 ms in the poll
    event timer del: 7: 81234           a due timer is taken out, and its handler runs
    posted event 000055D0C8A1B2C0       a deferred handler runs

Any handler may log "event timer add" and "event timer del". All times are in milliseconds, and
unsigned, of 32 or 64 bits as the machine has them; but the highest is printed as -1.
"""

import bz2
import enum
import gzip
import io
import lzma
import re
import zlib
from typing import Iterable, Iterator, NamedTuple


class LogError(Exception):
    """The log cannot be turned into a true trace. The message says why."""


class Kind(enum.Enum):
    """What a line reports. Each value is the pattern of the line's message."""

    WORKER_CYCLE = rb"worker cycle"
    POLL = rb"(?:epoll|kevent|eventport|devpoll|poll|select|iocp) timer: -?\d+(?:, changes: \d+)?"
    POLL_DONE = rb"timer delta: (?P<milliseconds>-?\d+)"
    ADD = rb"event timer add: (?P<owner>-?\d+): (?P<milliseconds>-?\d+):(?P<deadline>-?\d+)"
    DELETE = rb"event timer del: (?P<owner>-?\d+): (?P<deadline>-?\d+)"
    SKIPPED_MOVE = rb"event timer: -?\d+, old: -?\d+, new: -?\d+"
    POSTED_HANDLER = rb"posted event [0-9A-F]+"
    # The second form is the master's, and is all that is logged of a process that crashed.
    EXIT = rb"exit|[a-z ]+ process (?P<process>\d+) exited (?:with code|on signal) \d+.*"


class Entry(NamedTuple):
    line: int
    process: int
    kind: Kind
    owner: int = 0  # The descriptor of the timer's connection; any number if it has none.
    milliseconds: int = 0  # The delay of an ADD, or how far the clock moved before a POLL_DONE.
    deadline: int = 0  # On nginx's own clock.


# The date, the time, the level, PROCESS#THREAD, and the serial number of a connection, if any.
_PREFIX = re.compile(rb"[\d/]{10} [\d:]{8} \[(?:debug|notice|alert)\] (\d+)#\d+: (?:\*\d+ )?")
_MESSAGES = [(kind, re.compile(rb"(?:%b)\r?\n" % kind.value)) for kind in Kind]
# Most of a log is about other things, and this test is far cheaper than those patterns.
_MAY_MATTER = re.compile(rb"timer|posted event|worker cycle| exit")


def unpacked_lines(log: io.BufferedReader) -> Iterator[bytes]:
    """Goes by the first bytes, since a pipe has no name to go by."""
    start = log.peek()
    try:
        if start.startswith(b"\x1f\x8b"):
            yield from gzip.open(log)
        elif start.startswith(b"\xfd7zXZ"):
            yield from lzma.open(log)
        elif start.startswith(b"BZh"):
            yield from bz2.open(log)
        else:
            yield from log
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise LogError(f"it cannot be read: {error}") from error


def read_entries(lines: Iterable[bytes]) -> Iterator[Entry]:
    """A last line with no line end is left out, since its number may have been cut short."""
    for number, line in enumerate(lines, 1):
        prefix = _MAY_MATTER.search(line) and _PREFIX.match(line)
        if not prefix:
            continue
        for kind, pattern in _MESSAGES:
            message = pattern.fullmatch(line, prefix.end())
            if message:
                fields = {name: int(text) for name, text in message.groupdict().items() if text}
                yield Entry(number, fields.pop("process", int(prefix[1])), kind, **fields)
                break
