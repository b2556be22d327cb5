#!/usr/bin/env python3
"""A real Kubernetes control plane on loopback, for tests. No container ever runs.

    control_plane.py up DIR [--bin-dir BIN] [--controller-flag=FLAG] [--lifecycle]
    control_plane.py down DIR

`up` starts etcd, kube-apiserver, kube-controller-manager, kube-scheduler and a stand-in for
the kubelet and metrics-server, then prints the path of the admin kubeconfig. It needs Linux,
those four programs and `openssl`.

Tests steer the stand-in with a ConfigMap named `standin` in the workload's namespace:

    cpu.DEPLOYMENT      total CPU demand ("1500m"), split evenly over the ready pods
    memory.DEPLOYMENT   working set of each pod ("64Mi")
    startup.DEPLOYMENT  seconds from scheduling to Ready (default 1)
    external.METRIC     value served by external.metrics.k8s.io

With --lifecycle, Kubernetes itself notices a silent node, taints it and evicts its pods, within
seconds. The stand-in then sends a heartbeat for each node that `Switches` has on.
"""

from __future__ import annotations

import argparse
import base64
import contextlib
import http.client
import json
import math
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

Json = dict[str, Any]

HOST = "127.0.0.1"
MERGE_PATCH = "application/merge-patch+json"
METRICS_GROUPS = ("metrics.k8s.io", "external.metrics.k8s.io")
# Without the node lifecycle controller, a node keeps whatever status and taints a test gives it.
CONTROLLERS = (
    "deployment,replicaset,horizontalpodautoscaling,garbagecollector,namespace,"
    "serviceaccount,resourcequota,disruption,clusterrole-aggregation"
)
ALL_WORKLOADS = CONTROLLERS + ",daemonset,statefulset,job,cronjob"
LIFECYCLE_CONTROLLERS = "nodelifecycle,taint-eviction-controller,job,daemonset"
# The grace period is five heartbeats, so that a busy machine does not lose a node.
LIFECYCLE_CONTROLLER_FLAGS = ("--node-monitor-period=500ms", "--node-monitor-grace-period=5s",
                              "--node-eviction-rate=10")
LIFECYCLE_APISERVER_FLAGS = ("--default-not-ready-toleration-seconds=2",
                             "--default-unreachable-toleration-seconds=2")
HEARTBEAT_S = 1
NODE_LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure")
STRATEGIC_PATCH = "application/strategic-merge-patch+json"
_SUFFIXES = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9,
             "Ki": 2**10, "Mi": 2**20, "Gi": 2**30}


def quantity(text: str) -> float:
    """Parses the common forms of a Kubernetes quantity into base units."""
    number = text.rstrip("numkKMGi")
    suffix = text[len(number):]
    return float(number) * (_SUFFIXES[suffix] if suffix else 1)


def rfc3339(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def ready_condition(pod: Json) -> Json:
    """The pod's or node's Ready condition, or {} if it has none."""
    return next((c for c in pod["status"].get("conditions", []) if c["type"] == "Ready"), {})


class ApiError(RuntimeError):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"HTTP {status}: {body[:400]}")
        self.status = status


class Api:
    """Admin client for the cluster in `root`, with one kept-alive connection per thread."""

    def __init__(self, root: Path) -> None:
        self.port: int = json.loads((root / "state.json").read_text())["ports"]["api"]
        self._tls = ssl.create_default_context(cafile=root / "ca.crt")
        self._tls.load_cert_chain(root / "admin.crt", root / "admin.key")
        self._local = threading.local()

    def _connect(self, timeout: float) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(HOST, self.port, context=self._tls, timeout=timeout)

    def call(self, method: str, path: str, body: Json | None = None,
             content_type: str = "application/json") -> Json:
        link = getattr(self._local, "link", None)
        if link is None or time.monotonic() - self._local.used > 30:  # Idle links get closed.
            link = self._connect(30)
        self._local.link = None  # Kept only if this exchange completes.
        link.request(method, path, None if body is None else json.dumps(body),
                     {"Content-Type": content_type, "User-Agent": "edgewise-standin"})
        reply = link.getresponse()
        text = reply.read().decode()
        self._local.link, self._local.used = link, time.monotonic()
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if text.startswith("{") else {}

    def patch(self, path: str, body: Json) -> Json:
        return self.call("PATCH", path, body, MERGE_PATCH)

    def watch(self, path: str) -> Iterator[Json]:
        """Yields an ADDED event per existing object, then changes, until the server hangs up."""
        with contextlib.closing(self._connect(3700)) as link:
            # Without resourceVersion=0, a watch of a quiet resource times out on an old etcd.
            link.request("GET", path + "?watch=1&resourceVersion=0")
            yield from map(json.loads, link.getresponse())


