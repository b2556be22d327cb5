"""Checks and replays `events/` of the small site, sharing no code with the program."""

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
            if other["server"] == pod["server"] and other["placed_s"] <= placed < other["stopped_s"]
        )
        if reserved > 1000 * site.SERVER["cores"]:
            yield "its server was over-reserved"

    def replay(self, tenant, counts, rng):
        """Gives the share within the SLO and the CPU seconds, over the held-out window."""
        sigma = math.sqrt(math.log(1.25))
        mu = math.log(site.CPU_PER_REQUEST_S) - sigma**2 / 2
        answers = {}
        offered = within = cpu_s = 0
        for minute in range(self.start // 60, site.MINUTES):
            now, end = 60 * minute, 60 * minute + 60
            near = [p for p in self.pods
                    if p["tenant"] == tenant and p["ready_s"] < end and p["stopped_s"] > now]
            scored = now >= site.HELD_OUT_S
            while (now := now + rng.expovariate(counts[minute] / 60)) < end:
                offered += scored
                pod = rng.choice([p for p in near if p["ready_s"] <= now < p["stopped_s"]])["pod"]
                held = answers[pod] = [time for time in answers.get(pod, []) if time > now]
                if len(held) < 50:
                    work = rng.lognormvariate(mu, sigma)
                    held.append(max([now] + held) + work / site.POD_CORES)
                    within += scored and held[-1] - now <= site.LATENCY_S
                    cpu_s += scored * work
        return within / offered, cpu_s

    def outcome(self, demand):
        """Gives each tenant's share within the SLO, and the energy in kWh."""
        rng = random.Random(7)
        replays = {tenant: self.replay(tenant, counts, rng) for tenant, counts in demand.items()}
        power = site.SERVER
        watts = {"on": power["idle"], "booting": power["peak"], "off": power["standby"]}
        joules = sum(
            watts[state] * max(0, min(end, self.end) - max(begin, site.HELD_OUT_S))
            for _, state, begin, end in self.spans
        )
        cpu_s = sum(cpu_s for _, cpu_s in replays.values())
        joules += cpu_s * (power["peak"] - power["idle"]) / power["cores"]
        return {tenant: within for tenant, (within, _) in replays.items()}, joules / 3.6e6
