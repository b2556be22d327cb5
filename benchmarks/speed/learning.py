"""Sets our training speed beside Stable-Baselines3's, case by case, in one run.

Usage: python3 -m benchmarks.speed.learning PYTHON
PYTHON has stable-baselines3.
"""

import argparse
import json
import os

from benchmarks.support.runs import ROOT, print_head, print_row, run_program

OURS = ROOT / "build/release/benchmarks/learning_benchmark"
THEIRS = ROOT / "benchmarks/speed/sb3.py"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    arguments = parser.parse_args()

    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    cases = run_program(OURS, "--benchmark_format=json").summary["benchmarks"]
    ours = {case["name"]: case["items_per_second"] for case in cases}
    print_head("Case", "Ours", "SB3", "Times")
    for line in run_program(arguments.python, THEIRS).printed.splitlines():
        peer = json.loads(line)
        name, theirs = peer["case"], peer["steps_per_cpu_s"]
        print_row(name, f"{ours[name]:,.0f}", f"{theirs:,}", f"{ours[name] / theirs:.0f}")


if __name__ == "__main__":
    main()
