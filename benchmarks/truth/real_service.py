"""The day of real processes in real cgroups that `tests/data/cgroups/README.md` describes."""

import csv
import gzip

from benchmarks.support.runs import ROOT
from benchmarks.truth.recorded_site import EDGES
from benchmarks.truth.service_simulator import History, Service, gamma

PODS = ("shop-1", "shop-2")
NODE_CORES = [1]

# Only its size reaches `init`; nothing is simulated from it.
SERVICE = Service("real", "ingress-nginx", "random", mean_rate=12.5, cpu_s=gamma(0.012, 0.8),
                  wait_s=None, threads=4, request_cores=0.25, limit_cores=0.5, pods=len(PODS))


def read_history() -> History:
    with gzip.open(ROOT / "tests/data/cgroups/history.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    edges = [*EDGES[SERVICE.gateway], "+Inf"]
    return History(
        times=[int(row["time_s"]) for row in rows],
        latency_sums=[float(row["latency_sum_s"]) for row in rows],
        buckets=[[int(row[f"le_{edge}"]) for edge in edges] for row in rows],
        pod_cpu=[[(int(row["time_s"]), int(row[f"{pod}.usage_usec"]) / 1e6) for row in rows]
                 for pod in PODS])
