"""`edgewise mdp` against exact answers, and as a user meets it."""

import csv
import json
import math

from program import ROOT, ProgramTest, run, run_json

PAPER = ROOT / "examples/conservative-mdp.yaml"
CASES = json.loads((ROOT / "tests/unit/mdp/cases.json").read_text())

# Computed apart from edgewise, in 1e-6 a slot. A row for each number of servers.
COLUMNS = ("equal", "conservative", "dynamic", "lending", "price", "optimal", "bound")
PAPER_COSTS = {
    8: (695.51, 740.52, 720.18, 694.40, 697.16, 621.73, 356.76),
    9: (694.79, 731.56, 711.21, 684.38, 554.65, 423.59, 268.67),
    10: (684.68, 722.58, 702.23, 668.02, 296.09, 224.79, 180.87),
    11: (693.71, 713.44, 693.09, 153.37, 136.18, 136.14, 129.64),
    12: (676.22, 703.33, 682.99, 126.45, 126.28, 126.27, 125.68),
    13: (685.84, 685.84, 665.50, 125.73, 125.71, 125.71, 125.68),
    14: (162.52, 162.52, 142.18, 125.68, 125.68, 125.68, 125.68),
    15: (172.16, 146.37, 126.03, 125.68, 125.68, 125.68, 125.68),
    16: (157.29, 146.03, 125.69, 125.68, 125.68, 125.68, 125.68),
    17: (166.93, 146.02, 125.68, 125.68, 125.68, 125.68, 125.68),
    18: (174.18, 146.02, 125.68, 125.68, 125.68, 125.68, 125.68),
    19: (183.82, 146.02, 125.68, 125.68, 125.68, 125.68, 125.68),
    20: (192.94, 146.02, 125.68, 125.68, 125.68, 125.68, 125.68),
}


def model_of(case):
    """With requirements that always hold, so that the program exits 0."""
    tenants = [
        {
            "name": f"t{rank}",
            "group": "dynamic" if rank else "static",
            "arrivals": tenant["arrivals"],
            "capacity": tenant["capacity"],
            "queue": tenant["queue"],
            "costs": {
                "waiting": tenant["c_wait"],
                "server": tenant["c_server"],
                "lost": tenant["c_loss"],
                "switch_on": tenant["c_on"],
                "switch_off": tenant["c_off"],
            },
            "slo": {"latency": f"{tenant['deadline_slots']}s", "loss": "100%"},
        }
        for rank, tenant in enumerate(case["tenants"])
    ]
    return {"servers": case["s_max"], "tenants": tenants}


def case_named(name):
    return next(case for case in CASES["cases"] if case["name"] == name)


def rows_of(*arguments, status=0):
    return run_json("mdp", *arguments, status=status)["results"]


class MdpTest(ProgramTest):
    def write(self, model):
        path = self.folder / "model.yaml"
        path.write_text(json.dumps(model))
        return path


class ExactAnswers(MdpTest):
    def check_cost(self, found, expected):
        tolerance = CASES["tolerance"]["costs_relative"]
        self.assertAlmostEqual(found, expected, delta=tolerance * expected)

    def check_tenants(self, row, key, expected):
        tolerance = CASES["tolerance"]
        for tenant, value in zip(row["tenants"].values(), expected, strict=True):
            delta = max(tolerance["other_relative"] * value, tolerance["other_absolute"])
            self.assertAlmostEqual(tenant[key], value, delta=delta, msg=key)

    def test_every_case(self):
        keys = {
            "max_servers": "max_servers",
            "max_servers_reachable": "max_servers_reachable",
            "mean_servers": "mean_servers",
            "loss_probability": "loss",
            "late_fraction": "late",
        }
        for case in CASES["cases"]:
            with self.subTest(case["name"]):
                expected = case["expected"]
                optimal, conservative, equal = rows_of(
                    self.write(model_of(case)),
                    *("--method", "optimal,conservative,equal", "--discount", case["discount"]),
                )
                self.check_cost(optimal["average_cost"], expected["average_cost"])
                self.check_cost(optimal["discounted_cost"], expected["discounted_value_empty"])
                self.assertLess(optimal["gap"], 1e-8)
                for name in keys.keys() & expected.keys():
                    self.check_tenants(optimal, keys[name], expected[name])
                if len(case["tenants"]) > 1:
                    self.check_cost(conservative["average_cost"], expected["conservative_cost"])
                    self.check_cost(equal["average_cost"], expected["equal_split_cost"])
                    self.check_tenants(
                        conservative, "max_servers", expected["conservative_reserved"]
                    )

    def test_the_papers_pair_from_8_to_20_servers(self):
        methods = "equal,conservative,lending,price,optimal"
        rows = rows_of(PAPER, "--servers", "8..20", "--method", methods, status=3)
        dynamic = self.folder / "dynamic.yaml"
        dynamic.write_text(PAPER.read_text().replace("group: static", "group: dynamic"))
        for row in rows_of(dynamic, "--servers", "8..20", "--method", "conservative", status=3):
            rows.append(row | {"method": "dynamic"})

        self.assertEqual(len(rows), 13 * 6)
        for row in rows:
            method, servers = row["method"], row["servers"]
            expected = dict(zip(COLUMNS, PAPER_COSTS[servers]))
            with self.subTest(method=method, servers=servers):
                self.assertTrue(row["exact"] and row["converged"])
                compliant = method in ("equal", "conservative") and servers >= 14
                self.assertEqual(row["slo_met"], compliant)
                cost = row["average_cost"] * 1e6
                if method == "price":
                    self.assertTrue(expected["optimal"] - 0.005 <= cost <= 1.01 * expected["price"])
                    bound = row["lower_bound"] * 1e6
                    self.assertTrue(math.isclose(bound, expected["bound"], rel_tol=1e-4), bound)
                else:
                    self.assertAlmostEqual(cost, expected[method], delta=0.005)

    def test_constrained_needs_13_servers(self):
        twelve, thirteen = rows_of(PAPER, "--servers=12..13", "--method=constrained", status=3)
        self.assertFalse(twelve["slo_met"])
        self.assertTrue(twelve["proved_infeasible"])
        self.assertIsNone(twelve["average_cost"])
        self.assertIsNone(twelve["energy_cost"])
        self.assertTrue(thirteen["slo_met"])
        self.assertTrue(thirteen["energy_lower_bound"] <= thirteen["energy_cost"] <= 119.0e-6)
        self.assertLessEqual(sum(t["max_servers"] for t in thirteen["tenants"].values()), 13)

    def test_the_simulation_agrees(self):
        for row in rows_of(PAPER, "--servers", 13, "--runs", 40, "--slots", 10000, status=3):
            for name, exact in row["tenants"].items():
                for key in ("late", "loss", "mean_servers"):
                    simulated = row["simulation"]["tenants"][name][key]
                    # Twice the interval, for 36 comparisons; and 3 requests in all that were drawn.
                    delta = 2 * simulated["ci95"] + 1e-6
                    with self.subTest(row["method"], tenant=name, key=key):
                        self.assertAlmostEqual(simulated["mean"], exact[key], delta=delta)


