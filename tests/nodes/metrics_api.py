"""Plays metrics-server, from the kubelets' own /metrics/resource. Usage: metrics_api.py RIG."""

import http.client
import pathlib
import re
import signal
import sys
import threading
import time

from control_plane import Sample, StandIn
from node import NAMES, Node

RESOLUTION_S = 15  # as in metrics-server's manifests
CPU, MEMORY = "container_cpu_usage_seconds_total", "container_memory_working_set_bytes"
LINE = re.compile(
    rf'^({CPU}|{MEMORY}){{container=".*",namespace="(.*)",pod="(.*)"}} (\S+) (\d+)$', re.MULTILINE)


def readings_in(page):
    """{(namespace, pod): {metric: (value, time)}}. Each of the rig's pods has one container."""
    readings = {}
    for metric, namespace, pod, value, time_ms in LINE.findall(page):
        readings.setdefault((namespace, pod), {})[metric] = float(value), int(time_ms) / 1000
    return readings


def sample_between(before, after):
    (used_before, start), (used, end) = before[CPU], after[CPU]
    if end <= start or used < used_before:
        return None
    return Sample(1000 * (used - used_before) / (end - start), int(after[MEMORY][0]), int(end),
                  window=round(end - start))


class KubeletMetrics(StandIn):
    def __init__(self, root):
        super().__init__(root / "cluster")
        self._by_node = {name: {} for name in NAMES}
        for name in NAMES:
            threading.Thread(target=self._scrape, args=(Node(name, root),), daemon=True).start()

    def may_write(self, namespace):
        """The kubelets do that."""
        return False

    def samples(self, namespace, pods):
        return {pod: sample for of_node in list(self._by_node.values())
                for (space, pod), sample in of_node.items() if space == namespace and sample}

    def _scrape(self, node):
        earlier = {}
        while True:
            try:
                page = node.ask_kubelet("/metrics/resource")
            except (OSError, http.client.HTTPException):
                page = ""
            latest = {pod: one for pod, one in readings_in(page).items() if len(one) == 2}
            # A kubelet may give one reading twice. The last sample then stands.
            kept = self._by_node[node.name]
            self._by_node[node.name] = {
                pod: sample_between(earlier[pod], latest[pod]) or kept.get(pod)
                for pod in latest.keys() & earlier.keys()}
            earlier = latest
            time.sleep(RESOLUTION_S)


if __name__ == "__main__":
    KubeletMetrics(pathlib.Path(sys.argv[1])).start()
    signal.pause()
