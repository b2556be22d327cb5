"""Twelve generated weeks under weekly plans, and under a plan that is never renewed.

Usage: python3 -m benchmarks.plan.renewal [--seeds 1,2,3] [--weeks N] [FLAGS OF plan AND renew]
Demand doubles, a release makes one service 50% dearer, and a tenant is added. Each week begins with
`edgewise renew` on the two weeks before it. Nobody applies a plan that waits. The week is then
replayed under whichever plan runs, by a controller that knows only that plan.
"""

import argparse
import collections
import dataclasses
import json
import math
import pathlib
import random
import tempfile
from typing import Any

from benchmarks.support.runs import print_head, print_row, run_edgewise

DAY = 1440
WEEK = 7 * DAY
HISTORY = 2 * WEEK
WEEKS = 12
FIRST_MONDAY_S = 1704067200 + 60 * HISTORY
FITTED_SHARE = 0.7

# Each comes just after that week's plan was made, which is the worst moment.
RELEASE = 4 * WEEK
ARRIVAL = 8 * WEEK
CPU_PER_REQUEST_S = {"shop": 0.4, "office": 0.3, "batch": 0.4, "search": 0.4}
POLICIES = ("weekly plans", "never renewed", "no plan")


def usual_rate(tenant: str, minute: int) -> float:
    """Requests a second, before growth and noise."""
    daily = -math.cos(2 * math.pi * minute / DAY)
    if tenant == "office":
        is_open = minute % WEEK < 5 * DAY
        return 0.1 + is_open * 1.4 * max(0.0, daily)
    if tenant == "batch":
        return 0.6 if minute % 180 < 20 else 0.05
    return 1.2 + daily if tenant == "shop" else 0.4 + 0.3 * daily


def draw_demand(tenant: str, seed: int) -> dict[int, int]:
    """Requests in each minute, counted from the first week. Each day has a level of its own."""
    rng = random.Random(f"{seed} {tenant}")
    counts = {}
    level = 1.0
    for minute in range(-HISTORY, WEEKS * WEEK):
        if minute % DAY == 0:
            level = rng.lognormvariate(0, 0.08)
        growth = 2 ** (max(0, minute) / (WEEKS * WEEK))
        rate = usual_rate(tenant, minute) * growth * level * rng.uniform(0.95, 1.05)
        counts[minute] = round(60 * rate)
    return counts


def true_cpu_s(tenant: str, minute: int) -> float:
    return CPU_PER_REQUEST_S[tenant] * (1.5 if tenant == "shop" and minute >= RELEASE else 1)


@dataclasses.dataclass
class World:
    folder: pathlib.Path
    demand: dict[str, dict[int, int]]

    def write_site(self, minutes: range, cpu_s: dict[str, float], **keys: str) -> pathlib.Path:
        for tenant in cpu_s:
            (self.folder / f"{tenant}.csv").write_text("timestamp,requests\n" + "".join(
                f"{FIRST_MONDAY_S + 60 * minute},{self.demand[tenant][minute]}\n"
                for minute in minutes))
        (self.folder / "site.yaml").write_text(json.dumps({
            "metrics": {"interval": "30s"},
            "servers": [{"count": 8, "cpu": 2, "memory": "8Gi", "boot": "2m",
                         "power": {"idle": "40W", "peak": "100W", "standby": "2W"}}],
            # The controller would need these. Nothing here asks them.
            "prometheus": {"url": "http://127.0.0.1:9090"},
            "tenants": [{
                "name": tenant,
                "demand": {"file": f"{tenant}.csv"},
                "service": {"cpu_per_request": f"{1000 * cpu:.1f}ms", "timeout": "20s"},
                "pod": {"cpu_request": "500m", "cpu_limit": "500m", "memory": "128Mi"},
                "slo": {"latency": "4s"},
                "queries": {key: key for key in ("arrivals", "lost", "late", "latency")},
            } for tenant, cpu in cpu_s.items()],
            **keys,
        }))
        return self.folder / "site.yaml"

    def site_as_measured(self, now: int) -> pathlib.Path:
        """As `init` would see it: the days that all tenants have, and the cost since its last step
        in the fitted days. It does not see a step in the held-out days."""
        has_arrived = now > ARRIVAL
        start = max(now - HISTORY, ARRIVAL) if has_arrived else now - HISTORY
        fitted_end = start + int(FITTED_SHARE * (now - start))
        cpu_s = {tenant: true_cpu_s(tenant, fitted_end) for tenant in self.demand
                 if has_arrived or tenant != "search"}
        return self.write_site(range(start, now), cpu_s)

    def site_as_it_is(self, now: int) -> pathlib.Path:
        """The week from `now` is held out. The day before it is there for the warm-up."""
        cpu_s = {tenant: true_cpu_s(tenant, now) for tenant in self.demand
                 if now >= ARRIVAL or tenant != "search"}
        return self.write_site(range(now - DAY, now + WEEK), cpu_s, holdout="7d")


