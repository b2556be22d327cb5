"""How often a plan holds on held-out demand, and how close it comes to the bound, on drawn sites.

Usage: python3 -m benchmarks.plan.holding DATA [--sites N] [--seed S] [--first-days] [--keep DIR]
The sites have the last eight days of each trace. To work on the search, use --first-days and other
seeds, so that nothing is chosen on the days that this benchmark holds out.
"""

import argparse
import concurrent.futures
import itertools
import os
import pathlib
import statistics
import tempfile
from typing import Any

from benchmarks.plan.drawn_sites import MIXES, read_traces, write_drawn_site
from benchmarks.support.runs import print_head, print_row, run_edgewise


def can_be_held(folder: pathlib.Path, site: dict[str, Any]) -> bool:
    """With every server on, and each tenant at its most pods."""
    most = (f"--set=tenants.{tenant['name']}.current={{replicas: {tenant['replicas']['max']}}}"
            for tenant in site["tenants"])
    summary = run_edgewise("replay", folder / "site.yaml", *most).summary
    return bool(summary["results"]["current"]["slo_met"])


def plan_site(folder: pathlib.Path, mix: str) -> dict[str, Any]:
    run = run_edgewise("plan", folder / "site.yaml", "-o", folder / "out", "--no-advice",
                       "--no-remedies", "--threads=1")
    plan, rival = (run.summary["results"][key] for key in ("recommended", "tuned_hpa_power"))
    row = {"mix": mix, "held": plan["slo_met"], "rival_held": rival["slo_met"],
           "gap": plan["energy_kwh"] / run.summary["lower_bound_kwh"] - 1,
           "saving": 1 - plan["energy_kwh"] / rival["energy_kwh"]}
    print_row(folder.name, mix, row["held"], row["rival_held"], f"{row['gap']:.1%}",
              f"{row['saving']:.1%}", f"{run.cpu_s:.0f}")
    return row


def print_totals(rows: list[dict[str, Any]]) -> None:
    print_head("Short of", "Sites", "Plan held", "Rival held", "Median above the bound",
               "Median saving over the rival", "Mean saving")
    for mix in [*MIXES, "all"]:
        if own := [row for row in rows if mix in (row["mix"], "all")]:
            print_row(mix, len(own), sum(row["held"] for row in own),
                      sum(row["rival_held"] for row in own),
                      f"{statistics.median(row['gap'] for row in own):.1%}",
                      f"{statistics.median(row['saving'] for row in own):.1%}",
                      f"{statistics.fmean(row['saving'] for row in own):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("--sites", type=int, default=60)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--first-days", action="store_true")
    parser.add_argument("--keep", type=pathlib.Path)
    options = parser.parse_args()
    traces = read_traces(options.data, options.first_days)
    print_head("Seed", "Short of", "Held", "Rival held", "Above the bound", "Saving", "CPU-seconds")
    left_out = 0
    with (tempfile.TemporaryDirectory() as name,
          concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool):
        plans: list[concurrent.futures.Future[dict[str, Any]]] = []
        for seed in itertools.count(options.seed):
            if len(plans) == options.sites:
                break
            folder = (options.keep or pathlib.Path(name)) / str(seed)
            mix, site = write_drawn_site(folder, seed, traces)
            if can_be_held(folder, site):
                plans.append(pool.submit(plan_site, folder, mix))
            else:
                left_out += 1
        print_totals([plan.result() for plan in plans])
    print(f"Left out, as they miss with every server on and the most pods: {left_out}")


if __name__ == "__main__":
    main()
