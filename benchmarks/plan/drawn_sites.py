"""Sites drawn at random: real traces, with assumed services and servers of both kinds."""

import csv
import dataclasses
import json
import math
import pathlib
import random
from typing import Any

TRACES = [
    "azure2019-2aec780b-diurnal", "azure2019-38589360-noisy-diurnal", "azure2019-83c58605-bursty",
    "azure2019-9c61f960-office-hours", "azure2019-d2138e08-timer", "azure2019-f44479da-twin-peaks",
    "azure2021-f110-spikes", "azure2021-f126-bursty", "azure2021-f235-on-off",
    "nasa95-july-launch", "worldcup98-buildup", "worldcup98-group-stage",
]
# Cores, GiB, and watts when idle, at peak and on standby.
SERVERS = [(4, 8, 35, 90, 2), (4, 16, 45, 105, 3), (6, 16, 40, 120, 3), (8, 24, 85, 210, 6)]
DAYS = 8


@dataclasses.dataclass(frozen=True)
class Kind:
    """A kind of service. A pod can keep `cores` busy."""

    service: dict[str, Any]
    request_m: int
    limit_m: int | None
    memory_mib: tuple[int, ...]
    cores: float
    fewest: tuple[int, ...]


LIGHT = [
    Kind({}, 500, 500, (128,), 0.5, (1,)),
    Kind({"concurrency": 200, "queue": 400, "io_wait": "15ms", "cv": 0.8, "idle_cpu": "5m",
          "startup": {"min": "5s", "max": "15s"}}, 500, 1000, (256, 512), 1, (1, 2)),
]
HEAVY = [
    Kind({"concurrency": 100, "queue": 200, "io_wait": "40ms", "cv": 1, "idle_cpu": "20m",
          "startup": {"min": "40s", "max": "80s"}, "startup_cpu": 1},
         1000, 2000, (2048, 3072, 4096), 2, (1, 2, 2, 3)),
    Kind({"concurrency": 4, "queue": 100, "io_wait": "60ms", "cv": 0.7, "idle_cpu": "5m",
          "startup": {"min": "10s", "max": "20s"}, "startup_cpu": "500m"},
         500, None, (1536, 2048), 2, (1, 2)),
]
MIXES = {"cpu": LIGHT, "memory": HEAVY, "both": LIGHT + HEAVY}


def read_traces(data: pathlib.Path, first_days: bool) -> dict[str, list[float]]:
    """The last days of each, or the first, in requests a minute."""
    traces = {}
    for name in TRACES:
        with open(data / f"requests/{name}.csv", newline="") as file:
            counts = [float(row["requests"] or 0) for row in csv.DictReader(file)]
        traces[name] = counts[:1440 * DAYS] if first_days else counts[-1440 * DAYS:]
    return traces


def draw_tenant(rng: random.Random, name: str, trace: str, counts: list[float],
                kind: Kind) -> dict[str, Any]:
    """Its maximum has room for its highest minute, as an operator who knew the trace would set."""
    cpu_ms = rng.choice([60, 100, 150])
    busy = sorted(counts)[int(0.99 * len(counts))]
    peak_cores = min(rng.uniform(1, 5) * max(counts) / max(busy, 1), 12)
    fewest = rng.choice(kind.fewest)
    pod = {"cpu_request": f"{kind.request_m}m", "memory": f"{rng.choice(kind.memory_mib)}Mi"}
    if kind.limit_m:
        pod["cpu_limit"] = f"{kind.limit_m}m"
    within = rng.choice([98, 99, 99, 99.5])
    return {
        "name": name,
        "demand": {"file": f"{trace}.csv", "scale": peak_cores * 60_000 / cpu_ms / max(counts)},
        "service": {"cpu_per_request": f"{cpu_ms}ms", "timeout": "20s", **kind.service},
        "pod": pod,
        "replicas": {"min": fewest,
                     "max": fewest + math.ceil(rng.uniform(1.5, 2.5) * peak_cores / kind.cores)},
        "spread": min(fewest, rng.choice([1, 2])),
        "slo": {"latency": f"{cpu_ms * rng.choice([12, 20, 30])}ms", "within": f"{within}%",
                "loss": f"{min(1, 100 - within)}%"},
        "current": {"hpa": {"target": "60%"}},
    }


def draw_servers(rng: random.Random, tenants: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of one or two kinds, and enough for every tenant's most pods."""
    cores = sum(t["replicas"]["max"] * int(t["pod"]["cpu_request"][:-1]) / 1000 for t in tenants)
    gib = sum(t["replicas"]["max"] * int(t["pod"]["memory"][:-2]) / 1024 for t in tenants)
    kinds = rng.sample(SERVERS, rng.choice([1, 2]))
    counts = [0] * len(kinds)
    while cores > 0 or gib > 0 or sum(counts) < 4:
        at = sum(counts) % len(kinds)
        counts[at] += 1
        cores -= 0.9 * kinds[at][0]
        gib -= 0.8 * kinds[at][1]
    return [{"name": f"kind{at + 1}", "count": count, "cpu": cpu, "memory": f"{memory}Gi",
             "power": {"idle": f"{idle}W", "peak": f"{peak}W", "standby": f"{standby}W"},
             "boot": rng.choice(["2m", "3m", "5m"])}
            for at, (count, (cpu, memory, idle, peak, standby)) in enumerate(zip(counts, kinds))]


def write_drawn_site(folder: pathlib.Path, seed: int,
                     traces: dict[str, list[float]]) -> tuple[str, dict[str, Any]]:
    """Writes site.yaml and its demand, and gives the kind of site and its content."""
    rng = random.Random(seed)
    mix = list(MIXES)[seed % len(MIXES)]
    tenants = [draw_tenant(rng, f"t{number + 1}", trace, traces[trace], rng.choice(MIXES[mix]))
               for number, trace in enumerate(rng.sample(TRACES, rng.randint(3, 6)))]
    site = {"min_servers": rng.choice([1, 2]), "servers": draw_servers(rng, tenants),
            "tenants": tenants}
    folder.mkdir(parents=True, exist_ok=True)
    for tenant in tenants:
        file = tenant["demand"]["file"]
        rows = (f"{1704067200 + 60 * minute},{count:g}\n"
                for minute, count in enumerate(traces[file.removesuffix(".csv")]))
        (folder / file).write_text("timestamp,requests\n" + "".join(rows))
    (folder / "site.yaml").write_text(json.dumps(site))
    return mix, site
