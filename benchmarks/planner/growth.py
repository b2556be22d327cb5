"""Times `plan` on a generated site, then on ten times the site, and on ten times the history.

Usage: /usr/bin/python3 benchmarks/planner/growth.py
"""

import json
import math
import pathlib
import random
import tempfile

from runs import Run, print_head, print_row, run_edgewise

TENANTS, SERVERS, DAYS = 3, 4, 4


def generated_demand(number: int, days: int) -> str:
    """A daily cycle, an hourly timer or bursts, in turn; each tenant has its own phase."""
    rng = random.Random(number)
    phase = rng.randrange(180)
    burst = 0.0
    rows = ["timestamp,requests"]
    for minute in range(1440 * days):
        burst = 0.9 * burst + 20 * (rng.random() < 1 / 240)
        rate = [20 - 16 * math.cos(2 * math.pi * (minute + phase) / 1440),
                12 if (minute + phase) % 60 < 6 else 1,
                3 + burst][number % 3]
        rows.append(f"{1704067200 + 60 * minute},{60 * rate * rng.uniform(0.95, 1.05):.0f}")
    return "\n".join(rows)


def plan(size: int, days: int) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for number in range(size * TENANTS):
            (folder / f"{number}.csv").write_text(generated_demand(number, days))
        (folder / "site.yaml").write_text(json.dumps({
            "servers": [{"count": size * SERVERS, "cpu": 4, "memory": "8Gi", "boot": "2m",
                         "power": {"idle": "35W", "peak": "90W"}}],
            "tenants": [{
                "name": f"tenant-{number}",
                "demand": {"file": f"{number}.csv"},
                "service": {"cpu_per_request": "80ms"},
                "pod": {"cpu_request": "500m", "cpu_limit": "500m", "memory": "128Mi"},
                "slo": {"latency": "1s"},
            } for number in range(size * TENANTS)],
        }))
        return run_edgewise("plan", folder / "site.yaml", "-o", folder / "out")


def main() -> None:
    print_head("Tenants", "Servers", "Days", "CPU-seconds", "Times the first", "MiB", "SLOs held")
    runs = []
    for size, days in ((1, DAYS), (10, DAYS), (1, 10 * DAYS)):
        runs.append(run := plan(size, days))
        tenants = run.summary["results"]["recommended"]["tenants"].values()
        print_row(size * TENANTS, size * SERVERS, days, f"{run.cpu_s:.0f}",
                  f"{run.cpu_s / runs[0].cpu_s:.1f}", f"{run.peak_mib:.0f}",
                  sum(tenant["slo_met"] for tenant in tenants))


if __name__ == "__main__":
    main()
