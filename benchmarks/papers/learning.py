"""Runs the experiments of docs/papers/learning.md, and prints their tables.

Usage: python3 -m benchmarks.papers.learning DATA OUT [constant azure limits cost] [--runs N]
DATA/requests holds the traces. OUT gets each run's report, with its loss and entropy curves.
"""

import argparse
import collections
import csv
import dataclasses
import pathlib
import statistics
from collections.abc import Iterable
from typing import Any

from benchmarks.support.runs import ROOT, print_head, print_row, run_edgewise

EXAMPLES = ROOT / "examples/learning"
TRACES = {
    "diurnal": "azure2019-2aec780b-diurnal.csv",
    "office-hours": "azure2019-9c61f960-office-hours.csv",
    "timer": "azure2019-d2138e08-timer.csv",
    "noisy-diurnal": "azure2019-38589360-noisy-diurnal.csv",
    "bursty": "azure2019-83c58605-bursty.csv",
}
PEAK_A_MINUTE = 1800
# train_freq, target_update_interval and batch_size, from the paper's Table 2.
DQN_SETTINGS = [(10, 100, 10), (4, 100, 32), (4, 12, 4)]
CONSTANT_STEPS = 2000

Row = dict[str, Any]


def span(values: Iterable[float], form: str, factor: float = 1) -> str:
    """The median over seeds, and the range if it shows."""
    scaled = sorted(value * factor for value in values)
    low, middle, high = (format(value, form)
                         for value in (scaled[0], statistics.median(scaled), scaled[-1]))
    return middle if low == high else f"{middle} ({low} to {high})"


def grouped(rows: Iterable[Row], key: str) -> dict[str, list[Row]]:
    groups = collections.defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    return groups


def figures(rows: list[Row], *keys: str) -> list[str]:
    forms = {"mean_latency_s": (".0f", 1000), "mean_replicas": (".1f", 1), "mean_cpu": (".0f", 100),
             "mean_target": (".0f", 100), "loss": (".3f", 100), "within": (".2f", 100),
             "pod_hours": (".0f", 1), "pod_starts": (".0f", 1)}
    return [span((row[key] for row in rows), *forms[key]) for key in keys]


@dataclasses.dataclass
class Experiments:
    data: pathlib.Path
    out: pathlib.Path
    runs: int

    def train(self, name: str, site: str, *flags: object) -> Row:
        return run_edgewise("train", EXAMPLES / site, "-o", self.out / name, "--runs", self.runs,
                            *flags).summary

    def train_on(self, name: str, trace: str, *flags: object) -> Row:
        file = (self.data / "requests" / TRACES[trace]).resolve()
        with open(file) as rows:
            peak = max(float(row["requests"]) for row in csv.DictReader(rows))
        return self.train(f"{name}-{trace}", "azure.yaml", *flags,
                          f"--set=tenants.function.demand.file={file}",
                          f"--set=tenants.function.demand.scale={PEAK_A_MINUTE / peak}")

    def constant(self) -> None:
        cases: dict[str, list[object]] = {
            f"dqn-{number}": ["dqn", "--train-freq", every, "--target-update-interval", copies,
                              "--batch-size", batch]
            for number, (every, copies, batch) in enumerate(DQN_SETTINGS, 1)}
        cases.update({"a2c": ["a2c"], "ppo": ["ppo"]})
        print_head("Agent", "Target in steps 200-400, %", "Last 200 steps held at 90, %",
                   "Last entropy", "Held-out target, %", "Pod starts")
        for name, flags in cases.items():
            rows = self.train(f"constant-{name}", "constant.yaml", "--steps", CONSTANT_STEPS,
                              "--algorithm", *flags)["results"][:self.runs]
            with open(self.out / f"constant-{name}/training.csv") as file:
                curves = grouped(csv.DictReader(file), "seed").values()
            early = [statistics.mean(float(point["mean_target"]) for point in curve
                                     if 200 < int(point["step"]) <= 400) for curve in curves]
            settled = [statistics.mean(point["mean_target"] == "0.9" for point in curve
                                       if int(point["step"]) > CONSTANT_STEPS - 200)
                       for curve in curves]
            entropies = [float(curve[-1]["entropy"]) for curve in curves if curve[-1]["entropy"]]
            print_row(name, span(early, ".0f", 100), span(settled, ".0f", 100),
                      span(entropies, ".2f") if entropies else "-",
                      *figures(rows, "mean_target", "pod_starts"))

    def azure(self) -> None:
        print_head("Trace", "Method", "Latency, ms", "Replicas", "CPU, %", "Loss, %", "Pod-hours",
                   "Seeds that save 30%")
        for trace in ("diurnal", "office-hours"):
            methods = grouped(self.train_on("paper", trace)["results"], "algorithm")
            goal = 0.7 * methods["hpa"][0]["pod_hours"]
            for method, rows in methods.items():
                good = sum(row["pod_hours"] <= goal and row["mean_latency_s"] < 0.5 for row in rows)
                print_row(trace, method, *figures(rows, "mean_latency_s", "mean_replicas",
                                                  "mean_cpu", "loss", "pod_hours"),
                          f"{good} of {len(rows)}" if rows[0]["steps"] else "")

    def limits(self) -> None:
        print_head("CPU limit", "Latency, ms", "Target, %", "CPU, %", "Loss, %")
        for limit in ("250m", "500m", "750m", "1000m"):
            rows = self.train_on(f"limit-{limit}", "office-hours", "--algorithm", "ppo",
                                 f"--set=tenants.function.pod.cpu_limit={limit}")["results"]
            print_row(limit, *figures(rows[:self.runs], "mean_latency_s", "mean_target",
                                      "mean_cpu", "loss"))

    def cost(self) -> None:
        print_head("Trace", "Method", "Pod-hours", "Against `tuned-hpa`, %", "Within, %",
                   "Seeds that meet the SLO")
        for trace in TRACES:
            summary = self.train_on("cost", trace, "--reward", "cost")
            methods = grouped(summary["results"], "algorithm")
            best = summary["best"]
            chosen = [row for row in methods[best["algorithm"]] if row["seed"] == best["seed"]]
            del methods["hpa"]
            tuned = methods["tuned-hpa"][0]["pod_hours"]
            for method, rows in {f"**best** ({best['algorithm']})": chosen, **methods}.items():
                print_row(trace, method, *figures(rows, "pod_hours"),
                          span((row["pod_hours"] / tuned - 1 for row in rows), "+.0f", 100),
                          *figures(rows, "within"),
                          f"{sum(row['slo_met'] for row in rows)} of {len(rows)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("names", nargs="*", default=["constant", "azure", "limits", "cost"])
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    experiments = Experiments(arguments.data, arguments.out, arguments.runs)
    known = {run.__name__: run for run in
             (experiments.constant, experiments.azure, experiments.limits, experiments.cost)}
    if unknown := set(arguments.names) - set(known):
        parser.error(f"no experiment is named {unknown.pop()}; there are {', '.join(known)}")
    for name in arguments.names:
        known[name]()


if __name__ == "__main__":
    main()
