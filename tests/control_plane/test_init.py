"""`init` and `plan`, on a real control plane and Prometheus."""

import json

import yaml

import generated_site
import servers
from cluster_case import ClusterCase
from program import run, run_json


class GeneratedSite(ClusterCase):
    samples = staticmethod(generated_site.samples)

    @classmethod
    def setUpClass(cls):
        cls.start_cluster(nodes=len(generated_site.NODES), node_cpu="4")
        role = "node-role.kubernetes.io/control-plane"
        cls.api.patch("/api/v1/nodes/node-0", {
            "metadata": {"labels": {role: ""}},
            "spec": {"taints": [{"key": role, "effect": "NoSchedule"}]}})
        cls.api.patch("/api/v1/nodes/node-3", {"spec": {"unschedulable": True}})
        cls.kubectl("apply", "-f", "-", objects=generated_site.owner_objects())
        owners = [
            {"apiVersion": "apps/v1", "kind": owner["kind"], "name": owner["metadata"]["name"],
             "uid": owner["metadata"]["uid"], "controller": True}
            for owner in json.loads(cls.kubectl("get", "ds,sts", "-o", "json"))["items"]
        ]
        cls.kubectl("apply", "-f", "-", objects=generated_site.objects(*owners))
        cls.kubectl("wait", "--for=condition=Available", "deployments", "--all", "--timeout=120s")
        port = cls.enterClassContext(servers.prometheus(cls.root / "prometheus", cls.samples()))
        cls.prometheus = f"http://{servers.HOST}:{port}"


class Init(GeneratedSite):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.init = ["init", "--kubeconfig", cls.cluster.kubeconfig, "--prometheus", cls.prometheus]
        cls.told = run_json(*cls.init, "-o", cls.root)
        cls.text = (cls.root / "site.yaml").read_text()
        site = yaml.safe_load(cls.text)
        cls.tenants = {tenant["name"]: tenant for tenant in site["tenants"]}
        cls.groups = {node: group for group in site["servers"] for node in group["nodes"]}

    def test_every_preset_finds_its_tenant(self):
        self.assertEqual(set(self.tenants), {"shop", *generated_site.COUNTERS})

    def test_the_hpa_and_the_budget_are_read(self):
        shop = self.tenants["shop"]
        self.assertEqual((shop["replicas"], shop["min_available"]), ({"min": 2, "max": 9}, 1))
        hpa = shop["current"]["hpa"]
        self.assertEqual(hpa["target"], "60%")
        self.assertEqual(hpa["behavior"]["scaleDown"]["stabilizationWindowSeconds"], 120)
        observed = dict(shop["observed"])
        self.assertGreater(observed.pop("rate"), 0)
        self.assertEqual(observed, {"latency": "42.000ms", "within": "99.900%",
                                    "within_latency": "500ms", "mean_replicas": 2})
        self.assertEqual(self.tenants["meshed"]["current"], {"replicas": 1})

    def test_a_sidecar_with_no_request_is_named_and_its_use_counted(self):
        self.assertTrue(any("sidecar proxy" in warning for warning in self.told["warnings"]))
        shop = self.tenants["shop"]
        self.assertEqual(shop["kubernetes"]["container"], "app")
        self.assertEqual((shop["service"]["cpu_per_request"], shop["service"]["idle_cpu"]),
                         ("40ms", "15m"))
        self.assertEqual(shop["kubernetes"]["container_share"], "72%")

    def test_servers_that_may_not_go_off_are_kept_on(self):
        kept = {node for node, group in self.groups.items() if group.get("keep_on")}
        self.assertEqual(kept, {"node-0", "node-1", "node-2", "node-3"})
        for reason in ("control plane", "local volume disk", "pod web/debug", "cordoned"):
            self.assertIn(reason, self.text)
        open_groups = {self.groups[node]["name"] for node in ("node-1", "node-2", "node-4")}
        self.assertEqual(set(self.tenants["shop"]["servers"]), open_groups)

    def test_all_else_is_overhead_and_what_can_move_is_on_a_server_that_stays_on(self):
        cpu = {node: int(group["overhead"]["cpu"][:-1]) for node, group in self.groups.items()}
        self.assertEqual([cpu[f"node-{number}"] for number in (0, 3, 4, 5, 6)], [100] * 5)
        agents, database, debug_as_measured, dns = 200, 1000, 200, 300
        self.assertEqual(cpu["node-1"] + cpu["node-2"], agents + database + debug_as_measured + dns)

    def test_what_was_not_measured_is_marked(self):
        self.assertEqual(self.told["fill_in"], ["servers.always-on-1.power"])
        self.assertIn("tenants.meshed.service.cpu_per_request", self.told["assumed"])
        self.assertNotIn("tenants.shop.service.cpu_per_request", self.told["assumed"])

    def test_power_from_a_metric_and_a_query_by_hand(self):
        by_hand = "dns=sum(rate(revision_request_count[2m]))"
        told = run_json(*self.init, "--power-query", "outlet_watts", "--preset", "istio",
                        "--query", by_hand, "--header", "X-Key: s3cret", "-o", self.folder)
        text = (self.folder / "site.yaml").read_text()
        site = yaml.safe_load(text)
        self.assertEqual([tenant["name"] for tenant in site["tenants"]],
                         ["ambient", "dns", "meshed"])
        self.assertEqual(site["servers"][-1]["power"], {"idle": "40W", "peak": "120W"})
        self.assertEqual(told["fill_in"], ["prometheus.headers.X-Key"])
        self.assertNotIn("s3cret", text)
        error = run(*self.init, "--query", "dns=absent_total", "-o", self.folder, status=2).stderr
        self.assertIn("web/dns has no data", error)

    def test_plan_needs_only_the_power_typed_in_and_the_server_takes_its_changes(self):
        site = self.folder / "site.yaml"
        site.write_text(self.text.replace("FILL_IN", "40W", 1).replace("FILL_IN", "120W"))
        summary = run_json("plan", site, "--set", "tenants.meshed.min_available=1", "--set",
                           "tenants.shop.spread=2", "-o", self.folder, "--no-advice")
        results = summary["results"]
        self.assertLess(results["recommended"]["energy_kwh"], results["current"]["energy_kwh"])
        self.assertTrue(all(figure["agrees"] for figure in summary["observed"]["shop"].values()))

        shown = run_json("apply", self.folder / "plan.json", *self.init[1:3], "--dry-run")
        (hpa,) = (change for change in shown["changes"] if change["kind"] != "Deployment")
        self.assertEqual(hpa["name"], "shop-cpu")
        self.assertEqual(hpa["after"]["cpuMetric"]["containerResource"]["container"], "app")

        self.addCleanup(run, "restore", *self.init[1:3])
        run("apply", self.folder / "plan.json", *self.init[1:3], "--yes")
        told = run_json("init", "--update", site, *self.init[1:3])
        self.assertEqual([change["place"] for change in told["changes"]
                          if ".replica_history." not in change["place"]], [])
        self.assertIn("replica_history", yaml.safe_load(site.read_text())["tenants"][-1])
