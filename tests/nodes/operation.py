"""What an operator does on the rig: runs the shop, and takes edgewise through the tutorial."""

import contextlib
import http.client
import json
import re
import time

import yaml

import history
from control_plane import HOST, quantity, ready_condition
from gateway import NAMESPACE, REQUESTS, SERVICE
from node import BMC_CIPHER_SUITE, BMC_USER, HERE, HOST_FROM_GUEST
from program import run, run_json
from rig import ROOT, wait_for

CHART = ROOT / "deploy/helm/edgewise"
SHOP = HERE / "shop.yaml"
# Rates over a minute need that long, and the last of cAdvisor's samples.
MEASURING_S = 80
MEASURING_RATE = 10


def is_serving(pod):
    return (ready_condition(pod).get("status") == "True"
            and "deletionTimestamp" not in pod["metadata"])


def shops_autoscaler():
    specs = {one["kind"]: one.get("spec") for one in yaml.safe_load_all(SHOP.read_text())}
    (container,) = specs["Deployment"]["template"]["spec"]["containers"]
    hpa = specs["HorizontalPodAutoscaler"]
    target = hpa["metrics"][0]["resource"]["target"]["averageUtilization"] / 100
    return history.Autoscaler(hpa["minReplicas"], hpa["maxReplicas"],
                              target * quantity(container["resources"]["requests"]["cpu"]))


