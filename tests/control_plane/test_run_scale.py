"""`run --apply scale` against a real control plane."""

import json
import subprocess

import plans
from cluster_case import eventually
from live_case import HPAS, LEASE_S, NODES, LiveCase
from program import run, run_json

SCALE = "--apply=scale"


class Scale(LiveCase):
    def start_shop(self, replicas, *flags, window_s=2, **options):
        self.deploy("shop", replicas)
        self.demand["shop"] = plans.RATE_A_POD * replicas
        return self.start(plans.plan({"shop": plans.kpa(window_s)}, NODES), *flags, **options)

    def restore(self, **options):
        return run_json("restore", "--kubeconfig", self.cluster.kubeconfig, "--namespace=web",
                        f"--lease={LEASE_S}s", **options)

    def test_no_data_holds_the_replicas_and_a_true_zero_does_not(self):
        controller = self.start_shop(8, SCALE)
        controller.wait_steps(5)
        counter = 'edgewise_no_data_total{tenant="shop"}'
        for self.fault in ("empty", "NaN", "503", "silent"):
            self.demand["shop"] = 0
            before = controller.metric(counter)
            controller.wait_steps(4)
            self.assertEqual((self.replicas("shop"), controller.reason("shop")), (8, "no data"))
            self.assertGreater(controller.metric(counter), before)
        self.fault = None
        self.wait_ready("shop", 1)
        subprocess.run(["promtool", "check", "metrics"], input=controller.get("/metrics"),
                       text=True, check=True)

    def test_a_query_that_gives_zero_for_busy_pods_shrinks_nothing(self):
        self.kubectl("create", "configmap", "standin", "--from-literal=cpu.shop=1500m")
        controller = self.start_shop(4, SCALE)
        controller.wait_steps(5)
        self.demand["shop"] = 0
        controller.wait_steps(8)
        self.assertEqual((self.replicas("shop"), controller.reason("shop")), (4, "no data"))

    def test_after_a_restart_nothing_shrinks_for_a_window_but_it_may_grow(self):
        first = self.start_shop(10, SCALE, window_s=8)
        first.wait_steps(5)
        first.kill()
        self.demand["shop"] = 0
        second = self.start(None, SCALE)
        second.wait_steps(3)
        self.assertEqual(self.replicas("shop"), 10)
        self.assertGreater(second.metric('edgewise_requests_total{tenant="shop"}'), 300)
        self.demand["shop"] = 1000
        eventually(lambda: self.replicas("shop") == 12, "growth")
        second.wait_steps(1)  # a decision is logged after it is applied
        self.assertEqual({line["tenants"]["shop"]["want"]["min"]
                          for line in second.lines("decision")}, {10, 12})
        self.assertIn("DemandOutOfRange", second.codes())

    def test_without_apply_not_one_write_is_sent(self):
        methods = set()
        kubeconfig = self.proxy(lambda request, forward: methods.add(request.command) or forward())
        self.deploy("shop", 1)
        self.demand["shop"] = 30
        controller = self.start(plans.plan({"shop": plans.kpa()}, NODES, plans.reactive()),
                                kubeconfig=kubeconfig)
        eventually(lambda: any("drain" in line["power"] for line in controller.lines("decision")),
                   "a drain that it would order")
        self.assertEqual(controller.lines("decision")[-1]["tenants"]["shop"]["want"]["min"], 3)
        self.assertEqual((controller.get("/healthz"), controller.get("/readyz")), ("ok\n", "ok\n"))
        controller.stop()
        self.assertEqual((methods, self.hook_calls()), ({"GET"}, []))

    def test_it_gives_way_to_a_tool_that_keeps_resetting_the_count(self):
        controller = self.start_shop(3, SCALE)
        for _ in range(3):
            controller.wait_steps(3)
            self.assertEqual(self.hpa("shop")["minReplicas"], 3)
            self.api.patch(f"{HPAS}/shop", {"spec": {"minReplicas": 2}})
        controller.wait_for("Conflict")
        controller.wait_steps(3)
        self.assertEqual(self.hpa("shop")["minReplicas"], 2)
        self.assertIn("Conflict", self.kubectl("get", "events", "--field-selector=type=Warning"))

    def hpa_names(self):
        return [hpa["metadata"]["name"] for hpa in self.api.call("GET", HPAS)["items"]]

    def shrink_shop_under_an_added_hpa(self):
        controller = self.start_shop(5, SCALE)
        self.demand["shop"] = 20
        self.wait_ready("shop", 2)
        self.assertEqual(self.hpa_names(), ["shop"])
        return controller

    def test_without_the_hpa_that_it_added_it_scales_the_deployment(self):
        controller = self.shrink_shop_under_an_added_hpa()
        self.api.call("DELETE", f"{HPAS}/shop")
        self.demand["shop"] = 80
        self.wait_ready("shop", 8)
        self.assertEqual(self.hpa_names(), [])
        self.assertIn("NoHpa", controller.codes())
        controller.stop()
        self.restore()
        self.assertEqual(self.replicas("shop"), 5)

    def test_the_hpa_that_it_added_outlives_a_replace_and_makes_way_for_the_owners(self):
        controller = self.shrink_shop_under_an_added_hpa()
        self.kubectl("replace", "-f-", objects=[self.manifest("shop", 5)])
        controller.wait_steps(3)
        controller.stop()
        self.restore()
        self.assertEqual((self.replicas("shop"), self.hpa_names()), (5, []))

        self.start(None, SCALE).wait_for("HpaAdded")
        self.kubectl("autoscale", "deployment/shop", "--name=own", "--min=2", "--max=9")
        eventually(lambda: self.hpa_names() == ["own"], "only the owner's HPA")

    def test_a_behaviour_that_its_owner_applies_again_keeps_nothing_of_edgewises(self):
        self.deploy("shop", 2)
        self.add_hpa("shop", 2, 9)
        own = {"spec": {"behavior": {"scaleDown": {"policies": [
            {"type": "Pods", "value": 1, "periodSeconds": 60}]}}}}
        before = self.api.patch(f"{HPAS}/shop", own)["spec"]
        self.demand["shop"] = 20
        controller = self.start(plans.plan({"shop": plans.kpa()}, NODES), SCALE)
        controller.wait_steps(2)
        self.api.patch(f"{HPAS}/shop", own)
        controller.wait_for("Overwritten")
        controller.stop()
        self.restore()
        self.assertEqual(self.hpa("shop"), before)

    def test_the_documented_adoption_never_drops_a_replica(self):
        for side in ([], ["--server-side"]):
            name = f"shop{len(side)}"
            manifest = self.manifest(name, 6, "100m")
            self.kubectl("apply", *side, "-f-", objects=[manifest])
            del manifest["spec"]["replicas"]
            if side:
                handover = {**manifest, "spec": {"replicas": 6}}
                self.kubectl("apply", *side, "--field-manager=handover", "--validate=false", "-f-",
                             objects=[handover])
            else:
                self.kubectl("apply", "set-last-applied", "-f-", objects=[manifest])
            self.kubectl("apply", *side, "-f-", objects=[manifest])
            self.assertEqual(self.replicas(name), 6)
            self.demand[name] = 6 * plans.RATE_A_POD
        controller = self.start(plans.plan(dict.fromkeys(self.demand, plans.kpa()), NODES), SCALE)
        controller.wait_steps(6)
        self.assertEqual([self.replicas(name) for name in self.demand], [6, 6])
        self.assertEqual({tenant["replicas"] for line in controller.lines("decision")
                          for tenant in line["tenants"].values()}, {6})

    def test_a_loan_comes_back_to_its_owner(self):
        shares = {"owner": 8 / 12, "borrower": 4 / 12}
        lending = {"method": "lending", "settings": {"tenants": {
            name: {"pod_cores": 0.5, "share": share} for name, share in shares.items()}}}
        for name in shares:
            self.deploy(name, 1)
        self.demand = {"owner": 10, "borrower": 500}
        controller = self.start(
            plans.plan(dict.fromkeys(shares, plans.kpa()), NODES, share=lending), SCALE)
        self.wait_ready("borrower", 11)
        self.demand["owner"] = 80
        self.wait_ready("owner", 8)
        # The borrower is cut in the very step in which the owner asks.
        for line in controller.lines("decision"):
            self.assertLessEqual(sum(one["want"]["min"] for one in line["tenants"].values()), 12)

    def test_an_hpa_is_moved_and_never_fought_and_then_restored(self):
        memory = {"type": "Resource", "resource": {
            "name": "memory", "target": {"type": "Utilization", "averageUtilization": 90}}}
        for name in ("shop", "mail"):
            self.deploy(name, 2)
            self.add_hpa(name, 2, 9, memory)
        before = self.hpa("mail")
        self.demand["shop"] = 60
        paths = []
        kubeconfig = self.proxy(lambda request, forward: paths.append(request.path) or forward())
        controller = self.start(
            plans.plan({"shop": plans.kpa(), "mail": plans.tuned_hpa(40)}, NODES), SCALE,
            kubeconfig=kubeconfig)
        self.wait_ready("shop", 6)
        controller.wait_steps(2)
        self.assertEqual([metric["resource"]["target"]["averageUtilization"]
                          for metric in self.hpa("mail")["metrics"]], [90, 40])
        self.assertEqual([path for path in paths if "/deployments/" in path], [])
        self.assertEqual(sum("autoscalers/mail" in path for path in paths), 1)
        # The plan allows 12, but the HPA keeps its maximum.
        self.demand["shop"] = 120
        self.wait_ready("shop", 9)
        self.demand["shop"] = 60
        self.wait_ready("shop", 6)

        early = run("restore", "--kubeconfig", kubeconfig, "--namespace=web", "--lease=1s",
                    status=1)
        self.assertIn("stop `edgewise run` first", early.stderr)
        controller.stop()
        self.assertEqual([self.hpa("shop")[key] for key in ("minReplicas", "maxReplicas")], [6, 9])
        self.assertEqual(len(self.restore()["restored"]), 2)
        self.assertEqual(self.hpa("mail"), before)
        self.assertEqual(self.restore(), {"restored": [], "left": []})

    def test_of_two_copies_one_acts_and_the_other_takes_over(self):
        first = self.start_shop(2, SCALE)
        first.wait_steps(1)
        second = self.start(None, SCALE)
        first.wait_steps(LEASE_S + 2)
        self.assertEqual(second.lines("decision"), [])
        first.kill()
        standing_by = len(second.lines("standby"))
        self.demand["shop"] = 50
        self.wait_ready("shop", 5)
        # It logs a line a second while it stands by.
        self.assertLessEqual(len(second.lines("standby")) - standing_by, LEASE_S + 2)

    def test_a_pause_and_a_changed_plan_need_no_restart(self):
        controller = self.start_shop(2, SCALE)
        self.kubectl("annotate", "deployment/shop", "edgewise/paused=true")
        controller.wait_steps(2)
        self.demand["shop"] = 40
        controller.wait_steps(3)
        self.assertEqual((self.replicas("shop"), controller.reason("shop")), (2, "paused"))

        (self.folder / "plan.json").write_text("{")
        controller.wait_for("PlanRefused")
        self.kubectl("annotate", "deployment/shop", "edgewise/paused-")
        self.wait_ready("shop", 4)
        (self.folder / "plan.json").write_text(
            json.dumps(plans.plan({"shop": plans.static(7)}, NODES)))
        self.wait_ready("shop", 7)
        controller.kill()
        self.assertCountEqual(self.restore()["restored"], [
            "Deployment web/shop", "HorizontalPodAutoscaler web/shop, by deleting it"])
        self.assertEqual(self.replicas("shop"), 2)
