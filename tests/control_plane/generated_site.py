"""A made-up site: its objects for a real control plane, and generated samples for Prometheus."""

import math
import time

from servers import running_total

# The same samples whenever the test runs. As in test_prometheus.py, the counters' first rate has a
# ten-minute block to itself.
NOW = int(time.time()) // 600 * 600
TIMES = range(NOW - 74 * 3600 + 420, NOW + 1800, 60)
NODES = [f"node-{number}" for number in range(7)]

# Of each of the shop's two pods: CPU seconds a request, and cores when idle.
SHOP_CPU = {"app": (0.030, 0.010), "proxy": (0.010, 0.005)}
IDLE_W, PEAK_W = 40, 120

# One Deployment for each preset but the shop's, and its counter.
COUNTERS = {
    "meshed": 'istio_requests_total{reporter="destination",destination_workload="meshed",'
              'destination_workload_namespace="web"}',
    "ambient": 'istio_requests_total{reporter="waypoint",destination_workload="ambient",'
               'destination_workload_namespace="web"}',
    "linked": 'request_total{direction="inbound",namespace="web",deployment="linked"}',
    "hello-00002-deployment": 'kn_serving_invocation_duration_seconds_count{'
                              'k8s_namespace_name="web",kn_revision_name="hello-00002"}',
    "hello-00003-deployment": 'kn_queueproxy_app_duration_seconds_count{namespace="web",'
                              'pod="hello-00003-deployment-7d9c8b6f5-bcdfg"}',
    "routed": 'traefik_service_requests_total{service="web-routed-80@kubernetes"}',
    "resize": 'gateway_function_invocation_started{function_name="resize.web"}',
    "hello-00001-deployment":
        'revision_request_count{namespace_name="web",revision_name="hello-00001"}',
}


def shop_rate(time_s):
    return 1.5 + math.sin(2 * math.pi * (time_s - NOW - 4 * 3600) / 86400)


def container(name, cpu=None, memory="64Mi"):
    requests = {"cpu": cpu, "memory": memory} if cpu else {}
    return {"name": name, "image": "none", "resources": {"requests": requests}}


def deployment(name, containers, replicas=1, **pod):
    labels = {"app": name}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": {
        "replicas": replicas, "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": containers, **pod}}}}


def service(name, app):
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
            "spec": {"selector": {"app": app}, "ports": [{"port": 80}]}}


def pod(name, node, cpu, owner=None, **spec):
    """No DaemonSet or StatefulSet controller runs, so their pods are made here."""
    return {"apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": name, "ownerReferences": [owner] if owner else []},
            "spec": {"nodeName": node, "containers": [container("main", cpu)], **spec}}


def owner_objects():
    agent = deployment("agent", [container("main")])
    del agent["spec"]["replicas"]
    return [{**agent, "kind": "DaemonSet"},
            {**deployment("db", [container("main")]), "kind": "StatefulSet"}]


def objects(agent, db):
    cpu_target = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 60}}
    return [
        deployment("shop", [container("proxy"), container("app", "500m")], replicas=2),
        service("storefront", "shop"),
        {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
         "metadata": {"name": "shop-cpu"},
         "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "shop"},
                  "minReplicas": 2, "maxReplicas": 9,
                  "metrics": [{"type": "Resource", "resource": cpu_target}],
                  "behavior": {"scaleDown": {"stabilizationWindowSeconds": 120}}}},
        {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": "shop-pdb"},
         "spec": {"minAvailable": "50%", "selector": {"matchLabels": {"app": "shop"}}}},
        *(deployment(name, [container("app", "250m")]) for name in COUNTERS),
        service("routed", "routed"),
        deployment("dns", [container("main", "300m")]),
        *(pod(f"agent-{node}", node, "100m", agent, volumes=[
            {"name": "logs", "hostPath": {"path": "/var/log"}}]) for node in NODES),
        pod("db-0", "node-1", "1", db, volumes=[
            {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]),
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": {
            "capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
            "local": {"path": "/disk"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [
                {"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}]}]}}}},
        pod("debug", "node-2", "50m"),
    ]


def samples():
    ingress = 'exported_namespace="web",exported_service="storefront"'
    duration = "nginx_ingress_controller_request_duration_seconds"
    shares = {
        f'nginx_ingress_controller_requests{{{ingress},status="200"}}': 1,
        f"{duration}_count{{{ingress}}}": 1,
        f"{duration}_sum{{{ingress}}}": 0.042,
        **{f'{duration}_bucket{{{ingress},le="{edge}"}}': share
           for edge, share in (("0.1", 0.9), ("0.5", 0.999), ("+Inf", 1))},
    }
    rates = {name: lambda t, share=share: share * shop_rate(t) for name, share in shares.items()}
    rates.update({counter: lambda _: 0.05 for counter in COUNTERS.values()})

    def cpu(pod_name, name, node):
        labels = f'namespace="web",pod="{pod_name}",container="{name}",node="{node}"'
        return f"container_cpu_usage_seconds_total{{{labels}}}"

    # cAdvisor also has a series for the whole pod, with no container's name.
    whole_pod = tuple(map(sum, zip(*SHOP_CPU.values())))
    for suffix in ("bcdfg", "hjklm"):
        for name, (each, idle) in {**SHOP_CPU, "": whole_pod}.items():
            rates[cpu(f"shop-7d9c8b6f5-{suffix}", name, "node-5")] = (
                lambda t, each=each, idle=idle: idle + each * shop_rate(t) / 2)
    rates[cpu("debug", "main", "node-2")] = lambda _: 0.2
    rates[cpu("finished-job", "main", "node-4")] = lambda t: 1.5 * shop_rate(t)
    series = {name: running_total(rate, TIMES) for name, rate in rates.items()}
    series['outlet_watts{instance="node-4:9100"}'] = [
        (t, IDLE_W + (PEAK_W - IDLE_W) * 1.5 * shop_rate(t - 60) / 4) for t in TIMES]
    return series
