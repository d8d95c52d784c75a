"""However Python is started, and whatever its loop's clock is, asyncio is recorded unawares."""

import os
import shutil
import subprocess
import sys
import textwrap

from recording import RecordingCase, operations

SLEEPS = "import asyncio; asyncio.run(asyncio.sleep(0.002))"
ONE_SLEEP = ["create t1 2ms", "fire t1", "end t1"]
# Runs after the code that makes `loop` and replaces its clock.
USES_LOOP = """
async def main():
    loop.call_later(100, print).cancel()
    loop.call_at(loop.time() + 101.5, print).cancel()
    await asyncio.sleep(0.002)
loop.run_until_complete(main())
"""
PRELUDE = """
import asyncio, itertools, time
from unittest import mock
Loop = asyncio.SelectorEventLoop
ticks = itertools.count()
"""


class Python(RecordingCase):
    def check(self, command, **options):
        """Returns the operations of the only trace. The output must be as it is alone."""
        alone = subprocess.check_output(command, text=True, **options)
        self.assertEqual(self.record(command, **options).stdout, alone)
        self.assertEqual(len(self.firings()), 1)
        found = operations(self.traces()[0])
        shutil.rmtree(self.out)
        return found

    def run_code(self, *pieces):
        return self.check([sys.executable, "-c", PRELUDE + "".join(map(textwrap.dedent, pieces))])

    def test_every_way_to_start(self):
        (self.folder / "sitecustomize.py").write_text("import asyncio; print('customized')")
        for start in (["-I"], ["-S"], ["-E"], ["-X", "dev"]):
            self.assertEqual(self.check([sys.executable, *start, "-c", SLEEPS]), ONE_SLEEP)
        for path in ("src", f"{self.folder}:$PYTHONPATH"):
            script = f'PYTHONPATH={path} exec "$@"'
            self.assertEqual(self.check(["sh", "-c", script, "sh", sys.executable, "-c", SLEEPS]),
                             ONE_SLEEP)

    def test_a_pth_file_imports_asyncio(self):
        environment = dict(os.environ, PYTHONUSERBASE=str(self.folder))
        site = self.folder / "lib/python{}.{}/site-packages".format(*sys.version_info)
        site.mkdir(parents=True)
        (site / "early.pth").write_text("import asyncio\n")
        self.assertEqual(self.check([sys.executable, "-c", SLEEPS], env=environment), ONE_SLEEP)

    def test_the_program_sees_no_change(self):
        self.run_code("""
            import os, sys
            print(sys.path, len(sys.meta_path), os.environ.get("PYTHONPATH"))
            loop = Loop()
            loop.set_debug(True)
            print(repr(loop.call_later(1, print)).split("created at")[1], loop._clock_resolution)
            print("ctypes" in sys.modules)""")

    def test_a_clock_that_flows(self):
        for setup in (
                "class Own(Loop): time = lambda self: 1000 + time.monotonic()\nloop = Own()",
                "class Own(Loop): time = lambda self: 10 * Loop.time(self)\nloop = Own()",
                "real, start = time.monotonic, time.monotonic()\n"
                "time.monotonic = lambda: real() - start\nloop = Loop()"):
            self.assertEqual(self.run_code(setup, USES_LOOP), [
                "create t1 100000ms", "delete t1", "create t1 101500ms", "delete t1", *ONE_SLEEP])

    def test_a_clock_that_counts_its_calls(self):
        clock = "mock.Mock(side_effect=lambda *_: next(ticks) / 1000)"
        for setup in (f"loop = Loop(); loop.time = {clock}",
                      f"Loop.time = {clock}; loop = Loop()",
                      "Loop.time = lambda self: next(ticks) / 1000; loop = Loop()"):
            found = self.run_code(setup, USES_LOOP, "print(next(ticks))")
            self.assertEqual([found[0], *found[4:]], ["create t1 100000ms", *ONE_SLEEP])

    def test_a_virtual_clock_that_starts_at_zero_or_takes_over(self):
        for before, first_rows in (("", []), ("""
                loop.call_at(loop.time() + 1, print)
                """, ["create t1 1000ms", "reset t1"])):
            found = self.run_code("loop = Loop()", before, """
                now = 0
                loop.time = lambda: now
                loop.call_later(5, loop.stop)
                def advance():
                    global now
                    now += 1
                    loop.call_soon(advance)
                loop.call_soon(advance)
                loop.run_forever()
                print(now)""")
            name = "t2" if before else "t1"
            expected = [*first_rows, f"create {name} 5000ms", f"fire {name}", f"end {name}"]
            self.assertEqual([row[:len(start)] for row, start in zip(found, expected)], expected)
