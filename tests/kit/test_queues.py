"""Other people's queues in bench/run, and what runs on a bare queue and what in a loop."""

import re
import shlex
import shutil

from kit.measuring import build, queues
from running import EXAMPLE, Running

BRIEF = ("--quick", "--repetitions=1", "--out=out")
SMALL = (*BRIEF, "--workloads=requests-8", "--sizes=100")
MANUAL = (build.ROOT / "docs/extending-the-benchmark.md").read_text()
MULTIMAP = re.search("```cpp\n(.*?)```", MANUAL, re.S)[1]


class Queues(Running):
    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def rows(self):
        return {row["name"].split("/")[1]: row for row in self.results()["benchmarks"]}

    def test_each_fault_is_named_and_the_others_are_measured(self):
        """Each millisecond, two timers are armed for 10 ms, and one more that is then cancelled."""
        self.write({"app.csv": "time_ns,event,id,delay_ns\n" + "".join(
            f"{ms}ms,pass,,\n{ms}ms,create,a{ms},10ms\n{ms}ms,create,b{ms},10000001\n"
            f"{ms}ms,create,c{ms},9ms\n{ms}ms,create,d{ms},5ms\n{ms}ms,delete,d{ms},\n"
            for ms in range(100))})
        output = self.call(*BRIEF, "--trace=app.csv", "--implementations=heap", "--queue",
                           build.ROOT / "tests/bench/faulty_queues.c", status=1)
        rows = self.rows()
        timer = r"^failed: timer \d+, due at \d\.\d{9} s, "
        for name, cause in {
                "early": timer + "fired 1 ns early",
                "late": timer + "(fired|was lost, or is) later than its tick allows",
                "losing": timer + "was lost", "doubling": timer + "fired twice",
                "uncancelled": r"^failed: timer \d+ fired, but was cancelled",
                "oversleeping": timer + "would be overslept: `next` said to wake 1 ns after",
                "unordered": timer + "fired out of order", "crashing": "^failed: crashed"}.items():
            self.assertRegex(rows[name].get("error_message", ""), cause, name)
        self.assertIn("fired 1 ns early", output)
        self.assertEqual({name.split("/")[1] for name in self.timed()}, {
            "heap", "twin", "floor", "plain-heap", "right-one", "ticking", "restless"})

        right, restless = rows["right-one"], rows["restless"]
        self.assertEqual(right["vain_wakes_per_pass"], 0)
        self.assertAlmostEqual(restless["vain_wakes_per_pass"], 3, delta=0.1)
        self.assertGreater(restless["longest_call_ns"], max(200_000, right["longest_call_ns"]))
        self.assertAlmostEqual(right["bytes_per_timer"], 16 + 100_000 / 30, delta=120)
        self.assertEqual(rows["floor"]["bytes_per_timer"], 8)

    def test_the_manuals_example_is_ranked_with_its_author(self):
        self.write({"multimap.cpp": MULTIMAP})
        self.call(*SMALL, "--queue=multimap.cpp", "--instructions")
        self.assertEqual(self.timed(), {f"requests-8/{name}/100" for name in (
            "list", "sorted", "skiplist", "heap", "wheel", "twin", "floor", "plain-heap",
            "multimap")})
        rows = self.rows()
        self.assertGreater(rows["multimap"]["instructions"], 2 * rows["floor"]["instructions"])
        self.assertRegex((self.folder / "out/tables/ranking-bare.md").read_text(),
                         r"multimap +\| the C\+\+ library +\| yes")

    def test_a_folder_is_built_as_it_is_and_all_of_it_is_saved(self):
        """It has C and C++, flags, a library, a source that another includes, and names of ours."""
        self.write({
            "my queue/adapter.cpp": '// bench-flags: "-DNAME=\\"mine\\"" -lresolv\n'
            '#include "own.h"\n' + MULTIMAP.replace('"multimap"', "aeQueueCreate()"),
            "my queue/include/own.h": 'extern "C" const char *aeQueueCreate(void);\n',
            "my queue/src/own.c": '#include "../../part.c"\n#include "more.c"\n',
            "my queue/src/more.c": "const char *aeQueueCreate(void) { int new; return NAME; }\n",
            "part.c": "int part;\n"})
        arguments = (*SMALL, "--implementations=heap", "--queue=my queue")
        self.call(*arguments)
        self.assertIn("requests-8/mine/100", self.timed())
        (self.folder / "out").rename(self.folder / "first")

        self.write({"part.c": "int part = 1;\n"})
        self.call(*arguments)
        self.assertIn("differ in queue my queue", self.call("--report", "first", "out", status=1))
        shutil.rmtree(self.folder / "my queue")
        self.folder /= "first"
        self.call(*shlex.split(self.manifest(".")["repeat"])[1:], "--out=out")
        self.assertEqual(self.manifest()["inputs"], self.manifest(".")["inputs"])

    def test_what_a_strategy_includes_is_saved_and_told_apart(self):
        self.write({"mine.c": '#include "parts/heap.h"\n', "parts/heap.h": EXAMPLE.read_text()})
        arguments = (*SMALL, "--implementations=heap", "--strategy=mine.c")
        self.call(*arguments)
        (self.folder / "out").rename(self.folder / "first")
        self.write({"parts/heap.h": EXAMPLE.read_text().replace('"pairing"', '"changed"')})
        self.call(*arguments)
        self.assertIn("requests-8/changed/100", self.timed())
        self.assertIn("strategy mine.c", self.call("--report", "first", "out", status=1))
        self.folder /= "first"
        self.call(*shlex.split(self.manifest(".")["repeat"])[1:], "--out=out")
        self.assertIn("requests-8/pairing/100", self.timed())

    def test_a_queue_that_cannot_be_used_gets_the_cause(self):
        for text, cause, status in [
                (MULTIMAP + "int f(); int g = f();", "undefined reference to `f", 1),
                ("int x;", "undefined symbol: aeDescribeQueue", 1),
                (MULTIMAP.replace('"the C++ library"', "nullptr"), "needs a name, a source", 1),
                (MULTIMAP.replace('"multimap"', '"Wheel"'), "already has a wheel", 2),
                ("// bench-flags: 'a", "in bench-flags: No closing quotation", 1)]:
            self.write({"mine.cpp": text})
            self.assertIn(cause, self.call(*SMALL, "--queue=mine.cpp", status=status))
        self.assertFalse((self.folder / "out").exists())

    def test_the_shipped_queues_pass_their_checks(self):
        names = queues.shipped_names()
        self.call(*BRIEF, "--workloads=corpus-aiohttp,corpus-unbound,mixed-8", "--sizes=1000",
                  "--implementations", ",".join(names))
        self.assertEqual(len(self.timed()), 3 * len([*names, "floor", "plain-heap", "twin"]))
        for each in self.manifest()["catalogue"]["implementations"]:
            if each["name"] in names:
                self.assertRegex(each["author"], r" \d+\.\d")

    def test_a_loop_that_is_named_runs_in_a_loop_and_says_so(self):
        output = self.call(*SMALL, "--implementations=heap,libev")
        self.assertIn("the figures of libev are under polled-requests-8", output)
        self.assertEqual(self.timed(), {
            *(f"requests-8/{name}/100" for name in ("heap", "floor", "plain-heap")),
            *(f"polled-requests-8/{name}/100" for name in ("heap", "libev")),
            "requests-8/twin/100", "polled-requests-8/twin/100"})
