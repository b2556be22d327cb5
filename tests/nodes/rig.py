"""A control plane, three nodes with BMCs, their metrics, a gateway and a Prometheus.

Usage: rig.py up|down FOLDER. Run `prepare` first.
"""

import json
import pathlib
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.parse

import servers
from control_plane import CONTROLLERS, HOST, Api, Cluster, ready_condition, reserved_port
from node import API_SERVICE, HERE, HOST_FROM_GUEST, NAMES, Node

ROOT = HERE.parents[1]
TOOLS = ROOT / "build/kubernetes/bin"
SCRAPE_INTERVAL_S = 15
# All have Kubernetes' default timings.
NODE_CONTROLLERS = "nodelifecycle,taint-eviction-controller,endpointslice,podgc," \
    "root-ca-cert-publisher,job"


def wait_for(condition, what, limit_s):
    deadline = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"not within {limit_s:.0f} s: {what}"
        time.sleep(1)
    return result


def free_udp_port():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


class Rig:
    def __init__(self, root):
        self.root = root.resolve()
        self.cluster = Cluster(self.root / "cluster", TOOLS)
        self.prometheus_data = self.root / "prometheus"
        if (self.root / "ports.json").exists():
            self._find_parts()
            self.api = Api(self.cluster.root)

    def _find_parts(self):
        self.ports = json.loads((self.root / "ports.json").read_text())
        self.nodes = {name: Node(name, self.root) for name in NAMES}

    def up(self):
        """Returns once all nodes are Ready. After a failure, call `down`."""
        self.root.mkdir(mode=0o700, parents=True)
        (self.root / "password").write_text(secrets.token_hex(8))
        ports = {name: reserved_port() for name in ("forwarded", "gateway", "prometheus")}
        ports.update((name, free_udp_port()) for name in NAMES)
        (self.root / "ports.json").write_text(json.dumps(ports))
        self._find_parts()
        self.api = self.cluster.up(
            nodes=0, standin=False, controllers=f"{CONTROLLERS},{NODE_CONTROLLERS}",
            controller_flags=["--root-ca-file=ca.crt"],
            # No node has such an address, so the API server never dials one that is a guest's.
            apiserver_flags=["--kubelet-preferred-address-types=ExternalDNS",
                             "--authorization-mode=Node"],
            more_addresses=[HOST_FROM_GUEST, API_SERVICE])
        for node in self.nodes.values():
            node.create(self.cluster, self.api.port)
        self._start_script("metrics_api")
        self._start_script("gateway")
        self._start_prometheus()
        for node in self.nodes.values():
            node.power("on")
        wait_for(lambda: self.ready_nodes() == set(NAMES), "three Ready nodes", 600)

    def down(self):
        """The BMCs go first, so that nothing starts a node again."""
        self.cluster.down()
        for node in self.nodes.values():
            node.unplug()

    def _start_script(self, name):
        self.cluster.spawn(name, [
            "/usr/bin/env", f"PYTHONPATH={ROOT / 'tests/control_plane'}", sys.executable, "-B",
            str(HERE / f"{name}.py"), str(self.root)])

    def _start_prometheus(self):
        kubelets = [{"targets": ["{}:{}".format(*node.kubelet)], "labels": {"node": node.name}}
                    for node in self.nodes.values()]
        config = self.cluster.root / "prometheus.json"
        config.write_text(json.dumps({
            "global": {"scrape_interval": f"{SCRAPE_INTERVAL_S}s"},
            "scrape_configs": [
                {"job_name": "gateway",
                 "static_configs": [{"targets": [f"{HOST}:{self.ports['gateway']}"]}]},
                {"job_name": "cadvisor", "scheme": "https", "metrics_path": "/metrics/cadvisor",
                 "tls_config": {"ca_file": "ca.crt", "cert_file": "admin.crt",
                                "key_file": "admin.key"},
                 "static_configs": kubelets}]}))
        self.cluster.spawn("prometheus", [
            shutil.which("prometheus"), f"--config.file={config}",
            f"--storage.tsdb.path={self.prometheus_data}",
            f"--web.listen-address={HOST}:{self.ports['prometheus']}"])

    def query(self, promql):
        """The value now, or None."""
        path = "/api/v1/query?" + urllib.parse.urlencode({"query": promql})
        _, body = servers.exchange(self.ports["prometheus"], "GET", path)
        result = json.loads(body)["data"]["result"]
        return float(result[0]["value"][1]) if result else None

    def kubectl(self, *arguments):
        done = subprocess.run(
            [TOOLS / "kubectl", "--kubeconfig", self.cluster.kubeconfig,
             "--cache-dir", self.root / "kubectl-cache", *arguments],
            capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def helm(self, *arguments):
        done = subprocess.run(
            [TOOLS / "helm", "--kubeconfig", self.cluster.kubeconfig, "--namespace=edgewise",
             "--timeout=15m", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ready_nodes(self):
        return {node["metadata"]["name"] for node in self.api.call("GET", "/api/v1/nodes")["items"]
                if ready_condition(node).get("status") == "True"}

    def pods(self, namespace):
        return self.api.call("GET", f"/api/v1/namespaces/{namespace}/pods")["items"]


def main(command, folder):
    rig = Rig(pathlib.Path(folder))
    if command == "down":
        rig.down()
        return
    assert not rig.root.exists(), f"{rig.root} exists already"
    try:
        rig.up()
    except BaseException:
        rig.down()
        raise
    print(rig.cluster.kubeconfig)


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("up", "down"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
