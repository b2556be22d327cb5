"""A short run of the controller's benchmark. No time is checked."""

import subprocess
import sys
import unittest

from program import ROOT


class StepBenchmark(unittest.TestCase):
    def test_the_calls_to_prometheus_are_batched(self):
        printed = subprocess.run(
            [sys.executable, "-B", "-m", "benchmarks.speed.step", "--tenants=15", "--servers=2",
             "--pods=2", "--seconds=7"],
            cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
        rows = [line.split(" | ") for line in printed.splitlines()[-2:]]
        self.assertEqual([(row[0], row[3]) for row in rows], [("| 15", "1.0"), ("| 30", "1.0")])
