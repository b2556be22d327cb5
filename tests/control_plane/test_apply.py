"""`apply`, the manifests and `restore`, against a real control plane."""

import json
import subprocess

import yaml

import mixed_site
import plans
import round_trip
import small_site
from cluster_case import eventually
from generated_site import container
from live_case import DEPLOYMENTS, HPAS, NODES, LiveCase
from power_hook import set_ready
from program import PROGRAM, run, run_json

NAMES = ("mail", "shop")


class ApplyCase(LiveCase):
    def setUp(self):
        super().setUp()
        self.access = ["--kubeconfig", self.cluster.kubeconfig, "--namespace=web", "--lease=2s"]

    def deploy_both(self):
        for name in NAMES:
            self.deploy(name, 2)
            self.add_hpa(name, 2, 12, mixed_site.QUEUE_METRIC)
        return round_trip.settings_in(self.api)

    def write_plan(self, request_m=200, names=NAMES, scaler=None, **tenant):
        plan = plans.plan(dict.fromkeys(names, scaler or plans.tuned_hpa(150)), NODES)
        for name, settings in zip(names, plan["site"]["tenants"]):
            plan["policy"]["tenants"][name]["cpu_request_m"] = request_m
            settings.update({"replicas": {"min": 2, "max": 12}, **tenant})
        (self.folder / "plan.json").write_text(json.dumps(plan))
        return self.folder / "plan.json"

    def apply(self, plan, status=0):
        return run_json("apply", plan, *self.access, "--yes", status=status)

    def restore(self, *flags, status=0):
        return run_json("restore", *self.access, *flags, status=status)

    def template(self, name):
        return self.api.call("GET", f"{DEPLOYMENTS}/{name}")["spec"]["template"]["spec"]

    def request(self, name):
        return self.template(name)["containers"][0]["resources"]["requests"]["cpu"]

    def target(self, name):
        return self.hpa(name)["metrics"][-1]["resource"]["target"]

    def never_ready(self, name):
        self.kubectl("create", "configmap", "standin", f"--from-literal=startup.{name}=9999")

    def switch_off(self, node):
        mark = {"version": 1, "stage": "off", "since": 1, "failures": 0, "retry_at": 0,
                "replicas": {}}
        self.api.patch(f"/api/v1/nodes/{node}", {
            "metadata": {"annotations": {"edgewise/power": json.dumps(mark)}},
            "spec": {"unschedulable": True}})
        set_ready(self.api, node, False)

    def add_an_hpa_by_plan(self):
        self.deploy("shop", 3)
        self.apply(self.write_plan(names=["shop"], current={"replicas": 3}))

    def assert_refused(self, plan, reason):
        before = round_trip.settings_in(self.api)
        self.assertRegex(str(self.apply(plan, status=2)["problems"]), reason)
        self.assertEqual(round_trip.settings_in(self.api), before)


