"""Generates what Prometheus would have recorded of a service. It shares no code with the replay.

It differs from the replay's model on purpose. Times are not lognormal, waits vary and fall between
two stretches of computing, the gateway adds a delay, and a runtime may pause every thread.
"""

import bisect
import collections
import dataclasses
import heapq
import itertools
import math
import random
from collections.abc import Callable

Draw = Callable[[random.Random], float]

SCRAPE_S = 30
HPA_SYNC_S = 15
HPA_TOLERANCE = 0.1
HPA_STABILISATION_S = 300
CFS_PERIOD_S = 0.1
NODE_CORES = 8
GATEWAY_DELAY_S = 0.001
NEGLIGIBLE_S = 1e-9


def gamma(mean: float, cv: float) -> Draw:
    return lambda draws: draws.gammavariate(cv**-2, mean * cv**2)


@dataclasses.dataclass(frozen=True)
class Service:
    name: str
    gateway: str  # the preset that counts its requests
    balancer: str  # random, round-robin or two-choices
    mean_rate: float
    cpu_s: Draw
    wait_s: Draw | None
    threads: int
    request_cores: float
    limit_cores: float | None
    pods: int  # the least, if it has an HPA
    hpa_target: float | None = None
    idle_cores: float = 0.005
    startup_s: float = 10
    startup_cores: float = 0.4
    pause_s: float = 0  # of all threads, as for garbage collection
    requests_a_pause: int = 0


@dataclasses.dataclass
class History:
    """Counters at each scrape, by seconds from the start."""

    times: list[int]
    latency_sums: list[float]
    buckets: list[list[int]]  # cumulative over the edges; the last has every request
    pod_cpu: list[list[tuple[int, float]]]