class Switches:
    """The nodes' power. It is kept in files, because hooks are processes of their own."""

    def __init__(self, root: Path) -> None:
        self.folder = root / "power"

    def exist(self) -> bool:
        """Only a cluster with the node lifecycle controller has them."""
        return self.folder.is_dir()

    def switch_on(self, node: str, boot_s: float = 0) -> None:
        self._set_up_from(node, min(self._up_from(node), time.time() + boot_s))

    def switch_off(self, node: str) -> None:
        self._set_up_from(node, math.inf)

    def is_up(self, node: str) -> bool:
        return self._up_from(node) <= time.time()

    def _up_from(self, node: str) -> float:
        path = self.folder / node
        return float(path.read_text()) if path.exists() else 0

    def _set_up_from(self, node: str, when: float) -> None:
        draft = self.folder / f"{node}.{os.getpid()}"
        draft.write_text(str(when))
        draft.replace(self.folder / node)


@dataclass(frozen=True)
class Timing:
    """A pod's life in seconds. The first two count from when it was scheduled."""

    running: float = 0
    ready: float = 1
    termination: float = 0  # How long it lingers once deleted.
    backdate: float = 0  # Makes the reported times this much older.


@dataclass(frozen=True)
class Sample:
    cpu_millis: float
    memory_bytes: int
    timestamp: int
    window: int = 15


