"""What a trace's rows come to when they are played."""

import random
import subprocess

from loading import AE_BENCH, HEADER, ROOT, TraceTest

EXPORTS = [  # Rows from another system, how many timers fire, and the peak of live ones.
    # Without a fire row a timer ends when due. Then a delete does nothing, and a reset arms it.
    ("0,a,5,create\n5,,,pass\n6,a,,delete\n6,a,5,create\n11,,,pass\n", 2, 1),
    ("0,a,5,create\n5,,,pass\n6,a,5,reset\n10,,,pass\n11,,,pass\n11,a,9,create\n", 2, 1),
    ("0,a,5,create\n0,b,6,create\n0,c,7,create\n9,,,pass\n9,b,,fire\n9,c,,delete\n9,b,,end\n",
     2, 3),
    # An id is free as soon as its timer is deleted, even in the timer's own callback.
    ("0,a,0,create\n0,,,pass\n0,a,,fire\n0,a,,delete\n0,a,1,create\n0,a,,return\n1,,,pass\n", 2, 1),
    ("1798231200000000000,a,9223372036854775807,create\n1798231200000000000,b,1s,create\n"
     "1798231201000000000,,,pass\n", 1, 2),
    ("0,a,-1,create\n0,b,-2,create\n0,,,pass\n0,b,,fire\n0,b,,end\n0,a,,fire\n0,a,,end\n", 2, 2),
    ("0,a,-9223372036854775807,create\n0,b,9,create\n8,,,pass\n", 1, 2)]


def traffic(seed, start, steps, delays, passes=300):
    rng, now, rows = random.Random(seed), start, ["0,,,pass\n"]
    rows += [f"{now},{timer},1,create\n" for timer in range(8)]
    for _ in range(passes):
        now += rng.choice(steps)
        rows.append(f"{now},,,{rng.choice(['pass', 'pass', 'search', 'phase'])}\n")
        rows += [f"{now},{rng.randrange(8)},{rng.choice(delays)},reset\n"
                 for _ in range(rng.randrange(3))]
    return HEADER + "".join(rows)


class Replay(TraceTest):
    def test_exports_replay_as_documented(self):
        for rows, fired, peak in EXPORTS:
            with self.subTest(rows):
                shape = self.load(HEADER + rows)
                self.assertEqual((shape["notice"], shape["fired"], shape["peak_timers"]),
                                 ("", fired, peak))
                self.measure("--trace", self.file, "--workloads=replay,polled-replay")

    def test_the_shape_is_measured(self):
        shape = self.load(
            HEADER + "0,,,pass\n0,a,5s,create\n0,b,5000400us,create\n0,c,1s,create\n0,d,9s,create\n"
            "1ms,,,pass\n1ms,a,5s,reset\n1ms,a,5s,reset\n1ms,b,,delete\n"
            # What a callback does to its own timer is no move.
            "1s,,,pass\n1s,c,,fire\n1s,c,1s,reset\n1s,c,,return\n")
        expected = {"operations": 8, "median_operations_per_pass": 3, "distinct_delays": 3,
                    "peak_timers": 4, "moved_share": 0.5, "cancelled_share": 0.25,
                    "fired_share": 0.25}
        self.assertEqual({key: shape[key] for key in expected}, expected)

    def test_the_example_replays_under_every_loop(self):
        rows = self.measure("--trace", ROOT / "docs/examples/server/trace.csv",
                            "--workloads=replay,polled-replay")
        self.assertTrue(all(row["fired"] > 0 for (_, name), row in rows.items() if name != "floor"))
        self.assertEqual(len({row["checksum"] for row in rows.values() if "checksum" in row}), 1)

    def test_a_timer_that_a_loop_rounds_to_due_is_rearmed_from_the_time_of_its_phase(self):
        """Some loops run such a timer before they poll, while the clock has not yet moved."""
        now = 2**56
        self.write(HEADER + f"{now},,,pass\n{now},a,3,create\n{now + 10**9},,,phase\n"
                   + "".join(f"{now + 10**9},a,{rest}\n" for rest in (",fire", "1s,rearm"))
                   + f"{now + 15 * 10**8},,,pass\n")
        rows = self.measure("--trace", self.file, "--workloads=replay,polled-replay")
        self.assertTrue(all(row["fired"] > 0 for (_, name), row in rows.items() if name != "floor"))

    def test_tiny_delays_on_a_late_clock_fail_no_loop(self):
        for seed, start in enumerate([0, 2**56 + 12345, 2**58, 2**62]):
            with self.subTest(seed=seed):
                self.write(traffic(seed, start, [0, 1, 7, 900_000, 5_000_000], [0, 3, 4_000_000]))
                self.measure("--trace", self.file, "--workloads=replay,polled-replay")


