"""The idle and the slow clients. They hold most of a server's timers, and let some of them fire.

In a held-out recording the busy clients pause between requests, and so are here too.
Run as `python3 -m recorder.corpus.quiet_clients NAME`.
"""

import asyncio
import collections
import functools
import gc
import os
import random
import sys
from typing import Awaitable, Callable, NoReturn

from .catalogue import TUNING_RECORDINGS, RECORDINGS, HeldOutRecording, Recording
from .conversations import Conversation, connect

CHANCE_OF_COMING_BACK = 0.5
PIECES_OF_A_SLOW_REQUEST = 5
CHANCE_OF_STALLING = 0.05


class QuietClients:
    def __init__(self, recording: Recording) -> None:
        self._outcomes: collections.Counter[str] = collections.Counter()
        self._recording = recording
        self._timeout = recording.program.idle_timeout_seconds
        self._chance = random.Random(1)

    async def run(self) -> NoReturn:
        behaviours = [self._be_idle] * self._recording.idle_clients
        behaviours += [self._be_slow] * self._recording.slow_clients
        arrivals = [self._keep_connecting(each, self._timeout) for each in behaviours]
        if isinstance(self._recording, HeldOutRecording):
            pause = self._recording.busy_clients / self._recording.busy_requests_per_second
            arrivals += [self._keep_connecting(functools.partial(self._be_busy, pause), pause)
                         for _ in range(self._recording.busy_clients)]
        clients = [asyncio.create_task(each) for each in arrivals]
        # A client's task ends only if it raises an exception, which result() raises again here.
        ended, _ = await asyncio.wait(
            clients, timeout=self._recording.seconds, return_when=asyncio.FIRST_COMPLETED
        )
        for client in ended:
            client.result()
        print(", ".join(f"{count:,} {name}" for name, count in self._outcomes.items()), flush=True)
        mostly_answered = self._outcomes["answered"] > self._outcomes["error replies"]
        # Exit at once and let the kernel close the connections: ending the tasks takes seconds.
        os._exit(0 if mostly_answered else 1)

    async def _keep_connecting(self, behave: Callable[[Conversation], Awaitable[None]],
                               arrival_seconds: float) -> None:
        # Clients that all came at once would all time out at once, in waves.
        await asyncio.sleep(self._chance.uniform(0, arrival_seconds))
        while True:
            conversation = await connect(self._recording)
            try:
                await conversation.greet()
                await behave(conversation)
                await conversation.reader.read()  # Stay silent until the server hangs up.
            except (EOFError, OSError):
                pass
            finally:
                conversation.abort()
            self._outcomes["closed by the server"] += 1

    async def _be_busy(self, mean_pause_seconds: float, conversation: Conversation) -> None:
        while True:
            await conversation.send(conversation.request(self._chance))
            await self._read_reply(conversation)
            await conversation.rest(self._chance.expovariate(1 / mean_pause_seconds))

    async def _be_idle(self, conversation: Conversation) -> None:
        """Makes a request. Then it either comes back just in time with another, or never does."""
        while True:
            await conversation.send(conversation.request(self._chance))
            await self._read_reply(conversation)
            if self._chance.random() >= CHANCE_OF_COMING_BACK:
                return
            await conversation.rest(self._chance.uniform(0.5, 0.95) * self._timeout)

    async def _be_slow(self, conversation: Conversation) -> None:
        """Sends each request in pieces, with pauses, until it stalls in the middle of one."""
        while True:
            request = conversation.long_request(self._chance)
            cuts = sorted(self._chance.sample(range(1, len(request)), PIECES_OF_A_SLOW_REQUEST - 1))
            for start, end in zip([0, *cuts], [*cuts, len(request)]):
                await asyncio.sleep(self._chance.uniform(0, 0.25) * self._timeout)
                if self._chance.random() < CHANCE_OF_STALLING or conversation.reader.at_eof():
                    return
                await conversation.send(request[start:end])
            await self._read_reply(conversation)

    async def _read_reply(self, conversation: Conversation) -> None:
        self._outcomes["answered" if await conversation.read_reply() else "error replies"] += 1


if __name__ == "__main__":
    if sys.argv[1] in TUNING_RECORDINGS or RECORDINGS[sys.argv[1]].is_large:
        gc.disable()  # With 10,000 clients, a garbage collection would make all of them late.
    asyncio.run(QuietClients(RECORDINGS[sys.argv[1]]).run())
