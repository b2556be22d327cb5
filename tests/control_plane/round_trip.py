"""Takes a cluster through the tutorial and back, with generated demand."""

import csv
import dataclasses
import json
import math
import subprocess
import time

import servers
from cluster_case import eventually
from power_hook import write_hook
from program import PROGRAM, run, run_json

STEP_S = 60
CPU_PER_REQUEST_S, IDLE_CORES = 0.02, 0.005
LISTS = [
    "/api/v1/nodes", "/api/v1/services", "/api/v1/configmaps", "/api/v1/resourcequotas",
    "/api/v1/limitranges", "/api/v1/persistentvolumeclaims", "/apis/apps/v1/deployments",
    "/apis/apps/v1/statefulsets", "/apis/apps/v1/daemonsets", "/apis/batch/v1/cronjobs",
    "/apis/autoscaling/v2/horizontalpodautoscalers", "/apis/policy/v1/poddisruptionbudgets",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
    "/apis/coordination.k8s.io/v1/namespaces/default/leases",
]


def history_times():
    now = int(time.time()) // 600 * 600
    return range(now - 74 * 3600, now + 3600, STEP_S)


def daily_rate(mean, times):
    """It is lowest at the end of the history."""
    return lambda t: mean * (1 - 0.6 * math.cos(2 * math.pi * (t - times.stop + 3600) / 86400))


def pod_samples(namespace, name, containers, pods, rate, times):
    """cAdvisor's counters. The last container does the work."""
    series = {}
    for suffix in ("bcdfg", "hjklm", "npqrs", "tvwxz")[:pods]:
        for container in containers:
            work_s = CPU_PER_REQUEST_S / pods if container == containers[-1] else 0
            labels = (f'namespace="{namespace}",pod="{name}-7d9c8b6f5-{suffix}",'
                      f'container="{container}"')
            series[f"container_cpu_usage_seconds_total{{{labels}}}"] = servers.running_total(
                lambda t, work_s=work_s: IDLE_CORES + work_s * rate(t), times)
    return series


def samples_for(deployments, mean_rate=1):
    """For Deployments as the server gives them, each behind a Service of its name."""
    times, series = history_times(), {}
    rate = daily_rate(mean_rate, times)
    for deployment in deployments:
        namespace, name = (deployment["metadata"][key] for key in ("namespace", "name"))
        labels = f'namespace="{namespace}",service="{name}"'
        duration = "nginx_ingress_controller_request_duration_seconds"
        for metric in (f'nginx_ingress_controller_requests{{{labels},status="200"}}',
                       f"{duration}_count{{{labels}}}",
                       *(f'{duration}_bucket{{{labels},le="{le}"}}' for le in ("1.0", "+Inf"))):
            series[metric] = servers.running_total(rate, times)
        spec = deployment["spec"]
        containers = [container["name"] for container in spec["template"]["spec"]["containers"]]
        series.update(pod_samples(namespace, name, containers, spec["replicas"], rate, times))
    return series


def settings_in(api):
    """Each object's spec, labels and annotations, but for what Kubernetes itself writes."""
    hpas = api.call("GET", "/apis/autoscaling/v2/horizontalpodautoscalers")["items"]
    scaled = {(hpa["metadata"]["namespace"], hpa["spec"]["scaleTargetRef"]["name"]) for hpa in hpas}
    settings = {}
    for path in LISTS:
        for item in api.call("GET", path)["items"]:
            metadata, spec = item["metadata"], item.get("spec", {})
            name = metadata.get("namespace"), metadata["name"]
            annotations = metadata.get("annotations", {})
            annotations.pop("deployment.kubernetes.io/revision", None)
            if path.endswith("deployments") and name in scaled:
                del spec["replicas"]
            settings[path.split("/")[-1], *name] = spec, metadata.get("labels"), annotations
    return settings


def pending_pods(api):
    return [pod["metadata"]["name"] for pod in api.call("GET", "/api/v1/pods")["items"]
            if "nodeName" not in pod["spec"]]


def settle(api):
    def has_settled():
        return not pending_pods(api) and all(
            one["spec"]["replicas"] == one["status"].get("availableReplicas", 0)
            == one["status"].get("replicas", 0)
            for one in api.call("GET", "/apis/apps/v1/deployments")["items"])
    eventually(has_settled, "every pod placed and ready", 180)


def nodes_off(api):
    return [node["metadata"]["name"] for node in api.call("GET", "/api/v1/nodes")["items"]
            if node["status"]["conditions"][0]["status"] != "True"]


def write_site(folder, access, prometheus):
    """Step 1 of the tutorial. Gives what `init` says."""
    told = run_json("init", *access, "--prometheus", prometheus, "-o", folder)
    site = folder / "site.yaml"
    site.write_text(site.read_text().replace("idle: FILL_IN", "idle: 40W")
                    .replace("peak: FILL_IN", "peak: 120W"))
    return told


@dataclasses.dataclass
class Outcome:
    summary: dict
    changes: list
    predicted_off: int
    off: list
    differences: list


def off_at_the_end(out):
    with open(out / "events/servers.csv") as file:
        states = {row["server"]: row["state"] for row in csv.DictReader(file)}
    return list(states.values()).count("off")


def quickened(plan):
    """The same plan, with seconds for the minutes that it waits."""
    plan["site"].update(metrics={"interval": "1s", "lag": "0s"}, min_off="0s")
    plan["policy"]["power"]["settings"]["delay_s"] = 2
    return plan


def go_round(folder, cluster, api, prometheus, while_running=lambda: None, plan_flags=()):
    access = ["--kubeconfig", cluster.kubeconfig]
    hook = ["--power-hook", write_hook(folder, cluster.root)]
    settle(api)
    before = settings_in(api)
    write_site(folder, access, prometheus)
    summary = run_json("plan", folder / "site.yaml", "-o", folder / "out", *plan_flags)
    plan = folder / "out/plan.json"
    changes = run_json("apply", plan, *access, "--yes")["changes"]
    predicted_off = off_at_the_end(folder / "out")
    plan.write_text(json.dumps(quickened(json.loads(plan.read_text()))))
    command = [PROGRAM, "run", plan, *access, "--apply=scale,power", *hook]
    with open(folder / "run.log", "w") as log, subprocess.Popen(command, stdout=log) as controller:
        try:
            while_running()
            eventually(lambda: len(nodes_off(api)) >= predicted_off, "the servers off", 300)
            settle(api)
        finally:
            controller.terminate()
    off = nodes_off(api)
    run("restore", *access, *hook)
    settle(api)
    after = settings_in(api)
    differences = [(key, before.get(key), after.get(key))
                   for key in {*before, *after} if before.get(key) != after.get(key)]
    if "edgewise/" in json.dumps(api.call("GET", "/apis/apps/v1/replicasets")):
        differences.append("a ReplicaSet has an annotation of edgewise's")
    return Outcome(summary, changes, predicted_off, off, differences + nodes_off(api))
