"""What the planner's benchmarks share."""

import pathlib
import shutil
import statistics
from typing import Any

from benchmarks.support.runs import ROOT, print_head, print_row


def site_in(folder: pathlib.Path, data: pathlib.Path, name: str) -> pathlib.Path:
    (folder / "data").symlink_to(data.resolve())
    return pathlib.Path(shutil.copy(ROOT / f"benchmarks/plan/{name}.yaml", folder))


def print_results(summary: dict[str, Any]) -> None:
    print_head("Policy", "SLOs held", "kWh", "Server-hours", "Boots", "Worst tenant within")
    for key, result in summary["results"].items():
        tenants = result["tenants"].values()
        print_row(f"`{key}`", sum(tenant["slo_met"] for tenant in tenants),
                  f"{result['energy_kwh']:.1f}", f"{result['server_hours']:.0f}",
                  result["power_cycles"], f"{min(tenant['within'] for tenant in tenants):.2%}")
    print_row("Lower bound", "", f"{summary['lower_bound_kwh']:.1f}", "", "", "")
    print_fast_world_errors([summary])
    print(summary["results"]["recommended"]["methods"])
    for key in ("gap", "advice", "headroom"):
        print(key, summary.get(key))


def print_fast_world_errors(summaries: list[dict[str, Any]]) -> None:
    """Of every candidate that was replayed in both worlds, on the fitted window."""
    errors: dict[str, list[float]] = {"energy": [], "pod-hours": [], "SLO budget": []}
    for exact in (each for summary in summaries for each in summary["candidates"]):
        if fast := exact.get("in_fast_world"):
            errors["energy"].append(fast["energy_kwh"] / exact["energy_kwh"] - 1)
            for name, tenant in exact["tenants"].items():
                draft = fast["tenants"][name]
                errors["pod-hours"].append(draft["pod_hours"] / tenant["pod_hours"] - 1)
                errors["SLO budget"].append(draft["budget_spent"] - tenant["budget_spent"])
    print_head("Fast less exact", "Cases", "Mean size", "Least", "Greatest")
    for figure, values in errors.items():
        mean_size = statistics.fmean(abs(value) for value in values)
        print_row(figure, len(values), f"{mean_size:.1%}", f"{min(values):+.1%}",
                  f"{max(values):+.1%}")
