"""A case as a site file, and as the job in which the guest meets that site's held-out requests."""

import math
from typing import Any

from benchmarks.truth.cgroups.cases import Case, Pod
from benchmarks.truth.cgroups.jobs import Job, Tenant
from benchmarks.truth.cgroups.kubelet import NODE_M

MEASURED = "measured"
HISTORY_MINUTES = 24 * 60  # the least that `replay` takes
LEAST_MINUTES = 20
LEAST_REQUESTS = 6000
WARM_UP_MINUTES = 1
# No request is lost in the guest, so none may be in the replay.
QUEUE = 10_000
TIMEOUT_S = 60


def pods_by_name(case: Case) -> dict[str, Pod]:
    neighbours = {f"neighbour-{number}": pod for number, pod in enumerate(case.neighbours, 1)}
    return {MEASURED: case.measured, **neighbours}


def scored_minutes(case: Case) -> int:
    return max(LEAST_MINUTES, math.ceil(LEAST_REQUESTS / case.measured.rate / 60))


def job_of(case: Case) -> Job:
    minutes = WARM_UP_MINUTES + scored_minutes(case)
    tenants = [Tenant(name, pod, [pod.rate] * minutes) for name, pod in pods_by_name(case).items()]
    return Job(tenants, first_minute=HISTORY_MINUTES - minutes, warm_up_minutes=WARM_UP_MINUTES)


def tenant_keys(name: str, pod: Pod) -> dict[str, Any]:
    limit = {"cpu_limit": f"{pod.limit_m}m"} if pod.limit_m else {}
    guaranteed = {"guaranteed": True} if pod.guaranteed else {}
    return {
        "name": name,
        "demand": {"rate": pod.rate, "duration": f"{HISTORY_MINUTES}m"},
        "service": {"cpu_per_request": f"{pod.cpu_ms}ms", "cv": pod.cv,
                    "io_wait": f"{pod.wait_ms}ms", "concurrency": pod.concurrency,
                    "queue": QUEUE, "timeout": f"{TIMEOUT_S}s"},
        "pod": {"cpu_request": f"{pod.request_m}m", "memory": "64Mi", **limit, **guaranteed},
        "slo": {"latency": "10s"},
        "current": {"replicas": 1},
    }


def site_of(case: Case) -> dict[str, Any]:
    return {
        "holdout": f"{scored_minutes(case)}m",
        "servers": [{"cpu": f"{NODE_M}m", "memory": "8Gi", "power": {"idle": "1W", "peak": "2W"}}],
        "tenants": [tenant_keys(name, pod) for name, pod in pods_by_name(case).items()],
    }
