"""Times `replay` on the harbour site, beside a bare SimPy model of one tenant.

Usage: python3 -m benchmarks.plan.harbour DATA
DATA/requests holds the traces that harbour.yaml names.
"""

import argparse
import csv
import math
import pathlib
import random
import tempfile
import time
from collections.abc import Iterator

import simpy

from benchmarks.plan.plans import site_in
from benchmarks.support.runs import run_edgewise

SCALES = {"checkout": 8, "portal": 17, "search": 30, "alerts": 40, "uploads": 20, "reports": 32}


def measure_replay(label: str, site: pathlib.Path, overrides: list[str]) -> float:
    """Gives requests per CPU-second, with reading and writing files included."""
    out = site.parent / "replay"
    cost = run_edgewise("replay", site, "-o", out, "--threads=1",
                        *(f"--set=tenants.{override}" for override in overrides))
    with open(out / "events/intervals.csv", newline="") as file:
        requests = sum(int(row["requests"]) for row in csv.DictReader(file))
    print(f"replay, {label}: {requests / 1e6:.0f} million requests, "
          f"{requests / cost.cpu_s / 1e6:.1f} million per CPU-second, {cost.peak_mib:.0f} MiB")
    return requests / cost.cpu_s


def measure_simpy(requests: int = 300_000, pods: int = 16, rate: float = 100) -> float:
    """Poisson arrivals to random one-at-a-time pods; no autoscaler, servers or metrics."""
    rng = random.Random(1)
    sigma = math.sqrt(math.log(1.25))
    mu = math.log(0.08) - sigma**2 / 2
    env = simpy.Environment()
    slots = [simpy.Resource(env) for _ in range(pods)]
    within = 0

    def request(slot: simpy.Resource) -> Iterator[object]:
        nonlocal within
        arrival = env.now
        with slot.request() as turn:
            yield turn
            yield env.timeout(rng.lognormvariate(mu, sigma))
        within += env.now - arrival <= 0.5

    def source() -> Iterator[object]:
        for _ in range(requests):
            yield env.timeout(rng.expovariate(rate))
            env.process(request(rng.choice(slots)))

    began = time.process_time()
    env.process(source())
    env.run()
    speed = requests / (time.process_time() - began)
    print(f"SimPy {simpy.__version__}: {speed / 1e6:.3f} million per CPU-second "
          f"({within / requests:.1%} within the SLO)")
    return speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        site = site_in(pathlib.Path(name), options.data, "harbour")

        speed = measure_replay("as it is", site, [])
        print(f"replay is {speed / measure_simpy():.0f} times as fast as SimPy")
        # Lighter requests, so that the pods still carry them.
        measure_replay("ten times the requests", site, [
            override for tenant, scale in SCALES.items() for override in (
                f"{tenant}.demand.scale={10 * scale}", f"{tenant}.service.cpu_per_request=5ms")
        ])
        measure_replay("no CPU limits", site, [f"{t}.pod.cpu_limit=none" for t in SCALES])
        measure_replay("least-requests", site,
                       [f"{t}.service.balancer=least-requests" for t in SCALES])


if __name__ == "__main__":
    main()
