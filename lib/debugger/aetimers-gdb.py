"""gdb commands that look inside an aetimers loop, in a process or a core file.

Load them with `source aetimers-gdb.py`, and see `help ae`. They only read memory, and need the
library's debug information (-g).
"""
from __future__ import annotations

import itertools
import struct
from collections import Counter
from functools import lru_cache
from typing import Iterator, NamedTuple

import gdb

# As in slab.h and time_events.h. Debug information need not have these constants.
PAGE_SLOTS = 1024
TAG_BITS = 4
STATE_MASK = 7
LIVE_STATES = {1: "armed", 2: "running", 3: "running"}


class Timer(NamedTuple):
    deadline: int
    id: int
    state: str
    proc: int
    data: int


def read_fields(address: int, count: int, stride: int, layout: gdb.Type,
                names: list[str]) -> Iterator[tuple[int, ...]]:
    """Unsigned fields of an array of structs, in one read: gdb.Value is too slow for a million."""
    order = "<" if "little" in gdb.execute("show endian", to_string=True) else ">"
    memory = gdb.selected_inferior().read_memory(address, count * stride).tobytes()
    columns = []
    for name in names:
        field = gdb.Value(0).cast(layout.pointer())
        for part in name.split("."):
            field = field[part]  # This also looks into unions.
        offset, size = int(field.address), field.type.sizeof
        item = f"{order}{offset}x{'I' if size == 4 else 'Q'}{stride - offset - size}x"
        columns.append([value for value, in struct.iter_unpack(item, memory)])
    return zip(*columns)


def live_timers(loop: gdb.Value) -> Iterator[Timer]:
    """Reads the slab, which is the same under every strategy."""
    slab, queue = loop["timers"]["store"]["slab"], loop["timers"]["store"]["queue"]
    layout = slab["spares"].type.target().strip_typedefs()
    gathered_at, gathered_sequence = int(queue["gatheredAt"]), int(queue["gatheredSequence"])
    has_batch = bool(queue["batch"])
    for number in range(int(slab["pageCount"])):
        page = slab["pages"][number]
        if not page["taken"]:
            continue
        for proc, data, slot, stamp, deadline, sequence in read_fields(
                int(page["timers"]), int(page["endSlot"]) - number * PAGE_SLOTS,
                int(slab["slotSize"]), layout,
                ["proc", "data", "slot", "stamp", "entry.deadline", "entry.sequence"]):
            state = LIVE_STATES.get(stamp & STATE_MASK)
            is_in_batch = has_batch and deadline <= gathered_at and sequence <= gathered_sequence
            if state:
                yield Timer(deadline, stamp >> TAG_BITS << 32 | slot,
                            "due" if state == "armed" and is_in_batch else state, proc, data)


def as_loop(value: gdb.Value) -> gdb.Value | None:
    """The loop that a value is or points to, if it does."""
    layout = value.type.strip_typedefs()
    is_pointer = layout.code == gdb.TYPE_CODE_PTR
    layout = layout.target().strip_typedefs() if is_pointer else layout
    if layout.code != gdb.TYPE_CODE_STRUCT or layout.tag != "aeEventLoop":
        return None
    if is_pointer and (value.is_optimized_out or not value):
        return None
    loop = value.dereference() if is_pointer else value
    fields = [field.name for field in layout.fields()]
    if "timers" in fields:
        return loop
    if "whole" in fields and loop["whole"].type.target().strip_typedefs().fields():
        return loop["whole"]["loop"]  # The Redis dialect shows its program only a stand-in.
    raise gdb.GdbError("The loop's fields are unknown. Compile aetimers, or ae.c, with -g.")


def variables_on_stack() -> Iterator[gdb.Value]:
    frame = gdb.selected_frame()
    while frame:
        block = frame.block() if frame.function() else None
        while block and not block.is_static:
            yield from (symbol.value(frame) for symbol in block
                        if symbol.is_argument or symbol.is_variable)
            block = block.superblock
        frame = frame.older()


def find_loop(expression: str) -> gdb.Value:
    for value in [gdb.parse_and_eval(expression)] if expression else variables_on_stack():
        loop = as_loop(value)
        if loop is not None:
            return loop
    raise gdb.GdbError(f"{expression} is NULL, optimised out, or no aeEventLoop." if expression else
                       "No loop is on this thread's stack. Name one, such as server.el.")


