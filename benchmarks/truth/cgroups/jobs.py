"""What the guest is asked to run, and what it answers."""

import json
from typing import Any, NamedTuple

from benchmarks.truth.cgroups.cases import Pod
from benchmarks.truth.cgroups.kubelet import cgroup_tree, container_path

SEED = 1
# The columns of cpu.stat in each of the guest's scrapes.
COUNTERS = ("usage_usec", "nr_periods", "nr_throttled")


class Tenant(NamedTuple):
    name: str
    pod: Pod
    rates: list[float]  # of all its pods together, in each minute
    replicas: int = 1

    @property
    def pod_names(self) -> list[str]:
        return [f"{self.name}-{number}" for number in range(1, self.replicas + 1)]


class Job(NamedTuple):
    tenants: list[Tenant]
    first_minute: int = 0  # of the replay's history, whose requests the guest then meets
    warm_up_minutes: int = 0
    buckets_s: tuple[float, ...] = ()  # with these, each minute's histogram is returned too


def tenant_input(tenant: Tenant) -> dict[str, Any]:
    pod = tenant.pod
    return {"name": tenant.name, "rates": tenant.rates, "cpu_s": pod.cpu_ms / 1000, "cv": pod.cv,
            "concurrency": pod.concurrency, "wait_s": pod.wait_ms / 1000,
            "cgroups": [container_path(name, pod) for name in tenant.pod_names]}


def job_input(job: Job) -> dict[str, Any]:
    return {"seed": SEED, "first_minute": job.first_minute, "minutes": len(job.tenants[0].rates),
            "warm_up_s": 60 * job.warm_up_minutes, "buckets_s": job.buckets_s,
            "tenants": [tenant_input(tenant) for tenant in job.tenants]}


def job_commands(job: Job) -> list[str]:
    """Shell commands that make the job's cgroups, run it, and remove them."""
    tree = cgroup_tree({name: tenant.pod for tenant in job.tenants for name in tenant.pod_names})
    commands = []
    for cgroup in tree:
        parent = cgroup.path.rpartition("/")[0]
        commands += [f"echo +cpu > {parent}/cgroup.subtree_control",
                     f"mkdir {cgroup.path}",
                     f"echo {cgroup.cpu_weight} > {cgroup.path}/cpu.weight",
                     f"echo {cgroup.cpu_max} > {cgroup.path}/cpu.max"]
    commands += ["/serve > /dev/ttyS1 <<'JOB'", json.dumps(job_input(job)), "JOB"]
    return commands + [f"rmdir {cgroup.path}" for cgroup in reversed(tree)]
