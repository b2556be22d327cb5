"""Checks and replays `events/` of the small site, sharing no code with the program."""

import collections
import csv
import math
import random

import small_site as site


def read_rows(path):
    with open(path, newline="") as file:
        return [
            {key: float(value or "inf") if key.endswith("_s") else value
             for key, value in row.items()}
            for row in csv.DictReader(file)
        ]


class Audit:
    def __init__(self, events):
        self.pods = read_rows(events / "pods.csv")
        self.start = site.HELD_OUT_S - 3600
        self.end = site.MINUTES * 60
        self.spans = []  # server, state, from, to
        changes = read_rows(events / "servers.csv")
        for index, change in enumerate(changes):
            later = (c["time_s"] for c in changes[index + 1:] if c["server"] == change["server"])
            self.spans.append(
                (change["server"], change["state"], change["time_s"], next(later, math.inf))
            )

    def faults(self):
        found = []
        for server, state, begin, end in self.spans:
            if state == "booting" and end < math.inf and end - begin != site.SERVER["boot_s"]:
                found.append(f"{server} booted in {end - begin} s")
            if state == "on" and begin > self.start and not any(
                (span[0], span[1], span[3]) == (server, "booting", begin) for span in self.spans
            ):
                found.append(f"{server} came on without booting")
            if all(span[1] == "off" for span in self.spans if span[2] <= begin < span[3]):
                found.append(f"every server is off at {begin}")
        for pod in self.pods:
            found += [f"pod {pod['pod']}: {fault}" for fault in self.faults_of(pod)]
        return found

    def faults_of(self, pod):
        placed = pod["placed_s"]
        if not any(
            span[:2] == (pod["server"], "on") and span[2] <= placed and pod["gone_s"] <= span[3]
            for span in self.spans
        ):
            yield "its server was not on for all its life"
        if placed > self.start and pod["ready_s"] < math.inf:
            if not 10 <= round(pod["ready_s"] - placed, 3) <= 30:
                yield "it started too fast or too slowly"
        reserved = sum(
            int(other["cpu_request_m"]) for other in self.pods
            if other["server"] == pod["server"] and other["placed_s"] <= placed < other["gone_s"]
        )
        if reserved > 1000 * site.SERVER["cores"]:
            yield "its server was over-reserved"

    def arrivals(self, tenant, counts, rng):
        """Gives each request's time, its pod's place in `pods`, and its CPU seconds."""
        sigma = math.sqrt(math.log(1.25))
        mu = math.log(site.CPU_PER_REQUEST_S) - sigma**2 / 2
        for minute in range(self.start // 60, site.MINUTES):
            now, end = 60 * minute, 60 * minute + 60
            near = [(at, p) for at, p in enumerate(self.pods)
                    if p["tenant"] == tenant and p["ready_s"] < end and p["stopped_s"] > now]
            while (now := now + rng.expovariate(counts[minute] / 60)) < end:
                pod = rng.choice([at for at, p in near if p["ready_s"] <= now < p["stopped_s"]])
                yield now, pod, rng.lognormvariate(mu, sigma)

    def speeds(self, running):
        """Pods that run share their server by their cgroups' weights, each up to one core."""
        shares = {pod: int(self.pods[pod]["cpu_request_m"]) * 1024 // 1000 for pod in running}
        weights = {pod: 1 + (shares[pod] - 2) * 9999 // 262142 for pod in running}
        cores, speeds = site.SERVER["cores"], {}
        for pod in sorted(running, key=weights.get, reverse=True):
            speeds[pod] = min(1, cores * weights[pod] / sum(weights.values()))
            cores -= speeds[pod]
            del weights[pod]
        return speeds

    def answers(self, arrivals):
        """Serves one server's requests. Gives each one's time, pod, CPU seconds and latency."""
        queues, done, now = {}, {}, 0  # by pod; `done` is of its first request's work
        used = collections.Counter()  # by pod, of its quota for this tenth of a second
        period, quota = None, site.POD_CORES / 10
        for until, target, work in [*arrivals, (math.inf, None, 0)]:
            while queues and now < until:
                if period != (period := math.floor(now * 10 + 1e-6)):
                    used.clear()
                speeds = self.speeds([pod for pod in queues if used[pod] < quota - 1e-9])
                step = min([until - now, (period + 1) / 10 - now] + [
                    min(queues[pod][0][1] - done[pod], quota - used[pod]) / speed
                    for pod, speed in speeds.items()
                ])
                now += step
                for pod, speed in speeds.items():
                    done[pod] += speed * step
                    used[pod] += speed * step
                    if done[pod] > queues[pod][0][1] - 1e-9:
                        came, done[pod] = queues[pod].pop(0), 0
                        yield came[0], pod, came[1], now - came[0]
                        if not queues[pod]:
                            del queues[pod]
            now = until
            if len(queues.setdefault(target, [])) < 50:
                queues[target].append((now, work))
                done.setdefault(target, 0)

    def outcome(self, demand):
        """Gives each tenant's share within the SLO, and the kWh, over the held-out window."""
        rng = random.Random(7)
        offered, within, cpu_s = collections.Counter(), collections.Counter(), 0
        by_server = collections.defaultdict(list)
        for tenant, counts in demand.items():
            for arrival in self.arrivals(tenant, counts, rng):
                offered[tenant] += arrival[0] >= site.HELD_OUT_S
                by_server[self.pods[arrival[1]]["server"]].append(arrival)
        for arrivals in by_server.values():
            for came, pod, work, latency in self.answers(sorted(arrivals)):
                if came >= site.HELD_OUT_S:
                    within[self.pods[pod]["tenant"]] += latency <= site.LATENCY_S
                    cpu_s += work
        power = site.SERVER
        watts = {"on": power["idle"], "booting": power["peak"], "off": power["standby"]}
        joules = sum(
            watts[state] * max(0, min(end, self.end) - max(begin, site.HELD_OUT_S))
            for _, state, begin, end in self.spans
        )
        joules += cpu_s * (power["peak"] - power["idle"]) / power["cores"]
        return {tenant: within[tenant] / offered[tenant] for tenant in demand}, joules / 3.6e6
