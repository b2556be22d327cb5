import json
import pathlib
import resource
import shutil
import signal
import subprocess
import tempfile

import yaml

import small_site
from audit import Audit, read_rows
from program import PROGRAM, ProgramTest, contents, run, run_json


class Plan(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.site = small_site.write_site(folder / "site")
        cls.out = folder / "out"
        cls.printed = run("plan", cls.site, "-o", cls.out, "--threads", 2, "--json").stdout
        cls.summary = json.loads(cls.printed)
        cls.recommended = cls.summary["results"]["recommended"]

    def test_it_saves_energy_with_every_slo_held(self):
        results = self.summary["results"]
        self.assertEqual(list(results), ["current", "tuned_hpa", "tuned_hpa_power", "recommended"])
        self.assertTrue(self.recommended["slo_met"])
        self.assertLess(self.recommended["energy_kwh"], 0.85 * results["tuned_hpa"]["energy_kwh"])
        self.assertLess(self.summary["lower_bound_kwh"], self.recommended["energy_kwh"])
        self.assertEqual(
            self.summary["window"], {"start": "2024-03-07T00:00:00Z", "end": "2024-03-08T00:00:00Z"}
        )
        self.assertEqual(self.printed, (self.out / "summary.json").read_text())

    def test_a_separate_simulator_confirms_the_events(self):
        audit = Audit(self.out / "events")
        self.assertEqual(audit.faults(), [])
        within, kwh = audit.outcome(small_site.requests_a_minute())
        self.assertAlmostEqual(kwh / self.recommended["energy_kwh"], 1, delta=0.005)
        self.assertGreaterEqual(min(within.values()), 0.99)
        # Only the shop has enough requests for two samples to agree closely.
        reported = self.recommended["tenants"]["shop"]["within"]
        self.assertAlmostEqual(within["shop"], reported, delta=0.002)

    def test_the_audit_notices_a_pod_on_a_server_that_is_off(self):
        audit = Audit(self.out / "events")
        server, _, begin, _ = next(span for span in audit.spans if span[1] == "off")
        audit.pods[0].update(server=server, placed_s=begin + 1, gone_s=begin + 2)
        self.assertIn("pod 1: its server was not on for all its life", audit.faults())

    def test_the_minutes_add_up_to_the_summary(self):
        rows = read_rows(self.out / "events/intervals.csv")
        self.assertEqual(len(rows), 2 * (1440 + 60))
        for tenant, figures in self.recommended["tenants"].items():
            scored = [
                row for row in rows
                if row["tenant"] == tenant and row["time_s"] >= small_site.HELD_OUT_S
            ]
            self.assertEqual(sum(int(row["requests"]) for row in scored), figures["requests"])
            within = sum(int(row["within"]) for row in scored)
            self.assertEqual(within / figures["requests"], figures["within"])

    def test_the_manifests_hold_the_plans_settings(self):
        planned = json.loads((self.out / "plan.json").read_text())["policy"]["tenants"]

        component = yaml.safe_load((self.out / "manifests/kustomization.yaml").read_text())
        self.assertEqual(component["kind"], "Component")
        ignored = yaml.safe_load((self.out / "manifests/flux.yaml").read_text())["spec"]["ignore"]
        self.assertEqual(
            {rule["target"]["name"] for rule in ignored if "/spec/metrics" in rule["paths"]},
            {tenant for tenant, own in planned.items() if "fallback_hpa" in own})
        for tenant, own in planned.items():
            patches = {}
            for patch in component["patches"]:
                steps = yaml.safe_load(patch["patch"])
                if patch["target"]["name"] == tenant and isinstance(steps, list):
                    patches.update({step["path"]: step["value"] for step in steps})
            settings = own.get("fallback_hpa", own["settings"])
            self.assertEqual(patches["/spec/minReplicas"], settings["min_replicas"])
            self.assertEqual(patches["/spec/behavior"], settings["behavior"])
            self.assertNotIn("/spec/maxReplicas", patches)
            target = patches["/spec/metrics/0"]["resource"]["target"]
            request = patches.get("/spec/template/spec/containers/0/resources/requests/cpu")
            if own["cpu_request_m"] == 500:
                self.assertIsNone(request)
                self.assertEqual(target["averageUtilization"], settings["target_percent"])
            else:
                self.assertEqual(request, f"{own['cpu_request_m']}m")
                target_m = settings["target_percent"] * own["cpu_request_m"] // 100
                self.assertEqual(target["averageValue"], f"{target_m}m")
        self.assertLess(min(own["cpu_request_m"] for own in planned.values()), 500)
        self.assertGreaterEqual(min(own["cpu_request_m"] for own in planned.values()), 50)

    def test_the_headroom_is_what_a_replay_with_more_demand_gives(self):
        growth = self.summary["headroom"]["growth"]
        for rise, status in ((growth["survived"], 0), (growth["missed_at"], 3)):
            if rise is not None:
                run("replay", self.site, "--plan", self.out / "plan.json", status=status, *(
                    f"--set=tenants.{name}.demand.scale={1 + rise}" for name in ("shop", "batch")))
        failures = self.summary["headroom"]["failures"]
        self.assertEqual(self.summary["headroom"]["failure"], failures[0])
        (failure,) = (one["tenants"]["shop"] for one in failures if one["when"] == "peak")
        self.assertGreater(failure["extra_misses"], 0)
        self.assertLess(failure["within"], self.recommended["tenants"]["shop"]["within"])

    def test_replaying_the_plan_gives_the_same_figures_and_events(self):
        again = run_json("replay", self.site, "--plan", self.out / "plan.json", "-o", self.folder)
        self.assertEqual(again["results"], {"recommended": self.recommended})
        self.assertEqual(contents(self.folder / "events"), contents(self.out / "events"))

    def test_one_thread_gives_the_same_bytes_as_two(self):
        run("plan", self.site, "-o", self.folder, "--threads", 1)
        self.assertEqual(contents(self.folder), contents(self.out))

    def test_held_out_demand_changes_neither_the_plan_nor_earlier_events(self):
        change_s = small_site.HELD_OUT_S + 10 * 3600
        demand = small_site.requests_a_minute()
        demand["shop"][change_s // 60:] = [2000] * (small_site.MINUTES - change_s // 60)
        site = small_site.write_site(self.folder / "site", demand)
        out = self.folder / "out"
        done = run("plan", site, "-o", out, status=3)

        self.assertRegex(done.stdout, r"shop: .* of its misses came [^;]*site[^;]*\. Its worst")
        self.assertRegex(done.stdout, "Remedies:\n.* more servers? like edge")
        self.assertEqual((out / "plan.json").read_bytes(), (self.out / "plan.json").read_bytes())
        for name in ("replicas.csv", "servers.csv", "pods.csv"):
            before, after = (
                [
                    (index, key, row.get("server"), row.get("replicas"), time)
                    for index, row in enumerate(read_rows(folder / "events" / name))
                    for key, time in row.items() if key.endswith("_s") and time < change_s
                ]
                for folder in (self.out, out)
            )
            self.assertTrue(before)
            self.assertEqual(before, after)

    def test_an_interrupted_or_failed_run_leaves_earlier_results(self):
        out = shutil.copytree(self.out, self.folder / "out")
        (out / "notes.txt").write_text("mine")
        earlier = contents(out)
        command = [PROGRAM, "plan", self.site, "-o", out, "--seed", "2"]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
            process.stderr.readline()
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

        failed = run("replay", self.site, "-o", out, status=1, preexec_fn=limit_file_size)
        self.assertIn("cannot write report.html", failed.stderr)
        self.assertEqual(contents(out), earlier)
