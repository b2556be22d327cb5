"""A short run of each benchmark on generated data, so that none goes stale. No time is checked."""

import pathlib
import re
import subprocess
import sys

from program import PROGRAM, ROOT, ProgramTest

BENCHMARKS = ROOT / "benchmarks"
QUICK = ["--scale=hpa", "--overcommit=none", "--power=always-on", "--set=metrics.interval=5m"]


def output_of(module, *arguments):
    command = [sys.executable, "-B", "-m", f"benchmarks.{module}", *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


class Benchmarks(ProgramTest):
    def setUp(self):
        """Puts a generated file in the place of each public one."""
        super().setUp()
        texts = [(BENCHMARKS / name).read_text() for name in (
            "plan/harbour.yaml", "plan/traces.py", "plan/drawn_sites.py")]
        (self.folder / "requests").mkdir()
        rows = "".join(f"{3600 * hour},{1 + hour % 24}\n" for hour in range(73))
        for name in re.findall(r"(?:azure|worldcup|nasa)[\w-]+", "".join(texts)):
            (self.folder / f"requests/{name}.csv").write_text("timestamp,requests\n" + rows)
        (self.folder / "vector-packing").mkdir()
        (self.folder / "vector-packing/best-known.csv").write_text(
            f"file,best_published_heuristic,optimum\n{ROOT}/examples/triplets.vbp,99,\n")

    def test_the_planners(self):
        self.assertIn("as fast as SimPy", output_of("plan.harbour", self.folder))
        self.assertIn("| town | with advice |", output_of(
            "plan.released", self.folder, PROGRAM, "--no-remedies", *QUICK))
        self.assertIn("`equal`", output_of("plan.sharing", self.folder, "equal", *QUICK))
        light = "--set=tenants.app.demand.scale=1"
        self.assertIn("mean, other", output_of("plan.traces", self.folder, light, *QUICK))
        self.assertIn("| 2 | 8 | 4 |", output_of(
            "plan.growth", "--tenants=1", "--times=2", *QUICK,
            "--set=tenants.tenant-0.demand.scale=0.1"))
        self.assertIn("| 2 | again |", output_of("plan.fleet", "--sites=2"))

    def test_the_drawn_sites(self):
        rows = "".join(f"{60 * minute},{1000 if minute % 700 == 0 else 1}\n"
                       for minute in range(3 * 1440 + 60))
        for trace in (self.folder / "requests").iterdir():
            trace.write_text("timestamp,requests\n" + rows)
        self.assertIn("| all | 1 |", output_of("plan.holding", self.folder, "--sites=1"))

    def test_the_weekly_plans(self):
        self.assertIn("| never renewed | 6 |", output_of(
            "plan.renewal", "--seeds=0", "--weeks=2", *QUICK))

    def test_the_papers(self):
        self.assertIn("total:", output_of("papers.packing", self.folder, "--only=vectors"))
        self.assertIn("| ppo |", output_of(
            "papers.learning", self.folder, self.folder / "out", "constant", "--runs=1"))
        for program, case in (("mdp", "iteration/queue:100"), ("learning", "a2c default")):
            printed = subprocess.run(
                [pathlib.Path(PROGRAM).parent / f"benchmarks/{program}_benchmark",
                 f"--benchmark_filter={case}", "--benchmark_min_time=0.01"],
                check=True, capture_output=True, text=True).stdout
            self.assertIn(case, printed)

    def test_the_fault_simulator(self):
        done = subprocess.run([pathlib.Path(PROGRAM).parent / "benchmarks/faults", "--hours=900"],
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertIn("; 0 broke an invariant", done.stdout)

    def test_the_fit_to_a_history_of_real_processes(self):
        at_the_assumed_slo = re.search(r"\| real \| [\d.]+ \|.*", output_of(
            "truth.fitted_services", "--hours=0"))[0]
        self.assertTrue(at_the_assumed_slo.endswith("| met |"), at_the_assumed_slo)

    def test_the_readers_and_the_real_workers(self):
        self.assertIn("by awk", output_of("speed.reading", "--megabytes=10"))
        self.assertIn("| 85% | 4 |", output_of("truth.processes", "--seconds=2", "--workers=1"))
