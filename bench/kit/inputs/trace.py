"""Reads a trace (docs/traces.md), and checks all that can be checked without running its timers.
The engine does that, with the events that this module writes.

A callback is "open" from its fire row to its rearm, return or end row. A file that was cut off is
accepted up to its last whole row, with a notice.
"""

import functools
import string
import struct
from dataclasses import dataclass
from typing import IO, NoReturn

from ..trace_format import COLUMNS, EVENTS
from . import BadInput, durations, quoted
from .durations import LONGEST_NS
from .table import BLANKS, Table

# The engine's TraceEvent, in engine/script/from_trace.h.
_RECORD, _EVENT_KINDS = struct.Struct("=qqII"), 16
_KINDS = {event[0]: (index, *event) for index, event in enumerate(EVENTS)}
# In an id, only A to Z have a letter case.
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
MOST_OPEN_CALLBACKS = 1000  # A replay recurses for each.


class _BadRow(Exception):
    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column  # The one at fault, if a single one is.


def _refuse(column: str, cell: str, cause: str) -> NoReturn:
    cell = cell.strip(BLANKS)
    raise _BadRow(f"{column} {quoted(cell)} {cause}" if cell else f"{column} is missing", column)


def _duration(column: str, cell: str) -> int:
    if cell.isdigit() and cell.isascii() and len(cell) < 19:  # Nearly all, so spare them the rest.
        return int(cell)
    try:
        return durations.nanoseconds(cell.strip(BLANKS))
    except BadInput as cause:
        _refuse(column, cell, str(cause))


@functools.lru_cache(maxsize=4096)
def _delay(cell: str) -> int:
    return _duration("delay_ns", cell)


def _check_empty(column: str, cell: str) -> None:
    if cell.strip(BLANKS):
        _refuse(column, cell, "does not belong with this event: leave the cell empty")


@dataclass
class _Callback:
    key: str
    line: int
    was_reset: bool = False
    was_deleted: bool = False


class _Timers:
    """Gives each timer a small number, so that a replay can keep its timers in an array. Once a
    timer has ended, its id and its number can each be used again."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._spare_numbers: list[int] = []
        self._highest = 0
        self.open_callbacks: dict[int, _Callback] = {}  # By number, the innermost last.

    def follow(self, event: str, cell: str, line: int) -> int:
        """Returns the number of the row's timer."""
        key = (cell.lower() if cell.isascii() else cell.translate(_ASCII_LOWER)).strip(BLANKS)
        if event in {"rearm", "return", "end"}:
            return self._close_callback(event, key, cell)
        number = self._numbers.get(key)
        if event == "create":
            # An id that is in use is no error here. Its earlier timer may have ended by falling
            # due, with no row to say so, and only running the timers can tell.
            return number or self._create(key, cell)
        if not number:
            _refuse("id", cell, "is unknown: no row above creates it, or it has ended")
        callback = self.open_callbacks.get(number)
        if event == "delete":
            del self._numbers[key]
            if callback:
                callback.was_deleted = True
            else:
                self._spare_numbers.append(number)
        elif event == "fire":
            self._open_callback(number, _Callback(key, line), cell)
        elif callback:
            callback.was_reset = True
        return number

    def _create(self, key: str, cell: str) -> int:
        if not key or "+" in cell and durations.looks_rounded(cell.strip(BLANKS)):
            _refuse("id", cell, "may have been rounded by a spreadsheet: take the original file, "
                    "or start each id with a letter")
        if not self._spare_numbers:
            self._highest += 1
            self._spare_numbers.append(self._highest)
        number = self._numbers[key] = self._spare_numbers.pop()
        return number

    def _open_callback(self, number: int, callback: _Callback, cell: str) -> None:
        if number in self.open_callbacks:
            _refuse("id", cell,
                    "fires while its callback is open: close that with rearm, end or return")
        if len(self.open_callbacks) == MOST_OPEN_CALLBACKS:
            raise _BadRow(f"more than {MOST_OPEN_CALLBACKS} callbacks are open: close each with "
                          "rearm, end or return")
        self.open_callbacks[number] = callback

    def _close_callback(self, event: str, key: str, cell: str) -> int:
        number = next(reversed(self.open_callbacks), 0)
        if not number or (callback := self.open_callbacks[number]).key != key:
            _refuse("id", cell,
                    "is not the timer whose callback is open: a fire row must come first")
        if event == "rearm" and callback.was_deleted:
            _refuse("id", cell, "was deleted in its callback, and cannot rearm")
        if event == "return" and not (callback.was_reset or callback.was_deleted):
            _refuse("id", cell, "was neither reset nor deleted in its callback: use rearm or end")
        del self.open_callbacks[number]
        if event == "end" and not callback.was_deleted:
            del self._numbers[key]
        if event == "end" or callback.was_deleted:
            self._spare_numbers.append(number)
        return number


