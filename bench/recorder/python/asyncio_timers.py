"""Wraps methods of asyncio's own loop, so that they log its timers. start.c runs this.

asyncio keeps no cached time. In its place stands the last answer of loop.time(), which is what
call_later, asyncio.timeout and most programs add their delay to. We never ask for that ourselves:
a test suite may have replaced the clock with one that counts its calls, or runs out of answers."""

import functools
import sys
from _thread import get_ident
from asyncio import base_events, events
from types import FunctionType
from typing import Any

# The EventKind of ../spool.h.
FORGET, SEARCH, PHASE, ARM, CANCEL, EXPIRE = range(6)
Loop = base_events.BaseEventLoop
log_event = globals()["log_event"]


class Notes:
    """What we know of one loop. Its times are readings of the loop's clock."""

    def __init__(self) -> None:
        self.now: Any = None
        self.earlier: Any = None  # The reading before `now`, until a row has a later time.
        self.thread = 0  # The one that read the clock last.
        self.offset = 0.0  # From the clock to the log's time, which is positive.
        self.untimed: Any = []  # The events from before the first reading.


def notes_of(loop: Any) -> Notes:
    if "_aetimers_notes" not in vars(loop):
        log_event(id(loop), FORGET, 0, 0, 0)  # A loop that is gone may have had this address.
        vars(loop)["_aetimers_notes"] = Notes()
    return vars(loop)["_aetimers_notes"]


def is_number(value: Any) -> bool:
    return issubclass(type(value), (int, float))


def log(loop: Any, kind: int, timer: int = 0, when: Any = None) -> None:
    notes = notes_of(loop)
    if notes.now is None:
        notes.untimed.append((kind, timer, when))
        return
    now, delay = (notes.now, 0) if when is None else split_deadline(when, notes)
    notes.earlier = None
    log_event(id(loop), kind, timer, now + notes.offset, delay)


def split_deadline(when: float, notes: Notes) -> Any:
    """Finds the reading and the delay that the program added up, if the delay is whole
    milliseconds or microseconds. asyncio.timeout reads the clock once more before it arms."""
    for digits in (3, 6):
        for reading in (notes.now, notes.earlier):
            if reading is not None and reading + round(when - reading, digits) == when:
                return reading, round(when - reading, digits)
    return notes.now, when - notes.now


def note_reading(loop: Any, now: Any) -> None:
    if not is_number(now):
        return
    notes = notes_of(loop)
    went_back = notes.now is not None and now < notes.now - 1e-6
    thread, notes.thread = notes.thread, get_ident()
    if went_back and thread != notes.thread:
        return  # One thread has only overtaken another.
    previous, notes.earlier, notes.now = notes.now, notes.now, now
    if previous is None:
        notes.offset = 1 - now
        for event in notes.untimed:
            log(loop, *event)
    elif went_back:
        # A trace's time cannot go back with the clock. So it stands, and the deadlines move away.
        notes.offset += previous - now
        notes.earlier = None
        for timer in list(loop._scheduled):
            if not timer._cancelled and is_number(timer._when):
                log(loop, ARM, id(timer), timer._when)


def note_pass(loop: Any) -> None:
    log(loop, SEARCH)
    log(loop, PHASE)


# ---- The clock ----

def is_watched(loop: Any) -> bool:
    clock = vars(loop).get("time", type(loop).time)
    return type(clock) is FunctionType and clock.__globals__ is globals()


def watch_clock(loop: Any) -> None:
    """Wraps `time` if it is a plain method. Anything else, such as a mock, must stay as it is."""
    owner = next(each for each in type(loop).__mro__ if "time" in vars(each))
    original = vars(owner)["time"]
    if type(original) is not FunctionType or vars(original):
        return

    @functools.wraps(original)
    def time(self: Any, *args: Any, **kwargs: Any) -> Any:
        now = original(self, *args, **kwargs)
        # A clock that is built on this one has answers of its own.
        if type(self).time is time and "time" not in vars(self):
            note_reading(self, now)
        return now
    setattr(owner, "time", time)


class Resolution(float):
    """A pass adds this to the time at which it looks for due timers, and so shows us that time."""
    loop: Any

    def __radd__(self, now: float) -> float:
        note_reading(self.loop, now)
        note_pass(self.loop)
        return now + float(self)


def get_resolution(loop: Any) -> Any:
    resolution = vars(loop)["_clock_resolution"]
    if sys._getframe(1).f_code.co_name != "_run_once":
        return resolution
    if is_watched(loop):
        note_pass(loop)
        return resolution
    resolution = Resolution(resolution)
    resolution.loop = loop
    return resolution


def set_resolution(loop: Any, resolution: float) -> None:
    vars(loop)["_clock_resolution"] = resolution
    watch_clock(loop)


# ---- Timers ----

call_later_code = getattr(Loop.call_later, "__code__", None)
real_call_at = Loop.call_at
real_cancelled = getattr(Loop, "_timer_handle_cancelled")
real_run = events.TimerHandle._run


def call_at(loop: Any, *args: Any, **kwargs: Any) -> Any:
    if not is_watched(loop) and sys._getframe(1).f_code is call_later_code:
        delay = sys._getframe(1).f_locals["delay"]
        # A longer delay leaves too few digits of the reading.
        if is_number(args[0]) and is_number(delay) and abs(delay) < 1e7:
            note_reading(loop, args[0] - delay)
    timer: Any = real_call_at(loop, *args, **kwargs)
    if timer._source_traceback:
        del timer._source_traceback[-1]  # In debug mode, a timer names the line that made it.
    if is_number(timer._when):
        log(loop, ARM, id(timer), timer._when)
    return timer


def cancelled(loop: Any, timer: Any) -> None:
    log(loop, CANCEL, id(timer))
    real_cancelled(loop, timer)


def run(timer: Any) -> None:
    if issubclass(type(timer._loop), Loop):
        log(timer._loop, EXPIRE, id(timer))
    real_run(timer)


setattr(base_events, "_is_recorded", True)
setattr(Loop, "_clock_resolution", property(get_resolution, set_resolution))
setattr(Loop, "call_at", functools.wraps(real_call_at)(call_at))
setattr(Loop, "_timer_handle_cancelled", functools.wraps(real_cancelled)(cancelled))
setattr(events.TimerHandle, "_run", functools.wraps(real_run)(run))
