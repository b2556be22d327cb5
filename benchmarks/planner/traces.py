"""Plans one tenant on each of ten traces, for the fewest pod-hours.

Usage: /usr/bin/python3 benchmarks/planner/traces.py DATA [PLAN FLAGS]
DATA/requests holds the traces. Each is scaled to a peak of 18,000 requests a minute.
"""

import argparse
import csv
import json
import pathlib
import statistics
import subprocess
import tempfile
from typing import Any

PROGRAM = pathlib.Path(__file__).resolve().parents[2] / "build/release/edgewise"
PEAK_A_MINUTE = 18_000

# Held-out pod-hours of an HPA that our prototype tuned with hindsight, to just meet the SLO.
SMOOTH = {
    "azure2019-2aec780b-diurnal": 1848,
    "azure2019-9c61f960-office-hours": 777,
    "worldcup98-buildup": 2363,
    "worldcup98-group-stage": 590,
}
ROUGH = {
    "nasa95-july-launch": 850,
    "azure2019-38589360-noisy-diurnal": 1478,
    "azure2019-83c58605-bursty": 2617,
    "azure2021-f235-on-off": 1449,
    "azure2019-d2138e08-timer": 1771,
    "azure2019-f44479da-twin-peaks": 506,
}


def plan(trace: pathlib.Path, flags: list[str]) -> dict[str, Any]:
    with open(trace, newline="") as file:
        peak = max(float(row["requests"] or 0) for row in csv.DictReader(file))
    site = {
        "servers": [{"cpu": 256, "memory": "512Gi", "max_pods": 500,
                     "power": {"idle": "60W", "peak": "160W"}}],
        "tenants": [{
            "name": "app",
            "demand": {"file": str(trace), "scale": PEAK_A_MINUTE / peak},
            "service": {"cpu_per_request": "40ms"},
            "pod": {"cpu_request": "500m", "cpu_limit": "500m", "memory": "128Mi"},
            "slo": {"latency": "500ms"},
        }],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        (folder / "site.yaml").write_text(json.dumps(site))
        done = subprocess.run(
            [PROGRAM, "plan", folder / "site.yaml", "-o", folder / "out", "--json",
             "--objective=pod-hours", "--overcommit=none", *flags],
            capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    results: dict[str, Any] = json.loads(done.stdout)["results"]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    arguments, flags = parser.parse_known_args()
    print("| Trace | Hindsight HPA | `tuned-hpa` | Chosen | Pod-hours | Ratio | Late or lost |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for label, traces in (("smooth", SMOOTH), ("other", ROUGH)):
        ratios = []
        for trace, hindsight in traces.items():
            results = plan(arguments.data.resolve() / f"requests/{trace}.csv", flags)
            tuned, chosen = (results[key]["tenants"]["app"] for key in ("tuned_hpa", "recommended"))
            ratios.append(chosen["pod_hours"] / hindsight)
            print(f"| {trace} | {hindsight} | {tuned['pod_hours']:.0f}"
                  f"{'' if tuned['slo_met'] else ' (missed)'} | `{chosen['method']}` "
                  f"| {chosen['pod_hours']:.0f} | {ratios[-1]:.2f} | {1 - chosen['within']:.2%}"
                  f"{'' if chosen['slo_met'] else ' (missed)'} |", flush=True)
        print(f"| Geometric mean, {label} | | | | | {statistics.geometric_mean(ratios):.2f} | |")


if __name__ == "__main__":
    main()