class Operation:
    def __init__(self, rig):
        self._rig = rig
        self._access = ["--kubeconfig", rig.cluster.kubeconfig]
        self.site = rig.root / "site/site.yaml"
        self.out = rig.root / "out"

    def serving(self, namespace):
        return list(filter(is_serving, self._rig.pods(namespace)))

    def start_shop(self):
        self._rig.kubectl("apply", "-f", SHOP)
        wait_for(lambda: len(self.serving(NAMESPACE)) >= shops_autoscaler().fewest,
                 "the shop's pods", 300)

    def _pods_cores(self):
        return self._rig.query(
            f'sum(rate(container_cpu_usage_seconds_total{{container="{SERVICE}"}}[1m]))')

    def measure_idle_cores(self):
        time.sleep(MEASURING_S)
        return self._pods_cores() / len(self.serving(NAMESPACE))

    def measure_service(self, load, idle_cores):
        start = time.time()
        time.sleep(MEASURING_S)
        working = self._pods_cores() - idle_cores * len(self.serving(NAMESPACE))
        rate = self._rig.query(f"sum(rate({REQUESTS}[1m]))")
        memory = self._rig.query(
            f'avg(container_memory_working_set_bytes{{container="{SERVICE}"}})')
        return history.Service(idle_cores, working / rate, memory,
                               [one.took_s for one in load.sent_since(start)])

    def backfill(self, service):
        """Up to the first real sample."""
        end = wait_for(lambda: self._rig.query("min(min_over_time(timestamp(up)[1d:15s]))"),
                       "a first sample", 120)
        history.backfill(self._rig.prometheus_data, end, service, shops_autoscaler())
        wait_for(lambda: self._rig.query(f"count({REQUESTS} offset 1d)"), "the history", 180)

    def init(self):
        prometheus = f"http://{HOST}:{self._rig.ports['prometheus']}"
        run("init", *self._access, "--prometheus", prometheus, "-o", self.site.parent)
        site = yaml.safe_load(self.site.read_text())
        for group in site["servers"]:
            group["power"].update(idle="40W", peak="120W")
            group["boot"] = "1m"
        # A node may go off within minutes, and for each rush.
        site.update(min_off="1m", max_power_cycles_per_day=1440)
        (tenant,) = site["tenants"]
        tenant["slo"].update(latency="1s", within="99.5%", loss="0.01%")
        tenant["queries"]["late"] = re.sub(r'\ble=~?"[^"]*"', 'le="1"', tenant["queries"]["late"])
        self.site.replace(self.site.with_name("as-written.yaml"))
        self.site.write_text(yaml.safe_dump(site, sort_keys=False))

    def plan(self, site, *flags):
        # A tuned HPA leaves the pods that outlast a failure at about full load, so that chance
        # decides whether they cope.
        run("plan", site, "-o", self.out, "--scale=hpa", *flags)
        return json.loads((self.out / "summary.json").read_text())

    def apply(self):
        return run_json("apply", self.out / "plan.json", *self._access, "--yes")

    def make_namespace(self):
        self._rig.kubectl("create", "namespace", "edgewise")
        self._rig.kubectl("label", "namespace", "edgewise",
                          "pod-security.kubernetes.io/enforce=restricted")
        self._rig.kubectl("-n", "edgewise", "create", "secret", "generic", "edgewise-bmc",
                          f"--from-file={self._rig.root / 'password'}")
        wait_for(lambda: {"serviceaccount/default", "configmap/kube-root-ca.crt"}
                 <= set(self.settings()[0]), "what Kubernetes puts into a namespace", 60)

    def install(self, *flags):
        """As docs/guide/install.md says. The record of what it observes goes into its log."""
        values = self._rig.root / "values.json"
        values.write_text(json.dumps({
            "mode": "power",
            "prometheus": {"url": f"http://{HOST_FROM_GUEST}:{self._rig.ports['prometheus']}"},
            "extraArgs": ["--record=/dev/stdout"],
            "renew": {"resources": {"requests": {"cpu": "10m", "memory": "16Mi"}}},
            "bmc": {"hook": "ipmi", "user": BMC_USER, "cipherSuite": BMC_CIPHER_SUITE, "nodes": {
                name: {"address": f"{HOST_FROM_GUEST}:{node.bmc_port}"}
                for name, node in self._rig.nodes.items()}}}))
        self._rig.helm("install", "edgewise", CHART, "--values", values,
                       f"--set-file=plan={self.out / 'plan.json'}", *flags)
        wait_for(lambda: len(self.serving("edgewise")) == 2, "both copies of edgewise", 300)

    def upgrade(self, *flags):
        self._rig.helm("upgrade", "edgewise", CHART, "--reset-then-reuse-values", *flags)

    def uninstall(self):
        try:
            self._rig.helm("uninstall", "edgewise")
        except AssertionError:  # The API server cannot reach a kubelet, so Helm has no log to show.
            for pod in self._rig.pods("edgewise"):
                print(pod["metadata"]["name"], json.dumps(pod["status"]))
            raise

    def renew(self):
        """With the CronJob's account, but on the host: a guest would plan for many minutes."""
        config = json.loads(self._rig.kubectl("config", "view", "--raw", "--output=json"))
        token = self._rig.kubectl("-n", "edgewise", "create", "token", "edgewise-renew")
        config["users"][0]["user"] = {"token": token.strip()}
        account = self._rig.root / "renew.kubeconfig"
        account.write_text(json.dumps(config))
        # One thread, as the guests need the rest of the host.
        return run("renew", self.site, "--plan", self.out / "plan.json", "--owner=edgewise",
                   "--kubeconfig", account, "--namespace=edgewise", "--scale=hpa",
                   "--threads=1").stdout

    def wake_test_of(self, node):
        notes = self._rig.api.call("GET", f"/api/v1/nodes/{node.name}")["metadata"]["annotations"]
        return json.loads(notes.get("edgewise/wake-test", "{}"))

    def await_server_left_off(self, limit_s):
        """Gives one that has passed its wake test, and is now off and not Ready."""
        def is_left_off(node):
            # In this order, as the test's own stop ends before the node has passed.
            return (self.wake_test_of(node).get("result") == "passed"
                    and node.power_events()[-1][1] == "off"
                    and node.name not in self._rig.ready_nodes())

        return wait_for(lambda: next(filter(is_left_off, self._rig.nodes.values()), None),
                        "a server left off", limit_s)

    def controller_logs(self):
        """By pod, for those whose kubelets answer."""
        logs = {}
        for pod in self._rig.pods("edgewise"):
            name, node = pod["metadata"]["name"], self._rig.nodes.get(pod["spec"].get("nodeName"))
            if node:
                with contextlib.suppress(OSError, http.client.HTTPException):
                    logs[name] = node.ask_kubelet(
                        f"/containerLogs/edgewise/{name}/edgewise?timestamps=true")
        return logs

    def settings(self):
        """All that edgewise could change or leave behind."""
        kinds = ("serviceaccounts,secrets,configmaps,services,pods,deployments,jobs,cronjobs,"
                 "leases,poddisruptionbudgets,roles,rolebindings,clusterroles,clusterrolebindings")
        names = self._rig.kubectl("get", kinds, "-n", "edgewise", "--output=name").split()
        objects = json.loads(self._rig.kubectl(
            "get", "nodes,deployments,hpa", "-n", NAMESPACE, "--output=json"))["items"]
        for one in objects:
            # An HPA sets the count, and a rollout the revision.
            one["spec"].pop("replicas", None)
            one["metadata"].get("annotations", {}).pop("deployment.kubernetes.io/revision", None)
        return sorted(names), [
            (one["spec"], one["metadata"].get("labels"), one["metadata"].get("annotations"))
            for one in objects]
