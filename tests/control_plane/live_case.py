"""A control plane of three nodes for the tests of `run`, cleared after each."""

import json
import os
import re
import subprocess
import time
import urllib.parse
import urllib.request

import generated_site
import servers
from cluster_case import ClusterCase, eventually
from control_plane import ApiError, ready_condition
from power_hook import set_ready, write_hook
from program import PROGRAM

NODES = ["node-0", "node-1", "node-2"]
DEPLOYMENTS = "/apis/apps/v1/namespaces/web/deployments"
HPAS = "/apis/autoscaling/v2/namespaces/web/horizontalpodautoscalers"
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
EXCLUDE_DISRUPTION = "node.kubernetes.io/exclude-disruption"
WAKE_TEST = "edgewise/wake-test"
LEASE_S = 8


class Controller:
    """A running `edgewise run`."""

    def __init__(self, log, arguments, environment):
        self.log = log
        with open(log, "w") as file:
            self.process = subprocess.Popen(
                [PROGRAM, "run", *map(str, arguments), f"--listen={servers.HOST}:0"],
                stdout=file, env={**os.environ, **environment})

    def lines(self, kind=None):
        lines = map(json.loads, self.log.read_text().split("\n")[:-1])
        return [line for line in lines if kind in (None, line["type"])]

    def codes(self):
        return [line["code"] for line in self.lines() if "code" in line]

    def reason(self, tenant):
        return self.lines("decision")[-1]["tenants"][tenant]["reason"]

    def wait_steps(self, count):
        goal = len(self.lines("decision")) + count
        eventually(lambda: len(self.lines("decision")) >= goal, f"{count} more steps")

    def wait_for(self, code):
        eventually(lambda: code in self.codes(), code)

    def get(self, path):
        (started,) = eventually(lambda: self.lines("start"), "a start")
        with urllib.request.urlopen(f"http://{servers.HOST}:{started['port']}{path}") as reply:
            return reply.read().decode()

    def metric(self, name):
        return float(re.search(f"^{re.escape(name)} (.*)", self.get("/metrics"), re.M)[1])

    def why(self, node):
        return json.loads(self.get("/why"))["servers"].get(node, {}).get("why", "")

    def state(self, node):
        return json.loads(self.get("/why"))["servers"].get(node, {}).get("state")

    def problems(self):
        """What is wrong now: a message for each code."""
        return {one["code"]: one["message"] for one in json.loads(self.get("/why"))["problems"]}

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0

    def kill(self):
        self.process.kill()
        self.process.wait()


