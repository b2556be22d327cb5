"""Runs one generated day of demand live, on a real control plane, and replays the same day.

Usage: python3 -m benchmarks.truth.live_day, once `scripts/test --cluster` has installed that.
The day is squeezed in time for both, and server-hours are given for the day at its full length.
The target is equal boots, and server-hours within 3%.
"""

import argparse
import contextlib
import dataclasses
import json
import math
import pathlib
import re
import tempfile
import time
import urllib.parse
from typing import Any

from benchmarks.support.control_planes import TOOLS, test_module
from benchmarks.support.runs import print_head, print_row, run_program

cluster_case, control_plane, generated_site, live_case, plans, power_hook, program, servers = map(
    test_module, ("cluster_case", "control_plane", "generated_site", "live_case", "plans",
                  "power_hook", "program", "servers"))

Json = dict[str, Any]

DAY_S = 86400
HISTORY_START = 1709510400  # 2024-03-04, as in the plan
NODES = [f"node-{number}" for number in range(6)]
MIN_SERVERS = 2
POD_CORES = 0.5
# Many light requests, so that the replay's Poisson arrivals stay close to the live run's rates.
CPU_PER_REQUEST_S = 0.002
NIGHT_RATE = 90
# Each peak's hour, its half-width in hours, and the requests a second that it adds.
PEAKS = {"shop": [(8, 4, 900), (18, 4, 1300)], "mail": [(9, 5, 650), (17, 4, 450)]}
TOLERANCE = 0.03


