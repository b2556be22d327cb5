"""A site file's `workloads`, in `plan` and `replay`."""

import csv
import json

import yaml

import small_site
from program import ROOT, ProgramTest, run, run_json

HOURS = 96
POWER = {"idle": "40W", "peak": "120W", "standby": "2W"}
SERVERS = {"name": "host", "count": 5, "cpu": 4, "memory": "8Gi", "power": POWER, "boot": "2m"}


def day_and_night(hour):
    """Two pairs, each of which adds up to 3 cores."""
    busy = 2.5 if hour % 24 < 12 else 0.5
    return [busy, 3 - busy, busy, 3 - busy]


class Workloads(ProgramTest):
    def write_usage(self, name, values_at):
        start = int(small_site.START.timestamp())
        rows = [[start + 3600 * hour, *values_at(hour)] for hour in range(HOURS)]
        lines = ["timestamp,day1,night1,day2,night2", *(",".join(map(str, row)) for row in rows)]
        (self.folder / name).write_text("\n".join(lines))
        return name

    def write_site(self, cpu=day_and_night, servers=(SERVERS,), **keys):
        workloads = [{"name": "vms", "cpu": self.write_usage("cpu.csv", cpu), **keys}]
        site = {"holdout": "1d", "servers": list(servers), "workloads": workloads}
        (self.folder / "site.yaml").write_text(yaml.safe_dump(site))
        return self.folder / "site.yaml"

    def plan(self, site, *flags, status=0):
        return run_json("plan", site, "-o", self.folder / "out", *flags, status=status)

    def written_plan(self):
        return json.loads((self.folder / "out/plan.json").read_text())

    def test_cells_that_name_their_unit_are_never_taken_as_whole_cores(self):
        def reserved(suffix, times, **keys):
            site = self.write_site(
                lambda hour: [f"{times * cores:g}{suffix}" for cores in day_and_night(hour)], **keys
            )
            hosts = self.plan(site)["workloads"]["servers"]
            return [host["cpu_reserved_m"] for host in hosts.values()]

        self.assertEqual(reserved("m", 1000), [3300, 3300])
        self.assertEqual(reserved("m", 1000, cpu_unit="millicores"), [3300, 3300])
        self.assertEqual(reserved("%", 25, cpu_unit="40m"), [3300, 3300])
        refusal = run("replay", self.write_site(lambda hour: ["2%"] * 4), status=2).stderr
        self.assertIn("cpu_unit", refusal)

    def test_hosts_stay_on_and_their_workloads_draw_power(self):
        summary = self.plan(self.write_site())
        hosts = summary["workloads"]["servers"]
        self.assertEqual([host["cpu_reserved_m"] for host in hosts.values()], [3300, 3300])
        self.assertEqual(summary["workloads"]["overload"], 0)
        # Six cores at 20 W each, for a day; two servers on and three in standby, or all five on.
        results = summary["results"]
        self.assertAlmostEqual(results["recommended"]["energy_kwh"], 0.024 * (120 + 86), places=3)
        self.assertAlmostEqual(results["current"]["energy_kwh"], 0.024 * (120 + 200), places=3)
        self.assertIn("night2", (self.folder / "out/report.html").read_text())
        self.assertEqual(self.written_plan()["site"]["servers"][0]["cpu"], "4")

    def test_the_flags_choose_the_methods(self):
        flags = ("--placement", "peak", "--overcommit", "none")
        workloads = self.plan(self.write_site(), *flags)["workloads"]
        self.assertEqual(workloads["methods"], {"placement": "peak", "overcommit": "none"})
        reserved = [host["cpu_reserved_m"] for host in workloads["servers"].values()]
        self.assertEqual(reserved, [2500] * 4)

    def test_the_held_out_window_changes_the_verdict_and_not_the_plan(self):
        self.plan(self.write_site())
        before = self.written_plan()["workloads"]
        summary = self.plan(self.write_site(lambda h: day_and_night(h) if h < 84 else [3] * 4))
        self.assertEqual(self.written_plan()["workloads"], before)
        self.assertEqual(summary["workloads"]["overload"], 0.5)

    def test_replay_takes_the_placement_from_a_plan_or_makes_its_own(self):
        site = self.write_site()
        planned = self.plan(site, "--placement", "peak")
        flags = ("replay", site, "--plan", self.folder / "out/plan.json")
        self.assertEqual(run_json(*flags)["workloads"], planned["workloads"])
        self.assertEqual(len(run_json("replay", site)["workloads"]["servers"]), 2)
        message = run(*flags, "--set", "servers.host.count=3", status=2).stderr
        self.assertIn("on none of the site's servers", message)

    def test_units_and_memory_count(self):
        memory = self.write_usage("memory.csv", lambda hour: [5120] * 4)
        keys = {"cpu_unit": "millicores", "memory": memory, "memory_unit": "Mi"}
        site = self.write_site(lambda hour: [100] * 4, **keys)
        hosts = run_json("replay", site)["workloads"]["servers"].values()
        reserved = [(host["cpu_reserved_m"], host["memory_reserved"]) for host in hosts]
        self.assertEqual(reserved, [(100, 5 << 30)] * 4)

    def test_servers_that_are_on_anyway_are_filled_first(self):
        always_on = {"name": "core", "cpu": 3, "memory": "8Gi", "power": POWER}
        site = self.write_site(servers=(SERVERS, always_on))
        hosts = run_json("replay", site)["workloads"]["servers"]
        self.assertEqual(sorted(name.split("-")[0] for name in hosts), ["core", "host"])

    def test_workloads_that_do_not_fit_exit_3(self):
        summary = self.plan(self.write_site(lambda hour: [1, 1, 4.5, 1]), status=3)
        self.assertIn("'day2'", summary["infeasible"]["workloads"])
        summary = self.plan(self.write_site(servers=({**SERVERS, "count": 1},)), status=3)
        self.assertIn("more servers", summary["infeasible"]["workloads"])

    def test_faults_are_named_with_their_place(self):
        site = self.write_site(lambda hour: [1, 1, -1, 1], cpu_unit="MHz")
        message = run("replay", site, status=2).stderr
        self.assertIn("cpu.csv:2: day2: '-1'", message)
        self.assertIn("workloads.vms.cpu_unit", message)

    def test_tenants_get_only_what_the_reservations_leave(self):
        site = small_site.write_site(self.folder)
        usage = self.write_usage("cpu.csv", lambda hour: [0.4] * 4)
        flags = ("--set", f"workloads=[{{name: vms, cpu: {usage}}}]", "-o", self.folder / "out")
        (host,) = run_json("replay", site, *flags)["workloads"]["servers"]
        pods = csv.DictReader((self.folder / "out/events/pods.csv").read_text().splitlines())
        servers = {pod["server"] for pod in pods}
        self.assertTrue(servers)
        self.assertNotIn(host, servers)

    def test_the_example_saves_energy(self):
        results = self.plan(ROOT / "examples/workloads.yaml")["results"]
        self.assertLess(results["recommended"]["energy_kwh"], results["current"]["energy_kwh"])