class Excerpts(TraceTest):
    def test_they_have_their_share_of_passes_where_a_few_passes_hold_most_rows(self):
        """A list pays for each pass, so its figure is right only if this share is."""
        self.write(HEADER + "0,a,1s,create\n" + "".join(
            f"{ms}ms,,,search\n" + f"{ms}ms,a,1s,reset\n" * (1 if ms % 50 else 300)
            + f"{ms}ms,,,phase\n" for ms in range(20_000)))
        shape = self.load(self.file)
        row = self.measure("--trace", self.file, "--workloads=replay", "--timed-share=0.2",
                           "--implementations=list")["replay", "list"]
        self.assertAlmostEqual(row["timed_share"], 0.2, delta=0.03)
        self.assertAlmostEqual(row["passes"] / row["operations"] * shape["rows"] / shape["passes"],
                               1, delta=0.1)


class Overhead(TraceTest):
    def test_a_sleeping_pass_sleeps_once_and_a_busy_one_never(self):
        self.write(traffic(1, 0, [100_000], [10**9, 10**10], passes=2000))
        rows = self.measure("--trace", self.file, "--implementations=wheel,list,classic-calls",
                            "--benchmark_filter=overhead", "--effort=0.02")
        self.assertEqual(len(rows), 3 * 10)
        for (workload, _), row in rows.items():
            self.assertGreater(row["bare_ns"], 0)
            self.assertAlmostEqual(row["overhead_ns"], row["cpu_time"] - row["bare_ns"], delta=1)
            # Other work on the core can spare the loop a sleep, but cannot add one.
            least, most = (0.5, 1.1) if "sleeping" in workload else (0, 0.05)
            self.assertTrue(least <= row["sleeps_per_pass"] <= most, row)

    def test_only_the_option_keeps_a_timer_in_the_kernel(self):
        self.write(traffic(1, 0, [100_000], [10**7], passes=4000))
        rows = self.measure("--trace", self.file, "--workloads=overhead-sleeping-replay",
                            "--implementations=wheel,wheel-kernel-timer", "--effort=0.1")
        self.assertEqual({name: row["timer_settings_per_pass"] > 0
                          for (_, name), row in rows.items()},
                         {"wheel": False, "wheel-kernel-timer": True})

    def test_a_timer_in_the_kernel_expires_by_the_harnesss_clock(self):
        """Between its firings ivykis reads no clock, so only that expiry can make it fire."""
        self.write(HEADER + "0,a,1s,create\n" + "".join(
            f"{tick * 10}ms,,,pass\n" + f"{tick * 10}ms,a,1s,reset\n" * (tick % 100 == 0)
            for tick in range(1, 5000)))
        rows = self.measure("--trace", self.file, "--workloads=polled-replay,overhead-busy-replay,"
                            "overhead-sleeping-replay", "--effort=0.05")
        if ("polled-replay", "ivykis") not in rows:
            self.skipTest("ivykis is not installed")
        self.assertEqual(rows["polled-replay", "ivykis"]["fired"] % 49, 0)
        for pace in "busy", "sleeping":
            self.assertGreater(rows[f"overhead-{pace}-replay", "ivykis"]["timer_settings_per_pass"],
                               0.009)
            self.assertEqual(rows[f"overhead-{pace}-replay", "libev"]["timer_settings_per_pass"], 0)

    def test_each_excerpts_loop_gets_a_timer_in_the_kernel(self):
        self.write(HEADER + "0,a,100s,create\n"
                   + "".join(f"{tick}us,,,pass\n" for tick in range(40_000)))
        rows = self.measure("--trace", self.file, "--workloads=polled-replay", "--timed-share=0.9",
                            "--implementations=wheel-kernel-timer", "--max-seconds=20")
        self.assertGreater(rows["polled-replay", "wheel-kernel-timer"]["passes"], 30_000)

    def test_a_kernel_timer_that_expires_with_nothing_due_costs_a_wake_up(self):
        self.write(HEADER + "0,a,50ms,create\n" + "".join(
            f"{us}us,,,pass\n{us}us,a,50ms,reset\n" for us in range(0, 5_000_000, 1037)))
        [row] = self.measure("--trace", self.file, "--workloads=overhead-sleeping-replay",
                             "--implementations=wheel-kernel-timer", "--effort=0.1").values()
        self.assertGreater(row["timer_settings_per_pass"], 0.01)
        self.assertAlmostEqual(row["vain_wakes_per_pass"], row["timer_settings_per_pass"],
                               delta=0.002)

    def test_a_timer_that_is_moved_when_overdue_does_not_fire_at_the_kernels_expiry(self):
        self.write(HEADER + "0,a,500ms,create\n" + "".join(
            f"{ms}ms,,,search\n" + f"{ms}ms,a,500ms,reset\n" * (ms % 510 == 0)
            + f"{ms}ms,,,phase\n" for ms in range(1, 20_000) if ms % 510 < 490))
        [row] = self.measure("--trace", self.file, "--workloads=overhead-sleeping-replay",
                             "--implementations=wheel-kernel-timer", "--effort=0.5").values()
        self.assertGreater(row["timer_settings_per_pass"], 0)