@dataclasses.dataclass(frozen=True)
class Day:
    """Its durations are squeezed too, down to what steps of a second can still tell apart."""

    factor: int

    @property
    def length_s(self) -> int:
        return DAY_S // self.factor

    @property
    def boot_s(self) -> int:
        return max(2, 180 // self.factor)

    @property
    def startup_s(self) -> int:
        return max(1, 30 // self.factor)

    @property
    def delay_s(self) -> int:
        return max(4, 900 // self.factor)

    @property
    def min_off_s(self) -> int:
        return max(8, 1800 // self.factor)

    def rate(self, tenant: str, time_s: float) -> int:
        """Before the day begins it is night."""
        hour = 24 * math.floor(time_s) / self.length_s
        return NIGHT_RATE + round(sum(
            height * math.cos(math.pi / 2 * (hour - middle) / width) ** 2
            for middle, width, height in PEAKS[tenant] if abs(hour - middle) < width))


@dataclasses.dataclass(frozen=True)
class Outcome:
    boots: int
    server_hours: float


def plan_for(day: Day) -> Json:
    kpa = plans.kpa(window_s=4)
    kpa["settings"]["rate_per_pod"] = 0.6 * POD_CORES / CPU_PER_REQUEST_S
    plan: Json = plans.plan(
        {"shop": kpa, "mail": plans.tuned_hpa(50)}, NODES, plans.reactive(day.delay_s),
        min_servers=MIN_SERVERS, max_power_cycles_per_day=4, min_off=f"{day.min_off_s}s")
    del plan["expected"]
    # The stand-ins give the rate of the moment, and stop servers and pods at once.
    plan["site"]["metrics"]["window"] = "1s"
    plan["site"]["servers"][0].update(boot=f"{day.boot_s}s", shutdown="0s")
    for tenant in plan["site"]["tenants"]:
        tenant["service"] = {"cpu_per_request": f"{CPU_PER_REQUEST_S}s",
                             "startup": f"{day.startup_s}s", "shutdown": "0s"}
    return plan


def replay(day: Day, plan: pathlib.Path, folder: pathlib.Path) -> Outcome:
    site = json.loads(plan.read_text())["site"]
    site["holdout"] = f"{day.length_s}s"
    for tenant in site["tenants"]:
        name = tenant["name"]
        tenant["demand"] = {"file": f"{name}.csv"}
        # A replay needs a day of history, so a long night comes first.
        (folder / f"{name}.csv").write_text("timestamp,requests\n" + "".join(
            f"{HISTORY_START + DAY_S + second},{day.rate(name, second)}\n"
            for second in range(-DAY_S, day.length_s)))
    (folder / "site.yaml").write_text(json.dumps(site))
    summary = run_program(program.PROGRAM, "replay", folder / "site.yaml", "--plan", plan,
                          "-o", folder / "replay", "--json").summary
    result = summary["results"]["recommended"]
    return Outcome(result["power_cycles"], result["server_hours"] * day.factor)


class LiveSite:
    """Gives the day's demand to the controller as rates, and to the HPAs as CPU use."""

    def __init__(self, day: Day, api: Any, folder: pathlib.Path) -> None:
        self.day, self.api, self.folder = day, api, folder
        self.began = math.inf
        self.settings: dict[str, str] = {}
        api.call("POST", "/api/v1/namespaces", {"metadata": {"name": "web"}})
        api.call("POST", "/api/v1/namespaces/web/configmaps", {"metadata": {"name": "standin"}})
        for name in PEAKS:
            api.call("POST", live_case.DEPLOYMENTS, generated_site.deployment(
                name, [generated_site.container("app", str(POD_CORES))]))
            target = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 50}}
            api.call("POST", live_case.HPAS, {"metadata": {"name": name}, "spec": {
                "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name},
                "maxReplicas": 12, "metrics": [{"type": "Resource", "resource": target}]}})
        cluster_case.eventually(lambda: all(map(self.ready, PEAKS)), "the first pods")
        self.load_pods()

    def rate(self, tenant: str) -> int:
        return self.day.rate(tenant, max(0, time.monotonic() - self.began))

    def ready(self, tenant: str) -> int:
        status = self.api.call("GET", f"{live_case.DEPLOYMENTS}/{tenant}")["status"]
        return int(status.get("readyReplicas", 0))

    def answer_query(self, request: Any) -> tuple[int, bytes]:
        query = urllib.parse.parse_qs(request.body.decode())["query"][0]
        asked = re.fullmatch(r'arrivals{tenant="(.*)"}', query)
        result = [{"metric": {}, "value": [time.time(), str(self.rate(asked[1]))]}] if asked else []
        return 200, json.dumps(
            {"status": "success", "data": {"resultType": "vector", "result": result}}).encode()

    def load_pods(self) -> None:
        settings: dict[str, str] = {}
        for name in PEAKS:
            # The stand-in knows no CPU limit.
            cores = min(self.rate(name) * CPU_PER_REQUEST_S, self.ready(name) * POD_CORES)
            settings |= {f"cpu.{name}": f"{cores:.3f}", f"startup.{name}": str(self.day.startup_s)}
        if settings != self.settings:
            self.api.patch("/api/v1/namespaces/web/configmaps/standin", {"data": settings})
            self.settings = settings

    def power(self) -> tuple[int, int]:
        """By the hook's log: the servers that are on or booting, and the boots so far."""
        off, boots = set(), 0
        for line in (self.folder / "hook.log").read_text().split("\n")[:-1]:
            action, node, _ = line.split()
            if action == "stop":
                off.add(node)
            elif node in off:
                off.remove(node)
                boots += 1
        return len(NODES) - len(off), boots

    def live_through_day(self) -> Outcome:
        # The replay's warm-up hour ends with the spare servers long off.
        cluster_case.eventually(lambda: self.power()[0] == MIN_SERVERS, "a settled night",
                                60 + len(NODES) * (self.day.delay_s + self.day.min_off_s))
        self.began = time.monotonic() + self.day.min_off_s
        boots_before = self.power()[1]
        server_s, counted_s = 0.0, 0.0
        while counted_s < self.day.length_s:
            powered, _ = self.power()
            self.load_pods()
            time.sleep(0.25)
            now_s = min(max(0, time.monotonic() - self.began), self.day.length_s)
            server_s += powered * (now_s - counted_s)
            counted_s = now_s
        return Outcome(self.power()[1] - boots_before, server_s * self.day.factor / 3600)


def run_live(day: Day, plan: pathlib.Path, folder: pathlib.Path) -> Outcome:
    with contextlib.ExitStack() as stack:
        root = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = control_plane.Cluster(root, TOOLS)
        # The HPA keeps its default of a sync every 15 s, which is the replay's.
        api = cluster.up(nodes=len(NODES), node_cpu="2", lifecycle=True)
        stack.callback(cluster.down)
        hook = power_hook.write_hook(folder, cluster.root)
        (folder / "hook.boot").write_text(str(day.boot_s))
        site = LiveSite(day, api, folder)
        controller = live_case.Controller(folder / "run.log", [
            plan, "--apply=scale,power", "--record", folder / "tape", "--power-hook", hook,
            "--kubeconfig", cluster.kubeconfig, "--namespace=web",
            "--prometheus", stack.enter_context(servers.gateway(site.answer_query))], {})
        stack.callback(controller.stop)
        outcome = site.live_through_day()
    return outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--factor", type=int, default=60, help="by which time is squeezed")
    parser.add_argument("-o", "--output", type=pathlib.Path,
                        help="a new folder, to keep the log, the record and the replay's events")
    options = parser.parse_args()
    if options.factor < 1 or 1440 % options.factor:
        parser.error("--factor must divide 1440, as a replay's window is whole minutes")
    if options.output and options.output.exists():
        parser.error(f"{options.output} exists already")
    day = Day(options.factor)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.output or pathlib.Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        plan = folder / "plan.json"
        plan.write_text(json.dumps(plan_for(day)))
        replayed, live = replay(day, plan, folder), run_live(day, plan, folder)
    difference = live.server_hours / replayed.server_hours - 1
    print(f"One generated day in {day.length_s // 60} minutes, on {len(NODES)} nodes")
    print_head("Run", "Boots", "Server-hours")
    for name, outcome in (("Replay", replayed), ("Live", live)):
        print_row(name, outcome.boots, f"{outcome.server_hours:.1f}")
    print_row("Difference", f"{live.boots - replayed.boots:+}", f"{difference:+.1%}")
    if live.boots != replayed.boots or abs(difference) > TOLERANCE:
        raise SystemExit("the live run and the replay disagree")


if __name__ == "__main__":
    main()
