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
