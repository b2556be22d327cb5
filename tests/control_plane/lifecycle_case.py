"""Five nodes under the real node lifecycle controller, which go off and die as real ones do."""

import time

import plans
from cluster_case import eventually
from control_plane import STRATEGIC_PATCH, Switches, ready_condition, rfc3339
from live_case import DEPLOYMENTS, EXCLUDE_DISRUPTION, LiveCase

BOTH = "--apply=scale,power"
DAEMON_SETS = "/apis/apps/v1/namespaces/web/daemonsets"
JOBS = "/apis/batch/v1/namespaces/web/jobs"
# Several steps on a busy machine, yet less than the 30 s after which a Pending pod is reported.
AT_ONCE_S = 15


class LifecycleCase(LiveCase):
    nodes = [f"node-{number}" for number in range(5)]
    lifecycle = True

    def setUp(self):
        super().setUp()
        self.switches = Switches(self.cluster.root)
        self.wait_untainted()

    def clear_cluster(self):
        for kind in (JOBS, DAEMON_SETS):
            self.api.call("DELETE", f"{kind}?propagationPolicy=Background")
        super().clear_cluster()

    def revive(self, node):
        self.switches.switch_on(node)
        self.set_disk_pressure(node, False)

    def set_disk_pressure(self, node, pressed):
        self.api.call("PATCH", f"/api/v1/nodes/{node}/status", {"status": {"conditions": [
            {"type": "DiskPressure", "status": str(pressed),
             "lastTransitionTime": rfc3339(time.time())}]}}, STRATEGIC_PATCH)

    def nodes_where(self, condition):
        return [node["metadata"]["name"] for node in self.api.call("GET", "/api/v1/nodes")["items"]
                if condition(node)]

    def not_ready(self):
        return self.nodes_where(lambda node: ready_condition(node)["status"] != "True")

    def tainted(self):
        return self.nodes_where(lambda node: node["spec"].get("taints"))

    def excluded(self):
        return self.nodes_where(lambda node: EXCLUDE_DISRUPTION in node["metadata"]["labels"])

    def wait_untainted(self):
        eventually(lambda: not self.not_ready() and not self.tainted(), "every node usable")

    def cordon(self, nodes, cordoned=True):
        for node in nodes:
            self.api.patch(f"/api/v1/nodes/{node}", {"spec": {"unschedulable": cordoned or None}})

    def place(self, nodes, kind, manifest):
        """Has the scheduler put its pods on those nodes, with no rule to keep them there."""
        others = [other for other in self.nodes if other not in nodes]
        self.cordon(others)
        eventually(lambda: self.tainted() == others, "the cordons")
        self.api.call("POST", kind, manifest)
        name = manifest["metadata"]["name"]
        eventually(lambda: self.ready(name) == manifest["spec"].get("replicas", 1), f"{name} ready")
        self.cordon(others, False)
        self.wait_untainted()

    def deploy_on(self, node, name, replicas, cpu="500m", **pod):
        self.place([node], DEPLOYMENTS, self.manifest(name, replicas, cpu, **pod))

    def plan(self, scaler, **site):
        return plans.plan({"shop": scaler}, self.nodes, plans.reactive(), **site)

    def plan_for_three(self, scaler, **site):
        """The other nodes are cordoned, so that they give no room."""
        self.cordon(self.nodes[3:])
        return plans.plan({"shop": scaler}, self.nodes[:3], plans.reactive(), **site)

    def ordered(self, action):
        return [node for done, node, _ in self.hook_calls() if done == action]

    def wait_off(self, count):
        """Waits until Kubernetes has seen that many go, and gives the nodes that are still on."""
        eventually(lambda: len(self.not_ready()) == count, f"{count} nodes off")
        return [node for node in self.nodes if node not in self.not_ready()]

    def serving(self, name):
        """The ready pods whose nodes really run, whatever Kubernetes still believes."""
        return [pod for pod in self.pods(name)
                if ready_condition(pod).get("status") == "True"
                and "deletionTimestamp" not in pod["metadata"]
                and self.switches.is_up(pod["spec"]["nodeName"])]

    def hosts(self, name):
        return sorted(pod["spec"]["nodeName"] for pod in self.serving(name))

    def pod_names(self, name=None):
        return {pod["metadata"]["name"] for pod in self.pods(name)}

    def wait_unschedulable(self, name):
        eventually(lambda: any(
            condition["type"] == "PodScheduled" and condition["status"] == "False"
            for pod in self.pods(name) for condition in pod["status"].get("conditions", [])),
            f"a pod of {name} that cannot be scheduled")
