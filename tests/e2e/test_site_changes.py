"""Remedies and advice: each is followed, and must give the figures that it promised."""

import json
import re
import shlex
import subprocess
import urllib.parse

import jsonschema
import yaml

import servers
from program import PROGRAM, ROOT, ProgramTest, run, run_json

QUICK = ["--scale=tuned-hpa", "--power=reactive", "--overcommit=none", "--threads=1"]
# One holds four pods by their CPU, and two of those that are `LARGE`.
SERVER = {"cpu": 4, "memory": "8Gi", "power": {"idle": "50W", "peak": "100W"}, "boot": "2m"}
POD = {"cpu_request": 1, "cpu_limit": 1, "memory": "128Mi"}
LARGE = {**POD, "memory": "3Gi"}
CPU_PER_REQUEST_S = 20
SERVICE = {"cpu_per_request": f"{CPU_PER_REQUEST_S}s", "cv": 0, "timeout": "1h"}
MINUTES = 3 * 1440


def steady(cores):
    return {"rate": cores / CPU_PER_REQUEST_S, "duration": "3d"}


def tenant(name="shop", **keys):
    return {"name": name, "demand": steady(0.1), "service": SERVICE, "pod": POD,
            "slo": {"latency": "5m"}, **keys}


class SiteChanges(ProgramTest):
    def write_site(self, *tenants, count=4, **keys):
        self.site = self.folder / "site.yaml"
        self.site.write_text(yaml.safe_dump({
            "holdout": "1d", "metrics": {"interval": "2m"}, "min_servers": 1,
            "servers": [{**SERVER, "count": count}], "tenants": list(tenants), **keys}))

    def command(self, *flags, out="out"):
        return ["plan", self.site, "-o", self.folder / out, *QUICK, *flags]

    def plan(self, *flags, status=0):
        self.printed = run(*self.command(*flags), status=status)
        self.report = (self.folder / "out/report.html").read_text()
        self.summary = json.loads((self.folder / "out/summary.json").read_text())
        self.planned = self.summary["results"]["recommended"]
        jsonschema.validate(
            self.summary, json.loads((ROOT / "schemas/summary.schema.json").read_text()))

    def follow(self, change):
        flags = [f"--set={one}" for one in change["set"]]
        summary = run_json(*self.command("--no-advice", *flags, out="followed"))
        followed = summary["results"]["recommended"]
        self.assertEqual((followed["slo_met"], followed["energy_kwh"]),
                         (change["slo_met"], change["energy_kwh"]))
        return summary

    def change_with(self, key, text):
        changes = [one for one in self.summary[key] if text in " ".join(one["set"])]
        self.assertEqual(len(changes), 1, self.printed.stdout)
        return changes[0]


class Failures(SiteChanges):
    def test_an_outage_that_outlasts_the_window_is_not_taken_to_end_with_it(self):
        self.write_site(tenant(service={**SERVICE, "startup": "90m"}), holdout="1h")
        self.plan("--no-advice")
        self.assertRegex(self.printed.stdout, r"shop is down longest, for at least \d")