class StandIn:
    """Plays kubelet and metrics-server. Override the four hooks to script a scenario."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.api = Api(root)
        self._switches = Switches(root)
        self._pods: dict[str, Json] = {}
        self._nodes: dict[str, Json] = {}
        self._last_beat: dict[str, float] = {}
        self._since: dict[tuple[str, str], float] = {}  # (uid, event) -> when first seen
        self._stage: dict[str, int] = {}  # uid -> 0 pending, 1 running, 2 ready, 3 deleted
        self._settings: dict[str, dict[str, str]] = {}
        self._stopped = threading.Event()

    def timing(self, pod: Json) -> Timing:
        return Timing(ready=float(self._setting(pod, "startup", "1")))

    def may_write(self, namespace: str) -> bool:
        """Whether pods in the namespace may change state now."""
        return True

    def samples(self, namespace: str, pods: list[Json]) -> dict[str, Sample]:
        """Usage by pod name; a pod left out has no metrics. The window is 1 s, without lag."""
        everyone = [p for p in list(self._pods.values()) if self._serving(p)]
        result = {}
        for pod in filter(self._serving, pods):
            peers = sum(self._workload(p) == self._workload(pod) for p in everyone)
            cpu = 1000 * quantity(self._setting(pod, "cpu", "0")) / max(peers, 1)
            memory = int(quantity(self._setting(pod, "memory", "0")))
            result[pod["metadata"]["name"]] = Sample(cpu, memory, int(time.time()), window=1)
        return result

    def external(self, namespace: str, metric: str) -> str | None:
        return self._settings.get(namespace, {}).get(f"external.{metric}")

    def start(self) -> None:
        """Serves on daemon threads and returns once the API server routes metrics here."""
        server = ThreadingHTTPServer((HOST, 0), _MetricsHandler, bind_and_activate=False)
        server.request_queue_size = 128
        server.server_bind()
        server.server_activate()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.root / "server.crt", self.root / "server.key")
        server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        server.standin = self  # type: ignore[attr-defined]
        jobs: list[Callable[[], None]] = [
            server.serve_forever, self._watch_pods, self._watch_settings, self._advance]
        if self._switches.exist():
            jobs += [self._watch_nodes, self._send_heartbeats]
        for job in jobs:
            threading.Thread(target=self._repeat, args=(job,), daemon=True).start()
        self.api.call("POST", "/api/v1/namespaces/kube-system/services", {
            "metadata": {"name": "standin"},
            "spec": {"type": "ExternalName", "externalName": HOST}})
        for group in METRICS_GROUPS:
            self.api.call("POST", "/apis/apiregistration.k8s.io/v1/apiservices", {
                "metadata": {"name": f"v1beta1.{group}"},
                "spec": {"group": group, "version": "v1beta1", "versionPriority": 100,
                         "groupPriorityMinimum": 100, "caBundle": _b64(self.root / "ca.crt"),
                         "service": {"namespace": "kube-system", "name": "standin",
                                     "port": server.server_address[1]}}})
        _await_metrics(self.api)

    def stop(self) -> None:
        """Ends the watches and pod updates; call it before the cluster goes down."""
        self._stopped.set()

    def _repeat(self, job: Callable[[], None]) -> None:
        while not self._stopped.wait(0.2):
            try:
                job()
            except (OSError, http.client.HTTPException, KeyError, ValueError) as error:
                if not self._stopped.is_set():
                    print(f"{job.__name__}: {error!r}", file=sys.stderr)

    def _has_kubelet(self, pod: Json) -> bool:
        return bool(pod["spec"].get("nodeName")) and self._switches.is_up(pod["spec"]["nodeName"])

    def _serving(self, pod: Json) -> bool:
        return (ready_condition(pod).get("status") == "True"
                and "deletionTimestamp" not in pod["metadata"] and self._has_kubelet(pod))

    @staticmethod
    def _workload(pod: Json) -> tuple[str, str]:
        """(namespace, Deployment name), from a pod named DEPLOYMENT-HASH-SUFFIX."""
        return pod["metadata"]["namespace"], pod["metadata"]["name"].rsplit("-", 2)[0]

    def _setting(self, pod: Json, kind: str, default: str) -> str:
        namespace, name = self._workload(pod)
        return self._settings.get(namespace, {}).get(f"{kind}.{name}", default)

    def _mirror(self, path: str, key: str, objects: dict[str, Json]) -> None:
        """Keeps `objects` equal to the list at `path`, by that key of their metadata."""
        objects.clear()
        for event in self.api.watch(path):
            name = event["object"]["metadata"][key]
            if event["type"] == "DELETED":
                objects.pop(name, None)
            else:
                objects[name] = event["object"]

    def _watch_pods(self) -> None:
        self._mirror("/api/v1/pods", "uid", self._pods)

    def _watch_settings(self) -> None:
        for event in self.api.watch("/api/v1/configmaps"):
            meta = event["object"]["metadata"]
            if meta["name"] == "standin":
                gone = event["type"] == "DELETED"
                self._settings[meta["namespace"]] = {} if gone else event["object"].get("data", {})

    def _watch_nodes(self) -> None:
        self._mirror("/api/v1/nodes", "name", self._nodes)

    def _send_heartbeats(self) -> None:
        """As a kubelet does: a Lease for each beat, and the node's status only when it is wrong."""
        for name, node in list(self._nodes.items()):
            if not self._switches.is_up(name):
                continue
            try:
                if time.monotonic() - self._last_beat.get(name, -math.inf) >= HEARTBEAT_S:
                    self._renew_lease(name)
                if ready_condition(node).get("status") != "True":
                    self._come_back(name)
            except ApiError as error:
                print(f"{name}: {error}", file=sys.stderr)

    def _renew_lease(self, node: str) -> None:
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        lease = {"metadata": {"name": node}, "spec": {"holderIdentity": node, "renewTime": now}}
        if node in self._last_beat:
            self.api.patch(f"{NODE_LEASES}/{node}", lease)
        else:
            self.api.call("POST", NODE_LEASES, lease)
        self._last_beat[node] = time.monotonic()

    def _come_back(self, node: str) -> None:
        now = rfc3339(time.time())
        self.api.call("PATCH", f"/api/v1/nodes/{node}/status", {"status": {"conditions": [
            {"type": kind, "status": str(kind == "Ready"), "reason": None, "message": None,
             "lastHeartbeatTime": now, "lastTransitionTime": now}
            for kind in ("Ready", *PRESSURES)]}}, STRATEGIC_PATCH)
        # Kubernetes has marked its pods as not ready, so they start afresh.
        for uid, pod in list(self._pods.items()):
            if pod["spec"].get("nodeName") == node:
                self._stage.pop(uid, None)
                self._since.pop((uid, "scheduled"), None)

    def _advance(self) -> None:
        for pod in list(self._pods.values()):
            try:
                if self._has_kubelet(pod):
                    self._advance_pod(pod)
            except (ApiError, ValueError) as error:  # One bad pod must not stall the others.
                print(f"{pod['metadata']['name']}: {error}", file=sys.stderr)

    def _advance_pod(self, pod: Json) -> None:
        """Moves a pod forwards only, so a test may overwrite its status once it is Ready."""
        meta, now = pod["metadata"], time.time()
        uid, deleted = meta["uid"], "deletionTimestamp" in meta
        stage = self._stage.get(uid, -1)
        if stage == 3 or (stage == 2 and not deleted):
            return
        since = self._since.setdefault((uid, "deleted" if deleted else "scheduled"), now)
        timing = self.timing(pod)
        if not self.may_write(meta["namespace"]):
            return
        path = f"/api/v1/namespaces/{meta['namespace']}/pods/{meta['name']}"
        if deleted:
            if now - since >= timing.termination:
                self._stage[uid] = 3
                self.api.call("DELETE", path + "?gracePeriodSeconds=0")
            return
        due = 2 if now - since >= timing.ready else 1 if now - since >= timing.running else 0
        if due > stage:
            changed = (now if due == 2 else since) - timing.backdate
            self.api.call("PATCH", path + "/status", {"status": {
                "phase": "Running" if due else "Pending",
                "startTime": rfc3339(since - timing.backdate),
                "conditions": [{"type": "Ready", "status": str(due == 2),
                                "lastTransitionTime": rfc3339(changed)}],
            }}, STRATEGIC_PATCH)
            self._stage[uid] = due

    def reply(self, url: str) -> Json | None:
        """Answers one GET of the two metrics APIs; None means 404."""
        parts = urlsplit(url)
        match = re.fullmatch(r"/apis/([a-z.8]+)/v1beta1(?:(?:/namespaces/([^/]+))?/([^/]+))?",
                             parts.path)
        if not match or match[1] not in METRICS_GROUPS:
            return None
        group, namespace, resource = match.groups()
        version, is_external = f"{group}/v1beta1", group.startswith("external")
        if resource is None:
            kind = "ExternalMetricValueList" if is_external else "PodMetrics"
            return {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": version,
                    "resources": [{"name": "metrics" if is_external else "pods", "kind": kind,
                                   "singularName": "", "namespaced": True, "verbs": ["list"]}]}
        if is_external:
            value = self.external(namespace, resource)
            item = {"metricName": resource, "timestamp": rfc3339(time.time()), "value": value}
            return {"kind": "ExternalMetricValueList", "apiVersion": version, "metadata": {},
                    "items": [] if value is None else [item]}
        if resource != "pods":
            return None
        scope = f"/namespaces/{namespace}" if namespace else ""
        selector = parse_qs(parts.query).get("labelSelector", [""])[0].replace(" ", "+")
        pods = self.api.call("GET", f"/api/v1{scope}/pods?labelSelector={selector}")["items"]
        items = []
        for space in sorted({p["metadata"]["namespace"] for p in pods}):
            local = [p for p in pods if p["metadata"]["namespace"] == space]
            samples = self.samples(space, local)
            items += [_pod_metrics(p, samples[p["metadata"]["name"]])
                      for p in local if p["metadata"]["name"] in samples]
        return {"kind": "PodMetricsList", "apiVersion": version, "metadata": {}, "items": items}


