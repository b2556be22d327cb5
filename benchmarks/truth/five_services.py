"""Five unlike services for `fitted_services`. They were fixed before the estimator was written."""

import math
import random

from benchmarks.truth.service_simulator import Service, gamma


def search_cpu_s(draws: random.Random) -> float:
    if draws.random() < 0.05:
        return 0.15 * draws.paretovariate(2.2)
    return draws.gammavariate(4, 0.015 / 4)


def upstream_wait_s(draws: random.Random) -> float:
    return draws.lognormvariate(math.log(0.11), 0.45)


SERVICES = [
    # One thread that only computes, under a limit of half a core.
    Service("render", "ingress-nginx", "round-robin", mean_rate=12, cpu_s=gamma(0.03, 0.4),
            wait_s=None, threads=1, request_cores=0.5, limit_cores=0.5, pods=2),
    # Four worker processes that wait for a database.
    Service("prefork", "ingress-nginx", "random", mean_rate=16, cpu_s=gamma(0.025, 0.6),
            wait_s=gamma(0.15, 0.5), threads=4, request_cores=0.5, limit_cores=1, pods=2),
    # Many threads, pauses to collect garbage, and a costly start.
    Service("jvm", "istio", "two-choices", mean_rate=14, cpu_s=gamma(0.04, 0.8),
            wait_s=gamma(0.025, 0.7), threads=200, request_cores=0.5, limit_cores=2, pods=1,
            hpa_target=0.6, idle_cores=0.04, startup_s=45, startup_cores=1.2, pause_s=0.15,
            requests_a_pause=400),
    # It mostly waits for another service, and has Traefik's four buckets.
    Service("proxy", "traefik", "round-robin", mean_rate=12, cpu_s=gamma(0.002, 0.5),
            wait_s=upstream_wait_s, threads=1000, request_cores=0.1, limit_cores=None, pods=2),
    # One request in twenty is heavy, with a Pareto tail.
    Service("search", "istio", "random", mean_rate=14, cpu_s=search_cpu_s,
            wait_s=gamma(0.005, 0.5), threads=8, request_cores=0.5, limit_cores=1, pods=1,
            hpa_target=0.7),
]
