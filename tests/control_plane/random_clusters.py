"""Seeded random clusters, in which the model and the real scheduler each place the same pods."""

import collections
import contextlib
import json
import pathlib
import random
import subprocess
import time

from control_plane import ApiError

HOST_KEY, ZONE_KEY = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
NAMESPACES = ["one", "two"]
APPS = ["a", "b", "c"]
ZONES = ["east", "west", "north"]
GPU = "example.com/gpu"
GATE = [{"name": "example.com/wait"}]
PODS_A_CLUSTER = 14


class Generator(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def some(self, probability, make, most=2):
        return [make() for _ in range(self.randint(1, most))] if self.chance(probability) else []

    def node(self, name):
        labels = {HOST_KEY: name, "disk": self.choice(["ssd", "hdd"]),
                  "generation": str(self.randint(1, 4))}
        if self.chance(0.85):
            labels[ZONE_KEY] = self.choice(ZONES)
        size = {"cpu": self.choice(["2", "3500m", "4"]),
                "memory": self.choice(["4Gi", "6G", "2Pi"]),
                "pods": self.choice(["3", "110", "110"]), "ephemeral-storage": "10Gi"}
        if self.chance(0.4):
            size[GPU] = str(self.randint(1, 2))
        taints = self.some(0.3, lambda: {"key": "team", "value": self.choice("xy"), "effect":
                                         self.choice(["NoSchedule", "PreferNoSchedule"])}, 1)
        # What Kubernetes' own controller does to a cordoned node.
        cordoned = self.chance(0.2)
        taints += [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}] * cordoned
        return {"metadata": {"name": name, "labels": labels},
                "spec": {"taints": taints, "unschedulable": cordoned},
                "status": {"capacity": size, "allocatable": size,
                           "conditions": [{"type": "Ready", "status": "True"}]}}

    def container(self, name, scale=1):
        amounts = {}
        if self.chance(0.8):
            amounts["cpu"] = f"{scale * self.choice([100, 250, 500, 900])}m"
        if self.chance(0.6):
            amounts["memory"] = self.choice(["128Mi", "1Gi", "1500M", "3Gi", "1Pi"])
        if self.chance(0.1):
            amounts["ephemeral-storage"] = "6Gi"
        resources = {"limits" if self.chance(0.2) else "requests": amounts}
        if self.chance(0.1):
            resources.setdefault("limits", {})[GPU] = "1"
        return {"name": name, "image": "none", "resources": resources}

    def node_requirement(self):
        return self.choice([
            {"key": "disk", "operator": self.choice(["In", "NotIn"]), "values": ["ssd"]},
            {"key": ZONE_KEY, "operator": self.choice(["In", "NotIn"]),
             "values": self.sample(ZONES, 2)},
            {"key": ZONE_KEY, "operator": self.choice(["Exists", "DoesNotExist"])},
            {"key": "generation", "operator": self.choice(["Gt", "Lt"]), "values": ["2"]}])

    def node_selector(self, nodes):
        def term():
            if self.chance(0.15):
                return {"matchFields": [{"key": "metadata.name", "values": [self.choice(nodes)],
                                         "operator": self.choice(["In", "NotIn"])}]}
            return {"matchExpressions": self.some(1, self.node_requirement)}
        return {"nodeSelectorTerms": self.some(1, term)}

    def pod_selector(self, app):
        return self.choice([
            {"matchLabels": {"app": app}}, {"matchLabels": {"app": app}},
            {"matchLabels": {"app": self.choice(APPS)}}, {},
            {"matchExpressions": [{"key": "app", "operator": self.choice(["In", "NotIn"]),
                                   "values": self.sample(APPS, 2)}]}])

    def affinity_term(self, app):
        return {"labelSelector": self.pod_selector(app),
                "topologyKey": self.choice([HOST_KEY, HOST_KEY, ZONE_KEY]),
                **self.choice([{}, {}, {"namespaces": NAMESPACES[:1]}, {"namespaceSelector": {}},
                               {"namespaceSelector": {"matchLabels": {
                                   "kubernetes.io/metadata.name": "two"}}}]),
                **self.choice([{}, {}, {}, {"matchLabelKeys": ["track"]},
                               {"mismatchLabelKeys": ["track"]}])}

    def spread(self, app, key):
        hard = self.chance(0.85)
        return {"topologyKey": key, "maxSkew": self.choice([1, 1, 2]),
                "labelSelector": self.pod_selector(app),
                "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway",
                "nodeTaintsPolicy": self.choice(["Honor", "Ignore"]),
                "nodeAffinityPolicy": self.choice(["Honor", "Honor", "Ignore"]),
                **({"minDomains": 3} if hard and self.chance(0.2) else {}),
                **({"matchLabelKeys": ["track"]} if self.chance(0.2) else {})}

    def toleration(self):
        return self.choice([
            {"key": "team", "value": self.choice("xy")}, {"key": "team", "operator": "Exists"},
            {"operator": "Exists"}, {"key": "team", "operator": "Exists", "effect": "NoExecute"}])

    def add_resources(self, spec):
        spec["initContainers"] = [
            {**self.container(f"init-{place}", 2), **self.choice([{}, {"restartPolicy": "Always"}])}
            for place in range(self.choice([0, 0, 0, 1, 2]))]
        if self.chance(0.1):
            spec["containers"] = [{"name": "app", "image": "none"}]
            spec["initContainers"] = []
            spec["resources"] = {self.choice(["requests", "limits"]): {"cpu": "1500m"}}
        if self.chance(0.1):
            spec["runtimeClassName"] = "sandbox"

    def template(self, nodes, claims):
        app = self.choice(APPS)
        spec = {"containers": [self.container(f"app-{n}") for n in range(self.randint(1, 2))],
                "tolerations": self.some(0.3, self.toleration),
                "topologySpreadConstraints": [
                    self.spread(app, key) for key in (HOST_KEY, ZONE_KEY) if self.chance(0.3)],
                "affinity": {}}
        self.add_resources(spec)
        if self.chance(0.15):
            spec["nodeSelector"] = {"disk": self.choice(["ssd", "hdd"])}
        if self.chance(0.2):
            spec["affinity"]["nodeAffinity"] = {REQUIRED: self.node_selector(nodes)}
        for kind, probability in (("podAntiAffinity", 0.25), ("podAffinity", 0.12)):
            spec["affinity"][kind] = {
                REQUIRED: self.some(probability, lambda: self.affinity_term(app))}
        if self.chance(0.2):
            spec["hostNetwork"] = self.chance(0.3)
            port = {"containerPort": 80, "protocol": self.choice(["TCP", "TCP", "UDP"])}
            if not spec["hostNetwork"]:
                port.update(hostPort=80, hostIP=self.choice(["", "127.0.0.1", "127.0.0.2"]))
            spec["containers"][0]["ports"] = [port]
        namespace = self.choice(NAMESPACES + NAMESPACES[:1])
        if claims and self.chance(0.25):
            namespace, claim = self.choice(claims)
            spec["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]
        return namespace, app, spec

    def volume(self, name, namespace, nodes):
        labels, spec = {}, {}
        if self.chance(0.3):
            labels[ZONE_KEY] = "__".join(self.sample(ZONES, self.randint(1, 2)))
        elif self.chance(0.8):
            spec["nodeAffinity"] = {"required": {"nodeSelectorTerms": [{"matchExpressions": [
                self.choice([self.node_requirement(), {
                    "key": HOST_KEY, "operator": "In", "values": [self.choice(nodes)]}])]}]}}
        return {"metadata": {"name": name, "labels": labels}, "spec": {
            "capacity": {"storage": "1Gi"}, "claimRef": {"namespace": namespace, "name": name},
            "accessModes": [self.choice(["ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"])],
            "csi": {"driver": "example.com", "volumeHandle": name}, **spec}}


class Comparison:
    """Needs a control plane with no node and no stand-in for kubelets."""

    def __init__(self, api, kubeconfig, program):
        self.api, self.kubeconfig = api, kubeconfig
        self.places_program = pathlib.Path(program).parent / "tests/places"
        self.counts = collections.Counter()
        self.disagreements = []
        for name in NAMESPACES:
            api.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            with contextlib.suppress(ApiError):
                api.call("POST", f"/api/v1/namespaces/{name}/serviceaccounts",
                         {"metadata": {"name": "default"}})
        api.call("POST", "/apis/node.k8s.io/v1/runtimeclasses", {
            "metadata": {"name": "sandbox"}, "handler": "sandbox",
            "overhead": {"podFixed": {"cpu": "700m", "memory": "1Gi"}}})

    def add_volume(self, volume):
        name, spec = volume["metadata"]["name"], volume["spec"]
        self.api.call("POST", "/api/v1/persistentvolumes", volume)
        self.api.call(
            "POST", f"/api/v1/namespaces/{spec['claimRef']['namespace']}/persistentvolumeclaims", {
                "metadata": {"name": name,
                             "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
                "spec": {"accessModes": spec["accessModes"], "volumeName": name,
                         "resources": {"requests": {"storage": "1Gi"}}}})

    def node_given_to(self, path):
        """None if the scheduler finds no place."""
        self.api.patch(path, {"spec": {"schedulingGates": None}})
        deadline = time.monotonic() + 60
        while True:
            pod = self.api.call("GET", path)
            reasons = [one.get("reason") for one in pod["status"].get("conditions", [])]
            if "nodeName" in pod["spec"] or "Unschedulable" in reasons:
                return pod["spec"].get("nodeName")
            assert time.monotonic() < deadline, pod["status"]
            time.sleep(0.01)

    def compare(self, seed, namespace, pod):
        """The pod is gated until the model has answered."""
        path = f"/api/v1/namespaces/{namespace}/pods"
        self.api.call("POST", path, pod)
        name = pod["metadata"]["name"]
        printed = subprocess.run([self.places_program, self.kubeconfig], check=True,
                                 stdout=subprocess.PIPE).stdout
        places = json.loads(printed)[f"{namespace}/{name}"]
        node = self.node_given_to(f"{path}/{name}")
        self.counts["placed" if node else "refused"] += 1
        if node not in (places or [None]):
            self.disagreements.append(
                f"seed {seed}, {name}: the scheduler gives {node}, the model {places}")
        if node is None:
            self.api.call("DELETE", f"{path}/{name}?gracePeriodSeconds=0")

    def try_cluster(self, seed):
        generator = Generator(seed)
        nodes = [f"node-{seed}-{number}" for number in range(generator.randint(2, 6))]
        for name in nodes:
            node = generator.node(name)
            self.api.call("POST", "/api/v1/nodes", node)
            self.api.patch(f"/api/v1/nodes/{name}", {"spec": {"taints": node["spec"]["taints"]}})
        claims = [(generator.choice(NAMESPACES), f"data-{seed}-{number}")
                  for number in range(generator.randint(0, 2))]
        for namespace, name in claims:
            self.add_volume(generator.volume(name, namespace, nodes))
        templates = [generator.template(nodes, claims) for _ in range(5)]
        time.sleep(0.3)  # the scheduler learns of nodes and volumes by watches of their own
        for number in range(PODS_A_CLUSTER):
            namespace, app, spec = generator.choice(templates)
            self.compare(seed, namespace, {
                "metadata": {"name": f"pod-{seed}-{number}",
                             "labels": {"app": app, "track": generator.choice("xxy")}},
                "spec": {**spec, "schedulingGates": GATE}})
        for namespace in NAMESPACES:
            self.api.call("DELETE", f"/api/v1/namespaces/{namespace}/pods?gracePeriodSeconds=0")
        self.api.call("DELETE", "/api/v1/nodes")
