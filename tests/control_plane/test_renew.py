"""`renew`, `plans`, `rollback` and `apply` beside a controller that follows the kept plans."""

import base64
import gzip
import json
import random
import subprocess

import yaml

import plans
import round_trip
import servers
import small_site
from cluster_case import eventually
from generated_site import service
from live_case import DEPLOYMENTS, NODES, LiveCase
from power_hook import set_ready
from program import PROGRAM, run, run_json

CONFIG_MAPS = "/api/v1/namespaces/web/configmaps"
EVENTS = "/api/v1/namespaces/web/events"
QUICK = ["--scale=tuned-hpa", "--power=reactive", "--share=preemptive"]


def name_the_nodes(site):
    del site["servers"][0]["count"]
    site["servers"][0]["nodes"] = NODES


class RenewCase(LiveCase):
    """The given plan keeps twelve pods and every server on, so a fitted one beats it."""

    def setUp(self):
        super().setUp()
        self.addCleanup(self.api.call, "DELETE", EVENTS)
        self.access = ["--kubeconfig", self.cluster.kubeconfig, "--namespace=web"]
        self.deploy("shop", 2)
        self.add_hpa("shop", 1, 12)
        self.site = small_site.write_light_site(self.folder / "site", ["shop"])
        self.given = self.folder / "plan.json"
        self.given.write_text(json.dumps(plans.plan({"shop": plans.static(12)}, NODES)))
        self.edit_site(name_the_nodes,
                       replicas={"min": 1, "max": 12}, current={"hpa": {"target": "80%"}},
                       kubernetes={"namespace": "web", "hpa": "shop"},
                       queries={key: f'{key}{{tenant="shop"}}'
                                for key in ("arrivals", "lost", "late")})

    def edit_site(self, change=lambda _: None, **tenant):
        site = yaml.safe_load(self.site.read_text())
        change(site)
        site["tenants"][0].update(tenant)
        self.site.write_text(json.dumps(site))

    def renewal(self, *flags):
        return ["renew", self.site, "--plan", self.given, "--no-update", *QUICK, "--lease=1s",
                "--prometheus", self.prometheus, *(flags or self.access)]

    def renew(self, *flags):
        return run_json(*self.renewal(*self.access, *flags))

    def watch(self):
        controller = self.start(None, "--renewals", "--publish-status")
        controller.wait_steps(1)
        eventually(lambda: "edgewise-status" in self.config_maps(), "a status")
        return controller

    def plan_of(self, controller):
        return eventually(lambda: json.loads(controller.get("/why")).get("plan"), "a plan")

    def plan_after_a_restart(self):
        """A fitted plan steps once a minute, so a new copy is asked what it runs."""
        for controller in self.controllers:
            controller.stop()
        return self.plan_of(self.watch())

    def states(self):
        return {plan["number"]: plan["state"] for plan in run_json("plans", *self.access)["plans"]}

    def config_maps(self):
        return {one["metadata"]["name"]: one for one in self.api.call("GET", CONFIG_MAPS)["items"]}

    def events(self, reason):
        return [event for event in self.api.call("GET", EVENTS)["items"]
                if event["reason"] == reason and event["involvedObject"]["kind"] == "ConfigMap"]

    def settings(self):
        template = self.api.call("GET", f"{DEPLOYMENTS}/shop")["spec"]["template"]
        return template, self.hpa("shop")

    def request(self):
        template, _ = self.settings()
        return template["spec"]["containers"][0]["resources"]["requests"]["cpu"]

    def write_plan(self, path, request_m, target=150):
        plan = plans.plan({"shop": plans.tuned_hpa(target)}, NODES)
        plan["policy"]["tenants"]["shop"]["cpu_request_m"] = request_m
        path.write_text(json.dumps(plan))
        return path

    def apply(self, plan, status=0):
        return run_json("apply", plan, *self.access, "--lease=2s", "--yes", status=status)

    def kill_at(self, is_the_moment, arguments):
        """Runs the command through a proxy, which kills it in place of passing that request on."""
        def intercept(request, forward):
            if is_the_moment(request):
                process.kill()
                return None, b""
            return forward()

        kubeconfig = self.proxy(intercept)
        process = subprocess.Popen(
            [PROGRAM, *map(str, arguments), "--kubeconfig", kubeconfig, "--namespace=web"])
        self.assertEqual(process.wait(300), -9)


def index_in(request):
    is_index = request.command == "PUT" and "/edgewise-plans?" in request.path
    return json.loads(json.loads(request.body)["data"]["index.json"]) if is_index else {}