class Apply(ApplyCase):
    def test_it_shows_asks_and_changes_the_target_before_the_request(self):
        before, plan, writes = self.deploy_both(), self.write_plan(), []

        def watch(request, forward):
            if request.command != "GET" and "dryRun" not in request.path:
                writes.append((request.path.split("?")[0].split("/web/")[1], request.body))
            return forward()

        self.access[1] = self.proxy(watch)
        shown = run("apply", plan, *self.access, "--dry-run").stdout
        self.assertIn("CPU request of app: 500m -> 200m", shown)
        self.assertIn("80% of the request -> 300m a pod", shown)
        run("apply", plan, *self.access, input="n\n", status=2)
        run("apply", plan, *self.access, stdin=subprocess.DEVNULL, status=2)
        self.assertEqual(writes, [])

        self.assertIn("new pods are ready", run("apply", plan, *self.access, input="y\n").stderr)
        self.assertEqual([path for path, body in writes if b'"/spec/' in body], [
            "horizontalpodautoscalers/mail", "deployments/mail",
            "horizontalpodautoscalers/shop", "deployments/shop"])
        self.assertEqual(self.hpa("shop")["metrics"][0]["type"], "External")
        self.assertEqual(self.apply(plan)["outcome"], "nothing to do")
        self.assertEqual(len(self.kubectl("get", "replicasets", "-oname").split()), 4)
        self.restore()
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_a_kill_after_any_write_is_finished_by_the_next_run(self):
        before, plan, running = self.deploy_both(), self.write_plan(), []

        def kill_after(request, forward):
            reply = forward()
            if request.command == "PATCH" and "dryRun" not in request.path:
                running[-1].kill()
            return reply

        access = ["--kubeconfig", self.proxy(kill_after), "--namespace=web", "--lease=1s"]
        while not running or running[-1].wait(120) < 0:
            for name in NAMES:
                self.assertTrue(self.request(name) == "500m" or "averageValue" in self.target(name))
            running.append(subprocess.Popen([PROGRAM, "apply", plan, *access, "--yes"],
                                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.assertEqual((running[-1].returncode, len(running)), (0, 9))
        self.assertEqual([self.request(name) for name in NAMES], ["200m", "200m"])
        self.assertEqual(len(self.kubectl("get", "replicasets", "-oname").split()), 4)
        self.restore()
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_a_rollout_that_fails_puts_everything_back_to_the_last_plan(self):
        self.deploy_both()
        self.apply(self.write_plan(300))
        self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"progressDeadlineSeconds": 4}})
        self.never_ready("shop")
        before = round_trip.settings_in(self.api)
        failed = self.apply(self.write_plan(200), status=1)
        self.assertRegex(failed["problems"][0], "Deployment web/shop: it did not become ready")
        self.assertEqual((round_trip.settings_in(self.api), failed["left"]), (before, []))

    def test_a_later_plan_raises_what_an_earlier_one_lowered(self):
        before = self.deploy_both()
        self.apply(self.write_plan(200))
        self.apply(self.write_plan(500, names=["shop"], scaler=plans.tuned_hpa(70)))
        self.assertEqual([self.request(name) for name in NAMES], ["500m", "500m"])
        self.assertEqual([self.target(name)["averageUtilization"] for name in NAMES], [80, 70])
        self.assertEqual(self.restore()["restored"], ["HorizontalPodAutoscaler web/shop"])
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_an_added_hpa_goes_again_and_the_count_comes_back(self):
        self.deploy("shop", 3)
        before = round_trip.settings_in(self.api)
        self.apply(self.write_plan(names=["shop"], current={"replicas": 3}))
        self.kubectl("create", "configmap", "standin", "--from-literal=cpu.shop=1500m")
        eventually(lambda: self.replicas("shop") == 5, "growth under the new HPA")
        self.kubectl("delete", "configmap/standin")
        self.restore()
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_what_would_do_harm_is_refused_with_nothing_changed(self):
        self.deploy_both()
        plan = self.write_plan()

        def change_shop(**pod):
            self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"template": {"spec": pod}}})
            round_trip.settle(self.api)

        change_shop(containers=[container("app", "600m")])
        self.assert_refused(plan, "request 600m of CPU, and not the 500m")
        change_shop(containers=[{**container("app"), "resources": {
            "requests": {"cpu": "500m"}, "limits": {"cpu": "500m", "memory": "64Mi"}}}])
        self.assert_refused(plan, "no longer be Guaranteed; set tenants.shop.pod.min_cpu_request")
        change_shop(containers=[container("app", "500m")], volumes=[{"name": "d", "emptyDir": {}}])
        self.assert_refused(plan, "erase local data")
        change_shop(volumes=None)
        all_at_once = {"rollingUpdate": {"maxUnavailable": 2}}
        self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"strategy": all_at_once}})
        self.assert_refused(plan, "a restart would take it down")
        self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"strategy": None}})

        self.api.patch(f"{HPAS}/shop", {"spec": {"maxReplicas": 5}})
        self.assert_refused(plan, "allows 5 replicas")
        self.api.patch(f"{HPAS}/shop", {"spec": {"maxReplicas": 12}, "metadata": {
            "labels": {"app.kubernetes.io/managed-by": "keda-operator"}}})
        self.assert_refused(self.write_plan(500), "belongs to KEDA")
        self.api.patch(f"{HPAS}/shop", {"metadata": {"labels": {
            "app.kubernetes.io/managed-by": None, "kustomize.toolkit.fluxcd.io/name": "apps"}}})
        self.assert_refused(self.write_plan(), "Flux holds it.*manifests/")
        self.api.patch(f"{HPAS}/shop", {"metadata": {"labels": None}})

        self.kubectl("apply", "-f-", objects=[{
            "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "least"},
            "spec": {"limits": [{"type": "Container", "min": {"cpu": "250m"}}]}}])
        self.assert_refused(plan, "would be refused .*minimum cpu usage")
        self.kubectl("delete", "limitrange/least")
        self.kubectl("delete", "deployment/mail")
        self.assert_refused(plan, "web/mail: the cluster has none")

    def test_a_raise_is_refused_if_its_pods_would_be_or_have_no_place(self):
        for node in NODES[1:]:
            self.switch_off(node)
        self.deploy("shop", 2)
        self.add_hpa("shop", 2, 12)
        self.apply(self.write_plan(names=["shop"]))
        plan = self.write_plan(500, names=["shop"])
        self.kubectl("apply", "-f-", objects=[{
            "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "most"},
            "spec": {"limits": [{"type": "Container", "max": {"cpu": "400m"}}]}}])
        self.assert_refused(plan, "a pod of its new template would be refused")
        self.kubectl("delete", "limitrange/most")
        self.deploy("mail", 2)
        self.assert_refused(plan, "no place while servers are off")
        self.kubectl("scale", "deployment/mail", "--replicas=1")
        round_trip.settle(self.api)
        self.assertEqual(self.apply(plan)["outcome"], "applied")

    def test_a_target_in_millicores_is_not_restated_as_a_percentage(self):
        self.deploy_both()
        target = {"type": "AverageValue", "averageValue": "402m"}
        self.api.patch(f"{HPAS}/shop", {"spec": {"metrics": [
            {"type": "Resource", "resource": {"name": "cpu", "target": target}}]}})
        self.apply(self.write_plan(500, scaler=plans.tuned_hpa(80)))
        self.assertEqual(self.target("shop"), target)
        self.apply(self.write_plan(500, scaler=plans.tuned_hpa(82)))
        self.assertEqual(self.target("shop")["averageUtilization"], 82)

    def test_an_object_that_is_not_understood_stops_nothing_else(self):
        self.deploy_both()
        self.kubectl("annotate", "hpa/mail", "edgewise/applied={")
        self.assertRegex(str(self.apply(self.write_plan())["warnings"]), "web/mail .*left alone")
        self.assertEqual([self.request(name) for name in NAMES], ["500m", "200m"])

    def plan_from_init(self):
        (self.folder / "demand.csv").write_text("timestamp,requests\n" + "".join(
            f"{1709510400 + 60 * minute},{count}\n"
            for minute, count in enumerate(small_site.light_demand(["shop"])["shop"])))
        run("init", *self.access[:2], "--demand", f"shop={self.folder}/demand.csv",
            "-o", self.folder)
        site = self.folder / "site.yaml"
        site.write_text(site.read_text().replace("FILL_IN", "50W"))
        run("plan", site, "-o", self.folder, "--scale=tuned-hpa", "--overcommit=searched",
            "--power=always-on", "--set=tenants.shop.pod.min_cpu_request=150m")
        return self.folder / "plan.json"

    def test_only_a_change_since_init_that_matters_is_refused(self):
        self.deploy("shop", 2)
        self.add_hpa("shop", 2, 12)
        plan = self.plan_from_init()
        for path, change, undo in (
            (DEPLOYMENTS, {"template": {"spec": {"nodeSelector": {"kubernetes.io/hostname": "x"}}}},
             {"template": {"spec": {"nodeSelector": None}}}),
            (HPAS, {"minReplicas": 1}, {"minReplicas": 2}),
        ):
            self.api.patch(f"{path}/shop", {"spec": change})
            self.assert_refused(plan, "changed since `init`")
            self.api.patch(f"{path}/shop", {"spec": undo})
        self.kubectl("set", "image", "deployment/shop", "app=newer")
        self.kubectl("rollout", "status", "deployment/shop")
        self.assertEqual(self.apply(plan)["outcome"], "applied")

    def test_the_component_makes_the_changes_that_apply_would(self):
        owned = [self.manifest("shop", 2), mixed_site.hpa(
            "shop", 2, 12, mixed_site.QUEUE_METRIC, mixed_site.cpu_metric())]
        owned[0]["spec"]["template"]["spec"]["containers"].insert(0, container("proxy", "100m"))
        self.kubectl("apply", "-f-", objects=owned)
        self.wait_ready("shop", 2)
        plan = self.plan_from_init()
        self.apply(plan)
        applied = self.template("shop"), self.hpa("shop")
        self.restore()

        (self.folder / "base.yaml").write_text(yaml.safe_dump_all(owned))
        (self.folder / "kustomization.yaml").write_text(yaml.safe_dump(
            {"namespace": "web", "resources": ["base.yaml"], "components": ["manifests"]}))
        self.kubectl("apply", "-k", self.folder)
        self.assertEqual((self.template("shop"), self.hpa("shop")), applied)
        self.kubectl("rollout", "status", "deployment/shop")
        self.assertEqual(self.apply(plan)["outcome"], "nothing to do")
        self.assertRegex(str(self.restore(status=3)["left"]), "take that component out")
        self.assertEqual((self.template("shop"), self.hpa("shop")), applied)