def _pod_metrics(pod: Json, sample: Sample) -> Json:
    """A PodMetrics object that charges all usage to the first container."""
    usage = {"cpu": f"{round(sample.cpu_millis * 1e6)}n", "memory": str(sample.memory_bytes)}
    return {"metadata": {k: pod["metadata"].get(k) for k in ("name", "namespace", "labels")},
            "timestamp": rfc3339(sample.timestamp), "window": f"{sample.window}s",
            "containers": [{"name": pod["spec"]["containers"][0]["name"], "usage": usage}]}


class _MetricsHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        reply = self.server.standin.reply(self.path)  # type: ignore[attr-defined]
        body = json.dumps(reply or {}).encode()
        self.send_response(200 if reply else 404)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # The API server may hang up at any time.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _b64(path: Path) -> str:
    return base64.b64encode(path.read_bytes()).decode()


def _await(what: str, probe: Callable[[], object],
           check: Callable[[], None] = lambda: None) -> None:
    """Repeats `probe` until it stops raising; an error from `check` ends the wait early."""
    deadline = time.monotonic() + 120
    while True:
        try:
            probe()
            return
        except (OSError, http.client.HTTPException, ApiError) as error:
            check()
            if time.monotonic() > deadline:
                raise RuntimeError(f"{what} did not become ready: {error}") from error
            time.sleep(0.2)


def _await_metrics(api: Api, check: Callable[[], None] = lambda: None) -> None:
    _await("the metrics APIs",
           lambda: [api.call("GET", f"/apis/{g}/v1beta1") for g in METRICS_GROUPS], check)