class Renew(RenewCase):
    def test_a_better_plan_takes_over_and_one_command_goes_back(self):
        self.kubectl("create", "configmap", "release")
        before = self.settings()
        controller = self.watch()
        given = self.plan_of(controller)
        told = self.renew("--owner=release")
        self.assertEqual(told["outcome"], "takes over")
        self.assertLess(told["new"]["energy_kwh"], told["running"]["energy_kwh"])
        controller.wait_for("PlanChanged")
        renewed = self.plan_after_a_restart()
        self.assertNotEqual(renewed, given)
        self.assertEqual(self.states(), {1: "ran", 2: "running"})
        self.assertEqual(len(self.events("PlanRenewed")), 1)
        (owner,) = self.config_maps()["edgewise-plans"]["metadata"]["ownerReferences"]
        self.assertEqual(owner["name"], "release")

        run("plans", "2", "-o", self.folder / "fetched", *self.access)
        self.assertIn("keeps the CPU requests", (self.folder / "fetched/report.html").read_text())
        self.assertTrue((self.folder / "fetched/manifests/kustomization.yaml").exists())
        self.assertIn("judged a plan already", self.renew()["why"])

        run("rollback", *self.access)
        self.assertEqual(self.plan_after_a_restart(), given)
        self.assertEqual(self.settings(), before)
        self.assertIn("keeps no plan", run("rollback", *self.access, status=2).stderr)

        # Four days later, a plan that is just as much better must wait.
        demand = small_site.light_demand(["shop"])
        small_site.write_site(self.folder / "later", {"shop": 2 * demand["shop"]})
        self.edit_site(demand={"file": "../later/shop.csv"})
        self.assertIn("rolled a plan back", self.renew()["why"])
        eventually(lambda: "PlanWaits" in self.controllers[-1].problems(), "a problem")
        self.assertEqual(self.plan_of(self.controllers[-1]), given)

    def test_a_plan_that_the_operator_gives_runs_and_a_damaged_one_does_not(self):
        self.renew()
        renewed = self.plan_after_a_restart()
        text = self.given.read_text()
        self.write_plan(self.given, 500)
        self.assertNotEqual(self.plan_after_a_restart(), renewed)
        eventually(lambda: self.states() == {1: "ran", 2: "ran"}, "no kept plan that runs")

        self.given.write_text(text)
        self.api.patch(f"{CONFIG_MAPS}/edgewise-plans-2", {
            "binaryData": {"plan.json.gz": base64.b64encode(b"cut short").decode()}})
        self.assertNotEqual(self.plan_after_a_restart(), renewed)
        self.assertIn("damaged", self.controllers[-1].problems()["PlanRefused"])

    def test_it_keeps_the_running_plans_choices_and_spares_its_held_out_days(self):
        self.edit_site(lambda site: site.update(price_per_kwh=0.25))
        run("plan", self.site, "-o", self.folder / "first", *QUICK, "--objective=cost",
            "--no-advice")

        def renew(*flags):
            told = run_json("renew", self.site, "--plan", self.folder / "first/plan.json",
                            "--no-cluster", "-o", self.folder / "next", *flags)
            return told["why"], json.loads((self.folder / "next/plan.json").read_text())

        chosen = {"objective": "cost", "scale": ["tuned-hpa"], "power": ["reactive"],
                  "share": ["preemptive"]}
        why, plan = renew()
        self.assertIn("judged a plan already", why)
        self.assertEqual(plan["search"], chosen)
        self.assertEqual(plan["policy"]["tenants"]["shop"]["method"], "tuned-hpa")
        _, plan = renew("--scale=static", "--objective=energy")
        self.assertEqual(plan["search"], {**chosen, "scale": ["static"], "objective": "energy"})
        self.assertEqual(plan["policy"]["tenants"]["shop"]["method"], "static")

    def test_a_plan_of_three_days_does_not_replace_one_of_ten(self):
        plan = json.loads(self.given.read_text())
        plan["fitted"]["start"] = "2024-02-26T01:00:00Z"
        self.given.write_text(json.dumps(plan))
        self.assertRegex(self.renew()["why"], "^it was fitted on less than a week")

    def test_a_plan_waits_if_the_controller_is_given_another_meanwhile(self):
        def follows():
            return self.config_maps()["edgewise-status"]["data"]["follows"]

        def upgrade_once_it_has_begun(request, forward):
            if request.path.startswith("/api/v1/nodes") and follows() == first:
                self.write_plan(self.given, 500)
                eventually(lambda: follows() != first, "the other plan at work")
            return forward()

        self.watch()
        first = follows()
        told = run_json(*self.renewal("--kubeconfig", self.proxy(upgrade_once_it_has_begun),
                                      "--namespace=web"))
        self.assertEqual(told["outcome"], "waits")
        self.assertIn("has been given another plan", told["why"])
        self.assertEqual(self.events("PlanRenewed"), [])

    def test_a_plan_that_counts_on_a_dead_server_waits(self):
        set_ready(self.api, "node-2", False)
        self.assertIn("it counts on node-2, which is down", self.renew()["why"])

    def test_a_plan_that_changes_a_pod_waits_for_apply(self):
        controller = self.watch()
        given = self.plan_of(controller)
        told = self.renew("--new-requests", "--overcommit=normal",
                          "--set=tenants.shop.replicas.min=8")
        self.assertRegex(told["why"], r"changes the CPU request of shop \(500m to")
        eventually(lambda: "PlanWaits" in controller.problems(), "a problem")
        self.assertEqual([event["type"] for event in self.events("PlanWaits")], ["Warning"])
        self.assertEqual((self.plan_of(controller), self.request()), (given, "500m"))

        run("plans", "2", "-o", self.folder / "fetched", *self.access)
        self.assertTrue(self.apply(self.folder / "fetched/plan.json")["changes_the_running_plan"])
        controller.wait_for("PlanChanged")
        self.assertNotEqual(self.request(), "500m")
        self.assertEqual(self.states(), {1: "ran", 2: "running"})

    def test_a_renewed_plan_keeps_the_applied_requests_and_restore_still_undoes_all(self):
        before = self.settings()
        self.apply(self.write_plan(self.given, 400, target=5))
        controller = self.start(None, "--renewals", "--apply=scale")
        controller.wait_steps(1)
        self.assertEqual(self.renew("-o", self.folder / "out")["outcome"], "takes over")
        planned = json.loads((self.folder / "out/plan.json").read_text())
        shop = planned["policy"]["tenants"]["shop"]
        self.assertEqual((shop["cpu_request_m"], self.request()), (400, "400m"))
        target = {"type": "AverageValue",
                  "averageValue": f"{4 * shop['settings']['target_percent']}m"}
        eventually(lambda: self.hpa("shop")["metrics"][0]["resource"]["target"] == target,
                   "the new plan's target")
        controller.stop()
        run("restore", *self.access, "--lease=2s")
        self.assertEqual(self.settings(), before)

    def test_settings_that_only_apply_can_take_back_make_a_plan_wait(self):
        self.apply(self.given)
        self.assertIn("take an earlier plan's settings off web/shop",
                      self.renew("--set=tenants.shop.scale=keep",
                                 "--set=tenants.shop.replicas.min=6")["why"])

    def test_a_controller_that_only_watches_cannot_replace_applied_settings(self):
        self.apply(self.write_plan(self.given, 500, target=5))
        self.watch()
        self.assertIn("the controller may not write", self.renew()["why"])

    def test_it_plans_an_updated_copy_and_goes_on_from_that_next_time(self):
        self.kubectl("apply", "-f-", objects=[service("shop", "shop"), service("mail", "mail")])
        deployments = [self.manifest(name, 2) for name in ("shop", "mail")]
        for deployment in deployments:
            deployment["metadata"]["namespace"] = "web"
        port = self.enterContext(servers.prometheus(
            self.folder / "prometheus", round_trip.samples_for(deployments, mean_rate=0.2)))
        round_trip.write_site(self.folder, self.access[:2], f"http://{servers.HOST}:{port}")
        site = self.folder / "site.yaml"
        written = site.read_text().replace(
            "\nprometheus:\n", "\nprometheus:\n  headers: {X-Scope-OrgID: shop}\n")
        site.write_text(written)
        self.deploy("mail", 2)

        def renewed_site():
            number = run_json("renew", site, "--plan", self.given, *QUICK, *self.access)["number"]
            run("plans", number, "-o", self.folder / "fetched", *self.access)
            return (self.folder / "fetched/updated-site.yaml").read_text()

        first = renewed_site()
        self.assertEqual([one["name"] for one in yaml.safe_load(first)["tenants"]],
                         ["shop", "mail"])
        self.assertIn("X-Scope-OrgID", first)
        self.assertEqual(site.read_text(), written)
        marked = gzip.compress(f"# last week's\n{first}".encode())
        self.api.patch(f"{CONFIG_MAPS}/edgewise-plans-2-site", {
            "binaryData": {"updated-site.yaml.gz": base64.b64encode(marked).decode()}})
        self.assertIn("# last week's", renewed_site())
        site.write_text("# edited\n" + written)
        self.assertTrue(renewed_site().startswith("# edited\n"))
        site.write_text(written.replace("X-Scope-OrgID", "X-Key"))
        self.assertIn("the site file is not kept",
                      run("renew", site, "--plan", self.given, *QUICK, *self.access).stderr)
        self.assertNotIn("updated-site.yaml.gz",
                         self.config_maps()["edgewise-plans-5-site"]["binaryData"])

    def assert_reported(self, controller, given, cause):
        eventually(lambda: cause in controller.problems().get("RenewalFailed", ""), cause)
        self.assertEqual(self.plan_of(controller), given)
        self.assertEqual(self.states(), {1: "running"})

    def test_each_failure_leaves_the_running_plan_alone_and_is_reported(self):
        controller = self.watch()
        given = self.plan_of(controller)
        text = self.site.read_text()

        self.edit_site(pod={"cpu_request": 3, "memory": "128Mi"})
        run(*self.renewal(), status=(1, 2))
        self.assert_reported(controller, given, "shop")

        self.site.write_text(text)
        self.edit_site(demand={"query": 'arrivals{tenant="shop"}'})
        down = f"http://{servers.HOST}:{servers.free_port()}"
        run(*[down if part == self.prometheus else part for part in self.renewal()], status=(1, 2))
        self.assert_reported(controller, given, "does not answer")

        self.site.write_text(text)
        noise = base64.b32encode(random.Random(1).randbytes(1_100_000)).decode()
        self.edit_site(queries={"arrivals": noise, "lost": "lost", "late": "late"})
        run(*self.renewal(), status=1)
        self.assert_reported(controller, given, "too large to keep")
        self.assertEqual(len(self.events("RenewalFailed")), 3)

        self.site.write_text(text)
        self.kill_at(lambda request: index_in(request).get("running", 0) > 1,
                     self.renewal("--threads=2"))
        self.assertIn("edgewise-plans-2-report", self.config_maps())
        self.assert_reported(controller, given, "it was killed")

        self.assertEqual(self.renew()["outcome"], "takes over")
        self.assertIn("was killed", "".join(
            event["message"] for event in self.events("RenewalFailed")))
        self.assertNotIn("edgewise-plans-2", self.config_maps())
        self.assertEqual(run_json("plans", *self.access)["problems"], [])

    def start_acting(self):
        self.write_plan(self.given, 500, target=70)
        self.kubectl("create", "configmap", "release", f"--from-file={self.given}")
        self.controller = self.start(None, "--renewals", "--apply=scale")
        eventually(lambda: "edgewise-status" in self.config_maps(), "a status")
        self.first = self.plan_of(self.controller)
        self.lower = self.write_plan(self.folder / "lower.json", 200)

    def test_it_borrows_the_lease_and_rollback_undoes_the_change_to_the_pods(self):
        self.start_acting()
        self.apply(self.lower)
        self.assertEqual(self.request(), "200m")
        eventually(lambda: self.plan_of(self.controller) != self.first, "the applied plan")
        self.assertEqual(self.apply(self.lower)["outcome"], "nothing to do")

        run("rollback", *self.access, "--lease=2s", "--yes")
        self.assertEqual(self.request(), "500m")
        eventually(lambda: self.plan_of(self.controller) == self.first, "the first plan")
        self.controller.wait_steps(1)

    def test_it_restarts_no_pod_while_servers_are_off_and_its_remedy_works(self):
        self.given.write_text(json.dumps(
            plans.plan({"shop": plans.static(2)}, NODES, plans.reactive(), min_servers=2)))
        controller = self.start(None, "--renewals", "--apply=scale,power")
        eventually(lambda: "off" in map(controller.state, NODES), "a server off")
        lower = self.write_plan(self.folder / "lower.json", 200)
        (problem,) = self.apply(lower, status=2)["problems"]
        self.assertIn("nothing would start the servers", problem)
        self.assertEqual(self.request(), "500m")

        controller.stop()
        controller = self.start(None, "--renewals", "--apply=scale")
        controller.wait_steps(1)
        run("restore", "--take-over", "--servers-only", "--power-hook", self.hook, *self.access,
            "--lease=2s")
        controller.wait_steps(4)
        self.apply(lower)
        self.assertEqual(self.request(), "200m")

    def test_if_it_dies_the_old_plan_runs_on_and_it_can_be_run_again(self):
        self.start_acting()
        self.kill_at(lambda request: index_in(request).get("running", 0) > 1,
                     ["apply", self.lower, "--lease=2s", "--yes"])
        self.controller.wait_steps(2)
        self.assertEqual(self.plan_of(self.controller), self.first)
        self.assertIn("has not finished", self.controller.problems()["PlanWaits"])
        self.apply(self.lower)
        eventually(lambda: self.plan_of(self.controller) != self.first, "the applied plan")
        eventually(lambda: "PlanWaits" not in self.controller.problems(), "no problem")
