"""The clusters of tests/data/clusters, each rebuilt on a real control plane."""

import contextlib
import csv
import hashlib
import json
import subprocess
import time
import urllib.parse

import yaml

import round_trip
import servers
from cluster_case import ClusterCase, eventually
from control_plane import quantity, rfc3339
from generated_site import container
from program import ROOT, run_json

CASES = ROOT / "tests/data/clusters"
SHOP = ["/apis/autoscaling/v2/namespaces/shop/horizontalpodautoscalers",
        "/apis/apps/v1/namespaces/shop/deployments", "/apis/apps/v1/namespaces/shop/replicasets",
        "/api/v1/namespaces/shop/pods", "/api/v1/namespaces/shop/services"]
LOWER = ["--scale=tuned-hpa", "--overcommit=searched", "--power=always-on"]
QUICK = ["--scale=tuned-hpa", "--power=reactive"]


def millicores(text):
    return round(1000 * quantity(str(text)))


def rebuilt(items):
    """The controllers make the pods again. A Rollout's come from a ReplicaSet like its own."""
    objects = {}
    for item in items:
        metadata = item["metadata"]
        for owner in metadata.get("ownerReferences", []):
            owner["uid"] = "5ca1ed00-0000-4000-8000-000000000000"
        if item["kind"] == "PersistentVolume":
            item["spec"]["capacity"] = size = {"storage": "1Gi"}
            objects["claim"] = {
                "apiVersion": "v1", "kind": "PersistentVolumeClaim",
                "metadata": {**item["spec"]["claimRef"],
                             "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
                "spec": {"accessModes": item["spec"]["accessModes"], "volumeName": metadata["name"],
                         "resources": {"requests": size}}}
        if item["kind"] != "Pod":
            objects[item["kind"], metadata["name"]] = item
        elif "rollouts-pod-template-hash" in metadata["labels"]:
            name = metadata["ownerReferences"][0]["name"]
            template = {"metadata": {"labels": metadata["labels"]},
                        "spec": {"containers": item["spec"]["containers"]}}
            replica_set = objects.setdefault(name, {
                "apiVersion": "apps/v1", "kind": "ReplicaSet",
                "metadata": {"name": name, "namespace": "shop"},
                "spec": {"replicas": 0, "selector": {"matchLabels": metadata["labels"]},
                         "template": template}})
            replica_set["spec"]["replicas"] += 1
    return list(objects.values())


def samples_of(case):
    times = round_trip.history_times()
    if "series" not in case:
        (web,) = (item for item in case["items"]
                  if (item["kind"], item["metadata"]["name"]) == ("Deployment", "web"))
        return round_trip.samples_for([web])
    series = {}
    for labels in case["series"]:
        name, value = labels.pop("__name__"), float(labels.pop("value"))
        text = ",".join(f'{key}="{label}"' for key, label in labels.items())
        series[f"{name}{{{text}}}"] = servers.running_total(lambda _, value=value: value, times)
    return series


class Cases(ClusterCase):
    @classmethod
    def setUpClass(cls):
        cls.start_cluster(nodes=0)
        cls.kubectl("create", "namespace", "shop")
        cls.access = ["--kubeconfig", cls.cluster.kubeconfig]

    def clear_cluster(self):
        for path in (*SHOP, "/api/v1/nodes"):
            self.api.call("DELETE", path + "?gracePeriodSeconds=0")
        eventually(lambda: not self.pods(), "no pods")

    def create(self, objects):
        subprocess.run(["kubectl", "create", "-f-"], env=self.shell, check=True, text=True,
                       input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}),
                       stdout=subprocess.DEVNULL)

    def survey(self, name, more_objects=(), more_samples=None):
        """Builds the case, and runs `init` on it."""
        case = json.loads((CASES / f"{name}.json").read_text())
        self.addCleanup(self.clear_cluster)
        objects = [*rebuilt(case["items"]), *more_objects]
        if "series" not in case:
            objects.append({"apiVersion": "v1", "kind": "Service",
                            "metadata": {"name": "web", "namespace": "shop"},
                            "spec": {"selector": {"app": "web"}, "ports": [{"port": 80}]}})
        nodes = [item for item in objects if item["kind"] == "Node"]
        for node in nodes:
            node["status"]["capacity"] = node["status"]["allocatable"]
            self.api.call("POST", "/api/v1/nodes", node)
            self.api.patch(f"/api/v1/nodes/{node['metadata']['name']}", {"spec": {"taints": None}})
        self.create([item for item in objects if item not in nodes])
        round_trip.settle(self.api)
        self.port = self.enterContext(servers.prometheus(
            self.folder / "prometheus", {**samples_of(case), **(more_samples or {})}))
        self.told = round_trip.write_site(self.folder, self.access, self.prometheus())
        site = yaml.safe_load((self.folder / "site.yaml").read_text())
        self.tenants = {tenant["name"]: tenant for tenant in site["tenants"]}
        self.groups = {node: group for group in site["servers"] for node in group["nodes"]}

    def prometheus(self):
        return f"http://{servers.HOST}:{self.port}"

    def plan_and_apply(self, *flags, with_advice=False):
        self.out = self.folder / "out"
        flags = flags if with_advice else (*flags, "--no-advice")
        self.summary = run_json("plan", self.folder / "site.yaml", "-o", self.out, *flags)
        self.planned = self.summary["results"]["recommended"]["tenants"]
        self.changes = run_json("apply", self.out / "plan.json", *self.access, "--yes")["changes"]
        round_trip.settle(self.api)

    def pods(self, app=None):
        selector = f"?labelSelector=app={app}" if app else ""
        return self.api.call("GET", f"/api/v1/namespaces/shop/pods{selector}")["items"]

    def template(self):
        return self.api.call("GET", f"{SHOP[1]}/web")["spec"]["template"]["spec"]

    def requests(self):
        return {one["name"]: millicores(one["resources"]["requests"]["cpu"])
                for one in self.template()["containers"]}

    def replayed_pods(self):
        """For each pod as it is placed: how many there then are on each server."""
        with open(self.out / "events/pods.csv") as file:
            pods = [(row["server"], float(row["placed_s"]), float(row["stopped_s"] or "inf"))
                    for row in csv.DictReader(file)]
        return [{node: sum(server == node and placed <= now < stopped
                           for server, placed, stopped in pods) for node in self.groups}
                for _, now, _ in pods]

    def rate_of(self, tenant):
        query = self.tenants[tenant]["demand"]["query"]
        reply = servers.exchange(self.port, "POST", "/api/v1/query",
                                 "query=" + urllib.parse.quote(query))[1]
        return float(json.loads(reply)["data"]["result"][0]["value"][1])

    def check_the_pod_requests_what_was_planned(self, name):
        self.survey(name)
        before = self.requests()
        self.plan_and_apply(*LOWER)
        after = self.requests()
        self.assertLess(self.planned["web"]["cpu_request_m"], sum(before.values()))
        self.assertEqual(sum(after.values()), self.planned["web"]["cpu_request_m"])
        self.assertLessEqual(after["proxy"], before["proxy"])

    def test_patch_first_container(self):
        self.check_the_pod_requests_what_was_planned("patch-first-container")

    def test_patch_ignores_sidecar_request(self):
        self.check_the_pod_requests_what_was_planned("patch-ignores-sidecar-request")
        # A second `init` sees the operator's own settings.
        again = self.folder / "again"
        round_trip.write_site(again, self.access, self.prometheus())
        (web,) = yaml.safe_load((again / "site.yaml").read_text())["tenants"]
        for key in ("pod", "replicas", "current", "kubernetes"):
            self.assertEqual(web[key], self.tenants["web"][key])

    def test_quota_refuses_init_container(self):
        self.survey("quota-refuses-init-container")
        before = {pod["metadata"]["uid"] for pod in self.pods()}
        self.plan_and_apply(*LOWER)
        self.assertTrue({pod["metadata"]["uid"] for pod in self.pods()} - before)
        self.assertEqual(self.api.call("GET", "/api/v1/resourcequotas")["items"], [])

    def test_priority_class_replaced(self):
        self.survey("priority-class-replaced")
        self.plan_and_apply(*LOWER)
        self.assertEqual({pod["spec"]["priority"] for pod in self.pods()}, {1000000})

    def test_hard_spread_weakened(self):
        self.survey("hard-spread-weakened")
        before = self.template()["topologySpreadConstraints"]
        busy = ["--set=tenants.web.demand.scale=24", "--set=tenants.web.pod.cpu_limit=500m",
                "--set=tenants.web.service.cpu_per_request=40ms", *QUICK]
        self.plan_and_apply(*busy, with_advice=True)
        self.assertEqual(self.template()["topologySpreadConstraints"], before)
        counts = self.replayed_pods()
        self.assertGreater(max(sum(pods.values()) for pods in counts), 3)
        for pods in counts:
            self.assertLessEqual(max(pods.values()) - min(pods.values()), 1)
        # Following the advice gives what it promised.
        # It may also come together with other rules, and then has their flags too.
        advice = min((one for one in self.summary["advice"] if "Honor" in one["what"]),
                     key=lambda one: len(one["set"]))
        followed = run_json("plan", self.folder / "site.yaml", "-o", self.folder / "advised", *busy,
                            "--offline", self.out, "--no-advice",
                            *(f"--set={one}" for one in advice["set"]))
        self.assertEqual(followed["results"]["recommended"]["energy_kwh"], advice["energy_kwh"])
        self.assertLess(advice["energy_kwh"], self.summary["results"]["recommended"]["energy_kwh"])

    def test_rwo_volume_scaled_out(self):
        self.survey("rwo-volume-scaled-out")
        self.assertEqual(self.tenants["web"]["replicas"], {"min": 1, "max": 1})
        self.assertIn("may not run twice", (self.folder / "site.yaml").read_text())
        self.plan_and_apply("--set=tenants.web.slo.latency=4s", "--set=tenants.web.slo.within=90%")
        self.assertEqual([sum(pods.values()) for pods in self.replayed_pods()], [1])
        self.assertEqual((self.changes, self.api.call("GET", SHOP[0])["items"]), ([], []))

    def test_keda_owned_hpa(self):
        self.survey("keda-owned-hpa")
        web = self.tenants["web"]
        self.assertEqual((web["scale"], web["pod"]["min_cpu_request"]), ("keep", "500m"))
        self.plan_and_apply()
        self.assertEqual((self.planned["web"]["method"], self.changes), ("keep", []))
        self.assertNotIn("keda-hpa-web", (self.out / "manifests/kustomization.yaml").read_text())
        with open(self.out / "events/replicas.csv") as file:
            self.assertEqual({row["replicas"] for row in csv.DictReader(file)}, {"2"})
        again = run_json("replay", self.folder / "site.yaml", "--offline", self.out,
                         "--plan", self.out / "plan.json")
        self.assertEqual(again["results"]["recommended"], self.summary["results"]["recommended"])

    def test_argo_rollout(self):
        self.survey("argo-rollout")
        self.assertEqual(self.tenants["api"]["scale"], "keep")
        self.assertEqual([node for node, group in self.groups.items() if "keep_on" in group],
                         ["n1"])
        self.plan_and_apply(*QUICK, "--set=min_servers=1")
        self.assertEqual(round_trip.off_at_the_end(self.out), 2)

    def check_the_pod_reserves_two_cores(self, name):
        self.survey(name)
        pod = self.tenants["web"]["pod"]
        self.assertEqual((pod["cpu_request"], pod["min_cpu_request"], pod["memory"]), (2, 2, "3Gi"))

    def test_init_container_request(self):
        self.check_the_pod_reserves_two_cores("init-container-request")

    def test_pod_level_resources(self):
        self.check_the_pod_reserves_two_cores("pod-level-resources")

    def test_a_sidecar_does_not_use_up_the_floor(self):
        labels = {"app": "side"}
        pod = {"initContainers": [{**container("log", "100m"), "restartPolicy": "Always"}],
               "containers": [container("app", "400m")]}
        side = {"apiVersion": "apps/v1", "kind": "Deployment",
                "metadata": {"name": "side", "namespace": "shop"},
                "spec": {"replicas": 2, "selector": {"matchLabels": labels},
                         "template": {"metadata": {"labels": labels}, "spec": pod}}}
        service = {"apiVersion": "v1", "kind": "Service", "metadata": side["metadata"],
                   "spec": {"selector": labels, "ports": [{"port": 80}]}}
        self.survey("hard-spread-weakened", [side, service], round_trip.samples_for([side]))
        use_m = 1000 * (round_trip.IDLE_CORES + 1.6 * round_trip.CPU_PER_REQUEST_S / 2)
        floor_m = int(self.tenants["side"]["pod"]["min_cpu_request"][:-1])
        self.assertAlmostEqual(floor_m, 100 + use_m, delta=1.5)

    def test_gpu_tenant_anywhere(self):
        self.survey("gpu-tenant-anywhere")
        self.plan_and_apply("--set=tenants.web.replicas.max=5", "--scale=hpa",
                            "--set=tenants.web.demand.scale=12")
        self.assertEqual({tuple(pods.values()) for pods in self.replayed_pods()}, {(0, 0, 1)})

    def test_scale_down_disabled(self):
        self.survey("scale-down-disabled")
        self.assertEqual([node for node, group in self.groups.items() if "keep_on" in group],
                         ["n1", "n3"])

    def test_do_not_disrupt(self):
        self.survey("do-not-disrupt")
        self.assertEqual({node for node, group in self.groups.items() if "keep_on" in group},
                         {"n1", self.pods("runner")[0]["spec"]["nodeName"]})
        self.assertIn("is marked karpenter.sh/do-not-disrupt",
                      (self.folder / "site.yaml").read_text())

    def test_shared_service_double_demand(self):
        self.survey("shared-service-double-demand")
        self.assertAlmostEqual(self.rate_of("web"), 10 / 3, places=3)
        self.assertAlmostEqual(self.rate_of("web-canary"), 5 / 3, places=3)

    def test_downscaled_at_night(self):
        self.survey("downscaled-at-night")
        self.assertEqual(self.tenants["api"]["scale"], "keep")
        self.assertAlmostEqual(self.rate_of("api"), 5)

    def test_traefik_ingressroute_that_cannot_be_read(self):
        self.survey("traefik-ingressroute")
        self.assertEqual(list(self.tenants), ["web"])
        self.assertIn("shop-public-route-0f1e2d3c4b5a69788796", str(self.told["warnings"]))

    def test_long_deployment_name(self):
        self.survey("long-deployment-name")
        (tenant,) = self.tenants.values()
        self.assertEqual(tenant["service"]["cpu_per_request"], "200ms")

    @contextlib.contextmanager
    def custom_kind(self, group, version, kind):
        plural = kind.lower() + "s"
        path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        self.api.call("POST", path, {
            "metadata": {"name": f"{plural}.{group}",
                         "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}},
            "spec": {"group": group, "scope": "Namespaced",
                     "names": {"plural": plural, "kind": kind},
                     "versions": [{"name": version, "served": True, "storage": True,
                                   "schema": {"openAPIV3Schema": schema}}]}})
        self.kubectl("wait", "--for=condition=Established", f"crd/{plural}.{group}")
        yield lambda name, spec: {"apiVersion": f"{group}/{version}", "kind": kind, "spec": spec,
                                  "metadata": {"name": name, "namespace": "shop"}}
        self.kubectl("delete", f"crd/{plural}.{group}")

    def constant(self, rates, until=0):
        times = round_trip.history_times()
        times = range(times.start, times.stop - until, times.step)
        return {name: servers.running_total(lambda _, rate=rate: rate, times)
                for name, rate in rates.items()}

    def test_traefik_ingressroute_with_a_rule_for_each_service(self):
        route = self.enterContext(self.custom_kind("traefik.io", "v1alpha1", "IngressRoute"))
        rules = {"Host(`a.example`)": "web", "Host(`b.example`)": "api"}
        rates = {
            f'traefik_service_requests_total{{service="shop-two-'
            f'{hashlib.sha256(match.encode()).hexdigest()[:20]}@kubernetescrd"}}': rate
            for match, rate in zip(rules, (1, 2))}
        self.survey("traefik-ingressroute", [
            route("public-route",
                  {"routes": [{"match": "Path(`/`)", "services": [{"name": "api"}]}]}),
            route("two", {"routes": [{"match": match, "services": [{"name": name}]}
                                     for match, name in rules.items()]})], self.constant(rates))
        self.assertEqual([round(self.rate_of(name), 3) for name in ("web", "api")], [6, 7])
        self.assertNotIn("belong to no tenant", str(self.told["warnings"]))

    def test_envoy_gateway_splits_a_rule_by_its_weights(self):
        route = self.enterContext(self.custom_kind("gateway.networking.k8s.io", "v1", "HTTPRoute"))
        backends = [{"name": "web", "weight": 1}, {"name": "api", "weight": 3}]
        self.survey("traefik-ingressroute",
                    [route("front", {"rules": [{"backendRefs": backends}]})],
                    self.constant({'envoy_cluster_upstream_rq_total{envoy_cluster_name='
                                   '"httproute/shop/front/rule/0"}': 8}))
        self.assertAlmostEqual(self.rate_of("api"), 6)

    def test_a_quiet_service_with_no_series_since_a_restart_has_no_requests(self):
        self.survey("traefik-ingressroute", more_samples=self.constant(
            {'traefik_service_requests_total{service="shop-api-http@kubernetes"}': 1}, 7 * 3600))
        self.assertEqual(self.rate_of("api"), 0)
        end = run_json("replay", self.folder / "site.yaml")["window"]["end"]
        self.assertGreater(end, rfc3339(time.time() - 600))
