"""Runs the cases in the guest, and stores what it measured."""

import json
from typing import Any

from benchmarks.support.runs import ROOT
from benchmarks.truth.cgroups.cases import CASES, Case
from benchmarks.truth.cgroups.jobs import COUNTERS, SEED
from benchmarks.truth.cgroups.machine import Machine
from benchmarks.truth.cgroups.sites import WARM_UP_MINUTES, job_of, pods_by_name, site_of

DATA = ROOT / "tests/data/cgroups"
LATENCY_FILE = DATA / "latency.jsonl"


def figures_of(result: Any) -> dict[str, float]:
    [first], [last] = result["scrapes"][WARM_UP_MINUTES], result["scrapes"][-1]
    return {**{name: round(value, 6) for name, value in result["latency"].items()},
            **{name: after - before for name, before, after in zip(COUNTERS, first, last)}}


def record_of(case: Case, results: list[Any], kernel: str) -> dict[str, Any]:
    real = {name: figures_of(result) for name, result in zip(pods_by_name(case), results)}
    return {"name": case.name, "kernel": kernel, "seed": SEED, "real": real, "site": site_of(case)}


def record_cases(machine: Machine) -> None:
    results = machine.run([job_of(case) for case in CASES])
    records = [record_of(case, result, machine.kernel_release)
               for case, result in zip(CASES, results)]
    LATENCY_FILE.write_text("".join(json.dumps(record) + "\n" for record in records))


def recorded_cases() -> list[Any]:
    return [json.loads(line) for line in LATENCY_FILE.read_text().splitlines()]
