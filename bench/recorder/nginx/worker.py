"""Follows one nginx process through its log, and writes the rows of its trace.

nginx logs "event timer del" both when a timer fires and when it is cancelled. But it fires timers
at only one point of a pass, after the poll's handlers, and always the earliest that is due. So a
removal at that point, of that timer, is taken as a firing, and any other as a cancel.
"""

import collections
import enum
from typing import Optional

from .draft import Draft
from .log import Entry, Kind, LogError
from .timers import WRAP, LiveTimers, Timer

NO_DESCRIPTOR = -1
DAY_MS = 24 * 60 * 60 * 1000


def delay_of(add: Entry) -> int:
    """A negative delay is logged as a huge one, whose sum with the clock has wrapped."""
    if add.milliseconds > max(add.deadline, WRAP // 2):
        return add.milliseconds - (WRAP if add.milliseconds < WRAP else WRAP * WRAP)
    return add.milliseconds


class Stage(enum.Enum):
    """Where the worker is in its pass."""

    UNKNOWN = enum.auto()  # The log has begun, which may be anywhere in a pass.
    POLLING = enum.auto()  # In the poll, or in the handlers of ready descriptors.
    EXPIRING = enum.auto()  # Past those, and not yet past the last timer that is due.
    BETWEEN_PASSES = enum.auto()  # In deferred handlers, starting up, or shutting down.


class Worker:
    def __init__(self, process: int, draft: Draft) -> None:
        self.process = process
        self.draft = draft
        # The cache manager and loader log no "worker cycle", and their timer has no descriptor.
        self.serves_clients = False
        self.finished = False
        self.rows: collections.Counter[str] = collections.Counter()  # By event.
        self.skipped_moves = 0
        self.unknown_removals = 0

        self._timers = LiveTimers()
        self._stage = Stage.UNKNOWN
        self._now_ms = 0  # The trace's time.
        self._origin_ms: Optional[int] = None  # nginx's clock at time 0; the first ADD tells it.
        # The timer changes of the poll's handlers. They wait here for the "timer delta" line that
        # follows them, which tells at what time they happened.
        self._held_back: list[Entry] = []
        self._clock_moved_in_poll = False
        self._phase_line: Optional[int] = None  # The log's line at this pass's last phase row.
        self._firing: Optional[Timer] = None
        self._write("start")

    def follow(self, entry: Entry) -> None:
        if entry.kind is Kind.ADD and entry.owner != NO_DESCRIPTOR:
            self.serves_clients = True

        if entry.kind is Kind.WORKER_CYCLE:
            self.serves_clients = True
        elif entry.kind is Kind.POLL:
            self._start_pass(entry)
        elif entry.kind is Kind.POLL_DONE:
            self._finish_poll(entry)
        elif entry.kind is Kind.SKIPPED_MOVE:
            self.skipped_moves += 1
        elif entry.kind is Kind.POSTED_HANDLER:
            # Under accept_mutex, the handlers that accept connections come before the timers.
            if self._stage is Stage.EXPIRING and not self._due_timer():
                self._finish_expiry(entry)
        elif self._stage in (Stage.POLLING, Stage.UNKNOWN):
            self._held_back.append(entry)
        else:
            self._change_timer(entry)

    def finish(self) -> None:
        """The process has exited, or the log ends, which may be anywhere in a pass."""
        self._release_held_back()
        if self._stage is Stage.EXPIRING and self._phase_line is None and not self._due_timer():
            self._write("phase")
        self._end_firing()
        self._write("stop")
        self.finished = True

    def _start_pass(self, entry: Entry) -> None:
        if self._stage is Stage.POLLING:
            raise self._missing_lines(entry, 'polls again with no "timer delta" line in between')
        if self._stage is Stage.EXPIRING:
            self._finish_expiry(entry)
        self._release_held_back()
        self._write("search")
        self._stage = Stage.POLLING

    def _finish_poll(self, entry: Entry) -> None:
        if self._stage not in (Stage.POLLING, Stage.UNKNOWN):
            raise self._missing_lines(entry, "ends a poll that it never began")
        waited_ms = entry.milliseconds
        if waited_ms < 0 or WRAP - DAY_MS < waited_ms < WRAP or waited_ms > WRAP * WRAP // 2:
            raise self._clock_went_back(entry)
        # A poll that began before the log did took none of the trace's time.
        self._release_held_back(waited_ms if self._stage is Stage.POLLING else 0)
        self._clock_moved_in_poll = entry.milliseconds > 0
        self._phase_line = None
        self._stage = Stage.EXPIRING

    def _finish_expiry(self, entry: Entry) -> None:
        overdue = self._due_timer()
        # Older versions of nginx do not look at their timers unless the clock has moved.
        if overdue and (self._clock_moved_in_poll or self._phase_line is not None):
            raise self._missing_lines(
                entry, f"has not fired the timer of line {overdue.armed_at_line}, which is due"
            )
        if not overdue and self._phase_line is None:
            self._write("phase")
        self._end_firing()
        self._stage = Stage.BETWEEN_PASSES

    def _release_held_back(self, waited_ms: int = 0) -> None:
        end_ms = self._now_ms + waited_ms
        adds = [entry for entry in self._held_back if entry.kind is Kind.ADD]
        if not adds:
            self._now_ms = end_ms
        else:
            if self._origin_ms is None:
                self._origin_ms = self._clock_at(adds[0]) - end_ms
            self._follow_clock(adds[0])
        for entry in self._held_back:
            self._change_timer(entry)
        self._held_back.clear()
        self._now_ms = max(self._now_ms, end_ms)

    def _change_timer(self, entry: Entry) -> None:
        if entry.kind is Kind.ADD:
            self._add(entry)
        else:
            self._remove(entry)

    def _clock_at(self, add: Entry) -> int:
        """nginx's clock, counted on past any wrap."""
        logged = add.deadline - delay_of(add)
        if self._origin_ms is None:
            return logged
        expected = self._origin_ms + self._now_ms
        return expected + (logged - expected + WRAP // 2) % WRAP - WRAP // 2

    def _follow_clock(self, add: Entry) -> int:
        """A handler or another thread may read the clock again, which only the next ADD shows.
        Returns the clock."""
        clock_ms = self._clock_at(add)
        if self._origin_ms is None:
            self._origin_ms = clock_ms - self._now_ms
        if clock_ms < self._origin_ms + self._now_ms:
            raise self._clock_went_back(add)
        self._now_ms = clock_ms - self._origin_ms
        return clock_ms

    def _add(self, entry: Entry) -> None:
        delay_ms = delay_of(entry)
        timer = self._timers.add(entry.owner, self._follow_clock(entry) + delay_ms, entry.line)
        self._write("create", timer.id, f"{delay_ms}ms")

    def _remove(self, entry: Entry) -> None:
        next_to_fire = self._due_timer() if self._stage is Stage.EXPIRING else None
        timer = self._timers.remove(entry.owner, entry.deadline,
                                    (self._origin_ms or 0) + self._now_ms)
        if timer is None:
            self.unknown_removals += 1
        elif timer is next_to_fire:
            self._fire(timer, entry)
        else:
            self._write("delete", timer.id)
            self._timers.release_id(timer)

    def _fire(self, timer: Timer, entry: Entry) -> None:
        self._end_firing()
        # nginx goes on to fire what a handler has just armed. In a trace that takes a new phase.
        if self._phase_line is None or timer.armed_at_line > self._phase_line:
            self._write("phase")
            self._phase_line = entry.line
        self._write("fire", timer.id)
        self._firing = timer

    def _end_firing(self) -> None:
        if self._firing:
            self._write("end", self._firing.id)
            self._timers.release_id(self._firing)
            self._firing = None

    def _due_timer(self) -> Optional[Timer]:
        timer = self._timers.earliest()
        if timer is None or self._origin_ms is None:
            return None
        return timer if timer.deadline <= self._origin_ms + self._now_ms else None

    def _write(self, event: str, timer_id: str = "", delay: str = "") -> None:
        self.rows[event] += 1
        self.draft.add(f"{self._now_ms}ms,{timer_id},{delay},{event}\n")

    def _clock_went_back(self, entry: Entry) -> LogError:
        return LogError(f"line {entry.line}: the clock of process {self.process} goes back. The "
                        "time of day was set, or logs were joined out of order")

    def _missing_lines(self, entry: Entry, symptom: str) -> LogError:
        return LogError(
            f"line {entry.line}: process {self.process} {symptom}, so lines are missing. "
            "Give nginx one error_log, at the top level of its configuration, and do not "
            "filter the log or send it through syslog"
        )
