"""The chart's dashboard and rules, in a real Prometheus that scrapes a real controller."""

import contextlib
import json
import re
import shutil
import subprocess
import urllib.parse

import yaml

import plans
import servers
from chart import CHART, render
from cluster_case import eventually
from control_plane import HOST, reserved_port
from live_case import NODES, LiveCase
from power_hook import set_ready
from program import ROOT, ProgramTest

# Where scripts/test unpacks it. Debian's server runs only once it is installed as a service.
AMTOOL = ROOT / "build/alertmanager/usr/bin/amtool"
ALERTMANAGER = yaml.safe_load((CHART / "files/alertmanager.yaml").read_text())


def matches(matchers, labels):
    return all(re.fullmatch(pattern.strip('"'), labels.get(name, ""))
               for name, _, pattern in map(str.split, matchers))


def inhibits(source, target):
    """By Alertmanager's rule, under which a missing label equals a missing label."""
    return any(matches(rule["source_matchers"], source) and matches(rule["target_matchers"], target)
               and all(source.get(name) == target.get(name) for name in rule["equal"])
               for rule in ALERTMANAGER["inhibit_rules"])


def usual_alerts(node):
    """With the labels that kube-prometheus gives them."""
    return [
        {"alertname": "KubeNodeNotReady", "node": node, "job": "kube-state-metrics"},
        {"alertname": "KubeNodeUnreachable", "node": node, "job": "kube-state-metrics"},
        {"alertname": "KubeletInstanceUnreachable", "node": node, "job": "kubelet"},
        {"alertname": "KubePodNotReady", "namespace": "web", "pod": f"agent-{node}"}]


