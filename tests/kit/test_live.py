"""The report's section on a server with real connections."""

from kit.analysis import report
from synthetic import CATALOGUE, InFolder, absent, rows, table


def served(name, cpu_ns, **changes):
    return rows("live-5000", {name: 2e5}, [10_000], **{
        "request_cpu_ns": cpu_ns, "latency_p50_ns": 3e4, "latency_p99_ns": 4 * cpu_ns,
        "latency_p999_ns": 1e6, "requests": 5000, "client_kept_up": 1, "client_has_core": 1,
        "requests_per_pass": 1.5} | changes)


class EndToEnd(InFolder):
    def document(self, saved_rows):
        return report.document(self.run_of(saved_rows, catalogue=CATALOGUE | {"workloads": [
            {"name": "live-5000", "traits": ["live", "probe"]}]}))

    def section(self, saved_rows):
        return next(each for each in self.document(saved_rows).summary
                    if each.title == "End to end")

    def cell(self, saved_rows, measure):
        return table([self.section(saved_rows)], f"end-to-end-{measure}")["live-5000"]["wheel"]

    def test_it_sets_the_baseline_against_the_default_at_the_largest_size_that_ran(self):
        self.assertEqual(self.section(
            served("wheel", 2e4) + served("list", 1.6e5) + served("sorted", 1e6)
            + absent("live-5000/wheel/100000", "skipped: too many")).paragraphs,
            ["In live-5000 with 10,000 connections, a request takes 20 us of the server's "
             "processor under wheel, and 160 us under list: 8.0 times as much."])

    def test_an_added_strategy_is_answered_for(self):
        self.assertRegex(self.section(
            served("wheel", 2e4) + served("list", 1.6e5) + served("lawn", 3e4)).paragraphs[0],
            r"under list: 8\.0 times as much\. It takes 30 us under lawn: 1\.5 times as much\.$")

    def test_a_difference_within_the_noise_is_not_claimed(self):
        noisy = served("list", 2e4)
        noisy[0]["request_cpu_ns"] = 3e4
        self.assertRegex(self.section(served("wheel", 2e4) + noisy).paragraphs[0],
                         "no clear difference")

    def test_a_percentile_needs_enough_requests(self):
        few = served("wheel", 2e4, requests=999)
        self.assertEqual(self.cell(few, "p99"), "80.0 (80.0 to 80.0)")
        self.assertEqual(self.cell(few, "p999"), "too few requests")

    def test_a_client_that_fell_behind_once_is_marked(self):
        late = served("wheel", 2e4)
        late[3]["client_kept_up"] = 0
        self.assertRegex(self.cell(late, "p99"), "client fell behind")
        self.assertRegex(self.section(late + served("list", 1e5)).paragraphs[0], "fell behind")

    def test_a_latency_is_given_once(self):
        details = self.document(served("wheel", 2e4)).details
        self.assertNotIn("latency, p99", [
            str(cell) for each in details for found in each.tables for row in found.rows
            for cell in row])

    def test_the_details_have_the_requests_in_a_pass(self):
        details = self.document(served("wheel", 2e4)).details
        self.assertIn(["10,000", "requests in a pass", "1.50"], [
            list(map(str, row)) for each in details for found in each.tables for row in found.rows])
