"""Puts services' histories into a real Prometheus, under their gateways' names, for `init`."""

import contextlib
import pathlib
import time
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.support.control_planes import test_module
from benchmarks.truth.service_simulator import History, Service

listed_cluster, servers = map(test_module, ("listed_cluster", "servers"))

Series = dict[str, list[tuple[int, float]]]

# So long ago, and on so round a time, that the steps of queries do not move with the clock.
END = int(time.time()) // 600 * 600 - 600

# Each gateway's default buckets, in seconds.
EDGES: dict[str, list[float]] = {
    "ingress-nginx": [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10],
    "istio": [0.0005, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300,
              600, 1800, 3600],
    "traefik": [0.1, 0.3, 1.2, 5],
}
# Its counter, its histogram, the histogram's units a second, and the labels of a service.
METRICS = {
    "ingress-nginx": ("nginx_ingress_controller_requests",
                      "nginx_ingress_controller_request_duration_seconds", 1,
                      'namespace="web",service="{}"'),
    "istio": ("istio_requests_total", "istio_request_duration_milliseconds", 1000,
              'reporter="destination",destination_workload_namespace="web",'
              'destination_workload="{}"'),
    "traefik": ("traefik_service_requests_total", "traefik_service_request_duration_seconds", 1,
                'service="web-{}-80@kubernetes"'),
}


def series_of(service: Service, history: History) -> Series:
    counter, histogram, units, labels = METRICS[service.gateway]
    labels = labels.format(service.name)
    start = END - history.times[-1]
    times = [start + time_s for time_s in history.times]
    requests = [(time_s, float(row[-1])) for time_s, row in zip(times, history.buckets)]
    series = {
        f"{counter}{{{labels}}}": requests,
        f"{histogram}_count{{{labels}}}": requests,
        f"{histogram}_sum{{{labels}}}":
            [(time_s, units * sum_s) for time_s, sum_s in zip(times, history.latency_sums)],
    }
    edges = [f"{units * edge:.10g}" for edge in EDGES[service.gateway]] + ["+Inf"]
    for edge, counts in zip(edges, zip(*history.buckets)):
        series[f'{histogram}_bucket{{{labels},le="{edge}"}}'] = list(zip(times, counts))
    for number, samples in enumerate(history.pod_cpu):
        pod = f'namespace="web",pod="{listed_cluster.pod_name(service.name, number)}"'
        series[f'container_cpu_usage_seconds_total{{{pod},container="app"}}'] = [
            (start + time_s, cpu_s) for time_s, cpu_s in samples]
    return series


def objects_of(service: Service) -> list[dict[str, Any]]:
    limit = service.limit_cores and str(service.limit_cores)
    spec = listed_cluster.pod_spec(str(service.request_cores), limit)
    objects = listed_cluster.workload(service.name, spec, service.pods, service.startup_s)
    if service.hpa_target:
        percent = round(100 * service.hpa_target)
        objects.append(listed_cluster.hpa(service.name, service.pods, percent))
    return list(objects)


@contextlib.contextmanager
def recorded_site(folder: pathlib.Path, histories: dict[Service, History],
                  node_cores: Sequence[int] = (32, 32)) -> Iterator[list[object]]:
    """Yields the flags that lead `init` to it."""
    series: Series = {}
    objects = [listed_cluster.node(f"node-{number}", cpu=str(cores))
               for number, cores in enumerate(node_cores)]
    for service, history in histories.items():
        series.update(series_of(service, history))
        objects += objects_of(service)
    with (servers.prometheus(folder / "prometheus", series) as port,
          listed_cluster.kubeconfig(folder, objects) as kubeconfig):
        yield ["--kubeconfig", kubeconfig, "--prometheus", f"http://{servers.HOST}:{port}"]


def type_in_watts(site: pathlib.Path) -> None:
    site.write_text(site.read_text().replace("FILL_IN", "60W", 1).replace("FILL_IN", "160W"))


def held_out_truth(service: Service, history: History, slo_s: float) -> tuple[float, float]:
    """The mean latency and the share within the SLO, in the last 30% of the history."""
    first = round(0.7 * len(history.times))
    counts = [last - before for before, last in zip(history.buckets[first], history.buckets[-1])]
    mean_s = (history.latency_sums[-1] - history.latency_sums[first]) / counts[-1]
    return mean_s, counts[EDGES[service.gateway].index(slo_s)] / counts[-1]
