"""What must hold for every method in the registry, which the program itself lists."""

import re

import small_site
from audit import read_rows
from program import ProgramTest, contents, run, run_json

CHANGE_S = small_site.HELD_OUT_S + 10 * 3600
EITHER = (0, 3)


def events_before_the_change(out):
    return [
        (name, index, key, row.get("server"), row.get("replicas"), time)
        for name in ("replicas.csv", "servers.csv", "pods.csv")
        for index, row in enumerate(read_rows(out / "events" / name))
        for key, time in row.items() if key.endswith("_s") and time < CHANGE_S
    ]


class EveryMethod(ProgramTest):
    def write_sites(self, tenants):
        self.site = small_site.write_light_site(self.folder / "site", tenants)
        demand = small_site.light_demand(tenants)
        demand["shop"][CHANGE_S // 60:] = [25] * (small_site.MINUTES - CHANGE_S // 60)
        self.changed_site = small_site.write_site(self.folder / "changed", demand, slowness=10)

    def methods_of(self, decision):
        done = run("plan", "site.yaml", "-o", self.folder, f"--{decision}=?", status=2)
        return re.search("the choices are (.*)", done.stderr)[1].split(", ")

    def test_none_looks_ahead_or_depends_on_the_threads(self):
        decisions = {name: self.methods_of(name)
                     for name in ("scale", "share", "overcommit", "power")}
        for turn in range(max(map(len, decisions.values()))):
            chosen = {name: methods[turn % len(methods)] for name, methods in decisions.items()}
            # Once every way of sharing has had its turn, one tenant is enough.
            self.write_sites(["shop", "batch"] if turn < len(decisions["share"]) else ["shop"])
            with self.subTest(**chosen):
                self.check(self.folder / str(turn), chosen)

    def check(self, folder, chosen):
        flags = [f"--{decision}={method}" for decision, method in chosen.items()]
        flags += ["--no-advice", "--no-remedies"]
        summary = run_json(
            "plan", self.site, "-o", folder / "two", "--threads=2", *flags, status=EITHER)
        result = summary["results"]["recommended"]
        scale = result["tenants"]["shop"]["method"]
        self.assertEqual({"scale": scale, **result["methods"]}, chosen)

        # One plan from one thread and other held-out demand shows both at once.
        run("plan", self.changed_site, "-o", folder / "one", "--threads=1", *flags, status=EITHER)
        self.assertEqual(*((folder / out / "plan.json").read_bytes() for out in ("one", "two")))
        self.assertEqual(*(events_before_the_change(folder / out) for out in ("one", "two")))
        self.assertNotEqual(*(contents(folder / out / "events") for out in ("one", "two")))

        again = run_json("replay", self.site, "--plan", folder / "two/plan.json", "--threads=1",
                         "-o", folder / "again", status=EITHER)
        self.assertEqual(again["results"]["recommended"], result)
        self.assertEqual(*(contents(folder / out / "events") for out in ("two", "again")))