class Restore(ApplyCase):
    def test_a_field_that_its_owner_has_changed_since_stays_and_is_named(self):
        self.deploy_both()
        plan = self.write_plan(scaler=plans.kpa())
        self.apply(plan)
        self.demand = dict.fromkeys(NAMES, 40)
        controller = self.start(None, "--apply=scale")
        self.wait_ready("shop", 4)
        controller.stop()
        self.api.patch(f"{HPAS}/shop", {"spec": {"minReplicas": 3, "maxReplicas": 20}})
        self.kubectl("set", "resources", "deployment/mail", "--requests=cpu=350m")
        self.assertEqual(self.restore()["kept"], [
            "Deployment web/mail: cpu/app", "HorizontalPodAutoscaler web/shop: minReplicas"])
        self.assertEqual([self.request(name) for name in NAMES], ["350m", "500m"])
        self.assertEqual([[self.hpa(name)[key] for key in ("minReplicas", "maxReplicas")]
                          for name in NAMES], [[2, 12], [3, 20]])
        self.assertNotIn("edgewise/", self.kubectl("get", "deployments,replicasets,hpa", "-oyaml"))

    def test_no_request_is_raised_until_every_server_is_on(self):
        self.deploy_both()
        self.apply(self.write_plan())
        self.switch_off("node-2")
        self.assertRegex(str(self.restore(status=3)["left"]), "stay low while node-2 is not on")
        self.assertEqual((self.request("shop"), self.target("shop")["averageValue"]),
                         ("200m", "300m"))

        (self.folder / "hook.mode").write_text("ignore all")
        command = [PROGRAM, "restore", *self.access, "--power-hook", self.hook]
        pipes = {"stderr": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(command, **pipes) as killed:
            self.assertIn("Waiting for node-2", killed.stderr.readline())
            killed.kill()
        with subprocess.Popen(command, **pipes) as late:
            self.assertIn("Waiting for node-2", late.stderr.readline())
            self.assertEqual([self.request(name) for name in NAMES], ["200m", "200m"])
            set_ready(self.api, "node-2", True)
            late.stderr.read()
        self.assertEqual((late.returncode, self.request("shop")), (0, "500m"))

    def test_a_percentage_waits_for_a_rollout_that_has_made_no_pod(self):
        before = self.deploy_both()
        self.apply(self.write_plan(names=["shop"]))
        self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"paused": True}})
        for _ in range(2):
            left = self.restore(status=3)["left"]
            self.assertRegex(str(left), "paused.*web/shop: it waits for")
            self.assertIn("averageValue", self.target("shop"))
        self.api.patch(f"{DEPLOYMENTS}/shop", {"spec": {"paused": None}})
        self.restore()
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_the_owner_can_apply_server_side_again(self):
        owned = [self.manifest("shop", 2), mixed_site.hpa("shop", 2, 12, mixed_site.cpu_metric())]
        self.kubectl("apply", "--server-side", "-f-", objects=owned)
        self.wait_ready("shop", 2)
        self.apply(self.write_plan(names=["shop"]))
        self.restore()
        owned[0]["spec"]["template"]["spec"]["containers"] = [container("app", "600m")]
        owned[1]["spec"]["metrics"].append(mixed_site.QUEUE_METRIC)
        self.kubectl("apply", "--server-side", "-f-", objects=owned)
        self.assertEqual(self.request("shop"), "600m")

    def test_it_warns_if_the_pods_that_come_back_are_refused(self):
        self.deploy("shop", 1)
        record = {"version": 2, "original": {"replicas": 3}, "written": {"replicas": 1}}
        self.kubectl("annotate", "deployment/shop", f"edgewise/original={json.dumps(record)}")
        self.kubectl("apply", "-f-", objects=[{
            "apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "most"},
            "spec": {"limits": [{"type": "Container", "max": {"cpu": "400m"}}]}}])
        self.assertIn("a new one is refused", run("restore", *self.access).stderr)

    def test_a_target_stays_while_git_has_the_request_low(self):
        self.deploy_both()
        self.apply(self.write_plan(names=["shop"]))
        metadata = self.api.call("GET", f"{DEPLOYMENTS}/shop")["metadata"]
        record = {**json.loads(metadata["annotations"]["edgewise/applied"]), "in_git": True}
        self.kubectl("annotate", "--overwrite", "deployment/shop",
                     f"edgewise/applied={json.dumps(record)}")
        self.assertRegex(str(self.restore(status=3)["left"]), "its target stays while Git")
        self.assertIn("averageValue", self.target("shop"))

    def test_an_added_hpa_stays_once_its_owner_has_added_a_metric(self):
        self.add_an_hpa_by_plan()
        metrics = [*self.hpa("shop")["metrics"], mixed_site.QUEUE_METRIC]
        self.api.patch(f"{HPAS}/shop", {"spec": {"metrics": metrics}})
        self.assertEqual(self.restore()["kept"],
                         ["HorizontalPodAutoscaler web/shop: metrics, and so the whole HPA"])
        self.assertEqual(len(self.hpa("shop")["metrics"]), 2)

    def test_a_service_that_its_owner_has_stopped_stays_so(self):
        self.add_an_hpa_by_plan()
        self.kubectl("scale", "deployment/shop", "--replicas=0")
        self.assertEqual(self.restore()["kept"], ["Deployment web/shop: replicas"])
        self.assertEqual((self.replicas("shop"), self.request("shop")), (0, "500m"))

    def test_a_kill_after_any_write_still_brings_the_count_back(self):
        self.add_an_hpa_by_plan()
        self.kubectl("create", "configmap", "standin", "--from-literal=cpu.shop=1500m")
        eventually(lambda: self.replicas("shop") == 5, "growth under the new HPA")
        running = []

        def kill_after(request, forward):
            reply = forward()
            if request.command != "GET" and request.path.startswith((DEPLOYMENTS, HPAS)):
                running[-1].kill()
            return reply

        access = ["--kubeconfig", self.proxy(kill_after), "--namespace=web", "--lease=1s"]
        while not running or running[-1].wait(120) < 0:
            running.append(subprocess.Popen([PROGRAM, "restore", *access],
                                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        self.assertEqual((running[-1].returncode, len(running)), (0, 5))
        self.assertEqual((self.replicas("shop"), self.request("shop")), (3, "500m"))

    def test_a_record_of_the_first_release_is_put_back(self):
        before = self.deploy_both()
        spec = {key: value for key, value in self.hpa("shop").items() if key != "scaleTargetRef"}
        self.api.patch(f"{HPAS}/shop", {
            "spec": {"minReplicas": 3, "maxReplicas": 3,
                     "behavior": {"scaleUp": {"selectPolicy": "Min"}}},
            "metadata": {"annotations": {"edgewise/original": json.dumps(
                {"version": 1, "stored": 1.7e9, "spec": spec})}}})
        self.restore()
        self.assertEqual(round_trip.settings_in(self.api), before)

    def test_of_the_first_releases_manifests_it_removes_only_what_is_safe(self):
        name = "edgewise.web.shop"
        scope = {"scopeName": "PriorityClass", "operator": "In", "values": [name]}
        self.kubectl("apply", "-f-", objects=[
            {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass",
             "metadata": {"name": name}, "value": 1, "preemptionPolicy": "Never"},
            {"apiVersion": "v1", "kind": "ResourceQuota",
             "metadata": {"name": name, "annotations": {"edgewise/most-pods": "12"}},
             "spec": {"hard": {"pods": "24"}, "scopeSelector": {"matchExpressions": [scope]}}}])
        self.deploy("shop", 2, "10m", priorityClassName=name)
        self.add_hpa("shop", 2, 400)
        before = self.template("shop"), self.hpa("shop")
        first = self.restore(status=3)
        self.assertEqual(first["restored"], [f"ResourceQuota web/{name}, by deleting it"])
        self.assertEqual([line.split(":")[0] for line in first["left"]], [
            "Deployment web/shop", f"PriorityClass {name}", "HorizontalPodAutoscaler web/shop"])
        self.assertEqual((self.template("shop"), self.hpa("shop")), before)

        self.api.patch(f"{DEPLOYMENTS}/shop",
                       {"spec": {"template": {"spec": {"priorityClassName": None}}}})
        self.kubectl("rollout", "status", "deployment/shop")
        self.assertEqual(self.restore(status=3)["restored"],
                         [f"PriorityClass {name}, by deleting it"])
        self.assertEqual(self.restore(), {"restored": [], "left": []})
