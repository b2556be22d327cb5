"""The replay's latency percentiles, through the program."""

import json
import math
import pathlib
import tempfile
from typing import Any

from benchmarks.support.runs import run_program
from benchmarks.truth.cgroups.sites import MEASURED, TIMEOUT_S

LEAST_S = 0.001
PRECISION = 0.002


class Replay:
    def __init__(self, program: pathlib.Path, site: Any, seed: int) -> None:
        self.program = program
        self.site = site
        self.seed = seed

    def result(self, slo_latency_s: float = TIMEOUT_S) -> Any:
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as site:
            json.dump(self.site, site)
            site.flush()
            run = run_program(self.program, "replay", site.name, "--json", f"--seed={self.seed}",
                              f"--set=tenants.{MEASURED}.slo.latency={slo_latency_s:.6f}s")
        return run.summary["results"]["current"]["tenants"][MEASURED]

    def percentile_s(self, percent: int) -> float:
        """The replay counts the answers within a latency, so a search on that finds it."""
        low_s, high_s = LEAST_S, float(TIMEOUT_S)
        while high_s / low_s > 1 + PRECISION:
            middle_s = math.sqrt(low_s * high_s)
            if self.result(middle_s)["within"] < percent / 100:
                low_s = middle_s
            else:
                high_s = middle_s
        return math.sqrt(low_s * high_s)
