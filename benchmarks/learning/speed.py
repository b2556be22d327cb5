"""Sets our training speed beside Stable-Baselines3's, case by case, in one run.

Usage: python3 benchmarks/learning/speed.py PYTHON
PYTHON has stable-baselines3.
"""

import argparse
import json
import os
import pathlib
import subprocess

HERE = pathlib.Path(__file__).resolve().parent
OURS = HERE.parents[1] / "build/release/benchmarks/learning_benchmark"


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    arguments = parser.parse_args()

    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    cases = json.loads(output_of(OURS, "--benchmark_format=json"))["benchmarks"]
    ours = {case["name"]: case["items_per_second"] for case in cases}
    print("| Case | Ours | SB3 | Times |\n| --- | ---: | ---: | ---: |")
    for line in output_of(arguments.python, HERE / "sb3_speed.py").splitlines():
        peer = json.loads(line)
        name, theirs = peer["case"], peer["steps_per_cpu_s"]
        print(f"| {name} | {ours[name]:,.0f} | {theirs:,} | {ours[name] / theirs:.0f} |")


if __name__ == "__main__":
    main()
