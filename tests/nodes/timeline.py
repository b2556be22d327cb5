"""When nodes and pods changed, by the host's clock, as a watch of the API server saw it."""

import contextlib
import http.client
import threading
import time

from control_plane import ready_condition


class Timeline:
    """Runs for the length of a `with` block, which begins before the first pod."""

    def __init__(self, api):
        self._api = api
        self._stopped = threading.Event()
        self._node_states = []  # (time, name, state), for each change
        self._pod_times = {}  # (namespace, name) -> {stage: when it was first seen}
        self._pod_nodes = {}

    def __enter__(self):
        for path, note in (("/api/v1/nodes", self._note_node), ("/api/v1/pods", self._note_pod)):
            threading.Thread(target=self._follow, args=(path, note), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()

    def first(self, node, state, after):
        """When it next became `ready`, `not ready`, `cordoned` or `uncordoned`; or None."""
        return next((time_s for time_s, *change in list(self._node_states)
                     if change == [node, state] and time_s > after), None)

    def last(self, node, state, before):
        return max(time_s for time_s, *change in list(self._node_states)
                   if change == [node, state] and time_s < before)

    def pods_deleted_from(self, node, namespace, start, end):
        return sum(self._pod_nodes[key] == node and start <= times.get("deleted", 0) <= end
                   for key, times in list(self._pod_times.items()) if key[0] == namespace)

    def pod_spans(self, namespace, start, end):
        """Seconds between two of `scheduled`, `ready`, `deleted` and `gone`, for each pod."""
        return [times[end] - times[start] for (space, _), times in list(self._pod_times.items())
                if space == namespace and start in times and end in times]

    def _follow(self, path, note):
        while not self._stopped.wait(0.2):
            with contextlib.suppress(OSError, http.client.HTTPException):
                for event in self._api.watch(path):
                    note(event["type"], event["object"])

    def _note_node(self, _, node):
        name = node["metadata"]["name"]
        for states, holds in ((("not ready", "ready"), ready_condition(node)["status"] == "True"),
                              (("uncordoned", "cordoned"), "unschedulable" in node["spec"])):
            earlier = [state for _, other, state in self._node_states
                       if other == name and state in states]
            if earlier[-1:] != [states[holds]]:
                self._node_states.append((time.time(), name, states[holds]))

    def _note_pod(self, change, pod):
        metadata = pod["metadata"]
        key = metadata["namespace"], metadata["name"]
        self._pod_nodes[key] = pod["spec"].get("nodeName")
        stages = {"scheduled": "nodeName" in pod["spec"],
                  "ready": ready_condition(pod).get("status") == "True",
                  "deleted": "deletionTimestamp" in metadata,
                  "gone": change == "DELETED"}
        times = self._pod_times.setdefault(key, {})
        for stage in filter(stages.get, stages):
            times.setdefault(stage, time.time())