def replay_week(site: pathlib.Path, plan: pathlib.Path | None, seed: int) -> dict[str, Any]:
    under = ["--plan", plan, "--as-running"] if plan else []
    (result,) = run_edgewise("replay", site, *under, f"--seed={seed}").summary["results"].values()
    return dict(result)


def missed_in(result: dict[str, Any]) -> list[str]:
    return [name for name, tenant in result["tenants"].items() if not tenant["slo_met"]]


def simulate(folder: pathlib.Path, seed: int, weeks: int, flags: list[str],
             results: dict[str, list[dict[str, Any]]]) -> None:
    world = World(folder, {tenant: draw_demand(tenant, seed) for tenant in CPU_PER_REQUEST_S})
    run_edgewise("plan", world.site_as_measured(0), "-o", folder / "0", "--no-advice",
                 "--no-remedies", f"--seed={seed}", *flags)
    first = running = folder / "0/plan.json"
    for week in range(weeks):
        outcome = "the first plan"
        if week > 0:
            renewal = run_edgewise(
                "renew", world.site_as_measured(week * WEEK), "--plan", running, "--no-cluster",
                "-o", folder / str(week), f"--seed={seed}", *flags).summary
            outcome = f"{renewal['outcome']}, as {renewal['why']}"
            if renewal["outcome"] == "takes over":
                running = folder / f"{week}/plan.json"
        site = world.site_as_it_is(week * WEEK)
        # The week has other requests than any replay that a plan was made or judged on.
        replays = {plan: replay_week(site, plan, 1000 * seed + week)
                   for plan in {running, first, None}}
        cells = []
        for policy, plan in zip(POLICIES, (running, first, None)):
            results[policy].append(replays[plan])
            cells += [f"{replays[plan]['energy_kwh']:.1f}", ", ".join(missed_in(replays[plan]))]
        print_row(seed, week + 1, *cells, outcome)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", default="1")
    parser.add_argument("--weeks", type=int, default=WEEKS, choices=range(1, WEEKS + 1))
    options, flags = parser.parse_known_args()
    results: dict[str, list[dict[str, Any]]] = collections.defaultdict(list)
    print_head("Seed", "Week", *(f"{policy}: {figure}" for policy in POLICIES
                                 for figure in ("kWh", "missed")), "The new plan")
    for seed in map(int, options.seeds.split(",")):
        with tempfile.TemporaryDirectory() as folder:
            simulate(pathlib.Path(folder), seed, options.weeks, flags, results)
    print_head("Policy", "Tenant-weeks", "Held", "Share", "kWh")
    for policy, weeks in results.items():
        count = sum(len(week["tenants"]) for week in weeks)
        held = count - sum(len(missed_in(week)) for week in weeks)
        print_row(policy, count, held, f"{held / count:.1%}",
                  f"{sum(week['energy_kwh'] for week in weeks):.0f}")


if __name__ == "__main__":
    main()