class LiveCase(ClusterCase):
    nodes = NODES
    lifecycle = False
    has_tested_nodes = True

    @classmethod
    def setUpClass(cls):
        cls.start_cluster(nodes=len(cls.nodes), node_cpu="2", lifecycle=cls.lifecycle,
                          controller_flags=["--horizontal-pod-autoscaler-sync-period=1s"])

    def setUp(self):
        super().setUp()
        self.addCleanup(self.clear_cluster)
        self.controllers = []
        self.demand = {}
        self.watts = {}
        self.fault = None
        self.prometheus = self.enterContext(servers.gateway(self.answer_query))
        self.hook = write_hook(self.folder, self.cluster.root)
        if self.has_tested_nodes:
            self.vouch_for_nodes()

    def vouch_for_nodes(self):
        for node in self.nodes:
            self.api.patch(f"/api/v1/nodes/{node}",
                           {"metadata": {"annotations": {WAKE_TEST: "passed"}}})

    def tearDown(self):
        for controller in self.controllers:
            # Asked to stop, it waits for its hooks, which must not reach into the next test.
            controller.process.terminate()
            controller.process.wait(120)
            # CTest shows this only if the test fails.
            print(self.id(), *controller.log.read_text().splitlines()[-12:], sep="\n")

    def clear_cluster(self):
        for kind in (HPAS, DEPLOYMENTS, "/apis/apps/v1/namespaces/web/replicasets",
                     "/apis/policy/v1/namespaces/web/poddisruptionbudgets",
                     "/api/v1/namespaces/web/pods", "/api/v1/namespaces/web/configmaps",
                     "/api/v1/namespaces/web/limitranges", "/api/v1/namespaces/web/resourcequotas",
                     "/apis/coordination.k8s.io/v1/namespaces/web/leases"):
            self.api.call("DELETE", kind)
        for node in self.nodes:
            self.api.patch(f"/api/v1/nodes/{node}", {
                "metadata": {"annotations": None,
                             "labels": {CONTROL_PLANE: None, EXCLUDE_DISRUPTION: None}},
                "spec": {"unschedulable": None}})
            self.revive(node)
        eventually(lambda: not self.pods(), "no pods")

    def revive(self, node):
        set_ready(self.api, node, True)

    def answer_query(self, request):
        """Answers the queries of plans.py from `demand` and `watts`, unless there is a `fault`."""
        query = urllib.parse.parse_qs(request.body.decode())["query"][0]
        kind, tenant = re.fullmatch(r'(\w+){tenant="(.*)"}', query).groups()
        if self.fault == "silent":
            time.sleep(3)
        if self.fault in ("503", "silent"):
            return 503, b"unavailable"
        value = "NaN" if self.fault == "NaN" else str(self.demand.get(tenant, 0))
        has_series = kind == "arrivals" and self.fault != "empty"
        result = [{"metric": {}, "value": [time.time(), value]}] * has_series
        if kind == "watts":
            result = [{"metric": {"node": node}, "value": [time.time(), str(watts)]}
                      for node, watts in self.watts.items()]
        return 200, json.dumps(
            {"status": "success", "data": {"resultType": "vector", "result": result}}).encode()

    def start(self, plan, *flags, kubeconfig=None, environment=None, node=None):
        path = self.folder / "plan.json"
        if plan:
            path.write_text(json.dumps(plan))
        access = [] if environment else [
            "--kubeconfig", kubeconfig or self.cluster.kubeconfig, "--namespace=web"]
        self.controllers.append(Controller(
            self.folder / f"log-{len(self.controllers)}",
            [path, *access, "--prometheus", self.prometheus, f"--lease={LEASE_S}s",
             "--power-hook", self.hook, *flags],
            {**(environment or {}), **({"NODE_NAME": node} if node else {})}))
        return self.controllers[-1]

    def proxy(self, intercept):
        """Gives a kubeconfig by which each call goes to `intercept(request, forward)`."""
        def answer(request):
            def forward():
                try:
                    return 200, json.dumps(self.api.call(
                        request.command, request.path, json.loads(request.body or "null"),
                        request.headers.get("Content-Type", "application/json"))).encode()
                except ApiError as error:
                    return error.status, b"{}"
            return intercept(request, forward)

        path = self.folder / "proxy.json"
        path.write_text(json.dumps({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
            "clusters": [{"name": "proxy",
                          "cluster": {"server": self.enterContext(servers.gateway(answer))}}]}))
        return path

    def manifest(self, name, replicas, cpu="500m", **pod):
        return generated_site.deployment(
            name, [generated_site.container("app", cpu)], replicas, **pod)

    def deploy(self, name, replicas, cpu="500m", **pod):
        self.api.call("POST", DEPLOYMENTS, self.manifest(name, replicas, cpu, **pod))
        self.wait_ready(name, replicas)

    def add_hpa(self, name, least, most, *more_metrics):
        target = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}
        self.api.call("POST", HPAS, {"metadata": {"name": name}, "spec": {
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
            "minReplicas": least, "maxReplicas": most,
            "metrics": [*more_metrics, {"type": "Resource", "resource": target}]}})

    def hpa(self, name):
        return self.api.call("GET", f"{HPAS}/{name}")["spec"]

    def replicas(self, name):
        return self.api.call("GET", f"{DEPLOYMENTS}/{name}")["spec"]["replicas"]

    def pods(self, name=None):
        selector = f"?labelSelector=app={name}" if name else ""
        return self.api.call("GET", f"/api/v1/namespaces/web/pods{selector}")["items"]

    def ready(self, name):
        return sum(ready_condition(pod).get("status") == "True"
                   and "deletionTimestamp" not in pod["metadata"] for pod in self.pods(name))

    def wait_ready(self, name, count):
        eventually(lambda: self.replicas(name) == self.ready(name) == count, f"{count} of {name}")

    def cordoned(self):
        nodes = self.api.call("GET", "/api/v1/nodes")["items"]
        return [node["metadata"]["name"] for node in nodes if node["spec"].get("unschedulable")]

    def hook_calls(self):
        """The action, the node, and how many pods were on it."""
        return [tuple(line.split()) for line in (self.folder / "hook.log").read_text().splitlines()]