class Monitoring(LiveCase):
    has_tested_nodes = False

    def setUp(self):
        super().setUp()
        objects = {(one["kind"], one["metadata"]["name"]): one
                   for one in render({"monitoring": {"prometheusRule": True}})}
        self.rules = objects["PrometheusRule", "edgewise"]["spec"]
        dashboard = json.loads(objects["ConfigMap", "edgewise-dashboard"]["data"]["edgewise.json"])
        self.unanswered = {rule["expr"]
                           for group in self.rules["groups"] for rule in group["rules"]}
        self.unanswered |= {target["expr"].replace("$__rate_interval", "1m")
                            for panel in dashboard["panels"] for target in panel["targets"]}
        self.port = reserved_port()
        self.prometheus = f"http://{HOST}:{self.port}"
        self.late = 0

    def export_site(self, _):
        """A gateway, meters, and what kube-state-metrics says of a DaemonSet."""
        down = self.cordoned()
        lines = [f'arrivals{{tenant="shop"}} {self.demand["shop"]}',
                 f'late{{tenant="shop"}} {self.late}',
                 f'kube_daemonset_status_number_unavailable{{namespace="web",daemonset="agent"}} '
                 f'{len(down)}',
                 'kube_daemonset_status_number_misscheduled{namespace="web",daemonset="agent"} 0']
        for node in NODES:
            pod = f'namespace="web",pod="agent-{node}"'
            lines += [f'watts{{node="{node}"}} 40',
                      f'kube_pod_status_ready{{{pod},condition="true"}} {int(node not in down)}',
                      f'kube_pod_info{{{pod},node="{node}",created_by_kind="DaemonSet",'
                      'created_by_name="agent"} 1']
        return 200, "".join(f"{line}\n" for line in lines).encode()

    def start_prometheus(self, controller):
        def job(name, *targets):
            return {"job_name": name, "static_configs": list(targets)}

        def target(url, **labels):
            return {"targets": [url.removeprefix("http://")], "labels": labels}

        def kubelet(node):
            return self.enterContext(
                servers.gateway(lambda _: (503 if node in self.cordoned() else 200, b"")))

        (started,) = eventually(lambda: controller.lines("start"), "a start")
        (self.folder / "rules.json").write_text(json.dumps(self.rules))
        (self.folder / "prometheus.json").write_text(json.dumps({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": ["rules.json"],
            "scrape_configs": [
                job("edgewise", target(f"{HOST}:{started['port']}")),
                job("site", target(self.enterContext(servers.gateway(self.export_site)))),
                job("kubelet", *(target(kubelet(node), node=node) for node in NODES))]}))
        self.cluster.spawn("prometheus", [
            shutil.which("prometheus"), f"--config.file={self.folder / 'prometheus.json'}",
            f"--storage.tsdb.path={self.folder / 'data'}",
            f"--web.listen-address={HOST}:{self.port}"])
        eventually(lambda: servers.is_ready(self.port, ""), "Prometheus")

    def query(self, promql):
        path = "/api/v1/query?" + urllib.parse.urlencode({"query": promql})
        return json.loads(servers.exchange(self.port, "GET", path)[1])["data"]["result"]

    def wait_for_data(self, may_wait):
        """Until every query has had data, except those with one of these words."""
        def lacking():
            self.unanswered = {promql for promql in self.unanswered if not self.query(promql)}
            return [promql for promql in self.unanswered
                    if not any(word in promql for word in may_wait)]

        with contextlib.suppress(AssertionError):
            eventually(lambda: not lacking(), "data", 90)
        self.assertEqual(lacking(), [])

    def heard_by_people(self, alerts):
        firing = [one["metric"] for one in self.query('ALERTS{alertstate="firing"}')]
        return [one for one in alerts if not any(inhibits(source, one) for source in firing)]

    def test_every_query_has_data_and_only_a_server_that_was_switched_off_is_quiet(self):
        self.deploy("shop", 2)
        self.demand["shop"] = 2 * plans.RATE_A_POD
        plan = plans.plan({"shop": plans.kpa()}, NODES, plans.reactive(), min_servers=2,
                          queries={"power": "watts"})
        controller = self.start(plan, "--apply=scale,power", "--shutdown-timeout=10s")
        self.start_prometheus(controller)
        eventually(lambda: [call[0] for call in self.hook_calls()] == ["stop", "start", "stop"],
                   "a server left off", 120)
        self.wait_for_data(may_wait=("edgewise_problem", "> 1", "absent"))

        (off,) = self.cordoned()
        other = next(node for node in NODES if node != off)
        explained = [
            *usual_alerts(off), {"alertname": "TargetDown", "job": "kubelet"},
            {"alertname": "KubeDaemonSetRolloutStuck", "namespace": "web", "daemonset": "agent"}]
        unexplained = [
            *usual_alerts(other), {"alertname": "TargetDown", "job": "site"},
            {"alertname": "KubeDaemonSetRolloutStuck", "namespace": "web", "daemonset": "other"},
            {"alertname": "KubeletTooManyPods", "node": off}]
        eventually(lambda: self.heard_by_people(explained + unexplained) == unexplained,
                   "quiet for that server alone")

        (self.folder / "hook.mode").write_text("ignore all")
        set_ready(self.api, other, False)
        self.demand["shop"] = self.late = 8 * plans.RATE_A_POD
        self.wait_for_data(may_wait=("absent",))
        eventually(lambda: self.heard_by_people(explained) == explained, "alerts for a lost server")

        controller.kill()
        self.wait_for_data(may_wait=())


class Rules(ProgramTest):
    def test_what_the_rules_explain_over_time(self):
        subprocess.run(["promtool", "test", "rules", ROOT / "tests/data/servers_off_test.yaml"],
                       check=True)

    def test_alertmanager_takes_the_rules_and_sends_the_explanations_to_nobody(self):
        path = self.folder / "alertmanager.json"
        path.write_text(json.dumps({
            **ALERTMANAGER, "route": {**ALERTMANAGER["route"], "receiver": "people"},
            "receivers": [*ALERTMANAGER["receivers"], {"name": "people"}]}))
        subprocess.run([AMTOOL, "check-config", path], check=True)
        for alert, receiver in (("ServerOff", "edgewise-nobody"), ("ServerLost", "people")):
            subprocess.run([AMTOOL, "config", "routes", "test", f"--config.file={path}",
                            f"--verify.receivers={receiver}", f"alertname=Edgewise{alert}"],
                           check=True)
