"""A recorded test program, like those in C: see scenario.h."""

import asyncio
import os
import random
import sys
import threading
import time

fired = 0


def count():
    global fired
    fired += 1


async def calls():
    loop = asyncio.get_running_loop()
    timer = loop.call_later(100, count)
    timer.cancel()
    timer.cancel()
    loop.call_at(loop.time() + 101.1, count).cancel()
    await asyncio.wait_for(asyncio.sleep(0), 102)
    await asyncio.sleep(0.002)
    count()


async def time_outs():
    for _ in range(50):
        async with asyncio.timeout(107.5):
            await asyncio.sleep(0)


async def due():
    loop = asyncio.get_running_loop()
    loop.call_later(0.001, lambda: (count(), second.cancel()))
    second = loop.call_later(0.002, count)
    time.sleep(0.005)
    while not fired:
        await asyncio.sleep(0)


async def random_calls():
    loop = asyncio.get_running_loop()
    generator = random.Random(1)

    def meddle():
        count()
        for index in generator.sample(range(len(timers)), 3):
            timers[index].cancel()
            timers[index] = loop.call_later(generator.randrange(-1, 3) / 1000, meddle)

    timers = [loop.call_at(loop.time(), meddle) for _ in range(40)]
    while fired < 3000:
        await asyncio.sleep(0)


async def sleep_often(times):
    for _ in range(times):
        await asyncio.sleep(0.001)


def passes():
    loop = asyncio.new_event_loop()
    loop.call_later(100, count)
    for _ in range(7):
        loop.stop()
        loop.run_forever()
    loop.close()


def loops():
    asyncio.run(sleep_often(1))
    asyncio.run(sleep_often(2))
    thread = threading.Thread(target=lambda: asyncio.run(sleep_often(3)))
    thread.start()
    thread.join()
    if os.fork() == 0:
        asyncio.run(sleep_often(4))
        os._exit(0)
    os.wait()


{"calls": lambda: asyncio.run(calls()), "due": lambda: asyncio.run(due()),
 "random": lambda: asyncio.run(random_calls()), "passes": passes, "loops": loops,
 "time-outs": lambda: asyncio.run(time_outs())}[sys.argv[1]]()
print(fired)
