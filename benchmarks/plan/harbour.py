"""Times `replay` and `plan` on the harbour site, beside a bare SimPy model of one tenant.

Usage: python3 -m benchmarks.plan.harbour DATA [PLAN FLAGS]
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

from benchmarks.plan.plans import print_fast_world_errors, site_in
from benchmarks.support.runs import print_head, print_row, run_edgewise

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


def measure_plan(site: pathlib.Path, flags: list[str]) -> None:
    run = run_edgewise("plan", site, "-o", site.parent / "plan", "--threads=2", *flags)
    print(f"plan: {run.wall_s:.0f} s, {run.cpu_s:.0f} CPU-seconds, {run.peak_mib:.0f} MiB")
    print_head("Policy", "SLOs held", "kWh", "Server-hours", "Boots", "Worst tenant within")
    for key, result in run.summary["results"].items():
        tenants = result["tenants"].values()
        print_row(f"`{key}`", sum(tenant["slo_met"] for tenant in tenants),
                  f"{result['energy_kwh']:.1f}", f"{result['server_hours']:.0f}",
                  result["power_cycles"], f"{min(tenant['within'] for tenant in tenants):.2%}")
    print_row("Lower bound", "", f"{run.summary['lower_bound_kwh']:.1f}", "", "", "")
    print_fast_world_errors([run.summary])
    print(run.summary["results"]["recommended"]["methods"], run.summary.get("headroom"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    options, flags = parser.parse_known_args()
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

        measure_plan(site, flags)


if __name__ == "__main__":
    main()
