"""A stand-in for the API server that only lists objects, which is all that `init` asks of one."""

import contextlib
import json
import urllib.parse

import servers

TEMPLATE_HASH = "7d9c8b6f5"


def node(name, cpu="8", **labels):
    return {"kind": "Node", "metadata": {"name": name, "labels": labels},
            "status": {"allocatable": {"cpu": cpu, "memory": "16Gi", "pods": "110"},
                       "conditions": [{"type": "Ready", "status": "True"}]}}


def pod_name(deployment, number):
    return f"{deployment}-{TEMPLATE_HASH}-{number:05}"


def pod_spec(request, limit=None, **more):
    resources = {"requests": {"cpu": request, "memory": "128Mi"}}
    if limit:
        resources["limits"] = {"cpu": limit, "memory": "128Mi"}
    return {"containers": [{"name": "app", "resources": resources}], **more}


def in_web(kind, name, spec, **metadata):
    return {"kind": kind, "metadata": {"name": name, "namespace": "web", **metadata}, "spec": spec}


def workload(name, spec, replicas, startup_s=10, on="node-0"):
    """A Deployment, its Service and its pods."""
    labels = {"app": name}
    owner = {"kind": "ReplicaSet", "name": f"{name}-{TEMPLATE_HASH}", "controller": True}
    ready_at = f"2024-01-01T00:{int(startup_s) // 60:02}:{int(startup_s) % 60:02}Z"
    status = {"phase": "Running", "startTime": "2024-01-01T00:00:00Z",
              "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": ready_at}]}
    return [
        in_web("Deployment", name, {"replicas": replicas, "selector": {"matchLabels": labels},
                                    "template": {"metadata": {"labels": labels}, "spec": spec}}),
        in_web("Service", name, {"selector": labels, "clusterIP": "10.96.0.10",
                                 "ports": [{"port": 80}]}),
        *({**in_web("Pod", pod_name(name, number), {**spec, "nodeName": on},
                    labels={**labels, "pod-template-hash": TEMPLATE_HASH}, ownerReferences=[owner]),
           "status": status} for number in range(replicas)),
    ]


def hpa(name, least, percent):
    target = {"type": "Utilization", "averageUtilization": percent}
    return in_web("HorizontalPodAutoscaler", name, {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
        "minReplicas": least, "maxReplicas": 20,
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": target}}]})


@contextlib.contextmanager
def kubeconfig(folder, objects, forbidden=()):
    """Serves the objects, and yields the path of a kubeconfig. `forbidden` has plural names."""

    def answer(request):
        plural = urllib.parse.urlsplit(request.path).path.rsplit("/", 1)[1]
        if plural in forbidden:
            return 403, b"{}"
        items = [item for item in objects
                 if plural in (item["kind"].lower() + "s", item["kind"].lower() + "es")]
        return 200, json.dumps({"metadata": {}, "items": items}).encode()

    with servers.gateway(answer) as url:
        path = folder / "kubeconfig"
        path.write_text(json.dumps({
            "current-context": "here",
            "contexts": [{"name": "here", "context": {"cluster": "here", "user": "me"}}],
            "clusters": [{"name": "here", "cluster": {"server": url}}],
            "users": [{"name": "me", "user": {}}]}))
        yield path
