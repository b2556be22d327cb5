"""The days of history that `plan` needs. They are generated, and each series is labelled so.

Demand is quiet, with a rush every few hours. What a request costs and how long it takes are
measured on the real pods first.
"""

import dataclasses
import math
import random
import statistics
import subprocess

import servers
from gateway import BUCKETS, DURATION, IS_UP, LABELS, NAMESPACE, REQUESTS, SERVICE
from load import Ramp

# In cores, as a request's cost under emulation depends on the host. Two nodes can answer a rush,
# but too slowly.
QUIET_CORES, RUSH_CORES = 0.07, 0.65
RAMP_S = 300
RUSH_S = 1800
# A rush is busiest in its middle. The plan then fails a server once scaling has settled, as the
# test does.
CREST = 0.02
LENGTH_S = 4 * 86400
STEP_S = 60
GENERATED = 'origin="generated"'


@dataclasses.dataclass(frozen=True)
class Service:
    idle_cores: float
    cpu_per_request_s: float
    memory_bytes: float
    latencies_s: list

    @property
    def quiet_rate(self):
        return QUIET_CORES / self.cpu_per_request_s

    @property
    def rush_rate(self):
        return RUSH_CORES / self.cpu_per_request_s


@dataclasses.dataclass(frozen=True)
class Autoscaler:
    fewest: int
    most: int
    target_cores: float

    def pods_for(self, service, rate):
        needed = rate * service.cpu_per_request_s / (self.target_cores - service.idle_cores)
        return min(max(math.ceil(needed), self.fewest), self.most)


def rates_at(times, service):
    """The rushes keep no timetable, so the test may start one at any time."""
    chance = random.Random(1)
    rates = dict.fromkeys(times, service.quiet_rate)
    start = times.start + 3600
    while start < times.stop - 2 * RUSH_S:
        rise = Ramp(start, RAMP_S, service.quiet_rate, service.rush_rate)
        fall = Ramp(start + RUSH_S, RAMP_S, service.rush_rate, service.quiet_rate)
        for time_s in range(start, start + RUSH_S + RAMP_S, STEP_S):
            middle = time_s + STEP_S / 2
            off_crest = abs(2 * (middle - start) / RUSH_S - 1)
            rate = min(rise.rate_at(middle), fall.rate_at(middle))
            rates[time_s] = rate * (1 - CREST * off_crest)
        start += STEP_S * chance.randrange(120, 300)
    return rates


def gateway_series(service, rates, times):
    labels = f'{LABELS},status="200",{GENERATED}'
    per_request = {f"{REQUESTS}{{{labels}}}": 1, f"{DURATION}_count{{{labels}}}": 1,
                   f"{DURATION}_sum{{{labels}}}": statistics.fmean(service.latencies_s)}
    for name, bound in BUCKETS.items():
        per_request[f'{DURATION}_bucket{{{labels},le="{name}"}}'] = statistics.fmean(
            took_s <= bound for took_s in service.latencies_s)
    requests = list(servers.running_total(rates.get, times))
    series = {name: [(time_s, total * amount) for time_s, total in requests]
              for name, amount in per_request.items()}
    series[f"{IS_UP}{{{GENERATED}}}"] = [(time_s, 1) for time_s in times]
    return series


def cadvisor_series(service, autoscaler, rates):
    """A pod has samples only while it is needed."""
    series, used_s = {}, [0] * autoscaler.most
    for time_s, rate in rates.items():
        pods = autoscaler.pods_for(service, rate)
        for pod in range(pods):
            labels = (f'namespace="{NAMESPACE}",pod="{SERVICE}-0000000000-{pod:05}",'
                      f'container="{SERVICE}",{GENERATED}')
            for metric, value in (("container_cpu_usage_seconds_total", used_s[pod]),
                                  ("container_memory_working_set_bytes", service.memory_bytes)):
                series.setdefault(f"{metric}{{{labels}}}", []).append((time_s, value))
            used_s[pod] += STEP_S * (service.idle_cores + service.cpu_per_request_s * rate / pods)
    return series


def backfill(data_folder, end, service, autoscaler):
    """A running Prometheus finds the new blocks within a minute."""
    times = range(int(end) - LENGTH_S, int(end), STEP_S)
    rates = rates_at(times, service)
    series = gateway_series(service, rates, times) | cadvisor_series(service, autoscaler, rates)
    samples = data_folder.with_name("history.om")
    with open(samples, "w") as file:
        for name, values in series.items():
            file.writelines(f"{name} {value:.10g} {time_s}\n" for time_s, value in values)
        file.write("# EOF\n")
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics",
                    "--max-block-duration=10000h", samples, data_folder],
                   check=True, capture_output=True)
