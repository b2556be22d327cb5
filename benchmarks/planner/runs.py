"""Runs the built program, and measures what that costs."""

import dataclasses
import json
import os
import pathlib
import shutil
import statistics
import subprocess
import tempfile
import time
from typing import Any

HERE = pathlib.Path(__file__).resolve().parent
PROGRAM = HERE.parents[1] / "build/release/edgewise"


@dataclasses.dataclass
class Run:
    summary: dict[str, Any]
    cpu_s: float
    wall_s: float
    peak_mib: float


def run_edgewise(*arguments: object) -> Run:
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile("w+") as messages:
        began = time.monotonic()
        process = subprocess.Popen([PROGRAM, *map(str, arguments), "--json"],
                                   stdout=printed, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - began
        printed.seek(0)
        messages.seek(0)
        # A missed SLO gives exit status 3, and is a result like any other.
        if os.waitstatus_to_exitcode(status) not in (0, 3):
            raise SystemExit(messages.read())
        return Run(json.load(printed), usage.ru_utime + usage.ru_stime, wall_s,
                   usage.ru_maxrss / 1024)


def harbour_in(folder: pathlib.Path, data: pathlib.Path) -> pathlib.Path:
    (folder / "data").symlink_to(data.resolve())
    return pathlib.Path(shutil.copy(HERE / "harbour.yaml", folder))


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*headings: str) -> None:
    print()
    print_row(*headings)
    print_row(*["---"] * len(headings))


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