class Pod:
    """Threads that share the cores equally, under the kernel's quota."""

    def __init__(self, service: Service, born: float, draws: random.Random,
                 answer: Callable[[float], None]) -> None:
        self.service, self.born, self.draws, self.answer = service, born, draws, answer
        self.clock = born
        self.held = 0
        self.cpu_s = 0.0
        self.samples: list[tuple[int, float]] = []
        self.backlog: collections.deque[float] = collections.deque()
        # Heaps of (end, arrival, CPU time still to come after the wait).
        self.computing: list[tuple[float, float, float]] = []
        self.waiting: list[tuple[float, float, float]] = []
        self.progress = 0.0
        self.paused_until = 0.0
        limit = service.limit_cores
        self.quota_s = (limit - service.idle_cores) * CFS_PERIOD_S if limit else math.inf
        self.quota_left_s = self.quota_s
        self.period_end = born + draws.random() * CFS_PERIOD_S if limit else math.inf

    def is_ready(self, now: float) -> bool:
        return now >= self.born + self.service.startup_s

    def all_cpu_s(self, now: float) -> float:
        starting_s = min(now - self.born, self.service.startup_s)
        return (self.cpu_s + self.service.startup_cores * starting_s
                + self.service.idle_cores * (now - self.born - starting_s))

    def admit(self, now: float) -> None:
        self.run_until(now)
        self.held += 1
        if self.held <= self.service.threads:
            self.begin(now)
        else:
            self.backlog.append(now)

    def begin(self, arrival: float) -> None:
        cpu_s = self.service.cpu_s(self.draws)
        later_s = cpu_s / 2 if self.service.wait_s else 0
        heapq.heappush(self.computing, (self.progress + cpu_s - later_s, arrival, later_s))

    def end_computing(self) -> None:
        service = self.service
        _, arrival, later_s = heapq.heappop(self.computing)
        if later_s and service.wait_s:
            end = self.clock + service.wait_s(self.draws)
            heapq.heappush(self.waiting, (end, arrival, later_s))
            return
        self.answer(self.clock - arrival + GATEWAY_DELAY_S)
        self.held -= 1
        if self.backlog:
            self.begin(self.backlog.popleft())
        if service.pause_s and self.draws.random() * service.requests_a_pause < 1:
            self.paused_until = self.clock + service.pause_s

    def run_until(self, until: float) -> None:
        computing, waiting = self.computing, self.waiting
        while self.clock < until:
            now = self.clock
            if now >= self.period_end:
                self.period_end += CFS_PERIOD_S * (1 + (now - self.period_end) // CFS_PERIOD_S)
                self.quota_left_s = self.quota_s
            stop = min(until, waiting[0][0]) if waiting else until
            if not computing:
                self.clock = stop
            elif now < self.paused_until:
                self.clock = min(stop, self.paused_until)
            elif self.quota_left_s < NEGLIGIBLE_S:
                self.clock = min(stop, self.period_end)
            else:
                cores = min(len(computing), NODE_CORES)
                speed = cores / len(computing)
                self.clock = min(stop, self.period_end, now + self.quota_left_s / cores,
                                 now + (computing[0][0] - self.progress) / speed)
                elapsed_s = self.clock - now
                self.progress += speed * elapsed_s
                self.cpu_s += cores * elapsed_s
                self.quota_left_s -= cores * elapsed_s
                if computing[0][0] - self.progress < NEGLIGIBLE_S:
                    self.end_computing()
            if waiting and waiting[0][0] <= self.clock:
                _, arrival, cpu_s = heapq.heappop(waiting)
                heapq.heappush(computing, (self.progress + cpu_s, arrival, 0))


class Deployment:
    def __init__(self, service: Service, edges: list[float], seed: int) -> None:
        self.service, self.edges = service, edges
        self.draws = random.Random(f"{service.name} {seed}")
        self.counts = [0] * (len(edges) + 1)
        self.latency_sum = 0.0
        self.history = History([], [], [], [])
        self.pods: list[Pod] = []
        self.turn = 0
        self.used_s: collections.deque[float] = collections.deque([0.0], maxlen=3)
        self.gone_cpu_s = 0.0
        self.wishes: collections.deque[int] = collections.deque(
            maxlen=HPA_STABILISATION_S // HPA_SYNC_S)
        self.scale_to(service.pods, -service.startup_s)

    def answer(self, latency_s: float) -> None:
        self.counts[bisect.bisect_left(self.edges, latency_s)] += 1
        self.latency_sum += latency_s

    def scale_to(self, count: int, now: float) -> None:
        while len(self.pods) < count:
            self.pods.append(Pod(self.service, now, self.draws, self.answer))
            self.history.pod_cpu.append(self.pods[-1].samples)
        while len(self.pods) > count:
            pod = self.pods.pop()
            self.gone_cpu_s += pod.cpu_s
            pod.run_until(now + 30)

    def choose(self, ready: list[Pod], now: float) -> Pod:
        if self.service.balancer == "round-robin":
            self.turn += 1
            return ready[self.turn % len(ready)]
        if self.service.balancer == "random" or len(ready) == 1:
            return self.draws.choice(ready)
        pair = self.draws.sample(ready, 2)
        for pod in pair:
            pod.run_until(now)
        return min(pair, key=lambda pod: pod.held)

    def serve(self, start: int, end: int, rate: float) -> None:
        ready = [pod for pod in self.pods if pod.is_ready(start)]
        now = start + self.draws.expovariate(rate)
        while now < end:
            self.choose(ready, now).admit(now)
            now += self.draws.expovariate(rate)
        for pod in self.pods:
            pod.run_until(end)

    def autoscale(self, now: float, target: float) -> None:
        """The HPA's rule, on the CPU use of the last two syncs."""
        service, count = self.service, len(self.pods)
        self.used_s.append(self.gone_cpu_s + sum(pod.cpu_s for pod in self.pods))
        cores = (self.used_s[-1] - self.used_s[0]) / (HPA_SYNC_S * (len(self.used_s) - 1))
        ratio = (cores / count + service.idle_cores) / (service.request_cores * target)
        self.wishes.append(count if abs(ratio - 1) <= HPA_TOLERANCE else math.ceil(ratio * count))
        wanted = max(self.wishes[-1], min(count, max(self.wishes)), service.pods)
        self.scale_to(wanted, now)

    def scrape(self, now: int) -> None:
        self.history.times.append(now)
        self.history.latency_sums.append(self.latency_sum)
        self.history.buckets.append(list(itertools.accumulate(self.counts)))
        for pod in self.pods:
            pod.samples.append((now, pod.all_cpu_s(now)))


def simulate(service: Service, edges: list[float], length_s: int, seed: int = 1) -> History:
    """The load has a daily cycle that peaks five hours before the end, drifts, and grows by 10%."""
    deployment = Deployment(service, edges, seed)
    drift = 0.0
    for start in range(0, length_s, HPA_SYNC_S):
        drift = 0.99 * drift + deployment.draws.gauss(0, 0.01)
        cycle = 1 + 0.6 * math.cos(2 * math.pi * (start - length_s + 5 * 3600) / 86400)
        growth = 0.95 + 0.1 * start / length_s
        end = start + HPA_SYNC_S
        deployment.serve(start, end, service.mean_rate * cycle * growth * math.exp(drift))
        if end % SCRAPE_S == 0:
            deployment.scrape(end)
        if service.hpa_target:
            deployment.autoscale(end, service.hpa_target)
    return deployment.history