class Advice(SiteChanges):
    def assert_frees_a_server(self, *expected):
        self.plan()
        advice = self.change_with("advice", expected[0])
        self.assertEqual(advice["set"], list(expected))
        self.assertLess(advice["energy_kwh"], self.planned["energy_kwh"] - 0.9 * 24 * 0.05)
        for shown in (self.printed.stdout, self.report):
            self.assertIn(advice["drawback"].split("'")[-1], shown)
        return self.follow(advice)

    def test_minimums_are_lowered_for_all_the_tenants_that_could_do_with_fewer(self):
        idle = {"pod": LARGE, "replicas": {"min": 3}}
        self.write_site(tenant("a", **idle), tenant("b", **idle),
                        tenant("busy", demand=steady(1.1), replicas={"min": 2}), count=5)
        self.assert_frees_a_server(
            "tenants.a.replicas.min=1", "tenants.a.kubernetes.min_replicas=3",
            "tenants.b.replicas.min=1", "tenants.b.kubernetes.min_replicas=3")
        self.assertEqual(self.change_with("advice", "a.replicas.min")["in_cluster_first"], [])
        followed = (self.folder / "followed/report.html").read_text()
        self.assertRegex(re.sub("<[^>]*>", " ", followed), r"(?i)min[a-z ]+ 3 +1 ")

    def test_a_lower_minimum_does_not_make_the_model_disagree_with_production(self):
        self.write_site(tenant(pod=LARGE, replicas={"min": 5}, observed={"mean_replicas": 5}))
        followed = self.assert_frees_a_server(
            "tenants.shop.replicas.min=1", "tenants.shop.kubernetes.min_replicas=5")
        self.assertEqual(followed["kept"], [])

    def test_a_fixed_count(self):
        self.write_site(tenant(pod=LARGE, replicas={"min": 5, "max": 5}, current={"replicas": 5}))
        self.assert_frees_a_server("tenants.shop.replicas.min=1")
        self.assertIn("instead of a fixed count", self.summary["advice"][0]["what"])

    def test_a_spread_and_its_min_available(self):
        self.write_site(tenant(spread=3, min_available=2))
        self.assert_frees_a_server(
            "tenants.shop.spread=1", "tenants.shop.replicas.min=1",
            "tenants.shop.kubernetes.min_replicas=3", "tenants.shop.min_available=1")
        self.assertRegex(self.printed.stdout, "in the cluster: .*spreads.*PodDisruptionBudget")

    def test_a_hard_spread_that_counts_servers_that_are_off(self):
        self.write_site(tenant(demand=steady(2.1), replicas={"min": 3, "max": 3},
                               slo={"latency": "1h"}, topology_spread=[{"max_skew": 1}]), count=3)
        self.assert_frees_a_server("tenants.shop.topology_spread.1.node_taints_policy=Honor")

    def test_keep_on_for_a_group_that_has_no_name(self):
        self.write_site(tenant(), servers=[{**SERVER, "count": 3, "keep_on": True}])
        self.assert_frees_a_server("servers.edge.keep_on=false")

    def test_memory_far_above_the_peak_but_not_memory_near_it(self):
        fixed = {"replicas": {"min": 1, "max": 1}, "pod": {**POD, "memory": "5Gi"}}
        self.write_site(tenant("roomy", **fixed, observed={"memory": "400Mi"}),
                        tenant("snug", **fixed, observed={"memory": "4Gi"}))
        self.assert_frees_a_server("tenants.roomy.pod.memory=460Mi")
        for shown in (self.printed.stdout, self.report):
            self.assertRegex(shown, "First, in the cluster: lower the memory request.*site file")

    def test_a_tight_slo(self):
        self.write_site(tenant(pod=LARGE, demand=steady(1), slo={"latency": "40s"}), count=10)
        self.assert_frees_a_server("tenants.shop.slo.latency=80s")

    def test_two_rules_that_keep_the_same_server_on_are_eased_together(self):
        self.write_site(tenant(spread=2, observed={"memory": "10Mi"}), min_servers=2)
        self.assert_frees_a_server(
            "tenants.shop.spread=1", "tenants.shop.replicas.min=1",
            "tenants.shop.kubernetes.min_replicas=2", "min_servers=1")

    def test_spare_servers(self):
        self.write_site(tenant(current={"replicas": 1}), spare_servers=3)
        self.assert_frees_a_server("spare_servers=1")
        self.assertIn("`spare_servers` is 3", self.summary["why_no_saving"])
        self.assertIn("including 72.0 for spare_servers; 24.0 for min_servers", self.printed.stdout)

    def test_no_plan_is_made_for_a_change_that_frees_no_server(self):
        self.write_site(tenant(pod={**POD, "cpu_request": "100m"}, replicas={"min": 2},
                               observed={"memory": "10Mi"}))
        self.plan()
        self.assertEqual((self.summary["advice"], self.summary["tried_in_vain"]), ([], []))
        self.assertIn("apply it", self.printed.stdout)

    def test_prometheus_is_not_asked_again(self):
        asked = []

        def answer(request):
            asked.append(dict(urllib.parse.parse_qsl(request.body.decode())))
            start, end, step = (round(float(asked[-1][key])) for key in ("start", "end", "step"))
            values = [[time, "0.005"] for time in range(start, end + 1, step)]
            data = {"resultType": "matrix", "result": [{"metric": {}, "values": values}]}
            return 200, json.dumps({"status": "success", "data": data}).encode()

        demand = {"query": "requests", "unit": "rate", "history": "3d", "end": "2024-06-15"}
        self.write_site(tenant(demand=demand), min_servers=2,
                        prometheus={"url": self.enterContext(servers.gateway(answer))})
        self.plan("--no-advice")
        for_one_reading = len(asked)
        self.plan()
        self.assertEqual(len(asked), 2 * for_one_reading)
        self.follow(self.change_with("advice", "min_servers=1"))

    def test_a_plan_that_saves_nothing_says_why_and_what_would(self):
        self.write_site(tenant("Shop", current={"replicas": 2}), min_servers=4)
        self.assert_frees_a_server("min_servers=2")
        self.assertIn("`min_servers` is 4", self.summary["why_no_saving"])
        for shown in (self.printed.stdout, self.report):
            self.assertIn("The plan saves nothing", shown)
            self.assertNotRegex(shown, "(?i)apply it|edgewise apply [^<]*plan.json")
        self.assertEqual(self.printed.stderr.count("warning: the Deployment of 'Shop'"), 1)

        self.plan("--no-advice")
        self.assertNotIn("advice", self.summary)
        self.assertNotIn("Planning again", self.printed.stderr)


