"""Records a day of a real service, as the counters that Prometheus would hold."""

import csv
import gzip
import io
import itertools
import math
from collections.abc import Iterator
from typing import Any

from benchmarks.truth.cgroups.cases import Pod
from benchmarks.truth.cgroups.jobs import COUNTERS, Job, Tenant
from benchmarks.truth.cgroups.machine import Machine
from benchmarks.truth.cgroups.recording import DATA

HISTORY_FILE = DATA / "history.csv.gz"
MINUTES = 24 * 60
# ingress-nginx's defaults.
BUCKETS_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

REPLICAS = 2
# Its rate is that of one pod at the day's peak.
POD = Pod(12, 0.8, 25, 250, 500, concurrency=4, wait_ms=50)
NIGHT_SHARE = 0.04
# The hour, the height and the width in hours. One falls in the last 30%, which is held out.
PEAKS = ((11, 1.0, 1.2), (19.5, 0.9, 1.0))


def share_of_peak(minute: int) -> float:
    rise = sum(height * math.exp(-((minute / 60 - hour) / width) ** 2 / 2)
               for hour, height, width in PEAKS)
    return NIGHT_SHARE + (1 - NIGHT_SHARE) * rise


def headings(tenant: Tenant) -> list[str]:
    return ["time_s", *(f"{pod}.{counter}" for pod in tenant.pod_names for counter in COUNTERS),
            "requests", "latency_sum_s", *(f"le_{bound:g}" for bound in BUCKETS_S), "le_+Inf"]


def rows(result: Any) -> Iterator[list[object]]:
    histograms = result["histograms"]
    sums_s = itertools.accumulate(histograms["sums_s"], initial=0)
    counts = itertools.accumulate(
        histograms["counts"], lambda so_far, new: [a + b for a, b in zip(so_far, new)],
        initial=[0] * (len(BUCKETS_S) + 1))
    for minute, (pods, sum_s, buckets) in enumerate(zip(result["scrapes"], sums_s, counts)):
        yield [60 * minute, *itertools.chain(*pods), sum(buckets), f"{sum_s:.3f}",
               *itertools.accumulate(buckets)]


def record_history(machine: Machine) -> None:
    rates = [REPLICAS * POD.rate * share_of_peak(minute) for minute in range(MINUTES)]
    tenant = Tenant("shop", POD, rates, REPLICAS)
    [[result]] = machine.run([Job([tenant], buckets_s=BUCKETS_S)])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([headings(tenant), *rows(result)])
    HISTORY_FILE.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))
