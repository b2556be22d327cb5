"""What a run measured of the real thing, in seconds."""

import datetime
import itertools
import json
import statistics

from gateway import NAMESPACE


def spread(values):
    if not values:
        return None
    return {"count": len(values), "least": round(min(values), 1),
            "median": round(statistics.median(values), 1), "most": round(max(values), 1)}


def node_figures(nodes, timeline):
    boots, shutdowns, noticed = [], [], []
    for node in nodes:
        # These pairs leave out the first boot, which shares the host with two others.
        for (before_s, before), (time_s, event) in itertools.pairwise(node.power_events()):
            if event == "on" and (ready := timeline.first(node.name, "ready", time_s)):
                boots.append(ready - time_s)
            if event == "off" and before == "button":
                shutdowns.append(time_s - before_s)
            if event == "off" and (missed := timeline.first(node.name, "not ready", time_s)):
                noticed.append(missed - time_s)
    return {"boot_s": spread(boots), "shutdown_s": spread(shutdowns),
            "off_to_not_ready_s": spread(noticed)}


def pod_figures(timeline):
    return {"pod_start_s": spread(timeline.pod_spans(NAMESPACE, "scheduled", "ready")),
            "pod_stop_s": spread(timeline.pod_spans(NAMESPACE, "deleted", "gone")),
            "edgewise_start_s": spread(timeline.pod_spans("edgewise", "scheduled", "ready"))}


def rates_seen(logs):
    """(time, requests a second), from what the controller recorded at each step."""
    seen = []
    for line in "".join(logs).splitlines():
        stamp, _, text = line.partition(" ")
        if '"sample":' in text:
            sample = json.loads(text)["tenants"][0]["sample"]
            seen.append((datetime.datetime.fromisoformat(stamp).timestamp(),
                         sample["arrivals"] / sample["length_s"]))
    return sorted(seen)


def lateness_s(ramp, seen):
    """From the middle of the rise to when the controller's samples crossed that rate."""
    middle = ramp.start + ramp.length_s / 2
    rate = ramp.rate_at(middle)
    for (before_s, below), (after_s, above) in itertools.pairwise(seen):
        if below < rate <= above:
            crossed = before_s + (after_s - before_s) * (rate - below) / (above - below)
            return round(crossed - middle, 1)
    return None


def request_figures(requests):
    percentiles = statistics.quantiles([one.took_s for one in requests], n=100)
    return {"sent": len(requests), "failed": sum(one.failed for one in requests),
            "median_s": round(percentiles[49], 3), "p99_s": round(percentiles[98], 3),
            "slowest_s": round(max(one.took_s for one in requests), 3)}