class Findings(SiteChanges):
    def test_a_tenant_that_never_gets_its_minimum_is_not_called_safe(self):
        # The servers have the 24Gi that these need, but no pod of b fits beside one of a.
        self.write_site(tenant("a", pod={**POD, "memory": "6Gi"}, replicas={"min": 2, "max": 2}),
                        tenant("b", pod=LARGE, replicas={"min": 4, "max": 4}), count=3)
        self.plan("--no-advice")
        (warning,) = self.summary["warnings"]
        self.assertIn("b is below its minimum of 4 pods for 24.0 of 24.0 hours", warning)
        for shown in (self.printed.stdout, self.report):
            self.assertIn(warning, shown)
        self.assertNotIn("Yes, in the replay", self.report)

        self.plan("--no-advice", "--set=servers.edge.count=4")
        self.assertEqual(self.summary["warnings"], [])
        self.assertIn("Yes, in the replay", self.report)

    def test_what_holds_the_last_server_is_why_nothing_is_saved(self):
        for pods, keys, cause in (
                (1, {"calendar": [{"days": "daily", "min_servers": "all"}]}, "`calendar`"),
                (5, {}, "minimum replicas of shop"),
                (4, {}, "a rollout of shop")):
            self.write_site(tenant(pod=LARGE, replicas={"min": pods}), count=3, **keys)
            self.plan("--no-advice")
            self.assertIn(cause, self.summary["why_no_saving"])

    def test_a_server_that_is_on_for_a_rollout_names_the_largest_pod(self):
        self.write_site(tenant("small"), tenant("large", pod=LARGE, replicas={"min": 2}), count=3)
        self.plan("--no-advice")
        reasons = [reason for server in self.summary["servers"].values()
                   for reason in server["reasons"] if reason["reason"] == "rollout"]
        self.assertEqual(reasons, [{"reason": "rollout", "hours": 24, "tenants": ["large"]}])
        self.assertIn("rollout", [cause["cause"] for cause in self.summary["gap"]])

    def test_a_trial_that_is_exact_only_in_its_hardest_hours_says_so(self):
        busy = tenant(demand={"rate": 17, "duration": "3d"}, service={"cpu_per_request": "2ms"},
                      replicas={"max": 1}, slo={"latency": "1s"})
        self.write_site(busy, count=1, holdout="1h")
        self.plan("--no-advice")
        exact = [one for one in self.summary["candidates"] if one["world"] == "exact"]
        # Two million requests, at 61,200 an hour.
        self.assertEqual({one["exact_hours"] for one in exact}, {33})
        self.assertIn("exact in the hardest 33 h", self.report)

        self.plan("--no-advice", "--set=tenants.shop.demand.rate=0.1")
        self.assertNotIn("exact_hours", json.dumps(self.summary))


