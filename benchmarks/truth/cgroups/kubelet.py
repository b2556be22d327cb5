"""The cgroup v2 tree that the kubelet and runc make for a node's pods, with the cgroupfs driver.

It follows `pkg/kubelet/cm` in Kubernetes: `MilliCPUToShares`, `MilliCPUToQuota`, `getCPUWeight`
and `setCPUCgroupConfig`. Newer runtimes convert a container's shares by another formula. That
changes nothing here, as a container's only sibling is its pod's sandbox, which sleeps.
"""

from typing import NamedTuple

from benchmarks.truth.cgroups.cases import Pod

ROOT = "/sys/fs/cgroup"
NODE_M = 1000
PERIOD_US = 100_000


class Cgroup(NamedTuple):
    path: str
    request_m: int
    limit_m: int | None = None

    @property
    def cpu_weight(self) -> int:
        shares = max(2, self.request_m * 1024 // 1000)
        return 1 + (shares - 2) * 9999 // 262142

    @property
    def cpu_max(self) -> str:
        quota_us = "max" if self.limit_m is None else max(1000, self.limit_m * PERIOD_US // 1000)
        return f"{quota_us} {PERIOD_US}"


def pod_path(name: str, pod: Pod) -> str:
    return f"{ROOT}/kubepods/{'' if pod.guaranteed else 'burstable/'}pod-{name}"


def container_path(name: str, pod: Pod) -> str:
    return f"{pod_path(name, pod)}/container"


def cgroup_tree(pods: dict[str, Pod]) -> list[Cgroup]:
    """Parents come before their children."""
    burstable_m = sum(pod.request_m for pod in pods.values() if not pod.guaranteed)
    tree = [Cgroup(f"{ROOT}/kubepods", NODE_M),
            Cgroup(f"{ROOT}/kubepods/burstable", burstable_m),
            Cgroup(f"{ROOT}/kubepods/besteffort", 0)]
    for name, pod in pods.items():
        tree += [Cgroup(pod_path(name, pod), pod.request_m, pod.limit_m),
                 Cgroup(f"{pod_path(name, pod)}/sandbox", 0),
                 Cgroup(container_path(name, pod), pod.request_m, pod.limit_m)]
    return tree
