"""Helm takes a release through every mode, and away again."""

import contextlib
import json

import plans
from chart import CHART, MODES, helm, render
from chart_case import ChartCase
from cluster_case import eventually
from control_plane import ready_condition
from live_case import LEASE_S, NODES, LiveCase
from power_hook import set_ready

OPERATOR_KINDS = ("ServiceMonitor", "PrometheusRule")
KINDS = ("serviceaccounts,secrets,configmaps,services,pods,deployments,replicasets,jobs,cronjobs,"
         "poddisruptionbudgets,roles,rolebindings,clusterroles,clusterrolebindings,"
         "servicemonitors,prometheusrules")


def definition_of(kind):
    """Enough of one of the Prometheus operator's resources for Helm to see that it is there."""
    plural, group = kind.lower() + "s", "monitoring.coreos.com"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{plural}.{group}"},
            "spec": {"group": group, "scope": "Namespaced",
                     "names": {"kind": kind, "plural": plural},
                     "versions": [{"name": "v1", "served": True, "storage": True,
                                   "schema": {"openAPIV3Schema": schema}}]}}


class Release(ChartCase, LiveCase):
    has_tested_nodes = False
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.kubectl("create", "namespace", "edgewise")
        cls.kubectl("label", "namespace", "edgewise", *(
            f"pod-security.kubernetes.io/{how}=restricted" for how in ("enforce", "warn")))
        cls.kubectl("create", "secret", "generic", "edgewise-bmc", "-n", "edgewise")
        cls.kubectl("apply", "-f-", objects=list(map(definition_of, OPERATOR_KINDS)))

    def values(self, mode, **site):
        plan = plans.plan({"shop": plans.kpa()}, NODES, plans.reactive(),
                          **{"min_servers": 2, **site})
        bmc = {"hook": "custom", "script": self.hook.read_text(),
               "nodes": {node: {"address": f"bmc-of-{node}"} for node in NODES}}
        return {"mode": mode, "plan": json.dumps(plan), "prometheus": {"url": self.prometheus},
                "extraArgs": [f"--lease={LEASE_S}s"], **({"bmc": bmc} if mode == "power" else {})}

    def helm(self, command, *arguments, values=None, fails=False):
        chart = [CHART] if command in ("install", "upgrade") else []
        done = helm(command, "edgewise", *chart, *arguments, values=values,
                    kubeconfig=self.cluster.kubeconfig)
        self.assertEqual(done.returncode != 0, fails, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def revision(self):
        return str(json.loads(self.helm("status", "--output=json"))["version"])

    def upgrade(self, mode, **site):
        self.helm("upgrade", values=self.values(mode, **site))
        return self.revision()

    def everything(self):
        """The names of all objects, and all that edgewise could change in them."""
        names = self.kubectl("get", KINDS, "-oname", "-n", "edgewise").split()
        names += self.kubectl("get", "leases", "-oname", "-n", "edgewise").split()
        objects = json.loads(self.kubectl("get", "nodes,hpa,deployments", "-ojson"))["items"]
        for one in objects:
            one["spec"].pop("replicas", None)  # which is the HPA's to set
        return sorted(names), [
            (one["spec"], one["metadata"].get("labels"), one["metadata"].get("annotations"))
            for one in objects]

    def not_ready(self):
        return [node["metadata"]["name"] for node in self.api.call("GET", "/api/v1/nodes")["items"]
                if ready_condition(node)["status"] != "True"]

    def wait_for_log(self, text):
        eventually(lambda: any(text in pod.log() for pod in self.host_pods.controllers()), text)

    def wait_until_one_is_left_off(self):
        def is_left_off(node):
            notes = node["metadata"].get("annotations", {})
            return ("passed" in notes.get("edgewise/wake-test", "")
                    and ready_condition(node)["status"] != "True"
                    and '"off"' in notes.get("edgewise/power", ""))

        eventually(lambda: any(map(is_left_off, self.api.call("GET", "/api/v1/nodes")["items"])),
                   "a server left off after its wake test", 120)

    def test_each_mode_is_valid_and_restricted(self):
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")
        for mode in MODES:
            values = {**self.values(mode), "site": "servers: [{}]",
                      "prometheus": {"existingSecret": "access", "tokenKey": "token",
                                     "headerKeys": {"X-Key": "key"}},
                      "monitoring": {"serviceMonitor": True, "prometheusRule": True}}
            self.kubectl("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors",
                         "-n", "edgewise", "-f-", objects=render(values))

    def test_an_install_that_could_not_work_is_refused(self):
        self.assertIn("--set-file plan=", self.helm("install", fails=True))

        # As the controller of an earlier release leaves a server.
        self.api.patch("/api/v1/nodes/node-2", {
            "metadata": {"annotations": {"edgewise/power": '{"version":1,"stage":"off"}'}},
            "spec": {"unschedulable": True}})
        set_ready(self.api, "node-2", False)
        self.assertIn("switched node-2 off, and the mode scale cannot start it",
                      self.helm("install", values=self.values("scale"), fails=True))
        values = {**self.values("power"), "plan": "", "planConfigMap": "mine"}
        self.helm("install", "--dry-run=server", values=values)
        del values["bmc"]["nodes"]["node-2"]
        self.assertIn("switched node-2 off, and could not start it",
                      self.helm("install", values=values, fails=True))
        self.assertEqual(helm("list", "--short", kubeconfig=self.cluster.kubeconfig).stdout, "")

    def test_from_install_to_uninstall(self):
        self.deploy("shop", 1)
        self.add_hpa("shop", 1, 12)
        self.demand["shop"] = 2 * plans.RATE_A_POD
        before = self.everything()

        watching = self.watch(before)
        self.scale()
        self.drain()
        switching = self.switch_off()
        self.upgrade_in_place()
        self.step_down()
        self.helm("rollback", switching)
        self.wait_until_one_is_left_off()
        self.roll_back_to(watching, before)
        self.helm("rollback", switching)
        self.wait_until_one_is_left_off()
        self.uninstall(before)
        self.assert_nothing_was_forbidden()

    def watch(self, before):
        self.helm("install", values=self.values(""))
        eventually(lambda: "edgewise-status" in self.kubectl("get", "cm", "-n", "edgewise"),
                   "a status")
        eventually(lambda: len(self.host_pods.controllers()) == 2, "two copies")
        self.assertEqual(self.everything()[1], before[1])
        written = {resource for _, verb, resource, _ in self.calls() if verb not in ("get", "list")}
        self.assertEqual(written, {"configmaps"})
        for kind in OPERATOR_KINDS:
            self.kubectl("get", kind, "edgewise", "-n", "edgewise")
        return self.revision()

    def scale(self):
        self.upgrade("scale")
        eventually(lambda: self.hpa("shop")["minReplicas"] == 2, "the plan's count")
        self.assertEqual(self.cordoned(), [])

    def drain(self):
        """Down to one server, so a copy is evicted under the chart's budget, and one is Pending."""
        self.upgrade("drain", min_servers=1)
        eventually(lambda: self.kubectl("get", "nodes", "-ojson").count('\\"drained\\"') == 2,
                   "two servers drained", 120)
        self.assertEqual((self.hook_calls(), self.not_ready()), ([], []))

    def switch_off(self):
        revision = self.upgrade("power")
        self.wait_until_one_is_left_off()
        self.assertEqual([call[0] for call in self.hook_calls()], ["stop", "start", "stop"])
        return revision

    def upgrade_in_place(self):
        """Neither a new plan nor new pods start a server, and forgotten values are refused."""
        calls, copies = self.hook_calls(), set(self.host_pods.controllers())
        self.upgrade("power", name="replanned")
        self.wait_for_log("PlanChanged")
        self.assertEqual(set(self.host_pods.controllers()), copies)

        self.helm("upgrade", "--reset-then-reuse-values", "--set=image.tag=next")
        eventually(lambda: not copies & set(self.host_pods.controllers()), "new copies")
        eventually(lambda: any(pod.log().count('"decision"') > 5
                               for pod in self.host_pods.controllers()), "one of them at work")
        self.assertIn("--reset-then-reuse-values",
                      self.helm("upgrade", values=self.values(""), fails=True))
        self.assertEqual(self.hook_calls(), calls)

    def step_down(self):
        """The new values have no BMCs, so the hook has only the old release's."""
        self.upgrade("scale")
        self.assertEqual((self.not_ready(), self.cordoned()), ([], []))
        self.assertEqual(self.hpa("shop")["minReplicas"], 2)
        self.wait_for_log('"decision"')

    def roll_back_to(self, watching, before):
        self.helm("rollback", watching)
        self.assertEqual(self.not_ready(), [])
        self.assertEqual(self.everything()[1], before[1])
        self.wait_for_log('"decision"')

    def uninstall(self, before):
        (node,) = self.not_ready()
        (self.folder / "hook.mode").write_text("fail")
        self.assertIn(f"NOT restored: Node {node}", self.helm("uninstall", fails=True))
        self.assertEqual(self.not_ready(), [node])
        self.demand["shop"] = 3 * plans.RATE_A_POD
        eventually(lambda: self.hpa("shop")["minReplicas"] == 3, "the controller back at work")

        (self.folder / "hook.mode").unlink()
        self.helm("uninstall")
        self.assertEqual(self.not_ready(), [])
        with contextlib.suppress(AssertionError):  # The next line says what is left.
            eventually(lambda: self.everything() == before, "the garbage collected")
        self.assertEqual(self.everything(), before)
