import json
import shutil

import yaml

import small_site
from program import ProgramTest, contents, run, run_json

QUICK = ["--scale=hpa", "--overcommit=none", "--power=reactive", "--no-advice"]


class Fleet(ProgramTest):
    def setUp(self):
        super().setUp()
        demand = small_site.light_demand(["shop"])["shop"]
        self.sites = []
        for name, times in (("quiet", 0.2), ("busy", 1), ("undersized", 1)):
            site = small_site.write_site(
                self.folder / name, {"shop": [times * count for count in demand]}, slowness=10)
            self.sites.append(site.rename(site.with_name("site.yaml")))
        undersized = yaml.safe_load(self.sites[-1].read_text())
        undersized["tenants"][0]["replicas"] = {"max": 3}
        self.sites[-1].write_text(yaml.safe_dump(undersized))
        self.sites.append(self.folder / "=<b>.yaml")
        self.sites[-1].write_text("servers: none")

    def fleet(self, out, *flags, status=2):
        return run("fleet", *self.sites, "-o", self.folder / out, *QUICK, *flags, status=status)

    def test_it_ranks_the_sites_and_a_bad_one_stops_no_other(self):
        fleet = json.loads(self.fleet("out", "--json").stdout)
        self.assertEqual({site["name"]: site["status"] for site in fleet["sites"]}, {
            "__b_": "failed", "busy": "held", "quiet": "held", "undersized": "missed"})
        self.assertEqual([site["label"] for site in fleet["sites"]],
                         ["=<b>", "busy", "quiet", "undersized"])
        self.assertAlmostEqual(sum(site.get("saved_kwh_a_year", 0) for site in fleet["sites"]),
                               fleet["total"]["saved_kwh_a_year"])
        self.assertIn("servers", fleet["sites"][0]["error"])
        self.assertEqual(fleet["by_saving"], ["quiet", "busy", "undersized"])
        self.assertEqual(fleet["by_risk"][0], "undersized")
        self.assertNotIn("=<b>", (self.folder / "out/index.html").read_text())

        alone = run_json("plan", self.sites[0], "-o", self.folder / "alone", *QUICK)["results"]
        self.assertLessEqual(contents(self.folder / "alone").items(),
                             contents(self.folder / "out/quiet").items())
        saved = alone["current"]["energy_kwh"] - alone["recommended"]["energy_kwh"]
        self.assertAlmostEqual(fleet["sites"][2]["saved_kwh_a_year"], 365 * saved)

        for shard, status in ((3, 3), (1, 0), (0, 2), (2, 0)):
            printed = self.fleet("shards", f"--shard={shard}/4", status=status).stdout
            self.assertEqual("not planned yet" in printed, shard != 2)
        self.assertEqual(contents(self.folder / "shards"), contents(self.folder / "out"))

    def test_only_what_has_changed_or_is_missing_is_planned_again(self):
        del self.sites[2:]

        def planned(*flags):
            lines = self.fleet("out", *flags, status=0).stderr.splitlines()
            return sorted(line.split(":")[0] for line in lines if "unchanged" not in line)

        self.assertEqual(planned(), ["busy", "quiet"])
        (self.folder / "busy/shop.csv").touch()
        self.assertEqual(planned(), [])
        shutil.copy(self.folder / "quiet/shop.csv", self.folder / "busy")
        self.assertEqual(planned(), ["busy"])
        (self.folder / "out/quiet/fleet-record.json").write_text('{"version": 1')
        self.assertEqual(planned(), ["quiet"])
        self.assertEqual(planned("--set=min_servers=2"), ["busy", "quiet"])

    def test_sites_of_one_name_get_a_folder_each(self):
        files = [self.folder / name / "absent.yaml" for name in ("a", "b", "a")]
        fleet = run_json("fleet", *files, "-o", self.folder / "out", status=2)
        self.assertEqual(len({site["name"] for site in fleet["sites"]}), 2)

    def test_bad_flags_are_refused_before_any_site(self):
        for flag, message in (("--shard=4/4", "from 0 to N - 1"), ("--share=x", "unknown method")):
            self.assertIn(message, self.fleet("out", flag).stderr)
        self.assertFalse((self.folder / "out").exists())
