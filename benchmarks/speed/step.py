"""Measures a step of `edgewise run` on a real control plane and a real Prometheus, on loopback.

Usage: python3 -m benchmarks.speed.step, once `scripts/test --cluster` has installed those.
The site is generated, and its demand constant. Each tenant has one pod, and then more.
"""

import argparse
import json
import os
import pathlib
import re
import subprocess
import tempfile
import time
import urllib.request

from benchmarks.support.control_planes import TOOLS, test_module
from benchmarks.support.runs import PROGRAM, print_head, print_row

control_plane, generated_site, plans, servers = map(
    test_module, ("control_plane", "generated_site", "plans", "servers"))


class Running:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int) -> None:
        self.process, self.port = process, port

    def counters(self) -> dict[str, float]:
        with urllib.request.urlopen(f"http://{servers.HOST}:{self.port}/metrics") as reply:
            found = re.findall(r"^edgewise_(\w+).* (\S+)$", reply.read().decode(), re.MULTILINE)
        totals = dict.fromkeys(("ready_replicas", "no_data_total"), 0.0)
        for name, value in found:
            totals[name] = totals.get(name, 0) + float(value)
        ticks = pathlib.Path(f"/proc/{self.process.pid}/stat").read_text().split()[13:15]
        return {**totals, "cpu_ms": 1e3 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")}

    def peak_mib(self) -> float:
        status = pathlib.Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024

    def measure(self, pods: int, seconds: int) -> None:
        while self.counters()["ready_replicas"] != pods:
            time.sleep(2)
        for _ in range(3):
            before = self.counters()
            time.sleep(seconds)
            change = {name: value - before.get(name, 0)
                      for name, value in self.counters().items()}
            if change["no_data_total"] == 0:
                break
        else:
            raise SystemExit("Prometheus fell behind three times; the machine is too busy")
        a_step = (f"{change[name] / change['steps_total']:.1f}"
                  for name in ("cpu_ms", "api_calls_total", "prometheus_calls_total"))
        print_row(pods, *a_step, f"{self.peak_mib():.0f}")


def write_plan(path: pathlib.Path, names: list[str], nodes: int, pods: int) -> None:
    plan = plans.plan(dict.fromkeys(names, plans.kpa(window_s=60)),
                      [f"node-{number}" for number in range(nodes)],
                      plans.reactive(delay_s=3600), node_cpu=16)
    plan["site"]["metrics"]["interval"] = "3s"
    for tenant in plan["site"]["tenants"]:
        rates = {"arrivals": plans.RATE_A_POD * pods, "lost": 0, "late": 0}
        tenant["queries"] = {key: f"vector({rate}) # {key} of {tenant['name']}"
                             for key, rate in rates.items()}
    path.with_suffix(".new").write_text(json.dumps(plan))
    path.with_suffix(".new").replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=200)
    parser.add_argument("--servers", type=int, default=50)
    parser.add_argument("--pods", type=int, default=5, help="a tenant, in the second row")
    parser.add_argument("--seconds", type=int, default=48, help="of each row")
    options = parser.parse_args()
    names = [f"tenant-{number}" for number in range(options.tenants)]
    with tempfile.TemporaryDirectory() as name, \
            servers.prometheus(pathlib.Path(name, "prometheus"), {}) as prometheus:
        folder = pathlib.Path(name)
        cluster = control_plane.Cluster(folder / "cluster", TOOLS)
        api = cluster.up(nodes=options.servers, node_cpu="16")
        write_plan(folder / "plan.json", names, options.servers, 1)
        with open(folder / "log", "w") as log:
            process = subprocess.Popen(
                [PROGRAM, "run", folder / "plan.json", "--kubeconfig",
                 cluster.kubeconfig, f"--prometheus=http://{servers.HOST}:{prometheus}",
                 "--apply=scale,power", "--power-hook=/bin/false", f"--listen={servers.HOST}:0"],
                stdout=log)
        try:
            api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "web"}})
            for tenant in names:
                containers = [generated_site.container("app", "500m")]
                api.call("POST", "/apis/apps/v1/namespaces/web/deployments",
                         generated_site.deployment(tenant, containers))
            while not (lines := (folder / "log").read_text().splitlines()):
                time.sleep(0.1)
            running = Running(process, json.loads(lines[0])["port"])
            print_head("Pods", "CPU ms a step", "API calls", "Prometheus calls", "Peak MiB")
            for pods in (1, options.pods):
                write_plan(folder / "plan.json", names, options.servers, pods)
                running.measure(pods * options.tenants, options.seconds)
        finally:
            process.kill()
            process.wait()
            cluster.down()


if __name__ == "__main__":
    main()
