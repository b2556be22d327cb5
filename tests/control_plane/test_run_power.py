"""`run --apply power` against a real control plane."""

import collections
import datetime
import json
import shutil
import time
import zoneinfo

import yaml

import chart
import generated_site
import plans
import servers
import small_site
from cluster_case import eventually
from live_case import CONTROL_PLANE, LEASE_S, NODES, LiveCase
from power_hook import set_ready
from program import run, run_json

BOTH = "--apply=scale,power"


class Power(LiveCase):
    def plan(self, scaler, **site):
        return plans.plan({"shop": scaler}, NODES, plans.reactive(), **site)

    def start_with_a_pod_to_move(self, *flags, **options):
        """Of three nodes with a pod each, one is spare."""
        self.deploy("shop", 3)
        self.assertEqual(len({pod["spec"]["nodeName"] for pod in self.pods()}), 3)
        return self.start(self.plan(plans.static(3), min_servers=2), *flags, **options)

    def add_budget(self, least):
        self.api.call("POST", "/apis/policy/v1/namespaces/web/poddisruptionbudgets", {
            "metadata": {"name": "shop"},
            "spec": {"minAvailable": least, "selector": {"matchLabels": {"app": "shop"}}}})

    def use_real_prometheus(self):
        def export(_):
            lines = (f'arrivals{{tenant="{name}"}} {rate}\n' for name, rate in self.demand.items())
            return 200, "".join(lines).encode()

        exporter = self.enterContext(servers.gateway(export))
        port = self.enterContext(servers.prometheus(self.folder / "prometheus", {}, "", exporter))
        self.prometheus = f"http://{servers.HOST}:{port}"

    def account(self):
        """Grants the chart's roles, and gives the environment of its pod."""
        chart.grant_account(self, "power")
        token = self.api.call("POST", "/api/v1/namespaces/edgewise/serviceaccounts/edgewise/token",
                              {"spec": {}})["status"]["token"]
        (self.folder / "token").write_text(token)
        (self.folder / "namespace").write_text("edgewise")
        shutil.copy(self.cluster.root / "ca.crt", self.folder)
        return {"KUBERNETES_SERVICE_HOST": servers.HOST, "KUBECONFIG": "",
                "KUBERNETES_SERVICE_PORT": str(self.api.port),
                "EDGEWISE_SERVICE_ACCOUNT": str(self.folder)}

    def test_under_the_shipped_roles_demand_falls_and_rises(self):
        self.use_real_prometheus()
        self.deploy("shop", 6)
        self.demand["shop"] = 20
        recording = self.folder / "recording"
        controller = self.start(self.plan(plans.kpa()), BOTH, "--record", recording,
                                environment=self.account())
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off")
        self.assertEqual({(action, pods) for action, _, pods in self.hook_calls()}, {("stop", "0")})
        self.wait_ready("shop", 2)
        eventually(lambda: controller.metric("edgewise_saved_joules") > 0, "a saving")

        token = (self.folder / "token").read_text()
        (self.folder / "token").write_text("expired")
        controller.wait_for("ClusterUnreadable")
        (self.folder / "token").write_text(token)
        self.demand["shop"] = 110
        self.wait_ready("shop", 11)
        self.assertEqual([call[0] for call in self.hook_calls()[2:]], ["start", "start"])
        self.assertEqual(self.cordoned(), [])
        controller.stop()
        for line in controller.lines():
            self.assertNotRegex(line.get("message", ""), r"\b403\b")
        self.assertIn("Stopping", json.dumps(self.api.call("GET", "/api/v1/events")))

        check = ["run", self.folder / "plan.json", "--check", recording]
        self.assertEqual(run_json(*check),
                         {"steps": len(controller.lines("decision")), "different": 0})
        recording.write_text(recording.read_text()[:-20])  # as a crash may leave it
        self.assertEqual(run_json(*check)["skipped"], 1)
        recording.write_text(recording.read_text().replace('"arrivals":110', '"arrivals":60'))
        run(*check, status=3)

    def test_what_plan_recommends_can_be_applied_and_run(self):
        site = small_site.write_site(self.folder, {"shop": [10] * small_site.MINUTES}, slowness=10)
        settings = yaml.safe_load(site.read_text())
        settings.update(min_servers=1, min_off="0s")
        settings["servers"][0].update(count=3, nodes=NODES)
        queries = self.plan(plans.kpa())["site"]["tenants"][0]["queries"]
        settings["tenants"][0].update(queries=queries, kubernetes={"namespace": "web"},
                                      replicas={"min": 5})  # too many for a node, at 500m
        site.write_text(yaml.safe_dump(settings))
        run("plan", site, "-o", self.folder, "--scale=per-server", "--power=forecast",
            "--no-advice")
        plan = json.loads((self.folder / "plan.json").read_text())
        plan["site"]["metrics"]["interval"] = "1s"
        plan["policy"]["power"]["settings"]["delay_s"] = 2

        self.deploy("shop", 2)
        self.demand["shop"] = 1 / 6
        controller = self.start(plan, BOTH)
        controller.wait_for("RequestTooHigh")
        controller.wait_steps(6)
        self.assertEqual(self.cordoned(), [])
        apply = ["apply", self.folder / "plan.json", "--kubeconfig", self.cluster.kubeconfig,
                 "--namespace=web", "--yes", "--lease=1s"]
        self.assertIn("stop `edgewise run` first", run(*apply, status=2).stderr)
        controller.stop()
        run(*apply)
        self.start(None, BOTH)
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off", 120)
        pods_a_node = 2 * plan["policy"]["tenants"]["shop"]["settings"]["pods_per_core"]
        self.wait_ready("shop", round(pods_a_node))

    def test_a_window_of_the_calendar_has_every_node_ready_across_a_restart(self):
        self.deploy("shop", 1)
        first = self.start(self.plan(plans.static(1)), "--apply=power")
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off")
        first.stop()

        opens = datetime.datetime.now(zoneinfo.ZoneInfo("Asia/Tokyo"))
        closes = opens + datetime.timedelta(hours=1)
        sale = {"name": "the sale", "from": f"{opens:%F %T}", "to": f"{closes:%F %T}",
                "min_servers": "all"}
        recording = self.folder / "recording"
        controller = self.start(self.plan(plans.static(1), timezone="Asia/Tokyo", calendar=[sale]),
                                "--apply=power", "--record", recording)
        eventually(lambda: not self.cordoned() and all(
            controller.why(node) == "the calendar keeps it on for the sale" for node in NODES),
            "every node kept on")
        controller.wait_steps(6)  # longer than the delay before a drain
        self.assertEqual([call[0] for call in self.hook_calls()[2:]], ["start", "start"])
        self.assertEqual(self.cordoned(), [])
        controller.stop()
        run("run", self.folder / "plan.json", "--check", recording)

    def test_a_hard_spread_still_holds_after_a_drain(self):
        zone = "topology.kubernetes.io/zone"
        for node, name in zip(NODES, "baa"):
            self.api.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {zone: name}}})
            self.addCleanup(self.kubectl, "label", f"node/{node}", f"{zone}-")
        # Counting the pod that leaves, the scheduler would send an extra one to idle node-0.
        self.api.patch("/api/v1/nodes/node-1", {"spec": {"unschedulable": True}})
        self.deploy("shop", 2, "200m", topologySpreadConstraints=[{
            "maxSkew": 1, "topologyKey": zone, "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": {"matchLabels": {"app": "shop"}}}])
        self.api.patch("/api/v1/nodes/node-1", {"spec": {"unschedulable": None}})
        for node in NODES[:2]:
            self.api.patch(f"/api/v1/nodes/{node}", {"metadata": {"labels": {CONTROL_PLANE: ""}}})
        self.deploy("other", 1, "1500m", nodeName="node-1")
        self.start(self.plan(plans.static(2), min_servers=2), "--apply=power")
        eventually(self.hook_calls, "a node off")
        self.wait_ready("shop", 2)
        self.assertEqual({pod["spec"]["nodeName"] for pod in self.pods()
                          if pod["metadata"]["labels"]["app"] == "shop"}, {"node-0", "node-1"})

    def test_a_replacement_is_ready_before_a_budgeted_pod_goes(self):
        self.add_budget(3)
        ready_at_eviction = []

        def watch(request, forward):
            if "/eviction" in request.path:
                ready_at_eviction.append(self.ready("shop"))
            return forward()

        self.start_with_a_pod_to_move("--apply=power", kubeconfig=self.proxy(watch))
        eventually(self.hook_calls, "a node off")
        self.assertEqual(set(ready_at_eviction), {4})
        self.wait_ready("shop", 3)
        self.assertNotIn("edgewise/original", self.kubectl("get", "deployments", "-oyaml"))

    def test_a_budget_that_cannot_be_kept_leaves_the_node_on_with_the_reason(self):
        self.add_budget("100%")
        controller = self.start_with_a_pod_to_move(BOTH, "--drain-timeout=8s")
        controller.wait_for("Cordoned")
        (node,) = self.cordoned()
        eventually(lambda: "disruption budget" in controller.why(node), "the reason")
        controller.wait_for("DrainTimedOut")
        self.assertNotIn(node, self.cordoned())
        self.assertEqual(self.hook_calls(), [])

    def test_some_nodes_are_never_touched(self):
        self.deploy("shop", 1, nodeName="node-0")
        self.kubectl("label", "node/node-0", f"{CONTROL_PLANE}=")
        self.api.patch("/api/v1/nodes/node-1", {"spec": {"unschedulable": True}})
        self.kubectl("annotate", "node/node-2", "edgewise/paused=true")
        controller = self.start(self.plan(plans.static(1)), BOTH)
        controller.wait_steps(7)
        self.assertEqual([controller.why(node) for node in NODES],
                         ["it runs the control plane", "someone else cordoned it", "it is paused"])
        self.kubectl("apply", "-f-", objects=[generated_site.pod("debug", "node-2", "50m")])
        self.kubectl("annotate", "node/node-2", "edgewise/paused-")
        controller.wait_steps(4)
        self.assertIn("no controller would replace", controller.why("node-2"))
        self.deploy("disk", 1, nodeName="node-2",
                    volumes=[{"name": "d", "hostPath": {"path": "/d"}}])
        self.kubectl("delete", "pod/debug")
        controller.wait_steps(4)
        self.assertIn("local volume", controller.why("node-2"))
        self.assertEqual((self.cordoned(), self.hook_calls()), (["node-1"], []))

    def test_a_node_stays_on_for_a_pod_that_could_not_come_back_or_would_lose_data(self):
        def on(node):
            return {"nodeSelector": {"kubernetes.io/hostname": node}}

        self.deploy("shop", 1, **on("node-0"))
        self.deploy("cache", 1, **on("node-1"), volumes=[{"name": "data", "emptyDir": {}}])
        self.kubectl("annotate", "node/node-2", "karpenter.sh/do-not-disrupt=true")
        controller = self.start(self.plan(plans.static(1)), BOTH)
        controller.wait_steps(8)
        for node, why in zip(NODES, ("has no place", "volume data", "do-not-disrupt")):
            self.assertIn(why, controller.why(node))
        self.assertEqual((self.cordoned(), self.hook_calls()), ([], []))

    def test_a_kept_tenant_is_moved_one_pod_at_a_time_and_never_scaled(self):
        seen = []

        def watch(request, forward):
            if request.command != "GET" and "/web/pods" in request.path:
                seen.append(self.ready("shop"))
            scales = "/deployments" in request.path or "scalers" in request.path
            if request.command != "GET" and scales:
                seen.append(request.path)
            return forward()

        self.deploy("shop", 3)
        self.add_hpa("shop", 3, 8)
        plan = self.plan({"method": "keep", "settings": {}})
        plan["site"]["tenants"][0].update(scale="keep", replicas={"min": 3, "max": 8})
        self.start(plan, BOTH, kubeconfig=self.proxy(watch))
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off")
        self.assertEqual(set(seen), {3})

    def test_a_kill_after_every_write_of_a_drain_repeats_nothing(self):
        writes = []

        def kill_after(request, forward):
            reply = forward()
            if request.command != "GET" and any(
                    kind in request.path for kind in ("/nodes/", "/deployments/", "/eviction")):
                writes.append((request.path, request.body))
                # The last write is followed by the hook, which kills in its turn.
                if b'\\"off\\"' not in request.body:
                    self.controllers[-1].process.kill()
            return reply

        (self.folder / "hook.mode").write_text("kill")
        kubeconfig = self.proxy(kill_after)
        self.start_with_a_pod_to_move(BOTH, kubeconfig=kubeconfig)
        while not self.hook_calls():
            eventually(lambda: self.controllers[-1].process.poll() or self.hook_calls(), "a kill")
            self.assertGreaterEqual(self.ready("shop"), 3)
            self.assertLessEqual(self.replicas("shop"), 4)
            self.controllers[-1].kill()
            self.start(None, BOTH, kubeconfig=kubeconfig)
        self.controllers[-1].wait_steps(2)
        self.assertGreaterEqual(len(self.controllers), 5)
        self.assertEqual(max(collections.Counter(writes).values()), 1)
        self.assertEqual([call[0] for call in self.hook_calls()], ["stop"])

        self.controllers[-1].kill()
        (self.folder / "hook.mode").unlink()
        restore = ["restore", "--kubeconfig", self.cluster.kubeconfig, "--namespace=web"]
        self.assertIn("give --power-hook", run(*restore, status=3).stdout)
        run(*restore, "--power-hook", self.hook)
        self.assertEqual((self.cordoned(), self.hook_calls()[-1][0]), ([], "start"))

    def test_a_kill_just_before_the_hook_leaves_no_node_forgotten(self):
        def kill_at_off(request, forward):
            reply = forward()
            if b'\\"off\\"' in request.body:
                self.controllers[-1].kill()
            return reply

        self.start_with_a_pod_to_move(BOTH, kubeconfig=self.proxy(kill_at_off)).process.wait(60)
        (node,) = self.cordoned()
        self.start(None, BOTH, "--shutdown-timeout=2s").wait_for("DidNotStop")
        self.assertNotIn(node, self.cordoned())

    def test_a_node_that_goes_off_after_it_was_started_again_is_not_lost(self):
        self.deploy("shop", 1)
        self.demand["shop"] = 10
        self.api.patch("/api/v1/nodes/node-2", {"spec": {"unschedulable": True}})
        (self.folder / "hook.mode").write_text("ignore all")
        controller = self.start(self.plan(plans.kpa()), BOTH)
        ((_, node, _),) = eventually(self.hook_calls, "a stop")
        self.demand["shop"] = 60
        controller.wait_for("BackOn")
        (self.folder / "hook.mode").unlink()
        set_ready(self.api, node, False)
        eventually(lambda: controller.codes().count("BackOn") == 2, "a second start")
        self.assertEqual([call[0] for call in self.hook_calls()], ["stop", "start", "start"])

    def test_restore_finishes_what_a_killed_copy_left_half_done(self):
        self.deploy("shop", 4)
        failing = {"type": "External", "external": {
            "metric": {"name": "missing"}, "target": {"type": "Value", "value": "1"}}}
        self.add_hpa("shop", 3, 8, failing)
        mark = {"version": 1, "stage": "off", "since": time.time(), "failures": 0, "retry_at": 0,
                "replicas": {"web/shop": 3}, "raised_to": {"web/shop": 4}}
        self.api.patch("/api/v1/nodes/node-2", {
            "metadata": {"annotations": {"edgewise/power": json.dumps(mark)}},
            "spec": {"unschedulable": True}})
        # The server is still shutting down at the first start.
        calls = self.folder / "calls"
        self.hook.write_text(f'#!/bin/sh\n[ -e {calls} ] && echo was off || echo was on\n'
                             f'echo "$@" >>{calls}\n')
        run("restore", "--kubeconfig", self.cluster.kubeconfig, "--namespace=web",
            "--power-hook", self.hook)
        self.assertEqual(calls.read_text().splitlines(), ["start node-2"] * 2)
        self.assertEqual((self.replicas("shop"), self.cordoned()), (3, []))

    def test_a_pod_of_no_tenant_gets_the_server_that_it_needs(self):
        self.deploy("shop", 1)
        self.start(self.plan(plans.static(1)), BOTH)
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off")
        node = self.cordoned()[-1]
        self.deploy("job", 1, nodeSelector={"kubernetes.io/hostname": node})
        self.assertIn(("start", node, "0"), self.hook_calls())

    def test_it_carries_on_through_refusals_and_an_outage(self):
        refusals = [(409, b"{}"), (410, b"{}"), (429, b"slow down", ("Retry-After", "1"))]
        left = {"GET": list(refusals), "PATCH": list(refusals)}
        outage = []

        def disturb(request, forward):
            if "/eviction" in request.path and not outage:
                outage.append(time.monotonic() + 60)
            if outage and time.monotonic() < outage[0]:
                return None, b""
            if left.get(request.command) and "/nodes" in request.path:
                return left[request.command].pop()
            return forward()

        controller = self.start_with_a_pod_to_move(BOTH, kubeconfig=self.proxy(disturb))
        eventually(self.hook_calls, "a node off", 120 + LEASE_S)
        self.assertEqual((left, len(outage)), ({"GET": [], "PATCH": []}, 1))
        self.wait_ready("shop", 3)
        self.assertIsNone(controller.process.poll())

    def test_a_hook_that_fails_or_hangs_is_reported_and_not_tried_again_soon(self):
        (self.folder / "hook.mode").write_text("fail")
        controller = self.start_with_a_pod_to_move(BOTH, "--hook-timeout=3s")
        controller.wait_for("HookFailed")
        (self.folder / "hook.mode").write_text("hang")
        eventually(lambda: controller.codes().count("HookFailed") == 3, "each node tried")
        controller.wait_steps(4)
        self.assertEqual(sorted(call[1] for call in self.hook_calls()), NODES)
        self.assertEqual(self.cordoned(), [])
        self.assertIn("the next is at", controller.why("node-0"))
        self.assertIn("ran for over 3s", controller.log.read_text())

    def test_a_server_that_stays_off_is_replaced_and_no_data_starts_all(self):
        self.deploy("shop", 1)
        self.demand["shop"] = 10
        controller = self.start(self.plan(plans.kpa()), BOTH)
        eventually(lambda: len(self.hook_calls()) == 2, "two nodes off")
        self.fault = "503"
        eventually(lambda: len(self.hook_calls()) == 4 and not self.cordoned(), "every node on")
        self.fault = None
        eventually(lambda: len(self.hook_calls()) == 6, "two nodes off again")
        controller.wait_steps(3)

        first, second = self.cordoned()
        (self.folder / "hook.mode").write_text(f"ignore {first}")
        self.demand["shop"] = 60
        self.wait_ready("shop", 6)
        self.assertEqual([call[:2] for call in self.hook_calls()[6:]],
                         [("start", first), ("start", second)])
        self.assertIn("ServerLost", controller.codes())
