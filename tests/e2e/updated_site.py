"""A small cluster and its generated history, for the tests of `init --update`."""

import copy
import json
import math
import time

import servers
from listed_cluster import hpa, node, pod_name, pod_spec, workload

HOUR, DAY = 3600, 86400
NOW = int(time.time()) // 600 * 600
TIMES = range(NOW - 100 * HOUR, NOW + 2 * HOUR, 60)
IDLE_CORES = 0.02
HISTOGRAM = "nginx_ingress_controller_request_duration_seconds"


def rate(time_s):
    return 6 + 4 * math.sin(2 * math.pi * (time_s - NOW) / DAY)


def tenant_samples(name, cost_s=lambda _: 0.04, pods=2, latency_s=None):
    labels = f'namespace="web",service="{name}"'
    requests = list(servers.running_total(rate, TIMES))
    series = {f"nginx_ingress_controller_requests{{{labels}}}": requests}
    for number in range(pods):
        pod = f'namespace="web",pod="{pod_name(name, number)}",container="app"'
        series[f"container_cpu_usage_seconds_total{{{pod}}}"] = list(servers.running_total(
            lambda t: IDLE_CORES + cost_s(t) * rate(t) / pods, TIMES))
    if latency_s:
        series[f"{HISTOGRAM}_count{{{labels}}}"] = requests
        series[f"{HISTOGRAM}_sum{{{labels}}}"] = list(servers.running_total(
            lambda t: latency_s(t) * rate(t), TIMES))
        for edge, share in (("0.5", 0.999), ("1", 1), ("+Inf", 1)):
            series[f'{HISTOGRAM}_bucket{{{labels},le="{edge}"}}'] = [
                (t, share * total) for t, total in requests]
    return series


def dearer_since(hours):
    return lambda time_s: 0.06 if time_s > NOW - hours * HOUR else 0.04


def tenant(name, request="500m", **more):
    return [*workload(name, pod_spec(request, **more), 2), hpa(name, 2, 50)]


def objects():
    return [node("node-0", **{"node-role.kubernetes.io/control-plane": ""}),
            node("node-1"), node("node-2"), node("node-3"), *tenant("cart"), *tenant("shop")]


def named(items, kind, name):
    (found,) = (item for item in items if (item["kind"], item["metadata"]["name"]) == (kind, name))
    return found


def without(items, name):
    return [item for item in items if not item["metadata"]["name"].startswith(name)]


def annotate(item, key, **value):
    item["metadata"].setdefault("annotations", {})[f"edgewise/{key}"] = json.dumps(value)


def put_under_a_plan(items):
    """Lowers shop's request, takes over its HPA, and switches node-3 off."""
    deployment = named(items, "Deployment", "shop")
    deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["requests"]["cpu"] = "250m"
    for item in items:
        if item["metadata"]["name"].startswith("shop-"):
            item["spec"]["containers"] = deployment["spec"]["template"]["spec"]["containers"]
    deployment["spec"]["replicas"] = 6
    annotate(deployment, "applied", version=2, original={"cpu/app": "500m"},
             written={"cpu/app": "250m"})
    scaler = named(items, "HorizontalPodAutoscaler", "shop")
    (metric,) = scaler["spec"]["metrics"]
    original = {"minReplicas": 2, "cpuMetric": copy.deepcopy(metric)}
    metric["resource"]["target"]["averageUtilization"] = 170
    scaler["spec"]["minReplicas"] = 6
    annotate(scaler, "original", version=2, original=original,
             written={"minReplicas": 6, "cpuMetric": metric})
    off = named(items, "Node", "node-3")
    off["spec"] = {"unschedulable": True,
                   "taints": [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]}
    off["status"]["conditions"][0]["status"] = "Unknown"
    annotate(off, "power", version=1, stage="off", since=NOW)