class Questions(TraceTest):
    def setUp(self):
        """Each 10 ms, a timer of 1 s is armed. Every other one is cancelled at half time."""
        super().setUp()
        self.write(HEADER + "".join(
            f"{tick * 10}ms,,,pass\n{tick * 10}ms,{tick},1s,create\n"
            + f"{tick * 10}ms,{tick - 50},,delete\n" * (tick >= 50 and tick % 2 == 0)
            for tick in range(2000)))

    def test_a_scaled_trace_has_the_timers_and_firings_of_its_copies_and_the_same_passes(self):
        one, many = self.load(self.file, copies=1), self.load(self.file, copies=40)
        for key, factor in ("fired", 40), ("passes", 1):
            self.assertAlmostEqual(many[key] / one[key] * one["duration_ns"] / many["duration_ns"],
                                   factor, delta=factor / 50)
        self.assertAlmostEqual(many["mean_timers"] / one["mean_timers"], 40, delta=1)
        rows = self.measure("--trace", self.file, "--workloads=replay,overhead-busy-replay",
                            "--scale=40")
        self.assertEqual(rows["replay-x40", "heap"]["fired"], many["fired"])

    def test_copies_are_staggered(self):
        self.write(HEADER + "".join(f"0,{timer},1s,create\n" for timer in range(100))
                   + "".join(f"{tick}s,,,pass\n" for tick in range(11)))
        done = subprocess.run([AE_BENCH, "--trace", self.file, "--workloads=replay", "--scale=10",
                               "--benchmark_list_tests", "--implementations=heap"],
                              capture_output=True, text=True)
        self.assertRegex(done.stdout, r"^replay-x10/heap/[123]00$")

    def test_the_working_set_is_touched_and_not_counted(self):
        rows = self.measure("--trace", self.file, "--workloads=replay,overhead-busy-replay",
                            "--working-set=0,64M", "--implementations=heap", "--effort=0.05")
        for name in "replay", "overhead-busy-replay":
            cold = rows[f"{name}-set64m", "heap"]
            self.assertIn((f"{name}-set0", "heap"), rows)
            self.assertLess(cold["real_time"] * cold["operations"], cold["seconds"] * 1e9 / 4)

    def test_a_tail_rests_on_enough_passes(self):
        row = self.measure("--trace", self.file, "--workloads=tail-replay",
                           "--implementations=heap")["tail-replay", "heap"]
        self.assertGreaterEqual(row["passes"], 20_000)
        self.assertTrue(0 < row["pass_p50_ns"] <= row["pass_p99_ns"] <= row["pass_p999_ns"])
