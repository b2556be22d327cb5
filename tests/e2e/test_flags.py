import json

import yaml

import small_site
from program import ROOT, ProgramTest, run, run_json

ENOUGH_PODS = [f"--set=tenants.{name}.current.replicas=8" for name in ("shop", "batch")]


class Flags(ProgramTest):
    def setUp(self):
        super().setUp()
        self.site = small_site.write_site(self.folder)
        self.out = self.folder / "out"

    def test_a_method_that_is_ruled_out_is_shown_but_not_recommended(self):
        summary = run_json(
            "plan", self.site, "-o", self.out, "--scale", "static", "--power", "always-on", "--size"
        )
        results = summary["results"]
        recommended = results["recommended"]
        self.assertEqual(recommended["methods"]["power"], "always-on")
        self.assertEqual({t["method"] for t in recommended["tenants"].values()}, {"static"})
        self.assertLess(results["tuned_hpa_power"]["energy_kwh"], recommended["energy_kwh"])
        outcomes = [candidate["outcome"] for candidate in summary["candidates"]]
        self.assertEqual(outcomes.count("recommended"), 1)

        fewest = summary["size"]["servers"]
        replay = ["replay", self.site, "--plan", self.out / "plan.json", "--set"]
        run(*replay, f"servers.1.count={fewest}")
        run(*replay, f"servers.1.count={fewest - 1}", status=3)

    def test_size_finds_more_servers_than_a_small_site_has(self):
        summary = run_json(
            "plan", self.site, "-o", self.out, "--size", "--set", "servers.1.count=1",
            "--scale", "tuned-hpa", "--overcommit", "none", status=3,
        )
        self.assertIn(summary["size"]["servers"], (2, 3))
        self.assertTrue(summary["size"]["slo_met"])
        self.assertIn(summary["remedy"]["more_servers"], (1, 2))

    def test_an_overloaded_site_has_every_server_on_and_serves_the_first_priority_first(self):
        rush = [45 if 600 <= minute % 1440 < 1080 else 2 for minute in range(small_site.MINUTES)]
        demand = {"shop": [count // 2 for count in rush], "batch": [3 * count for count in rush]}
        site = small_site.write_site(self.folder / "overloaded", demand, slowness=10)
        plan = run_json("plan", site, "-o", self.out, status=3)["results"]["recommended"]
        self.assertEqual(plan["server_hours"], 4 * 24)
        self.assertEqual([tenant["slo_met"] for tenant in plan["tenants"].values()], [True, False])

    def test_a_kept_tenant_that_misses_by_itself_is_no_overload(self):
        summary = run_json(
            "plan", self.site, "-o", self.out, "--scale=tuned-hpa", "--no-advice",
            "--set=tenants.batch.scale=keep", "--set=tenants.batch.current={replicas: 1}",
            "--set=tenants.batch.demand.scale=2", status=3)
        self.assertLess(summary["results"]["recommended"]["server_hours"], 3 * 24)

    def test_the_cost_objective_compares_policies_by_their_cost(self):
        summary = run_json("plan", self.site, "-o", self.out, "--no-advice", "--objective=cost",
                           "--set=price_per_kwh=0.3", "--scale=tuned-hpa")
        self.assertRegex(summary["candidates"][0]["outcome"], r"^\d+% more cost$")

    def test_a_large_server_that_is_efficient_for_each_core_is_left_off_if_small_ones_do(self):
        site = yaml.safe_load(self.site.read_text())
        power = {"idle": "200W", "peak": "400W", "standby": "2W"}
        large = {"name": "large", "count": 1, "cpu": 32, "memory": "64Gi", "power": power}
        site["servers"].append({**site["servers"][0], **large})
        mixed = self.site.with_name("mixed.yaml")
        mixed.write_text(yaml.safe_dump(site))
        summary = run_json("plan", mixed, "-o", self.out, "--scale=per-server", "--no-advice")
        drafts = [c for c in summary["candidates"] if c["methods"]["power"] != "always-on"]
        drafts = [c for c in drafts if c["name"] == "per-server"]
        large_alone_kwh = 0.2 * 72
        self.assertLess(max(c["energy_kwh"] for c in drafts), large_alone_kwh)

    def test_replay_gives_the_energy_worked_out_by_hand(self):
        (key, current), = run_json("replay", self.site, *ENOUGH_PODS)["results"].items()
        self.assertEqual(key, "current")
        requests = sum(sum(c[-1440:]) for c in small_site.requests_a_minute().values())
        joules = 4 * 40 * 86400 + requests * small_site.CPU_PER_REQUEST_S * 60 / 2
        self.assertAlmostEqual(current["energy_kwh"], joules / 3.6e6, delta=0.01)
        self.assertEqual(current["tenants"]["shop"]["pod_hours"], 8 * 24)
        self.assertEqual(current["server_hours"], 4 * 24)

    def test_runs_add_an_interval_around_the_mean_of_the_seeds(self):
        def current(*flags):
            return run_json("replay", self.site, *ENOUGH_PODS, *flags)["results"]["current"]

        energies = [current("--seed", seed)["energy_kwh"] for seed in (5, 6, 7)]
        repeated = current("--seed", 5, "--runs", 3)
        low, high = repeated["ci95"]["energy_kwh"]
        self.assertEqual(repeated["energy_kwh"], energies[0])
        self.assertLess(low, high)
        self.assertAlmostEqual((low + high) / 2, sum(energies) / 3)

    def test_an_impossible_tenant_exits_3_with_the_cause(self):
        for override, cause in [
            ("tenants.batch.pod.memory=1Ti", "fits no server"),
            ("tenants.batch.slo.latency=100ms", "no replica count"),
        ]:
            done = run("plan", self.site, "-o", self.out, "--set", override, status=3)
            self.assertRegex(done.stderr, f"batch.*{cause}")
            self.assertFalse(self.out.exists())
            done = run("replay", self.site, "--set", override, status=3)
            self.assertRegex(done.stdout, f"batch.*{cause}")

    def test_bad_usage_exits_2_and_writes_nothing(self):
        for flags, message in [
            (["--scale", "tuned_hpa"], "did you mean 'tuned-hpa'"),
            (["--objective", "speed"], "pod-hours"),
            (["--threads", "0"], "from 1 to"),
            (["--seed", "-1"], "from 0 to"),
            (["--set", "holdout"], "KEY=VALUE"),
            (["--nonsense"], "--nonsense"),
        ]:
            self.assertIn(message, run("plan", self.site, "-o", self.out, *flags, status=2).stderr)
        self.assertIn("absent.yaml", run("replay", self.folder / "absent.yaml", status=2).stderr)
        self.assertIn("not a folder", run("plan", self.site, "-o", self.site, status=2).stderr)
        self.assertFalse(self.out.exists())

    def test_a_version_1_plan_opens(self):
        plan = ROOT / "tests/data/released/plan-v1.json"
        recommended = run_json("replay", self.site, "--plan", plan)["results"]["recommended"]
        self.assertGreater(recommended["power_cycles"], 0)
        self.assertEqual(recommended["tenants"]["shop"]["method"], "tuned-hpa")

    def test_a_damaged_or_foreign_plan_is_refused(self):
        text = (ROOT / "tests/data/released/plan-v1.json").read_text()
        for damaged, message in [
            (text[:200], "parse error"),
            (json.dumps({**json.loads(text), "version": 99}), "upgrade"),
            (text.replace('"shop"', '"other"'), "tenants.shop"),
            (text.replace('"delay_s"', '"delay"'), "power: delay_s: missing"),
            (text.replace('"tuned-hpa"', '"magic"'), "unknown method"),
            ("[" * 100_000, "nested deeper"),
        ]:
            plan = self.folder / "plan.json"
            plan.write_text(damaged)
            self.assertIn(message, run("replay", self.site, "--plan", plan, status=2).stderr)