def _birth(pid: int) -> str | None:
    """A live process's start time. With the pid it identifies the process despite pid reuse."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


def reserved_port() -> int:
    """A closed link keeps it from other tests for a minute; a server can still ask for it."""
    with socket.create_server((HOST, 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


class Cluster:
    """The control plane whose keys, data, logs and process list live in `root`."""

    def __init__(self, root: Path, bin_dir: Path | None = None) -> None:
        self.root = root.resolve()
        self.kubeconfig = self.root / "kubeconfig"
        self._search_path = str(bin_dir.resolve()) if bin_dir else None
        self._state: Json = {"ports": {}, "processes": []}

    def up(self, *, controller_flags: Sequence[str] = (), apiserver_flags: Sequence[str] = (),
           nodes: int = 1, node_cpu: str = "8", node_memory: str = "16Gi", node_pods: int = 110,
           standin: bool = True, controllers: str = CONTROLLERS, lifecycle: bool = False,
           more_addresses: Sequence[str] = ()) -> Api:
        """Starts everything in a new or empty directory; on failure nothing is left running.

        `more_addresses` go into the API server's certificate, for clients behind a translation.
        """
        self.root.mkdir(parents=True, exist_ok=True)
        if any(self.root.iterdir()):
            raise RuntimeError(f"{self.root} is not empty")
        self.root.chmod(0o700)
        if lifecycle:
            Switches(self.root).folder.mkdir()
            controllers += f",{LIFECYCLE_CONTROLLERS}"
            controller_flags = [*LIFECYCLE_CONTROLLER_FLAGS, *controller_flags]
            apiserver_flags = [*LIFECYCLE_APISERVER_FLAGS, *apiserver_flags]
        self._state["ports"] = {name: reserved_port() for name in ("api", "etcd", "etcd-peer")}
        try:
            self._write_credentials(more_addresses)
            api = self._start_apiserver(apiserver_flags)
            for index in range(nodes):
                self._add_node(api, f"node-{index}",
                               {"cpu": node_cpu, "memory": node_memory, "pods": str(node_pods)})
            if standin:
                self.spawn("standin", [sys.executable, os.path.abspath(__file__), "standin", "."])
                _await_metrics(api, self._check_alive)
            # --secure-port=0 turns off the listeners, which would bind every interface.
            common = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"]
            self._run("kube-scheduler", *common)
            self._run("kube-controller-manager", *common, f"--controllers={controllers}",
                      "--kube-api-qps=200", "--kube-api-burst=400", *controller_flags)
            account = "/api/v1/namespaces/default/serviceaccounts/default"
            _await("the controllers", lambda: api.call("GET", account), self._check_alive)
            return api
        except BaseException:
            self.down()
            raise

    def down(self) -> None:
        """Stops the processes that `up` started, newest first. The directory is kept."""
        state = self.root / "state.json"
        processes = json.loads(state.read_text())["processes"] if state.exists() else []
        for process in reversed(processes):
            for stop in (signal.SIGTERM, signal.SIGKILL):
                if not self._alive(process):
                    break
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process["pid"], stop)
                deadline = time.monotonic() + 5
                while self._alive(process) and time.monotonic() < deadline:
                    time.sleep(0.05)

    def _start_apiserver(self, flags: Sequence[str]) -> Api:
        ports = self._state["ports"]
        client, peer = (f"http://{HOST}:{ports[name]}" for name in ("etcd", "etcd-peer"))
        self._run("etcd", "--data-dir=etcd", f"--listen-client-urls={client}",
                  f"--advertise-client-urls={client}", f"--listen-peer-urls={peer}",
                  f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}")
        self._run("kube-apiserver", f"--etcd-servers={client}", f"--bind-address={HOST}",
                  f"--secure-port={ports['api']}", f"--advertise-address={HOST}",
                  "--endpoint-reconciler-type=none",  # Endpoints may not hold a loopback address.
                  "--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
                  "--client-ca-file=ca.crt", "--authorization-mode=RBAC",
                  "--service-account-issuer=https://kubernetes.default.svc",
                  "--service-account-key-file=tokens.key",
                  "--service-account-signing-key-file=tokens.key",
                  "--service-cluster-ip-range=10.96.0.0/24", *flags)
        api = Api(self.root)
        _await("kube-apiserver", lambda: api.call("GET", "/readyz"), self._check_alive)
        return api

    @staticmethod
    def _add_node(api: Api, name: str, capacity: dict[str, str]) -> None:
        api.call("POST", "/api/v1/nodes", {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name}},
            "status": {"capacity": capacity, "allocatable": capacity,
                       "conditions": [{"type": "Ready", "status": "True"}]}})
        api.patch(f"/api/v1/nodes/{name}", {"spec": {"taints": None}})  # Admission adds not-ready.

    def _openssl(self, *args: str) -> None:
        subprocess.run(["openssl", *args], cwd=self.root, check=True, capture_output=True)

    def issue(self, name: str, subject: str, *extensions: str) -> None:
        """Writes NAME.key, and NAME.crt signed by the cluster's authority."""
        signer = [] if name == "ca" else ["-CA", "ca.crt", "-CAkey", "ca.key"]
        self._openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", f"{name}.key")
        self._openssl("req", "-x509", "-config", os.devnull, "-days", "7", "-key", f"{name}.key",
                      "-out", f"{name}.crt", "-subj", subject, *signer,
                      *(arg for e in extensions for arg in ("-addext", e)))

    def _write_credentials(self, more_addresses: Sequence[str]) -> None:
        addresses = ",".join(f"IP:{address}" for address in (HOST, *more_addresses))
        self.issue("ca", "/CN=edgewise-test-ca", "basicConstraints=critical,CA:TRUE",
                   "keyUsage=critical,keyCertSign")
        self.issue("server", "/CN=server", "extendedKeyUsage=serverAuth",
                   f"subjectAltName={addresses},DNS:localhost,DNS:standin.kube-system.svc")
        self.issue("admin", "/O=system:masters/CN=admin", "extendedKeyUsage=clientAuth")
        self._openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "tokens.key")
        self.kubeconfig.write_text(f"""\
apiVersion: v1
kind: Config
current-context: default
clusters:
- name: default
  cluster:
    server: https://{HOST}:{self._state['ports']['api']}
    certificate-authority-data: {_b64(self.root / 'ca.crt')}
users:
- name: default
  user:
    client-certificate-data: {_b64(self.root / 'admin.crt')}
    client-key-data: {_b64(self.root / 'admin.key')}
contexts:
- name: default
  context:
    cluster: default
    user: default
""")

    def _run(self, name: str, *flags: str) -> None:
        program = shutil.which(name, path=self._search_path)
        if program is None:
            raise RuntimeError(f"{name} not found in {self._search_path or 'PATH'}")
        self.spawn(name, [os.path.abspath(program), *flags])

    def spawn(self, name: str, command: list[str]) -> None:
        """Starts a process that logs to NAME.log, and that `down` stops."""
        # A bare environment keeps proxy settings and ETCD_* or KUBERNETES_* variables out.
        with open(self.root / f"{name}.log", "wb") as log:
            pid = subprocess.Popen(command, cwd=self.root, env={"TZ": "UTC"}, stdout=log,
                                   stderr=log, stdin=subprocess.DEVNULL, start_new_session=True).pid
        self._state["processes"].append({"name": name, "pid": pid, "birth": _birth(pid)})
        (self.root / "state.tmp").write_text(json.dumps(self._state))
        (self.root / "state.tmp").replace(self.root / "state.json")

    @staticmethod
    def _alive(process: Json) -> bool:
        return process["birth"] is not None and _birth(process["pid"]) == process["birth"]

    def _check_alive(self) -> None:
        for process in self._state["processes"]:
            if not self._alive(process):
                raise RuntimeError(f"{process['name']} exited; see its log in {self.root}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["up", "down", "standin"], metavar="up|down")
    parser.add_argument("dir", type=Path)
    parser.add_argument("--bin-dir", type=Path, help="where the programs are (default: PATH)")
    parser.add_argument("--controller-flag", action="append", default=[])
    parser.add_argument("--apiserver-flag", action="append", default=[])
    parser.add_argument("--lifecycle", action="store_true", help="let nodes go off and die")
    parser.add_argument("--nodes", type=int, default=1)
    parser.add_argument("--node-cpu", default="8")
    parser.add_argument("--node-memory", default="16Gi")
    args = parser.parse_args()
    cluster = Cluster(args.dir, args.bin_dir)
    try:
        if args.command == "up":
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # Lets `up` clean up.
            cluster.up(controller_flags=args.controller_flag, apiserver_flags=args.apiserver_flag,
                       nodes=args.nodes, node_cpu=args.node_cpu, node_memory=args.node_memory,
                       lifecycle=args.lifecycle)
            print(cluster.kubeconfig)
        elif args.command == "down":
            cluster.down()
        else:
            StandIn(cluster.root).start()
            signal.pause()
    except RuntimeError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
