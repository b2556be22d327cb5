"""A mixed site through the tutorial with its defaults, and back."""

import json

import yaml

import mixed_site
import round_trip
import servers
from cluster_case import ClusterCase, eventually
from control_plane import ALL_WORKLOADS

NODES = 11


class RoundTrip(ClusterCase):
    def build_site(self):
        self.start_cluster(nodes=NODES, node_cpu="4", controllers=ALL_WORKLOADS, controller_flags=[
            "--horizontal-pod-autoscaler-sync-period=1s",
            "--horizontal-pod-autoscaler-downscale-stabilization=2s"])
        role = "node-role.kubernetes.io/control-plane"
        self.kubectl("label", "node/node-0", f"{role}=")
        self.kubectl("taint", "node", "node-0", f"{role}:NoSchedule")
        general = [f"node/node-{number}" for number in range(2, NODES)]
        self.kubectl("label", *general, "tier=general")
        gpu = {mixed_site.GPU: "1"}
        self.api.patch("/api/v1/nodes/node-1/status",
                       {"status": {"capacity": gpu, "allocatable": gpu}})
        self.kubectl("apply", "-f-", objects=mixed_site.tenants() + mixed_site.others())
        self.kubectl("create", "job", "nightly-1", "--from=cronjob/nightly")
        deployments = json.loads(
            self.kubectl("get", "deployments", *mixed_site.TENANTS, "-ojson"))["items"]
        port = self.enterContext(
            servers.prometheus(self.folder / "prometheus", round_trip.samples_for(deployments)))
        return f"http://{servers.HOST}:{port}"

    def pods_of(self, selector):
        path = f"/api/v1/namespaces/web/pods?labelSelector={selector}"
        return self.api.call("GET", path)["items"]

    def writers_of(self, name):
        path = f"/apis/autoscaling/v2/namespaces/web/horizontalpodautoscalers/{name}"
        entries = self.api.call("GET", path)["metadata"]["managedFields"]
        return {entry["manager"] for entry in entries}

    def while_running(self):
        eventually(lambda: round_trip.nodes_off(self.api), "a first server off", 120)
        self.assertNotIn("edgewise", self.writers_of("events") | self.writers_of("worker"))
        (job,) = self.pods_of("job-name=nightly-1")
        self.assertEqual(job["status"]["phase"], "Running")
        self.assertNotIn(job["spec"]["nodeName"], round_trip.nodes_off(self.api))
        self.api.patch(f"/api/v1/namespaces/web/pods/{job['metadata']['name']}/status",
                       {"status": {"phase": "Succeeded"}})

    def test_servers_go_off_and_everything_ends_as_it_began(self):
        prometheus = self.build_site()
        round_trip.settle(self.api)
        (wiki,) = self.pods_of("app=wiki")
        # By default, requests are raised again until the replay's pods only just fit. Whether the
        # real ones then do depends on the scheduler's random choices, so they are kept low here.
        low_requests = ["--overcommit=searched", "--no-advice"]
        try:
            outcome = round_trip.go_round(
                self.folder, self.cluster, self.api, prometheus, self.while_running, low_requests)
        finally:  # CTest shows this only if the test fails.
            if (self.folder / "run.log").exists():
                *earlier, last = (self.folder / "run.log").read_text().splitlines()
                print(*[line[30:250] for line in earlier if '"decision"' not in line][-25:],
                      last[-200:], sep="\n")
        print(outcome.predicted_off, outcome.off)

        self.assertEqual(outcome.differences, [])
        self.assertGreaterEqual(outcome.predicted_off, 2)
        changed = {(change["kind"], change["name"]) for change in outcome.changes}
        self.assertLessEqual({("Deployment", "shop"), ("HorizontalPodAutoscaler", "shop")}, changed)
        restarted = {name for kind, name in changed if kind == "Deployment"}
        self.assertEqual(restarted & {"wiki", "payments", "events", "vision"}, set())
        self.assertEqual({change["action"] for change in outcome.changes}, {"change"})
        self.assertEqual([pod["metadata"]["uid"] for pod in self.pods_of("app=wiki")],
                         [wiki["metadata"]["uid"]])

        site = yaml.safe_load((self.folder / "site.yaml").read_text())
        self.assertEqual({tenant["name"] for tenant in site["tenants"]}, set(mixed_site.TENANTS))
        (payments,) = (tenant for tenant in site["tenants"] if tenant["name"] == "payments")
        (spread,) = payments["topology_spread"]
        self.assertNotEqual(spread.get("node_taints_policy"), "Honor")
