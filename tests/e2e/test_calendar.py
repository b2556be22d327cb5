"""A calendar and a tariff, from the site file to the results of `plan` and `replay`."""

import json
import re

import jsonschema
import yaml

from program import ROOT, ProgramTest, run, run_json

SITE = """
timezone: Asia/Tokyo
holdout: 1d
min_servers: 1
calendar:
  - {name: patch night, days: wed, from: 22:00, to: 02:00, min_servers: all}
price_per_kwh: {default: 0.1, windows: [{from: 22:00, to: 02:00, value: 0.5}]}
co2_per_kwh: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 500, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
currency: EUR
servers:
  - {count: 3, cpu: 2, memory: 4Gi, power: {idle: 100W, peak: 100W}, boot: 1m}
tenants:
  - name: shop
    demand: {rate: 0.02, duration: 3d}  # from Monday, 09:00 in Tokyo
    service: {cpu_per_request: 100ms}
    pod: {cpu_request: 500m, memory: 128Mi}
    replicas: {max: 2}
    slo: {latency: 2s}
"""
QUICK = ["--scale=hpa", "--power=reactive", "--overcommit=none", "--no-advice"]


class Calendar(ProgramTest):
    def setUp(self):
        super().setUp()
        self.site = self.folder / "site.yaml"
        self.site.write_text(SITE)

    def test_a_plan_obeys_it_and_stores_it(self):
        out = self.folder / "out"
        summary = run_json("plan", self.site, "-o", out, "--objective=cost", *QUICK)
        result = summary["results"]["recommended"]
        # Two more servers for four hours, and for the boot before and the delay after.
        self.assertTrue(24 + 8 < result["server_hours"] < 24 + 10, result["server_hours"])
        self.assertAlmostEqual(result["cost"], 0.1 * result["energy_kwh"] + 0.4 * 0.3 * 4)
        self.assertAlmostEqual(result["co2_kg"], 0.1 * 0.5)

        stored = json.loads((out / "plan.json").read_text())["site"]
        self.assertEqual(stored["calendar"], [{
            "name": "patch night", "days": ["wed"], "from": "22:00", "to": "02:00",
            "min_servers": "all"}])
        schema = json.loads((ROOT / "schemas/site.schema.json").read_text())
        timed = {key: stored[key] for key in ("calendar", "price_per_kwh", "co2_per_kwh")}
        for site in (yaml.safe_load(SITE), {**yaml.safe_load(SITE), **timed}):
            jsonschema.validate(site, schema)

        without = run_json("replay", self.site, "--plan", out / "plan.json", "--set=calendar=null")
        self.assertAlmostEqual(without["results"]["recommended"]["server_hours"], 24, delta=0.1)

    def test_the_report_shows_the_windows_as_they_were_read(self):
        windows = ("[{name: office, days: weekdays, from: 9, to: 5, min_servers: 3},"
                   " {name: late, from: noon, to: midnight, min_servers: 3},"
                   " {name: sale, from: 2026-11-27 6am, to: 2026-11-27 6pm, min_servers: all}]")
        done = run("replay", self.site, "-o", self.folder, f"--set=calendar={windows}")
        self.assertRegex(done.stderr, "calendar.office lasts 20 hours.*`to: 17:00`")
        self.assertEqual(done.stderr.count("warning"), 1)
        shown = " ".join(re.sub("<[^>]*>", " ", (self.folder / "report.html").read_text()).split())
        for row in ("office Mon, Tue, Wed, Thu, Fri 09:00 05:00 the next day 20 h at least 3",
                    "late every day 12:00 00:00 the next day 12 h at least 3",
                    "sale once Fri 27 Nov 2026 06:00 Fri 27 Nov 2026 18:00 12 h all"):
            self.assertIn(row, shown)

    def test_the_yearly_figures_follow_the_hours(self):
        shown = run("replay", self.site, "-o", self.folder).stdout
        cost, co2_kg = 365 * 0.3 * (20 * 0.1 + 4 * 0.5), 365 * 0.3 * 0.5
        self.assertIn(f"{cost:.0f} EUR and {co2_kg:.0f} kg of CO2", shown)
        self.assertIn(f"{cost:.0f} EUR", (self.folder / "report.html").read_text())

    def test_cost_is_no_objective_without_a_price(self):
        flags = ["-o", self.folder / "out", "--objective=cost", "--set=price_per_kwh=null"]
        for command in ("plan", "fleet"):
            done = run(command, self.site, *flags, status=2)
            self.assertIn("the site has no price", done.stdout + done.stderr)
