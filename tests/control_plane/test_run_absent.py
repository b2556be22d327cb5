"""What keeps a site up when a copy of `run` is killed, paused, moved or lost with its node."""

import signal

import plans
from cluster_case import eventually
from lifecycle_case import AT_ONCE_S, BOTH, LifecycleCase
from live_case import CONTROL_PLANE, DEPLOYMENTS, HPAS, LEASE_S

SCALE = "--apply=scale"
OPERATORS_MAX = 9
COPY_LABEL = {"app.kubernetes.io/name": "edgewise"}


class Absent(LifecycleCase):
    def setUp(self):
        super().setUp()
        self.copies = {}  # by the name of the pod that each plays

    def start_shop(self, has_hpa=True):
        self.deploy("shop", 1)
        if has_hpa:
            self.add_hpa("shop", 1, OPERATORS_MAX)
        self.demand["shop"] = 2 * plans.RATE_A_POD
        controller = self.start(plans.plan({"shop": plans.kpa()}, self.nodes), SCALE)
        self.wait_ready("shop", 2)
        return controller

    def assert_grows_on_cpu(self, name, count):
        self.kubectl("create", "configmap", "standin", f"--from-literal=cpu.{name}=20")
        eventually(lambda: self.replicas(name) >= count, f"{count} of {name}", 2 * AT_ONCE_S)

    def assert_grows_to_the_operators_maximum(self):
        self.assert_grows_on_cpu("shop", OPERATORS_MAX)
        self.assertEqual(self.hpa("shop")["maxReplicas"], OPERATORS_MAX)

    def test_after_a_kill_the_hpa_grows_the_tenant(self):
        self.start_shop().kill()
        self.assert_grows_to_the_operators_maximum()

    def test_after_a_kill_a_tenant_that_had_no_hpa_grows_too(self):
        self.start_shop(has_hpa=False).kill()
        self.assert_grows_on_cpu("shop", 12)  # the plan's maximum

    def test_after_a_hangup_the_hpa_grows_the_tenant(self):
        process = self.start_shop().process
        process.send_signal(signal.SIGHUP)
        self.assertEqual(process.wait(60), 0)
        self.assert_grows_to_the_operators_maximum()

    def test_in_a_pause_the_hpa_grows_the_tenant(self):
        controller = self.start_shop()
        self.kubectl("annotate", "deployment/shop", "edgewise/paused=true")
        eventually(lambda: controller.reason("shop") == "paused", "the pause")
        self.assert_grows_to_the_operators_maximum()

    def test_in_a_conflict_the_hpa_grows_the_tenant(self):
        controller = self.start_shop()
        for _ in range(3):
            eventually(lambda: self.hpa("shop")["minReplicas"] == 2, "the count written")
            controller.wait_steps(2)
            self.api.patch(f"{HPAS}/shop", {"spec": {"minReplicas": 1}})
        controller.wait_for("Conflict")
        self.assert_grows_to_the_operators_maximum()

    def test_after_a_kill_on_a_short_site_a_tenant_grows_to_its_guaranteed_share(self):
        pods = {"owner": 8, "borrower": 4}
        lending = {"method": "lending", "settings": {"tenants": {
            name: {"pod_cores": 0.5, "share": count / 12} for name, count in pods.items()}}}
        for name in pods:
            self.deploy(name, 1)
            self.add_hpa(name, 1, 12)
        self.demand = {"owner": 10, "borrower": 500}
        controller = self.start(
            plans.plan(dict.fromkeys(pods, plans.kpa()), self.nodes[:3], share=lending), SCALE)
        self.wait_ready("borrower", 11)
        controller.kill()
        self.assert_grows_on_cpu("owner", pods["owner"])

    def deploy_copies(self, nodes):
        """A pod on each of those nodes, placed as the chart has them."""
        manifest = self.manifest("edgewise", len(nodes), "20m", affinity={"podAntiAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [{
                "topologyKey": "kubernetes.io/hostname",
                "labelSelector": {"matchLabels": COPY_LABEL}}]}})
        manifest["metadata"]["labels"] = COPY_LABEL
        manifest["spec"]["template"]["metadata"]["labels"].update(COPY_LABEL)
        self.place(nodes, DEPLOYMENTS, manifest)

    def start_copies(self, plan, acting_on):
        (first,) = (pod for pod in self.serving("edgewise") if pod["spec"]["nodeName"] == acting_on)
        acting = self.copies[first["metadata"]["name"]] = self.start(plan, BOTH, node=acting_on)
        acting.wait_steps(1)
        self.follow_pods()
        return acting

    def follow_pods(self):
        """As kubelets would, keeps a process running for each of the copies' pods."""
        running = {pod["metadata"]["name"]: pod for pod in self.serving("edgewise")}
        for name in self.copies.keys() - running.keys():
            self.copies.pop(name).process.terminate()
        for name in running.keys() - self.copies.keys():
            self.copies[name] = self.start(None, BOTH, node=running[name]["spec"]["nodeName"])

    def wait_with_copies(self, condition, what, limit_s=60):
        return eventually(lambda: self.follow_pods() or condition(), what, limit_s)

    def test_the_other_copy_starts_a_server_when_the_acting_one_dies_with_its_node(self):
        self.deploy_on("node-0", "shop", 2)
        self.deploy_copies(["node-0", "node-1"])
        acting = self.start_copies(self.plan(plans.static(2), min_servers=2), acting_on="node-0")
        self.assertEqual(self.wait_off(3), ["node-0", "node-1"])
        acting.kill()
        self.switches.switch_off("node-0")
        (started,) = self.wait_with_copies(lambda: self.ordered("start"), "a start",
                                           LEASE_S + AT_ONCE_S)
        self.wait_with_copies(
            lambda: self.hosts("edgewise") == ["node-1", started] and len(self.hosts("shop")) == 2,
            "every pod replaced", 2 * AT_ONCE_S)
        self.assertEqual(self.ordered("start"), [started])

    def test_a_drain_moves_the_acting_copy(self):
        self.deploy_on("node-0", "shop", 1)
        self.deploy_copies(["node-0", "node-2"])
        for node in self.nodes[:2]:
            self.api.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {CONTROL_PLANE: ""}}})
        self.start_copies(self.plan_for_three(plans.static(1), min_servers=2), acting_on="node-2")
        self.wait_with_copies(self.hook_calls, "the copy's node off", LEASE_S + 2 * AT_ONCE_S)
        self.assertEqual(self.hook_calls(), [("stop", "node-2", "0")])
        self.wait_ready("edgewise", 2)
        self.assertEqual(self.hosts("edgewise"), ["node-0", "node-1"])

    def test_a_pending_copy_starts_no_server_beyond_min_servers(self):
        self.deploy_on("node-0", "shop", 1)
        self.deploy_copies(["node-0"])
        acting = self.start_copies(self.plan_for_three(plans.static(1), min_servers=1),
                                   acting_on="node-0")
        self.wait_off(2)
        self.api.patch(f"{DEPLOYMENTS}/edgewise", {"spec": {"replicas": 2}})
        self.wait_unschedulable("edgewise")
        acting.wait_steps(8)
        self.assertEqual((self.ordered("start"), self.hosts("edgewise")), ([], ["node-0"]))
