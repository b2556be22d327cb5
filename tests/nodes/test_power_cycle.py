"""The tutorial on real nodes, under steady requests. The run's files stay in build/nodes/run."""

import collections
import json
import time

import figures
from gateway import NAMESPACE, SERVICE, TIMEOUT_S
from history import RAMP_S
from load import Load
from node import NAMES
from operation import MEASURING_RATE
from rig import wait_for
from rig_case import PATIENCE_S, RigCase, say
from timeline import Timeline


class PowerCycle(RigCase):
    folder = "run"

    def test_a_node_goes_off_and_on_unnoticed_and_a_power_cut_is_as_predicted(self):
        try:  # unittest skips its own cleanups after Ctrl-C.
            self.rig.up()
            with Timeline(self.rig.api) as self.timeline:
                self.operation.start_shop()
                idle_cores = self.operation.measure_idle_cores()
                with Load(self.rig.ports["gateway"], MEASURING_RATE) as self.load:
                    self.go_round(idle_cores)
        finally:
            self.rig.down()

    def go_round(self, idle_cores):
        try:
            service = self.make_history(idle_cores)
            self.operation.make_namespace()
            before = self.operation.settings()
            summary = self.start_edgewise()
            node = self.await_node_off()
            self.raise_demand(node, service.rush_rate)
            with self.subTest("switching"):
                self.assert_none_failed("switching", since=0)
            self.cut_power(summary)
            recovered = time.time()
            self.load.ramp_to(service.quiet_rate)
            self.uninstall(self.await_node_off(), before)
            self.assert_none_failed("restoring", since=recovered)
        finally:
            self.keep_evidence()

    def make_history(self, idle_cores):
        say("measuring the shop, for its history")
        service = self.operation.measure_service(self.load, idle_cores)
        self.figures.update(cpu_per_request_s=round(service.cpu_per_request_s, 4),
                            quiet_rate=round(service.quiet_rate, 1),
                            rush_rate=round(service.rush_rate, 1))
        self.load.ramp_to(service.quiet_rate)
        self.operation.backfill(service)
        return service

    def start_edgewise(self):
        say("init, plan, apply and helm install")
        self.operation.init()
        # Low requests make `apply` and `restore` restart every pod.
        summary = self.operation.plan(self.operation.site, "--overcommit=searched")
        self.figures["applied"] = [one["kind"] for one in self.operation.apply()["changes"]]
        self.operation.install()
        return summary

    def shops_pods_by_node(self):
        return collections.Counter(
            pod["spec"]["nodeName"] for pod in self.operation.serving(NAMESPACE))

    def await_node_off(self):
        say("waiting for a node to be left off")
        start = time.time()
        node = self.operation.await_server_left_off(PATIENCE_S)
        self.assertNotIn(node.name, {pod["spec"].get("nodeName")
                                     for pod in self.rig.pods(NAMESPACE)})
        # A wake test's drain comes first.
        for other in self.rig.nodes.values():
            for pressed, event in other.power_events():
                if event == "button" and pressed > start:
                    self.note_drain(other.name, pressed)
        self.logs.update(self.operation.controller_logs())
        return node

    def note_drain(self, name, pressed):
        cordoned = self.timeline.last(name, "cordoned", before=pressed)
        moved = self.timeline.pods_deleted_from(name, NAMESPACE, cordoned, pressed)
        self.figures.setdefault("drains", []).append(
            {"node": name, "pods": moved, "took_s": round(pressed - cordoned, 1)})

    def raise_demand(self, node, rate):
        say(f"{node.name} is off; raising demand")
        self.assertTrue(any(one["pods"] for one in self.figures["drains"]), "no drain moved a pod")
        self.assertEqual(node.power_events()[-1][1], "off", "it came on with no need")
        ramp = self.load.ramp_to(rate, RAMP_S)
        wait_for(lambda: node.name in self.shops_pods_by_node(), f"a pod on {node.name}",
                 RAMP_S + 600)
        switched_on, _ = node.power_events()[-1]
        self.figures["rise_to_power_on_s"] = round(switched_on - ramp.start, 1)

        # The prediction is for the peak, with its pods in place.
        time.sleep(max(0, ramp.start + RAMP_S + 90 - time.time()))
        wait_for(lambda: len(self.rig.pods(NAMESPACE)) == len(self.operation.serving(NAMESPACE)),
                 "every pod ready", 300)
        addresses = {pod["status"]["podIP"] for pod in self.operation.serving(NAMESPACE)
                     if pod["spec"]["nodeName"] == node.name}
        wait_for(lambda: addresses & {one.pod_address for one in self.load.sent_since(switched_on)},
                 f"a request answered on {node.name}", 60)
        self.logs.update(self.operation.controller_logs())
        seen = figures.rates_seen(self.logs.values())
        self.figures["rise_seen_late_s"] = figures.lateness_s(ramp, seen)

    def assert_none_failed(self, stage, since):
        time.sleep(2 * TIMEOUT_S)
        self.figures[f"requests_while_{stage}"] = figures.request_figures(
            self.load.sent_since(since))
        self.assertEqual(self.load.failed_since(since), [])

    def cut_power(self, summary):
        (at_peak,) = (one for one in summary["headroom"]["failures"] if one["when"] == "peak")
        predicted = at_peak["tenants"][SERVICE]
        # The plan fails its busiest server. The real scheduler may have made another the busiest.
        pods = self.shops_pods_by_node()
        ((name, _),) = pods.most_common(1)
        say(f"cutting the power of {name}, with these pods: {dict(pods)}")
        self.rig.nodes[name].power("off")
        cut = next(time_s for time_s, event in reversed(self.rig.nodes[name].power_events())
                   if event == "cut")
        time.sleep(1.25 * predicted["down_s"])
        wait_for(lambda: not self.load.failed_since(time.time() - 60), "a minute with no failure",
                 600)
        failed = self.load.failed_since(cut)
        down_s = failed[-1].sent - cut if failed else 0
        self.figures["power_cut"] = {
            "pods_lost": pods[name], "pods": pods.total(), "down_s": round(down_s, 1),
            "lost": len(failed), "predicted": predicted}
        with self.subTest("power cut"):
            self.assertAlmostEqual(down_s, predicted["down_s"], delta=predicted["down_s"] / 4)

        say("the power returns")
        self.rig.nodes[name].power("on")
        wait_for(lambda: self.rig.ready_nodes() == set(NAMES), f"{name} Ready again", 300)

    def keep_evidence(self):
        self.keep_logs()
        (self.rig.root / "requests.csv").write_text("sent,took_s,status,pod_address\n" + "".join(
            f"{one.sent:.3f},{one.took_s:.4f},{one.status},{one.pod_address}\n"
            for one in self.load.sent_since()))
        self.figures |= figures.node_figures(self.rig.nodes.values(), self.timeline)
        self.figures |= figures.pod_figures(self.timeline)
        text = json.dumps(self.figures, indent=2)
        (self.rig.root / "figures.json").write_text(text + "\n")
        print(text, flush=True)
