"""A release of the chart on real nodes, from install to uninstall, under quiet requests."""

import json
import time

import yaml

import history
from gateway import TIMEOUT_S
from load import Load
from rig import wait_for
from rig_case import PATIENCE_S, RigCase, say

# Made up, but near what the other test measures. Demand stays quiet, so little depends on them.
SERVICE = history.Service(idle_cores=0.001, cpu_per_request_s=0.011, memory_bytes=12e6,
                          latencies_s=[0.02, 0.025, 0.035])
# Six steps. Without data, a controller starts every server after four.
SETTLING_S = 90
# Of four days, that leaves the first plan its three, and the fresh one most of its held-out hours.
FIRST_PLANS_AGE_S = 20 * 3600


class Release(RigCase):
    folder = "chart"

    def test_from_install_to_uninstall(self):
        try:  # unittest skips its own cleanups after Ctrl-C.
            self.rig.up()
            self.operation.start_shop()
            with Load(self.rig.ports["gateway"], SERVICE.quiet_rate) as self.load:
                self.go_round()
        finally:
            self.rig.down()

    def go_round(self):
        try:
            self.operation.backfill(SERVICE)
            self.operation.make_namespace()
            self.make_a_plan_that_can_be_beaten()
            before, start = self.operation.settings(), time.time()
            say("helm install")
            self.operation.install(f"--set-file=site={self.operation.site}")
            self.await_wake_test()
            self.renew()
            self.uninstall(self.upgrade(), before)
            time.sleep(2 * TIMEOUT_S)
            self.figures["requests"] = len(self.load.sent_since(start))
            self.assertEqual(self.load.failed_since(start), [])
        finally:
            self.keep_logs()
            text = json.dumps(self.figures, indent=2)
            (self.rig.root / "figures.json").write_text(text + "\n")
            print(text, flush=True)

    def make_a_plan_that_can_be_beaten(self):
        """It keeps every server on for six hours a day, far from now. The site file does not.

        Its history ends early, as the hours that judged it may not judge the fresh plan.
        """
        say("init and plan")
        self.operation.init()
        hour = time.gmtime().tm_hour
        window = {"from": f"{(hour + 9) % 24:02}:00", "to": f"{(hour + 15) % 24:02}:00",
                  "min_servers": "all"}
        site = yaml.safe_load(self.operation.site.read_text())
        site["tenants"][0]["demand"]["end"] = time.strftime(
            "%Y-%m-%dT%H:%M:00Z", time.gmtime(time.time() - FIRST_PLANS_AGE_S))
        wasteful = self.operation.site.with_name("wasteful.yaml")
        wasteful.write_text(json.dumps({**site, "calendar": [window]}))
        self.operation.plan(wasteful, "--overcommit=none", "--no-advice")

    def await_wake_test(self):
        say("waiting for a wake test, and for a server to be left off")
        node = self.operation.await_server_left_off(PATIENCE_S)
        self.assertEqual([event for _, event in node.power_events()],
                         ["on", "button", "off", "on", "button", "off"])
        self.figures["measured_boot_s"] = self.operation.wake_test_of(node)["boot_s"]
        self.assertGreater(self.figures["measured_boot_s"], 0)

    def logged(self, text):
        self.logs.update(self.operation.controller_logs())
        return any(text in log for log in self.logs.values())

    def renew(self):
        say("a fresh plan")
        self.assertFalse(self.logged("PlanChanged"))
        self.assertIn("takes over", self.operation.renew())
        wait_for(lambda: self.logged("PlanChanged"), "the new plan at work", 120)

    def copies(self):
        return {pod["metadata"]["name"] for pod in self.operation.serving("edgewise")}

    def power_events(self):
        return {name: node.power_events() for name, node in self.rig.nodes.items()}

    def upgrade(self):
        node = self.operation.await_server_left_off(PATIENCE_S)
        say(f"{node.name} is off; helm upgrade, which replaces both copies")
        events, old = self.power_events(), self.copies()
        self.operation.upgrade("--set=resources.requests.cpu=21m")
        wait_for(lambda: len(self.copies() - old) == 2, "two new copies", 300)
        time.sleep(SETTLING_S)
        self.assertTrue(any('"decision"' in log for pod, log in
                            self.operation.controller_logs().items() if pod not in old))
        self.assertEqual(self.power_events(), events)
        return node
