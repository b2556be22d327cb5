"""Plans one tenant on each of ten traces, for the fewest pod-hours.

Usage: python3 -m benchmarks.plan.traces DATA [PLAN FLAGS]
DATA/requests holds the traces. Each is scaled to a peak of 18,000 requests a minute.
"""

import argparse
import csv
import json
import pathlib
import statistics
import tempfile
from typing import Any

from benchmarks.plan.plans import print_fast_world_errors
from benchmarks.support.runs import print_head, print_row, run_edgewise

PEAK_A_MINUTE = 18_000

# Held-out pod-hours of an HPA that our prototype tuned with hindsight, to just meet the SLO. It
# took a CPU limit for a slower core, so these are a little higher than this model would give.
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
        return run_edgewise("plan", folder / "site.yaml", "-o", folder / "out",
                            "--objective=pod-hours", "--overcommit=none", "--no-advice",
                            "--no-remedies", *flags).summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    arguments, flags = parser.parse_known_args()
    print_head("Trace", "Hindsight HPA", "`tuned-hpa`", "Chosen", "Pod-hours", "Ratio",
               "Late or lost")
    summaries = []
    for label, traces in (("smooth", SMOOTH), ("other", ROUGH)):
        ratios = []
        for trace, hindsight in traces.items():
            summaries.append(plan(arguments.data.resolve() / f"requests/{trace}.csv", flags))
            tuned, chosen = (summaries[-1]["results"][key]["tenants"]["app"]
                             for key in ("tuned_hpa", "recommended"))
            ratios.append(chosen["pod_hours"] / hindsight)
            print_row(trace, hindsight,
                      f"{tuned['pod_hours']:.0f}{'' if tuned['slo_met'] else ' (missed)'}",
                      f"`{chosen['method']}`", f"{chosen['pod_hours']:.0f}", f"{ratios[-1]:.2f}",
                      f"{1 - chosen['within']:.2%}{'' if chosen['slo_met'] else ' (missed)'}")
        print_row(f"Geometric mean, {label}", "", "", "", "",
                  f"{statistics.geometric_mean(ratios):.2f}", "")
    print_fast_world_errors(summaries)


if __name__ == "__main__":
    main()
