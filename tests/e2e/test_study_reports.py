"""The reports of the papers' commands, in a real browser."""

import datetime
import zoneinfo

from program import ROOT, run_json
from report_test import HOSTILE, ReportTest

EXAMPLES = ROOT / "examples"
PAPERS_MODEL = EXAMPLES / "conservative-mdp.yaml"


class StudyReports(ReportTest):
    def report(self, *command):
        """Runs the command, and gives its summary and its report's first screen."""
        summary = run_json(*command, "-o", self.folder / "out", status=(0, 3))
        text = self.first_screen(self.folder / "out/report.html")
        self.assertNotIn(0, self.value("colouredPixels()"))
        return summary, text

    def write_usage(self, columns, start=0):
        headings = ",".join('"' + name.replace('"', '""') + '"' for name in columns)
        rows = "".join(f"{start + 300 * row},{','.join(map(str, values))}\n"
                       for row, values in enumerate(zip(*columns.values())))
        (self.folder / "usage.csv").write_text(f"timestamp,{headings}\n{rows}")
        return self.folder / "usage.csv"

    def test_mdp_with_one_server_count_has_bars_and_a_margin(self):
        summary, text = self.report(
            "mdp", PAPERS_MODEL, "--method=equal,conservative", "--servers=16")
        equal, conservative = summary["results"]
        self.assertTrue(equal["slo_met"] and conservative["slo_met"])
        saved = 1 - conservative["energy_cost"] / equal["energy_cost"]
        self.assertRegex(text, f"conservative wins.* {saved:.1%} less energy than equal")
        self.assertEqual(self.value('all(".plot").length'), 0)
        first, second = self.value('barsIn("Servers and cost")')[:2]
        self.assertAlmostEqual(second["length"] / first["length"],
                               conservative["mean_servers"] / equal["mean_servers"], places=2)

    def test_mdp_over_a_range_has_plots_and_calls_a_tie_a_tie(self):
        (self.folder / "one.yaml").write_text("""
            servers: 4
            tenants:
              - {name: a, arrivals: [0.5, 0.5], capacity: [0, 1], queue: 4,
                 costs: {waiting: 3, server: 1, lost: 9}, slo: {latency: 5s}}""")
        # With one tenant, both solve the same problem.
        _, text = self.report(
            "mdp", self.folder / "one.yaml", "--method=optimal,lending", "--servers=0..3")
        self.assertIn("optimal and lending tie: each meets every requirement with 1 server,", text)
        self.assertEqual(self.value('all(".dygraph-axis-label-x", all(".plot")[0])'
                                    ".map((label) => label.textContent)"), ["0", "1", "2", "3"])

    def test_mdp_names_the_closest_if_all_miss(self):
        _, text = self.report("mdp", PAPERS_MODEL, "--method=equal", "--servers=11..12")
        self.assertRegex(text, r"No\. The closest is equal with 1\d servers, under which sp2")
        self.assertIn("--servers 13..", text)

    def test_pack_names_the_winners_and_their_lead(self):
        # Two take turns, so one server holds both; by their peaks they need two.
        day = [3] * 144 + [0.5] * 144
        start = datetime.datetime(2024, 3, 29, tzinfo=datetime.timezone.utc).timestamp()
        usage = self.write_usage({"day": 4 * day, "night": 4 * day[::-1]}, int(start))
        _, text = self.report("pack", "--usage", usage, "--capacity=4", "--holdout=1d",
                              "--method=peak", "--timezone=Europe/Zurich")
        self.assertRegex(text, "best-fit and soft-peak tie: each needs 1 server .* 1 fewer than "
                               ".*peak.*p95")
        self.assertIn("Pack again with --method", text)
        # Summer time begins within the plot.
        self.assert_labels_tell_the_time(
            self.value("xLabels(0)"), zoneinfo.ZoneInfo("Europe/Zurich"))

    def test_pack_keeps_hostile_names_as_text(self):
        columns = [[1] * 600, [2] * 600, [0, 1, 2] * 200, [1] * 600]
        usage = self.write_usage(dict(zip(HOSTILE, columns)))
        packed, text = self.report("pack", "--usage", usage, "--capacity=4")
        self.assertIn("Not tested", text)
        self.assertEqual(list(packed["placement"]), HOSTILE)
        for table in (self.folder / "out").glob("*.csv"):
            self.assertNotRegex(table.read_text(), '(^|[\n,])"?=')
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"usage.csv", "out"})

    def test_a_vector_packing_is_set_beside_first_fit(self):
        (self.folder / "pairs.vbp").write_text("1\n10\n1\n5 4\n")
        self.assertIn("ties with first fit", self.report("pack", self.folder / "pairs.vbp")[1])

    def test_train_names_the_winner_and_calls_a_tie_a_tie(self):
        summary, text = self.report(
            "train", EXAMPLES / "learning/constant.yaml", "--algorithm=a2c", "--steps=3000",
            "--runs=2")
        first, second, _, tuned = summary["results"]
        self.assertEqual(first["fitted"], second["fitted"])
        self.assertIn("2 of the 2 agents tie", text)
        lead = 1 - tuned["pod_hours"] / first["pod_hours"]
        self.assertRegex(text, f"the tuned HPA wins.* {lead:.0%} fewer than a2c")
        self.assertIn("Keep to an HPA", text)

    def test_quota_names_the_rule_that_serves_the_worst_slice_best(self):
        summary, text = self.report("quota", EXAMPLES / "quota.yaml")
        (best, winner), (second, runner_up), *_ = sorted(
            ((min(own["granted"] / own["asked"] for own in result["slices"].values()),
              result["rule"]) for result in summary["results"]), reverse=True)
        self.assertRegex(text, f"{winner} wins.*{best:.2%}.*{second:.2%} under {runner_up}")

        (self.folder / "ample.yaml").write_text("{pool: 999, slices: [{name: a, demand: 1}]}")
        self.assertIn("preemptive, private, discount and tdacp tie",
                      self.report("quota", self.folder / "ample.yaml")[1])

    def test_overcommit_says_what_it_saves(self):
        # One period in 50 peaks at 4 and the others at 1, so 1 keeps an SLA of 95%.
        usage = self.write_usage({name: ([4] + [1] * 499) * 4 for name in "ab"})
        _, text = self.report("overcommit", "--usage", usage, "--sla=95%", "--holdout=25%")
        self.assertIn("reserves 2 in all, 75% less than the 8 of", text)
        self.assertIn("The empirical model of the peaks wins", text)
        promised, delivered = self.value('barsIn("Promised against delivered")')
        self.assertAlmostEqual(delivered["length"] / promised["length"], 2 / 5, places=2)
