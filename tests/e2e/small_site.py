"""A generated site that plans in seconds: four days, two tenants, four servers."""

import datetime
import math

import yaml

START = datetime.datetime(2024, 3, 4, tzinfo=datetime.timezone.utc)
MINUTES = 4 * 1440
HELD_OUT_S = 3 * 86400

SERVER = {"cores": 2, "idle": 40, "peak": 100, "standby": 2, "boot_s": 120}
CPU_PER_REQUEST_S = 0.4
POD_CORES = 0.5
LATENCY_S = 4
TIMEOUT_S = 20


def requests_a_minute():
    return {
        "shop": [round(100 - 85 * math.cos(2 * math.pi * m / 1440)) for m in range(MINUTES)],
        "batch": [60 if m % 180 < 20 else 4 for m in range(MINUTES)],
    }


def write_site(folder, demand=None, slowness=1):
    folder.mkdir(parents=True, exist_ok=True)
    tenants = []
    for name, counts in (demand or requests_a_minute()).items():
        rows = [
            f"{START + datetime.timedelta(minutes=minute):%Y-%m-%dT%H:%M:%SZ},{count}\n"
            for minute, count in enumerate(counts)
        ]
        (folder / f"{name}.csv").write_text("timestamp,requests\n" + "".join(rows))
        tenants.append({
            "name": name,
            "demand": {"file": f"{name}.csv"},
            "service": {
                "cpu_per_request": f"{slowness * CPU_PER_REQUEST_S}s",
                "timeout": f"{slowness * TIMEOUT_S}s",
            },
            "pod": {"cpu_request": POD_CORES, "cpu_limit": POD_CORES, "memory": "128Mi"},
            "slo": {"latency": f"{slowness * LATENCY_S}s"},
        })
    servers = [{
        "count": 4,
        "cpu": SERVER["cores"],
        "memory": "4Gi",
        "power": {key: f"{SERVER[key]}W" for key in ("idle", "peak", "standby")},
        "boot": f"{SERVER['boot_s']}s",
    }]
    metrics = {"interval": "15s" if slowness == 1 else "1m"}
    site = {"holdout": "1d", "metrics": metrics, "servers": servers, "tenants": tenants}
    (folder / "small.yaml").write_text(yaml.safe_dump(site))
    return folder / "small.yaml"


def light_demand(tenants):
    demand = requests_a_minute()
    return {name: [math.ceil(count / 10) for count in demand[name]] for name in tenants}


def write_light_site(folder, tenants):
    """A tenth of the requests, each ten times as heavy, which plans several times as fast."""
    return write_site(folder, light_demand(tenants), slowness=10)
