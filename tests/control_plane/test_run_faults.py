"""`run` when nodes fail or pods have nowhere to go, under the real node lifecycle controller."""

import generated_site
import plans
from cluster_case import eventually
from lifecycle_case import AT_ONCE_S, BOTH, DAEMON_SETS, JOBS, LifecycleCase
from live_case import DEPLOYMENTS, HPAS

CLAIMS = "/api/v1/namespaces/web/persistentvolumeclaims"
NEW_RELEASE = {"spec": {"template": {"metadata": {"annotations": {"release": "2"}}}}}


def only_on(node):
    return {"nodeSelector": {"kubernetes.io/hostname": node}}


class Faults(LifecycleCase):
    def start_on_one_server(self, plan=None):
        """Gives the controller, and the node that stays on for the shop's two pods."""
        self.deploy_on("node-0", "shop", 2)
        controller = self.start(plan or self.plan(plans.static(2)), BOTH)
        (node,) = self.wait_off(4)
        self.wait_ready("shop", 2)
        return controller, node

    def wait_why(self, controller, node, words):
        eventually(lambda: words in controller.why(node), f"{node}: {words}", AT_ONCE_S)

    def test_the_only_powered_node_is_tainted_and_evicts_its_pods(self):
        controller, node = self.start_on_one_server()
        self.set_disk_pressure(node, True)
        eventually(lambda: node in self.tainted(), "the taint")
        self.api.call("DELETE", "/api/v1/namespaces/web/pods")  # as its kubelet would
        eventually(lambda: self.ordered("start"), "a start", AT_ONCE_S)
        eventually(lambda: controller.state(node) == "unusable", "the state", AT_ONCE_S)
        self.assertIn("NodeTainted", controller.codes())
        eventually(lambda: len(self.hosts("shop")) == 2 and node not in self.hosts("shop"),
                   "both pods elsewhere")
        self.assertEqual(len(self.ordered("start")), 1)

    def test_a_node_dies_while_most_are_off(self):
        self.deploy_on("node-0", "shop", 2)
        # A server that came back at once would bring the share that is down below 55%.
        (self.folder / "hook.boot").write_text("120")
        plan = self.plan(plans.static(2), min_servers=2)
        plan["site"]["servers"][0]["boot"] = "2m"
        controller = self.start(plan, BOTH)
        self.wait_off(3)
        excluded, dead = self.excluded(), self.hosts("shop")[0]
        self.switches.switch_off(dead)
        # Without the label, Kubernetes takes this for a partition and evicts nothing.
        eventually(lambda: len(self.serving("shop")) == 2, "its pods replaced", 2 * AT_ONCE_S)
        self.assertEqual(excluded, sorted(self.ordered("stop")))
        controller.wait_for("NodeNotReady")
        self.assertEqual(controller.state(dead), "unusable")
        (started,) = eventually(lambda: self.ordered("start"), "a second server")
        self.switches.switch_on(started)
        eventually(lambda: started not in self.excluded(), "the label removed")

    def test_a_rollout_under_per_server_gets_a_server(self):
        scaler = {"method": "per-server", "settings": {"pods_per_core": 1},
                  "fallback_hpa": plans.kpa()["fallback_hpa"]}
        plan = self.plan(scaler)
        plan["policy"]["power"]["settings"]["feedback"] = {"shop": plans.FEEDBACK}
        self.demand["shop"] = 1
        controller, _ = self.start_on_one_server(plan)
        self.deploy("other", 1, "600m")  # takes the room that the drains left
        controller.wait_steps(2)
        self.assertEqual(self.ordered("start"), [])
        old = self.pod_names("shop")
        self.api.patch(f"{DEPLOYMENTS}/shop", NEW_RELEASE)
        eventually(lambda: self.ordered("start"), "a start", AT_ONCE_S)
        eventually(lambda: not old & self.pod_names("shop") and self.ready("shop") >= 2,
                   "the end of the rollout")

    def test_a_pod_that_waits_for_a_gate_or_a_volume_starts_no_server(self):
        controller, _ = self.start_on_one_server()
        self.api.call("POST", CLAIMS, {"metadata": {"name": "data"}, "spec": {
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})
        self.addCleanup(self.api.patch, f"{CLAIMS}/data", {"metadata": {"finalizers": None}})
        self.addCleanup(self.api.call, "DELETE", f"{CLAIMS}/data")
        waits = {
            "gated": {"schedulingGates": [{"name": "example.com/approval"}]},
            "db": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}}
        for name, pod in waits.items():
            # Too large for the node that is on.
            self.api.call("POST", DEPLOYMENTS, self.manifest(name, 1, "1500m", **pod))
            self.wait_unschedulable(name)
        controller.wait_steps(6)
        self.assertEqual(self.ordered("start"), [])

        (gated,) = self.pod_names("gated")
        self.api.patch(f"/api/v1/namespaces/web/pods/{gated}", {"spec": {"schedulingGates": None}})
        eventually(lambda: self.serving("gated"), "a server once the gate opens", AT_ONCE_S)
        self.assertEqual(len(self.ordered("start")), 1)

    def test_a_pod_with_a_selector_or_too_large_for_the_rest_keeps_its_node_on(self):
        # By the sum of their requests, two nodes would do.
        self.deploy("shop", 1, **only_on("node-0"))
        self.deploy("other", 1, **only_on("node-1"))
        self.deploy_on("node-2", "large", 1, "1600m")
        pods = self.pod_names()
        controller = self.start(self.plan_for_three(plans.static(1)), BOTH)
        controller.wait_steps(8)
        for node in self.nodes[:3]:
            self.wait_why(controller, node, "has no place")
        self.assertNotIn("Cordoned", controller.codes())
        self.assertEqual((self.pod_names(), self.hook_calls()), (pods, []))

    def test_a_job_and_an_empty_dir_are_spared(self):
        template = self.manifest("report", 1, restartPolicy="Never")["spec"]["template"]
        self.place(["node-0"], JOBS, {"metadata": {"name": "report"},
                                      "spec": {"backoffLimit": 0, "template": template}})
        self.deploy_on("node-1", "prometheus", 1, "200m",
                       volumes=[{"name": "history", "emptyDir": {}}])
        self.deploy_on("node-2", "shop", 1, "200m")
        (job_pod,), history = self.pod_names("report"), self.pod_names("prometheus")
        controller = self.start(self.plan_for_three(plans.static(1)), BOTH)
        eventually(self.hook_calls, "a node off")
        controller.wait_steps(4)
        self.wait_why(controller, "node-0", "to finish")
        self.wait_why(controller, "node-1", "local volume")
        self.assertEqual(self.ordered("stop"), ["node-2"])

        self.api.patch(f"/api/v1/namespaces/web/pods/{job_pod}/status",
                       {"status": {"phase": "Succeeded"}})
        eventually(lambda: "node-0" in self.ordered("stop"), "the Job's node off")
        status = self.api.call("GET", f"{JOBS}/report")["status"]
        self.assertEqual((status.get("succeeded"), status.get("failed")), (1, None))
        self.assertEqual(self.pod_names("prometheus"), history)

    def test_a_daemon_set_that_waits_for_nodes_that_are_off_is_reported_with_the_remedy(self):
        agent = generated_site.deployment("agent", [generated_site.container("main", "50m")])
        del agent["spec"]["replicas"]
        self.api.call("POST", DAEMON_SETS, {**agent, "kind": "DaemonSet"})
        eventually(lambda: self.ready("agent") == len(self.nodes), "an agent on each node")
        controller, _ = self.start_on_one_server()
        eventually(lambda: self.ready("agent") == 1, "the others not ready")
        self.assertNotIn("DaemonSetWaits", controller.codes())

        def releases():
            return [pod["metadata"].get("annotations", {}).get("release")
                    for pod in self.serving("agent")]

        self.api.patch(f"{DAEMON_SETS}/agent", NEW_RELEASE)
        controller.wait_steps(4)
        self.assertEqual(releases(), [None])
        message = eventually(lambda: controller.problems().get("DaemonSetWaits"), "the problem",
                             AT_ONCE_S)
        self.assertIn("maxUnavailable", message)
        # One more than are off. A percentage would not do: it is taken of the nodes that are on.
        self.api.patch(f"{DAEMON_SETS}/agent", {"spec": {
            "updateStrategy": {"rollingUpdate": {"maxUnavailable": 5}}}})
        eventually(lambda: releases() == ["2"], "the new agent on the node that is on", AT_ONCE_S)

    def test_an_extra_pod_ends_with_the_drain_under_an_hpa_that_cannot_scale_down(self):
        plan = self.plan_for_three(plans.tuned_hpa(50), min_servers=2)
        plan["policy"]["tenants"]["shop"]["settings"]["min_replicas"] = 3
        eventually(lambda: self.tainted() == self.nodes[3:], "the cordons")
        self.deploy("shop", 3)
        self.assertEqual(self.hosts("shop"), self.nodes[:3])
        # While one of its metrics fails, an HPA only ever grows.
        self.add_hpa("shop", 3, 8, {"type": "External", "external": {
            "metric": {"name": "missing"}, "target": {"type": "Value", "value": "1"}}})
        eventually(lambda: "FailedGetExternalMetric" in str(self.api.call("GET", f"{HPAS}/shop")),
                   "the metric failing")
        controller = self.start(plan, BOTH)
        eventually(lambda: self.replicas("shop") == 4, "the extra pod")
        eventually(self.hook_calls, "a node off")
        eventually(lambda: self.replicas("shop") == 3, "the extra pod gone", AT_ONCE_S)
        controller.wait_steps(3)
        self.assertEqual((self.replicas("shop"), self.hpa("shop")["minReplicas"]), (3, 3))
