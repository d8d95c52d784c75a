"""A recorded program that logs the events which it reads as JSON: a list of them for each loop."""

import asyncio
import json
import sys

# The EventKind of spool.h, from 1.
KINDS = "search phase arm cancel expire repeat skip activate".split()

if __name__ == "__main__":
    asyncio.new_event_loop().close()  # Brings the recorder's script in.
    log = asyncio.BaseEventLoop.call_at.__globals__["log_event"]
    for loop, events in enumerate(json.load(sys.stdin), 1):
        for time_ns, kind, timer, delay_ns in events:
            log(loop, KINDS.index(kind) + 1, timer, time_ns / 1e9, delay_ns / 1e9)