def describe_function(address: int) -> str:
    pointer = gdb.Value(address).cast(gdb.lookup_type("void").pointer())
    text = str(pointer.format_string(format="a"))
    return text.partition("<")[2][:-1] or text


def milliseconds_from_now(loop: gdb.Value, deadline: int) -> str:
    return f"{(deadline - int(loop['clock']['nowNs'])) / 1e6:.3f}"


def print_loop(loop: gdb.Value) -> None:
    timers, files = loop["timers"], loop["files"]
    live = int(timers["store"]["queue"]["count"]) + int(timers["running"])
    observer = int(loop["observer"]["proc"])
    for name, value in {
        "strategy": loop["timerName"].string(),
        "now (ns)": loop["clock"]["nowNs"],
        "passes": loop["passes"],
        "live timers": live,
        "fired": timers["fired"],
        "cancelled": timers["cancelled"],
        "bytes": loop["memory"]["bytes"],
        "observer": describe_function(observer) if observer else "none",
        "recording": "yes" if loop["trace"] else "no",
        "descriptors": f"{files['registered']} in a set of {files['setsize']}",
    }.items():
        print(f"{name:12} {value}")


def print_files(loop: gdb.Value) -> None:
    files = loop["files"]
    print(f"{'fd':>6}  {'data':18}  handlers")
    for fd in range(int(files["setsize"])):
        event = files["table"][fd]
        handlers = [f"{word}: {describe_function(int(event[field]))}"
                    for bit, word, field in [(1, "read", "onReadable"), (2, "write", "onWritable")]
                    if int(event["mask"]) & bit]
        if handlers:
            print(f"{fd:6}  {int(event['data']):<#18x}  {', '.join(handlers)}")


def print_timers(loop: gdb.Value, most: int | None) -> None:
    timers = sorted(live_timers(loop))
    name_of = lru_cache(maxsize=None)(describe_function)
    print(f"{'id':>19}  {'due in (ms)':>14}  {'state':7}  {'data':18}  callback")
    for timer in itertools.islice(timers, most):
        print(f"{timer.id:19}  {milliseconds_from_now(loop, timer.deadline):>14}  {timer.state:7}  "
              f"{timer.data:<#18x}  {name_of(timer.proc)}")
    if most is not None and len(timers) > most:
        print(f"... and {len(timers) - most} more. `ae timers -all` lists them.")


def print_counts(loop: gdb.Value) -> None:
    print(f"{'timers':>10}  callback")
    for proc, count in Counter(timer.proc for timer in live_timers(loop)).most_common():
        print(f"{count:10}  {describe_function(proc)}")


class Command(gdb.Command):
    """Look inside an aetimers loop.
Each command takes a loop, such as server.el, or else finds the nearest one on the stack."""

    def __init__(self, name: str) -> None:
        super().__init__(name, gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION, prefix=name == "ae")

    def invoke(self, argument: str, from_terminal: bool) -> None:
        self.dont_repeat()
        try:
            self.run(argument.strip())
        except gdb.error as error:  # Such as a mistyped name, which deserves no traceback.
            raise gdb.GdbError(str(error))

    def run(self, argument: str) -> None:
        gdb.execute("help ae")


class LoopCommand(Command):
    """Print a loop's strategy and counters: ae loop [LOOP]"""

    def run(self, argument: str) -> None:
        print_loop(find_loop(argument))


class FilesCommand(Command):
    """List the registered descriptors and their handlers: ae files [LOOP]"""

    def run(self, argument: str) -> None:
        print_files(find_loop(argument))


class TimersCommand(Command):
    """List the 20 live timers that are due first, or all: ae timers [-all] [LOOP]"""

    def run(self, argument: str) -> None:
        first, _, rest = argument.partition(" ")
        if first == "-all":
            print_timers(find_loop(rest.strip()), most=None)
        else:
            print_timers(find_loop(argument), most=20)


class CountCommand(Command):
    """Count the live timers of each callback: ae count [LOOP]"""

    def run(self, argument: str) -> None:
        print_counts(find_loop(argument))


Command("ae")
LoopCommand("ae loop")
FilesCommand("ae files")
TimersCommand("ae timers")
CountCommand("ae count")
