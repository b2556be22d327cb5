"""Runs programs, measures what that costs, and prints tables."""

import dataclasses
import json
import os
import pathlib
import subprocess
import tempfile
import time
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/release/edgewise"


@dataclasses.dataclass
class Run:
    printed: bytes
    cpu_s: float
    wall_s: float
    peak_mib: float

    @property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads(self.printed))


def run_program(*command: object) -> Run:
    with tempfile.TemporaryFile() as printed, tempfile.TemporaryFile("w+") as messages:
        began = time.monotonic()
        process = subprocess.Popen(list(map(str, command)), stdout=printed, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.monotonic() - began
        printed.seek(0)
        messages.seek(0)
        # A missed SLO gives exit status 3, and is a result like any other.
        if os.waitstatus_to_exitcode(status) not in (0, 3):
            raise SystemExit(messages.read())
        return Run(printed.read(), usage.ru_utime + usage.ru_stime, wall_s, usage.ru_maxrss / 1024)


def run_edgewise(*arguments: object) -> Run:
    return run_program(PROGRAM, *arguments, "--json")


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*headings: str) -> None:
    print()
    print_row(*headings)
    print_row(*["---"] * len(headings))
