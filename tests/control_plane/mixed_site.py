"""A made-up site with the workloads and rules that real ones have."""

from generated_site import container, deployment, service

HOST_KEY = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
GPU = "example.com/gpu"
QUEUE_METRIC = {"type": "External", "external": {
    "metric": {"name": "queue"}, "target": {"type": "AverageValue", "averageValue": "30"}}}
KEDA = {"apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject", "name": "events",
        "uid": "5ca1ed00-0000-4000-8000-000000000000", "controller": True}
TENANTS = ["shop", "wiki", "apart", "payments", "custom", "events", "meshed", "migrating", "vision"]


def cpu_metric(percent=60):
    return {"type": "Resource", "resource": {
        "name": "cpu", "target": {"type": "Utilization", "averageUtilization": percent}}}


def hpa(name, least, most, *metrics, **metadata):
    return {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
            "metadata": {"name": name, **metadata},
            "spec": {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment",
                                        "name": name},
                     "minReplicas": least, "maxReplicas": most,
                     "metrics": list(metrics or [cpu_metric()])}}


def of_app(name):
    return {"matchLabels": {"app": name}}


def at_limits(name, **limits):
    return {"name": name, "image": "none", "resources": {"limits": limits}}


def bound_claim(name, mode="ReadWriteOnce"):
    size = {"storage": "1Gi"}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": {
            "capacity": size, "accessModes": [mode], "claimRef": {"namespace": "web", "name": name},
            "csi": {"driver": "example.com", "volumeHandle": name}}},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim",
         "metadata": {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
         "spec": {"accessModes": [mode], "volumeName": name, "resources": {"requests": size}}}]


def wiki():
    made = deployment("wiki", [container("app", "300m")], volumes=[
        {"name": "data", "persistentVolumeClaim": {"claimName": "wiki"}}])
    made["spec"]["strategy"] = {"type": "Recreate"}
    return [*bound_claim("wiki"), made]


def tenants():
    apart = {"podAntiAffinity": {REQUIRED: [
        {"topologyKey": HOST_KEY, "labelSelector": of_app("apart")}]}}
    spread = {"maxSkew": 1, "topologyKey": HOST_KEY, "whenUnsatisfiable": "DoNotSchedule",
              "labelSelector": of_app("payments")}
    return [
        deployment("shop", [container("app", "2")], 4), hpa("shop", 4, 8),
        *wiki(),
        deployment("apart", [container("app", "500m")], 2, affinity=apart), hpa("apart", 2, 6),
        {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
         "metadata": {"name": "critical"}, "value": 1000000},
        deployment("payments", [at_limits("app", cpu="500m", memory="256Mi")], 2,
                   priorityClassName="critical", nodeSelector={"tier": "general"},
                   topologySpreadConstraints=[spread]),
        hpa("payments", 2, 4),
        deployment("custom", [container("app", "1")], 2),
        hpa("custom", 2, 6, QUEUE_METRIC, cpu_metric()),
        deployment("events", [container("app", "250m")], 2),
        hpa("events", 2, 8, ownerReferences=[KEDA]),
        deployment("meshed", [container("proxy", "100m"), container("app", "1500m")], 3),
        deployment("migrating", [container("app", "1")], 2, initContainers=[container("wait")]),
        hpa("migrating", 2, 5),
        deployment("vision", [at_limits("app", cpu="1", memory="1Gi", **{GPU: "1"})]),
        *(service(name, name) for name in TENANTS),
    ]


def others():
    def of_kind(kind, name, cpu, **pod):
        made = {**deployment(name, [container("main", cpu)], **pod), "kind": kind}
        if kind == "DaemonSet":
            del made["spec"]["replicas"]
        return made

    job = {"backoffLimit": 0, "template": {"spec": {
        "restartPolicy": "Never", "containers": [container("main", "200m")]}}}
    return [
        of_kind("DaemonSet", "logs", "50m", tolerations=[{"operator": "Exists"}],
                volumes=[{"name": "logs", "hostPath": {"path": "/var/log"}}]),
        of_kind("DaemonSet", "exporter", "20m"),
        of_kind("StatefulSet", "db", "500m"),
        deployment("worker", [container("main", "200m")], 2), hpa("worker", 2, 10, QUEUE_METRIC),
        {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"},
         "spec": {"schedule": "0 3 29 2 *", "jobTemplate": {"spec": job}}},
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "standin"},
         "data": {"external.queue": "10", **{f"cpu.{name}": "20m" for name in TENANTS}}},
    ]
