"""Sends each request to a ready endpoint of the shop, and counts it as ingress-nginx would.

It never tries a request twice, so no failure is hidden. Usage: gateway.py RIG.
"""

import collections
import contextlib
import http.client
import http.server
import json
import pathlib
import random
import sys
import threading
import time

from control_plane import HOST, Api
from node import on_loopback

NAMESPACE, SERVICE = "web", "shop"
TIMEOUT_S = 5
LABELS = f'namespace="{NAMESPACE}",service="{SERVICE}"'
REQUESTS = "nginx_ingress_controller_requests"
DURATION = "nginx_ingress_controller_request_duration_seconds"
IS_UP = "nginx_ingress_controller_config_last_reload_successful"
BUCKETS = {bound: float(bound) for bound in (
    "0.005", "0.01", "0.025", "0.05", "0.1", "0.25", "0.5", "1", "2.5", "5", "10", "+Inf")}


class Endpoints:
    def __init__(self, api):
        self._api = api
        self.ready = []

    def follow(self):
        path = f"/apis/discovery.k8s.io/v1/namespaces/{NAMESPACE}/endpointslices"
        while True:
            slices = {}
            with contextlib.suppress(OSError, http.client.HTTPException):
                for event in self._api.watch(path):
                    one = event["object"]
                    listed = [] if event["type"] == "DELETED" else one.get("endpoints") or []
                    slices[one["metadata"]["name"]] = [
                        each["addresses"][0] for each in listed if each["conditions"]["ready"]]
                    self.ready = sum(slices.values(), [])
                    print(f"{time.time():.3f} ready: {self.ready}", flush=True)
            time.sleep(0.2)


class Counters:
    def __init__(self):
        self._lock = threading.Lock()
        self._totals = collections.Counter({IS_UP: 1})

    def add(self, status, took_s):
        labels = f'{LABELS},status="{status}"'
        with self._lock:
            self._totals[f"{REQUESTS}{{{labels}}}"] += 1
            self._totals[f"{DURATION}_count{{{labels}}}"] += 1
            self._totals[f"{DURATION}_sum{{{labels}}}"] += took_s
            for name, bound in BUCKETS.items():
                self._totals[f'{DURATION}_bucket{{{labels},le="{name}"}}'] += took_s <= bound

    def page(self):
        with self._lock:
            return "".join(f"{name} {total}\n" for name, total in self._totals.items())


def ask_pod(address, port):
    """The pod's status, or the one that nginx gives in its place."""
    link = http.client.HTTPConnection(on_loopback(address), port, timeout=TIMEOUT_S)
    with contextlib.closing(link):
        try:
            link.request("GET", "/")
            reply = link.getresponse()
            reply.read()
            return reply.status
        except TimeoutError:
            return 504
        except (OSError, http.client.HTTPException):
            return 502


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/metrics":
            self._send(200, self.server.counters.page())
            return
        start = time.monotonic()
        ready = self.server.endpoints.ready
        address = random.choice(ready) if ready else ""
        status = ask_pod(address, self.server.pod_port) if ready else 503
        self.server.counters.add(status, time.monotonic() - start)
        self._send(status, address)

    def _send(self, status, text):
        self.send_response(status)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Gateway(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, root):
        ports = json.loads((root / "ports.json").read_text())
        super().__init__((HOST, ports["gateway"]), Handler)
        self.pod_port = ports["forwarded"]
        self.counters = Counters()
        self.endpoints = Endpoints(Api(root / "cluster"))
        threading.Thread(target=self.endpoints.follow, daemon=True).start()


if __name__ == "__main__":
    Gateway(pathlib.Path(sys.argv[1])).serve_forever()