class Reader:
    def __init__(self, file: IO[bytes]) -> None:
        self._table = Table(file)
        self._timers = _Timers()
        self._notices: list[str] = []
        self._is_cut_off = False
        # Of the rows so far.
        self._time_cell, self._time = "0", 0
        self._last_line = 0
        self._has_started = self._has_stopped = self._has_passes = False

    def _read_time(self, cell: str) -> None:
        time = _duration("time_ns", cell)
        if time < self._time:
            _refuse("time_ns", cell, "is negative" if time < 0 else
                    "goes back: rows must be in the order in which they happened")
        self._time_cell, self._time = cell, time

    def _record(self, time: str, label: str, delay: str, name: str, line: int) -> bytes:
        """This runs for each of millions of rows, so it makes few calls."""
        if not (known := _KINDS.get(name) or _KINDS.get(name.strip(BLANKS).lower())):
            _refuse("event", name, f"is not one of {', '.join(_KINDS)}")
        kind, event, takes_id, takes_delay = known
        if time != self._time_cell:
            self._read_time(time)
        deadline = timer = 0
        if takes_delay:
            if (deadline := self._time + _delay(delay)) > LONGEST_NS:
                deadline = LONGEST_NS
        elif delay:
            _check_empty("delay_ns", delay)
        if self._has_stopped or event == "start" and self._last_line:
            raise _BadRow("a trace holds one loop, so start is its first row and stop its last")
        if takes_id:
            timer = self._timers.follow(event, label, line)
        else:
            if label:
                _check_empty("id", label)
            if event == "start":
                self._has_started = True
            elif event == "stop":
                self._has_stopped = True
            else:
                self._has_passes = True
        self._last_line = line
        return _RECORD.pack(self._time, deadline, timer, line * _EVENT_KINDS + kind)

    def _note_cut(self, line: int, where: str, cause: object) -> None:
        if not self._is_cut_off:
            self._notices.append(f"line {line}: the trace is cut off {where}, and replays "
                                 f"up to its last whole row ({cause})")
        self._is_cut_off = True

    def _note_doubtful_end(self, cells: tuple[str, ...]) -> None:
        """A number or an id that was cut short can still be valid. An event's name cannot, as none
        is the start of another."""
        for column, cell in zip(COLUMNS, cells):
            if column != "event" and cell and self._table.may_be_cut(column):
                self._notices.append(
                    f"line {self._table.line}: the last row has no line end; it is replayed, but "
                    f"if the file was cut off then {column} {quoted(cell)} may be incomplete")

    def _note_missing_rows(self) -> None:
        if self._has_started and not self._has_stopped:
            self._note_cut(self._last_line, "after this row", "it has no stop row: the program "
                           "forked or did not delete its loop, or the disk filled up")
        for callback in reversed(self._timers.open_callbacks.values()):
            self._note_cut(callback.line, "inside the callback that starts here",
                           "no rearm, end or return follows")
        if not self._has_passes:
            self._notices.append(
                "the trace has no search, phase or pass rows, so it leaves out the main cost of "
                "the list and cannot rank the strategies fairly")

    def read(self, events: IO[bytes]) -> list[str]:
        """Writes a record to `events` for each row, and returns what the user should know."""
        table = self._table
        for time, label, delay, name in table.rows():
            try:
                if table.has_open_quote:
                    raise _BadRow("a quote is never closed")
                events.write(self._record(time, label, delay, name, table.line))
                if table.lacks_line_end:
                    self._note_doubtful_end((time, label, delay, name))
            except _BadRow as fault:
                if not (table.has_open_quote or fault.column and table.may_be_cut(fault.column)):
                    raise BadInput(f"line {table.line}: {fault}") from None
                self._note_cut(table.line, "in this row", fault)
        if not self._last_line:
            raise BadInput("; ".join([*self._notices,
                                      "the trace has no whole row below its header"]))
        self._note_missing_rows()
        return self._notices