class Outputs(MdpTest):
    def test_the_policy_table_and_the_report_keep_a_name_as_text(self):
        name = '<b>a, "b"</script>'
        model = model_of(case_named("tiny"))
        model["tenants"][0]["name"] = name
        out = self.folder / "out"
        printed = run("mdp", self.write(model), "--servers", "0..2", "--json", "-o", out).stdout
        self.assertEqual((out / "summary.json").read_text(), printed)
        with open(out / "policy-optimal-1.csv", newline="") as file:
            table = [(row["tenant"], row["next_servers"]) for row in csv.DictReader(file)]
        self.assertEqual(table, [(name, "1")] * 4)
        report = (out / "report.html").read_text()
        self.assertNotIn(name, report)
        self.assertEqual(report.count('<figure class="map">'), 6)
        self.assertIn("Servers switched on", report)

    def test_a_joint_table_has_every_state_and_stays_within_the_site(self):
        run("mdp", PAPER, "--servers", 3, "--method", "optimal", "-o", self.folder, status=3)
        with open(self.folder / "policy-optimal-3.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual(len(rows), 17 * 101 * 10)
        given = {int(row["sp1.next_servers"]) + int(row["sp2.next_servers"]) for row in rows}
        self.assertEqual(max(given), 3)

    def test_threads_change_nothing_and_the_seed_only_the_simulation(self):
        def results(*flags):
            rows = rows_of(PAPER, "--servers", 13, "--runs", 4, "--slots", 500, *flags, status=3)
            return [row | {"solve_s": 0} for row in rows]

        alone = results("--threads", 1)
        self.assertEqual(alone, results("--threads", 2))
        (reseeded,) = results("--seed", 2, "--method", "optimal")
        self.assertNotEqual(alone[0].pop("simulation")["tenants"],
                            reseeded.pop("simulation")["tenants"])
        self.assertEqual(alone[0], reseeded)

    def test_a_solve_that_is_cut_short_says_so(self):
        model = self.write(model_of(case_named("paper-sp2-7-servers")))
        flags = (model, "--method", "optimal", "--max-sweeps", 20)
        self.assertIn("did not converge", run("mdp", *flags, status=3).stdout)
        self.assertFalse(rows_of(*flags, status=3)[0]["converged"])


class BadInput(MdpTest):
    def test_all_faults_are_named_and_nothing_is_written(self):
        model = model_of(case_named("tiny"))
        model["tenants"][0] |= {"arrivals": [0.5, 0.6], "capacity": [], "costs": {"lost": -1}}
        model["tenants"].append(model_of(case_named("tiny"))["tenants"][0])
        done = run("mdp", self.write(model), "-o", self.folder / "out", status=2)
        for key in ("arrivals", "capacity", "costs.lost", "name"):
            self.assertIn(f"model.yaml:1: tenants.t0.{key}:", done.stderr)
        self.assertFalse((self.folder / "out").exists())

    def test_a_bad_flag_is_named(self):
        for flag, value in [
            ("--servers", "20..8"),
            ("--servers", "8-20"),
            ("--method", "optimum"),
            ("--discount", "1"),
            ("--runs", "0"),
            ("--slots", "1000000000"),
            ("--max-memory", "lots"),
        ]:
            with self.subTest(flag):
                self.assertIn(flag, run("mdp", PAPER, flag, value, status=2).stderr)

    def test_a_model_too_large_is_refused_with_the_methods_that_fit(self):
        model = model_of(case_named("paper-sp1"))
        model["tenants"] = [model["tenants"][0] | {"name": f"t{rank}"} for rank in range(6)]
        flags = (self.write(model), "--servers", 42)
        refusal = run("mdp", *flags, "--method", "optimal", status=2).stderr
        self.assertRegex(refusal, r"estimated [\d.e+]+ GiB")
        self.assertIn("--method conservative,equal,lending,price", refusal)
        self.assertIn("too large for optimal", run("mdp", *flags).stderr)

        model["tenants"][0]["queue"] = 10**9
        self.assertIn("No method would fit", run("mdp", self.write(model), status=2).stderr)