class Remedies(SiteChanges):
    def surges(self, cores):
        """Quiet, but for an hour in every four of the held-out day."""
        surge = round(cores * 60 / CPU_PER_REQUEST_S)
        counts = [surge if m >= 2 * 1440 and m % 240 < 60 else 0.3 for m in range(MINUTES)]
        rows = "".join(f"{60 * minute},{count}\n" for minute, count in enumerate(counts))
        (self.folder / "surges.csv").write_text("timestamp,requests\n" + rows)
        return {"file": "surges.csv", "unit": "count"}

    def assert_smallest(self, key):
        """Follows the remedy that sets this key, and gives its value. One less must miss."""
        remedy = self.change_with("remedies", f"{key}=")
        self.follow(remedy)
        value = int(remedy["set"][0].removeprefix(f"{key}="))
        run(*self.command(f"--set={key}={value - 1}", out="smaller"), status=3)
        return value

    def test_one_more_server_where_one_does_and_two_where_two_do(self):
        for cores, more in ((5, 1), (8.5, 2)):
            self.write_site(tenant(demand=steady(cores), slo={"latency": "15m"}), count=1)
            self.plan("--no-advice", status=3)
            best = self.summary["remedies"][0]
            self.assertEqual(best["set"], [f"servers.edge.count={1 + more}"])
            self.assertEqual(self.summary["remedy"]["more_servers"], more)
            self.follow(best)

    def test_the_printed_flags_can_be_pasted_into_a_shell(self):
        other = {**SERVER, "name": "large", "cpu": 32}
        self.write_site(tenant(demand=steady(5), servers="back room", slo={"latency": "15m"}),
                        servers=[other, {**SERVER, "name": "back room", "nodes": ["cupboard"]}])
        self.plan(status=3)
        best = self.summary["remedies"][0]
        self.assertEqual(best["what"], "one more server like back room")
        flags = self.printed.stdout.split(best["what"])[1].splitlines()[1]
        command = shlex.join(map(str, [PROGRAM, *self.command("--no-advice", "--json")]))
        pasted = subprocess.run(["sh", "-c", command + flags], capture_output=True, check=True)
        self.assertEqual(json.loads(pasted.stdout)["results"]["recommended"]["energy_kwh"],
                         best["energy_kwh"])

    def test_a_higher_maximum(self):
        self.write_site(tenant(demand=steady(2.2), replicas={"max": 2}, slo={"latency": "15m"}))
        self.plan(status=3)
        self.assertEqual(self.assert_smallest("tenants.shop.replicas.max"), 3)
        self.assertIn("First, in the cluster: raise maxReplicas", self.printed.stdout)
        self.assertNotIn("server", self.printed.stderr.split("Looking for remedies")[1])

    def test_a_higher_minimum_but_no_slo_that_asks_for_little(self):
        slow = {**SERVICE, "startup": "20m"}
        self.write_site(tenant(demand=self.surges(3), service=slow),
                        servers=[{**SERVER, "cpu": 32}])
        self.plan(status=3)
        self.assertGreaterEqual(self.assert_smallest("tenants.shop.replicas.min"), 3)
        self.assertLess(self.planned["tenants"]["shop"]["within"], 0.9)
        self.assertNotIn("slo.within", self.printed.stdout)
        self.assertNotIn("Where the saving comes from", self.report)

    def test_a_looser_slo(self):
        self.write_site(tenant(demand=steady(0.7), replicas={"max": 1}, slo={"latency": "100s"}))
        self.plan(status=3)
        self.assertGreaterEqual(self.summary["remedy"]["slo"]["shop"]["within"], 0.9)
        looser = self.change_with("remedies", "slo.within")
        self.assertEqual(looser, self.summary["remedies"][-1])
        within = self.follow(looser)["results"]["recommended"]["tenants"]["shop"]["within"]
        self.assertLess(self.summary["remedy"]["slo"]["shop"]["within"], within)

    def test_tenants_that_miss_for_different_reasons_get_both_remedies_together(self):
        self.write_site(
            tenant("capped", demand=steady(2.2), replicas={"max": 2}, slo={"latency": "15m"}),
            tenant("slow", demand=self.surges(3), service={**SERVICE, "startup": "20m"}),
            servers=[{**SERVER, "cpu": 32}])
        self.plan(status=3)
        both = self.change_with("remedies", "capped.replicas.max")
        self.assertEqual(both, self.change_with("remedies", "slow.replicas.min"))
        self.follow(both)
        self.assertFalse(self.change_with("tried_in_vain", "capped.replicas.max")["slo_met"])

    def test_a_shortage_that_shows_only_once_another_is_mended_is_mended_too(self):
        slow = {**SERVICE, "startup": "20m"}
        self.write_site(tenant(demand=self.surges(3), service=slow, replicas={"max": 1}),
                        servers=[{**SERVER, "cpu": 32}])
        self.plan(status=3)
        both = self.change_with("remedies", "replicas.max")
        self.assertEqual(both, self.change_with("remedies", "replicas.min"))
        self.follow(both)

    def test_a_higher_min_servers_whatever_the_threads(self):
        self.write_site(tenant(demand=self.surges(9), scale="hpa", replicas={"min": 2},
                               slo={"latency": "20m", "within": "85%", "loss": "15%"}),
                        servers=[{**SERVER, "count": 6, "boot": "45m"}])
        self.plan(status=3)
        self.assertEqual(self.assert_smallest("min_servers"), self.summary["remedy"]["min_servers"])
        two_threads = [flag for flag in self.command() if flag != "--threads=1"] + ["--threads=2"]
        self.assertEqual(run_json(*two_threads, status=3), self.summary)

    def test_a_kept_tenant_must_fit_with_the_minimum_that_it_has_today(self):
        self.write_site(tenant(pod=LARGE, scale="keep", kubernetes={"min_replicas": 12}))
        self.assertRegex(run(*self.command(), status=3).stderr, r"36Gi of memory.*32Gi")

    def test_minimums_that_cannot_fit_are_refused_before_any_search(self):
        self.write_site(*(tenant(name, pod=LARGE, replicas={"min": 6}) for name in "ab"))
        refused = run(*self.command("--json"), status=3)
        self.assertRegex(refused.stderr, r"^No plan for tenants a and b: .*36Gi of memory.*32Gi"
                                         r".*lower replicas.min.*\n$")
        self.assertEqual(list(json.loads(refused.stdout)["infeasible"]), ["a", "b"])
        self.assertFalse((self.folder / "out").exists())

        self.write_site(tenant(replicas={"min": 17}))
        self.assertIn("17 cores", run(*self.command(), status=3).stderr)
