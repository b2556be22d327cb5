"""What an operator does on the rig: runs the shop, and takes edgewise through the tutorial."""

import contextlib
import http.client
import json
import os
import re
import subprocess
import time

import yaml

import history
from control_plane import HOST, quantity, ready_condition
from gateway import NAMESPACE, REQUESTS, SERVICE
from node import HERE, HOST_FROM_GUEST, UNPACKED
from program import PROGRAM, run, run_json
from rig import ROOT, wait_for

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
        end = self._rig.query("min(min_over_time(timestamp(up)[1d:15s]))")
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

    def plan(self):
        # A tuned HPA leaves the pods that outlast a failure at about full load, so that chance
        # decides whether they cope. Low requests make `apply` and `restore` restart every pod.
        run("plan", self.site, "-o", self.out, "--scale=hpa", "--overcommit=searched")
        return json.loads((self.out / "summary.json").read_text())

    def apply(self):
        return run_json("apply", self.out / "plan.json", *self._access, "--yes")

    def deploy_controller(self):
        """As docs/guide/run.md says. The record of what it observes goes into its log."""
        overlay = self._rig.root / "overlay"
        overlay.mkdir()
        arguments = [f"--prometheus=http://{HOST_FROM_GUEST}:{self._rig.ports['prometheus']}",
                     "--record=/dev/stdout"]
        patch = [{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": one}
                 for one in arguments]
        version = run("--version").stdout.split()[-1]
        (overlay / "kustomization.yaml").write_text(json.dumps({
            "resources": [os.path.relpath(ROOT / "deploy/power", overlay)],
            "images": [{"name": "edgewise", "newName": "localhost/edgewise", "newTag": version}],
            "patches": [{"target": {"kind": "Deployment"}, "patch": json.dumps(patch)}]}))
        hook = self._rig.write_hook(self._rig.root / "hook-in-pod", HOST_FROM_GUEST)
        self._rig.kubectl("apply", "-k", overlay)
        self._rig.kubectl("-n", "edgewise", "create", "configmap", "edgewise-plan",
                          f"--from-file={self.out / 'plan.json'}")
        self._rig.kubectl("-n", "edgewise", "create", "secret", "generic", "edgewise-hook",
                          f"--from-file={hook.parent}")
        wait_for(lambda: len(self.serving("edgewise")) == 2, "both copies of edgewise", 300)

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

    def stop_controller(self):
        self._rig.kubectl("-n", "edgewise", "scale", "deployment/edgewise", "--replicas=0")
        wait_for(lambda: not {pod["spec"].get("nodeName") for pod in self._rig.pods("edgewise")}
                 & self._rig.ready_nodes(), "edgewise stopped", 300)

    def restore(self):
        hook = self._rig.write_hook(self._rig.root / "hook-on-host", HOST)
        return subprocess.run([UNPACKED, PROGRAM, "restore", *self._access, "--power-hook", hook],
                              capture_output=True, text=True, timeout=1200)
