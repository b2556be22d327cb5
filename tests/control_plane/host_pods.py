"""Plays the kubelet for the chart's pods: each one's command runs on this machine.

A pod gets its own account's token, its volumes and its environment, and a Job's pod ends as its
command does. The API server can read the logs, as Helm asks it to.
"""

import base64
import contextlib
import re
import shutil
import subprocess
import threading
import traceback

import servers
from control_plane import HOST, STRATEGIC_PATCH, ApiError, ready_condition, reserved_port
from program import ROOT

HOME = "/api/v1/namespaces/edgewise"
# As under a kubelet, a pod is not gone until its process is.
RUNNING = "edgewise.test/running"
IN_THE_IMAGE = b"/usr/share/edgewise/deploy"


def stored(api, kind, name, optional=False):
    """The files of a ConfigMap or a Secret."""
    try:
        data = api.call("GET", f"{HOME}/{kind}/{name}").get("data", {})
    except ApiError as error:
        if optional and error.status == 404:
            return {}
        raise
    return {key: base64.b64decode(value) if kind == "secrets" else value.encode()
            for key, value in data.items()}


def files_of(api, volume):
    files = {}
    for source in volume.get("projected", {}).get("sources", [volume]):
        for key, kind in (("configMap", "configmaps"), ("secret", "secrets")):
            if one := source.get(key):
                found = stored(api, kind, one.get("name") or one["secretName"], one.get("optional"))
                items = one.get("items")
                files |= {item["path"]: found[item["key"]] for item in items} if items else found
    return files


class HostPod:
    def __init__(self, api, root, manifest, path):
        self._api = api
        self.name = manifest["metadata"]["name"]
        self.is_a_jobs = manifest["metadata"]["ownerReferences"][0]["kind"] == "Job"
        self.port = reserved_port()
        self._spec = manifest["spec"]
        (container,) = self._spec["containers"]
        self._folder = root / "pods" / self.name
        self._mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]
                        if not mount["name"].startswith("kube-api-access")}
        self.refresh_volumes()

        variables = {one["name"]: self._value_of(one) for one in container["env"]}
        command = [*container.get("command", ["edgewise"]), *container["args"]]
        environment = {**variables, **self._account(root), "PATH": path}
        with open(self._folder / "log", "w") as log:
            self.process = subprocess.Popen(
                [self._expanded(word, variables) for word in command], env=environment,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=self._folder)

    def log(self):
        return (self._folder / "log").read_text()

    def refresh_volumes(self):
        for volume in self._spec["volumes"]:
            if volume["name"] not in self._mounts:
                continue
            folder = self._folder / volume["name"]
            folder.mkdir(parents=True, exist_ok=True)
            for name, content in files_of(self._api, volume).items():
                content = content.replace(IN_THE_IMAGE, bytes(ROOT / "deploy"))
                if not (folder / name).exists() or (folder / name).read_bytes() != content:
                    (folder / "..new").write_bytes(content)
                    mode = volume.get("projected", {}).get("defaultMode", 0o644)
                    (folder / "..new").chmod(mode)
                    (folder / "..new").replace(folder / name)

    def _on_host(self, text):
        for name, path in self._mounts.items():
            text = text.replace(path, str(self._folder / name))
        return text.replace("0.0.0.0:9464", f"{HOST}:{self.port}")

    def _expanded(self, word, variables):
        return re.sub(r"\$\$|\$\((\w+)\)", lambda found: variables[found[1]] if found[1] else "$",
                      self._on_host(word))

    def _value_of(self, variable):
        source = variable.get("valueFrom", {})
        for key, kind in (("configMapKeyRef", "configmaps"), ("secretKeyRef", "secrets")):
            if one := source.get(key):
                files = stored(self._api, kind, one["name"], one.get("optional"))
                return files.get(one["key"], b"").decode()
        return self._spec["nodeName"] if source else self._on_host(variable["value"])

    def _account(self, root):
        request = f"{HOME}/serviceaccounts/{self._spec['serviceAccountName']}/token"
        token = self._api.call("POST", request, {"spec": {}})["status"]["token"]
        (self._folder / "token").write_text(token)
        (self._folder / "namespace").write_text("edgewise")
        shutil.copy(root / "ca.crt", self._folder)
        return {"KUBERNETES_SERVICE_HOST": HOST, "KUBERNETES_SERVICE_PORT": str(self._api.port),
                "EDGEWISE_SERVICE_ACCOUNT": str(self._folder)}


class HostPods(contextlib.ExitStack):
    """Runs them for as long as it is entered. `path` is their PATH."""

    def __init__(self, api, root, path):
        super().__init__()
        self._api, self._root, self._path = api, root, path
        self._stopped = threading.Event()
        self._running = {}
        self.all = []

    def __enter__(self):
        url = self.enter_context(
            servers.gateway(self._serve_log, servers.self_signed(self._root / "kubelet.pem")))
        for node in self._api.call("GET", "/api/v1/nodes")["items"]:
            self._api.patch(f"/api/v1/nodes/{node['metadata']['name']}/status", {"status": {
                "addresses": [{"type": "InternalIP", "address": HOST}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": int(url.rpartition(":")[2])}}}})
        thread = threading.Thread(target=self._keep_up)
        thread.start()
        self.callback(self._kill_all)
        self.callback(thread.join)
        self.callback(self._stopped.set)
        return self

    def controllers(self):
        return [pod for pod in list(self._running.values()) if not pod.is_a_jobs]

    def _serve_log(self, request):
        name = request.path.split("/")[3]
        return 200, "".join(pod.log() for pod in self.all if pod.name == name).encode()

    def _kill_all(self):
        for pod in self.all:
            pod.process.kill()
            pod.process.wait()

    def _keep_up(self):
        while not self._stopped.wait(0.3):
            try:
                self._step()
            except ApiError:  # Helm is in the middle of a change, and a kubelet would try again.
                traceback.print_exc(limit=0)

    def _step(self):
        for manifest in self._api.call("GET", f"{HOME}/pods")["items"]:
            name = manifest["metadata"]["name"]
            pod = next((pod for pod in self.all if pod.name == name), None)
            if "deletionTimestamp" in manifest["metadata"]:
                self._end(name, pod)
            elif pod:
                self._follow(pod)
            elif ready_condition(manifest).get("status") == "True":
                self._start(name, manifest)

    def _start(self, name, manifest):
        self._api.call("PATCH", f"{HOME}/pods/{name}", {"metadata": {"finalizers": [RUNNING]}},
                       STRATEGIC_PATCH)
        self._running[name] = HostPod(self._api, self._root, manifest, self._path)
        self.all.append(self._running[name])

    def _follow(self, pod):
        if not pod.is_a_jobs:
            pod.refresh_volumes()
        elif (status := pod.process.poll()) is not None:
            self._api.patch(f"{HOME}/pods/{pod.name}/status", {"status": {
                "phase": "Failed" if status else "Succeeded",
                "conditions": [{"type": "Ready", "status": "False"}]}})

    def _end(self, name, pod):
        if self._running.pop(name, None):
            pod.process.terminate()
        if not pod or pod.process.poll() is not None:
            self._api.call("PATCH", f"{HOME}/pods/{name}",
                           {"metadata": {"$deleteFromPrimitiveList/finalizers": [RUNNING]}},
                           STRATEGIC_PATCH)
