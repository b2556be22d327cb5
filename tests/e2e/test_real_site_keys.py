import json

import yaml

from program import ProgramTest, run, run_json

SERVER = {"cpu": 2, "memory": "4Gi", "power": {"idle": "40W", "peak": "100W"}}


def tenant(name, **more):
    return {
        "name": name,
        "demand": {"file": "days.csv"},
        "service": {"cpu_per_request": "100ms", "cv": 0},
        "pod": {"cpu_request": 1, "cpu_limit": 1, "memory": "128Mi"},
        "slo": {"latency": "1s"},
        **more,
    }


class RealSiteKeys(ProgramTest):
    def write_site(self, **site):
        rows = "".join(f"{day * 86400},2000\n" for day in range(3))
        (self.folder / "days.csv").write_text("timestamp,requests\n" + rows)
        (self.folder / "site.yaml").write_text(yaml.safe_dump({"holdout": "1d", **site}))
        return self.folder / "site.yaml"

    def test_a_disagreement_with_production_comes_before_the_verdict(self):
        seen = {"latency": "100ms", "within": "99.9%", "mean_replicas": 2}
        site = self.write_site(
            servers=[SERVER], tenants=[tenant("shop", current={"replicas": 2}, observed=seen)]
        )
        self.assertIn("agrees with what was observed", run("replay", site).stdout)

        slower = ["--set", "tenants.shop.observed.latency=300ms"]
        text = run("replay", site, *slower, "-o", self.folder).stdout
        for shown in (text, (self.folder / "report.html").read_text()):
            self.assertLess(shown.index("disagrees"), shown.index("every SLO held"))
        figures = run_json("replay", site, *slower)["observed"]["shop"]
        self.assertEqual([figure["agrees"] for figure in figures.values()], [False, True, True])
        self.assertAlmostEqual(figures["mean_latency_s"]["replayed"], 0.1, places=3)

    def test_a_plan_keeps_a_tenant_whose_model_disagrees_and_says_what_that_costs(self):
        roomy = {"current": {"replicas": 4}, "drain": "surge"}
        site = self.write_site(
            servers=[{**SERVER, "count": 5, "boot": "1m"}], min_servers=1,
            metrics={"interval": "1m"},
            tenants=[tenant("right", **roomy, observed={"latency": "100ms"}),
                     tenant("wrong", **roomy, observed={"latency": "300ms"})],
        )
        plan = ["plan", site, "--scale=static", "--power=reactive", "-o", self.folder]
        text = run(*plan).stdout
        self.assertIn("Next: calibrate the tenants that disagree", text)
        self.assertNotIn("apply it", text)
        summary = json.loads((self.folder / "summary.json").read_text())
        self.assertEqual(summary["kept"], ["wrong"])
        planned = summary["results"]["recommended"]
        wrong, right = planned["tenants"]["wrong"], planned["tenants"]["right"]
        self.assertEqual((wrong["method"], wrong["cpu_request_m"]), ("keep", 1000))
        self.assertAlmostEqual(wrong["pod_hours"], 4 * 24, delta=0.1)
        self.assertLess(right["pod_hours"], 2 * 24)
        again = run_json("replay", site, "--plan", self.folder / "plan.json")
        self.assertEqual(again["results"]["recommended"], planned)

        [advice] = [one for one in summary["advice"] if "calibrated" in one["what"]]
        trusted = run_json(*plan, *(f"--set={change}" for change in advice["set"]))
        self.assertEqual(trusted["results"]["recommended"]["energy_kwh"], advice["energy_kwh"])
        self.assertLess(advice["energy_kwh"], planned["energy_kwh"])

    def test_the_model_is_checked_on_the_fitted_days_alone(self):
        site = self.write_site(servers=[{**SERVER, "cpu": 16}],
                               tenants=[tenant("shop", observed={"mean_replicas": 1})])
        (self.folder / "days.csv").write_text("timestamp,requests\n0,2000\n86400,2000\n"
                                              "172800,2000000\n")
        summary = run_json("replay", site, status=(0, 3))
        self.assertGreater(summary["results"]["current"]["tenants"]["shop"]["pod_hours"], 4 * 24)
        self.assertTrue(summary["observed"]["shop"]["mean_replicas"]["agrees"])

    def test_a_new_slo_more_demand_or_an_earlier_plans_counts_are_no_disagreement(self):
        seen = {"latency": "100ms", "within": "0%", "within_latency": "50ms", "rate": 2000 / 86400}
        (self.folder / "counts.csv").write_text("timestamp,pods\n0,1\n86400,1\n172800,1\n")
        site = self.write_site(servers=[SERVER], tenants=[tenant(
            "shop", current={"replicas": 2}, replica_history={"file": "counts.csv"},
            observed={**seen, "mean_replicas": 1})])
        figures = run_json("replay", site, "--set=tenants.shop.demand.scale=500")["observed"]
        self.assertEqual({key: figure["agrees"] for key, figure in figures["shop"].items()},
                         {"mean_latency_s": True, "within": True})

    def test_the_fewest_servers_still_have_room_for_other_pods(self):
        rows = "".join(f"{hour * 3600},{int(hour % 24 == 3)}\n" for hour in range(72))
        (self.folder / "job.csv").write_text("timestamp,pods\n" + rows)
        job = {"name": "job", "pod": {"cpu_request": 2, "memory": 0}, "count": {"file": "job.csv"}}
        site = self.write_site(
            servers=[{**SERVER, "count": 4, "boot": "1m"}], min_servers=1, other_pods=[job],
            metrics={"interval": "1m"}, tenants=[tenant("shop", current={"replicas": 1})])
        # The fitted window ends with a whole interval, and must see the job twice.
        rows = "".join(f"{hour * 3600},80\n" for hour in range(72))
        (self.folder / "days.csv").write_text("timestamp,requests\n" + rows)
        summary = run_json("plan", site, "--scale=static", "--size", "-o", self.folder)
        self.assertEqual(summary["size"]["servers"], 2)
        planned = summary["results"]["recommended"]
        self.assertEqual(planned["other_pods"]["job"]["pending_hours"], 0)
        self.assertLess(planned["server_hours"], 24 + 3)

    def test_a_straight_line_is_set_beside_the_typical_curve(self):
        site = self.write_site(servers=[{**SERVER, "overhead": {"cpu": "200m"}}],
                               tenants=[tenant("shop")])
        straight = run_json("replay", site)["results"]["current"]
        bent = run_json("replay", site, "--set=servers.1.power.curve={10%: 50.38W, 20%: 54.04W}")
        self.assertAlmostEqual(straight["energy_kwh"], 24 * 0.046, places=2)
        self.assertAlmostEqual(straight["kwh_on_typical_curve"],
                               bent["results"]["current"]["energy_kwh"])
        self.assertNotIn("kwh_on_typical_curve", bent["results"]["current"])

    def test_the_peak_memory_is_nothing_to_check_the_model_by(self):
        site = self.write_site(
            servers=[SERVER], tenants=[tenant("shop", observed={"memory": "100Mi"})])
        self.assertNotIn("observed", run_json("replay", site))

    def test_energy_is_also_given_as_money_and_co2(self):
        site = self.write_site(
            servers=[SERVER], tenants=[tenant("shop")],
            price_per_kwh=0.25, currency="EUR", co2_per_kwh=400,
        )
        result = run_json("replay", site)["results"]["current"]
        self.assertAlmostEqual(result["cost"], result["energy_kwh"] / 4)
        self.assertAlmostEqual(result["co2_kg"], result["energy_kwh"] * 0.4)
        self.assertIn(f"{result['cost'] * 365:.0f} EUR", run("replay", site).stdout)

    def test_the_manifests_honour_names_and_write_no_rule(self):
        names = {"hpa": "shop-cpu", "container": "app", "container_share": "50%"}
        site = self.write_site(
            servers=[
                {**SERVER, "name": "all", "nodes": ["a", "b"]},
                {**SERVER, "name": "own", "nodes": ["c"], "dedicated": "shop"},
            ],
            tenants=[
                tenant("shop", min_available=2, kubernetes=names),
                tenant("mail", min_available=1, kubernetes={"budget": "mail"}),
            ],
        )
        run("plan", site, "--scale", "hpa", "--overcommit", "none", "-o", self.folder)

        text = (self.folder / "manifests/kustomization.yaml").read_text()
        component = yaml.safe_load(text)
        self.assertEqual({patch["target"]["name"] for patch in component["patches"]}, {"shop-cpu"})
        steps = {step["path"]: step["value"]
                 for step in yaml.safe_load(component["patches"][0]["patch"])}
        metric = steps["/spec/metrics/0"]["containerResource"]
        self.assertEqual((metric["container"], metric["target"]["averageUtilization"]), ("app", 25))
        self.assertEqual(steps["/spec/minReplicas"], 2)
        self.assertNotRegex(text, "(?i)affinity|spread|priority|budget|quota")
