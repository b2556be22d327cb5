"""Generated sites, for the benchmarks that need many or large ones."""

import json
import math
import pathlib
import random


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


def write_site(folder: pathlib.Path, tenants: range, servers: int, days: int,
               scale: float = 1) -> pathlib.Path:
    folder.mkdir(exist_ok=True)
    for number in tenants:
        (folder / f"{number}.csv").write_text(generated_demand(number, days))
    (folder / "site.yaml").write_text(json.dumps({
        "servers": [{"count": servers, "cpu": 4, "memory": "8Gi", "boot": "2m",
                     "power": {"idle": "35W", "peak": "90W"}}],
        "tenants": [{
            "name": f"tenant-{number}",
            "demand": {"file": f"{number}.csv", "scale": scale},
            "service": {"cpu_per_request": "80ms"},
            "pod": {"cpu_request": "500m", "cpu_limit": "500m", "memory": "128Mi"},
            "slo": {"latency": "1s"},
        } for number in tenants],
    }))
    return folder / "site.yaml"
