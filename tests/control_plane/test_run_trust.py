"""From watching to switching: the trial, drains alone, wake tests, meters, `status`, and the way
back beside a running controller."""

import json
import os
import pty
import subprocess
import time

import plans
from cluster_case import eventually
from live_case import DEPLOYMENTS, LEASE_S, NODES, WAKE_TEST, LiveCase
from power_hook import set_ready
from program import PROGRAM, run, run_json

BOTH = "--apply=scale,power"


class Trust(LiveCase):
    has_tested_nodes = False

    def plan(self, **site):
        return plans.plan({"shop": plans.static(1)}, NODES, plans.reactive(), **site)

    def setUp(self):
        super().setUp()
        self.deploy("shop", 1)
        self.demand["shop"] = 5
        self.access = ["--kubeconfig", self.cluster.kubeconfig]

    def status(self):
        return run_json("status", *self.access)

    def states(self):
        return sorted(server["state"] for server in self.status()["servers"].values())

    def annotations(self, node):
        return self.api.call("GET", f"/api/v1/nodes/{node}")["metadata"].get("annotations", {})

    def serve_pod_metrics(self):
        self.api.call("POST", "/api/v1/namespaces/web/configmaps",
                      {"metadata": {"name": "standin"}, "data": {"cpu.shop": "10m"}})

    def restore(self, *flags, status=0):
        return run("restore", *self.access, "--namespace=web", f"--lease={LEASE_S}s",
                   "--power-hook", self.hook, "--take-over", *flags, status=status)

    def test_a_watcher_shows_what_would_be_off_and_changes_nothing(self):
        plan = self.plan(price_per_kwh=0.3, currency="EUR")
        plan["site"]["servers"][0]["shutdown"] = "1s"
        # Acting on it would have to wait for `apply`.
        plan["policy"]["tenants"]["shop"]["cpu_request_m"] = 250
        self.serve_pod_metrics()
        first = self.start(plan, "--publish-status")
        eventually(lambda: [server.get("would_be_off") for server
                            in self.status()["servers"].values()].count(True) == 2, "two off", 120)
        saved = eventually(lambda: self.status()["would_save_kwh"], "a saving")
        status = self.status()
        self.assertAlmostEqual(status["would_save_money"], 0.3 * status["would_save_kwh"])
        self.assertLess(status["would_save_kwh"] * 3.6e6, 2 * 40 * status["run_s"])
        self.assertEqual((status["role"], status["saved_kwh"]), ("watching", 0))
        self.assertEqual(status["problems"], [])
        self.assertEqual(run("status", *self.access).stdout.count("would be off"), 2)
        self.assertEqual((self.cordoned(), self.hook_calls()), ([], []))

        first.stop()
        self.assertFalse(self.status()["running"])
        self.start(None, "--publish-status")
        eventually(lambda: self.status()["running"] and "would_save_kwh" in self.status(), "again")
        self.assertGreaterEqual(self.status()["would_save_kwh"], saved)

    def test_drains_alone_call_no_hook_and_end_with_the_run(self):
        controller = self.start(self.plan(), "--apply=scale,drain")
        eventually(lambda: self.states() == ["drained", "drained", "on"], "two drained")
        self.assertEqual((len(self.cordoned()), self.ready("shop")), (2, 1))
        self.api.call("POST", DEPLOYMENTS, self.manifest("guest", 1, "1800m"))
        self.wait_ready("guest", 1)
        controller.stop()
        self.assertEqual((self.cordoned(), self.hook_calls()), ([], []))

    def test_each_node_wakes_once_and_a_dead_controller_is_noticed(self):
        controller = self.start(self.plan(), BOTH)
        eventually(lambda: len(self.hook_calls()) == 6 and self.states() == ["off", "off", "on"],
                   "two nodes tested, and off", 120)
        for node in self.cordoned():
            calls = [action for action, called, _ in self.hook_calls() if called == node]
            self.assertEqual(calls, ["stop", "start", "stop"])
            self.assertEqual(json.loads(self.annotations(node)[WAKE_TEST])["result"], "passed")
            self.assertIn("boot_s", self.status()["servers"][node])
        self.assertTrue(self.status()["tenants"]["shop"]["slo_met"])

        controller.stop()
        (problem,) = self.status()["problems"]
        self.assertEqual(problem["code"], "NoController")
        self.assertIn("nothing will bring back " + " and ".join(self.cordoned()),
                      run("status", *self.access).stdout)
        self.restore()
        self.assertEqual([self.annotations(node) for node in NODES], [{}] * 3)
        self.assertNotIn("role", self.status())

    def test_a_node_that_does_not_wake_holds_up_the_others_until_it_is_paused(self):
        (self.folder / "hook.mode").write_text("fail start")
        controller = self.start(self.plan(), BOTH, "--shutdown-timeout=5s")
        controller.wait_for("WakeTestFailed")
        (failed,) = self.cordoned()
        controller.wait_steps(8)
        self.assertEqual({node for _, node, _ in self.hook_calls()}, {failed})
        self.assertIn("WakeTestFailed", [one["code"] for one in self.status()["problems"]])

        (self.folder / "hook.mode").write_text("")
        self.kubectl("annotate", "node", failed, "edgewise/paused=true")
        controller.wait_for("WakeTestPassed")
        set_ready(self.api, failed, True)
        self.kubectl("annotate", "node", failed, "edgewise/paused-")
        eventually(lambda: controller.why(failed) == "it failed its wake test", "it kept on")

    def test_a_restore_that_fails_leaves_the_controller_at_work(self):
        self.vouch_for_nodes()
        self.deploy("controller", 1, "10m")
        controller = self.start(self.plan(), BOTH)
        eventually(lambda: self.states() == ["off", "off", "on"], "two nodes off", 120)

        (self.folder / "hook.mode").write_text("fail start")
        refused = self.restore("--stop=controller", status=3)
        self.assertIn("the hook's `start` failed", refused.stdout)
        self.assertTrue(controller.lines("standby"))
        controller.wait_steps(2)
        self.assertEqual(self.ready("controller"), 1)

        (self.folder / "hook.mode").write_text("")
        self.restore("--servers-only", "--stop=controller")
        controller.kill()
        self.assertEqual(self.pods("controller"), [])
        self.assertEqual([action for action, _, _ in self.hook_calls()].count("start"), 4)

    def test_restore_trusts_no_ready_from_before_a_stop_and_keeps_a_failed_test(self):
        now = time.time()
        mark = {"version": 1, "stage": "off", "since": now + 2, "failures": 0, "retry_at": 0,
                "replicas": {}}
        self.kubectl("annotate", "node", "node-1", f"{WAKE_TEST}=unreadable")
        self.kubectl("annotate", "node", "node-2", f"edgewise/power={json.dumps(mark)}")
        self.kubectl("cordon", "node-2")
        # As a Wake-on-LAN packet is lost on a server that is still shutting down.
        (self.folder / "hook.mode").write_text("ignore all")
        self.assertIn("node-2: it was started and is not Ready",
                      self.restore("--timeout=3s", status=3).stdout)
        self.assertEqual(self.cordoned(), ["node-2"])
        self.assertIn(WAKE_TEST, self.annotations("node-1"))

        (self.folder / "hook.mode").write_text("")
        self.restore()
        self.assertEqual([self.annotations(node) for node in NODES], [{}] * 3)

    def test_a_meter_that_disagrees_with_the_model_is_a_problem(self):
        self.watts = {"node-0": 40, "node-1": 40, "node-2": 90}
        plan = self.plan(queries={"power": 'watts{tenant=""}'})
        self.serve_pod_metrics()
        controller = self.start(plan, "--apply=scale")
        eventually(lambda: "EnergyDrift" in controller.codes(), "drift", 180)
        self.assertEqual([line["name"] for line in controller.lines("problem")
                          if line["code"] == "EnergyDrift"], ["node-2"])
        self.assertEqual(controller.metric("edgewise_metered_watts"), 170)
        self.assertAlmostEqual(controller.metric("edgewise_modelled_watts"), 120, delta=1)
        meter = self.status()["meter"]
        self.assertAlmostEqual(meter["metered_kwh"] / meter["modelled_kwh"], 170 / 120, delta=0.02)

    def test_status_names_a_node_that_the_plan_lacks(self):
        self.start(plans.plan({"shop": plans.static(1)}, NODES[:2]), "--apply=scale")
        eventually(lambda: self.status()["running"], "a status")
        self.assertIn("it is not in the plan", self.status()["servers"]["node-2"]["why"])

    def test_on_a_terminal_the_log_is_for_people(self):
        path = self.folder / "plan.json"
        path.write_text(json.dumps(self.plan()))
        reader, terminal = pty.openpty()
        command = [PROGRAM, "run", path, *self.access, "--prometheus", self.prometheus]
        with subprocess.Popen(command, stdout=terminal) as process, open(reader) as lines:
            os.close(terminal)
            started, wanted = lines.readline(), lines.readline()
            process.terminate()
        self.assertIn("It only watches, and changes nothing.", started)
        self.assertRegex(wanted, "Z  (shop is to have|PROBLEM)")
