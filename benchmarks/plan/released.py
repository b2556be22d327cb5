"""Plans harbour and town, and times that beside another build of edgewise.

Usage: python3 -m benchmarks.plan.released DATA PROGRAM [PLAN FLAGS]
"""

import argparse
import pathlib
import tempfile

from benchmarks.plan.plans import print_results, site_in
from benchmarks.support.runs import PROGRAM, print_head, print_row, run_program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("other", type=pathlib.Path)
    options, flags = parser.parse_known_args()
    for name in ("harbour", "town"):
        with tempfile.TemporaryDirectory() as folder:
            site = site_in(pathlib.Path(folder), options.data, name)
            command = ["plan", site, "-o", site.parent / "out", "--json", *flags]
            runs = {"the other": run_program(options.other, *command),
                    "`--no-advice`": run_program(PROGRAM, *command, "--no-advice"),
                    "with advice": run_program(PROGRAM, *command)}
        print_results(runs["with advice"].summary)
        print_head("Site", "Program", "CPU-seconds", "Of the other's", "Seconds", "MiB", "kWh")
        for label, run in runs.items():
            print_row(name, label, f"{run.cpu_s:.0f}", f"{run.cpu_s / runs['the other'].cpu_s:.0%}",
                      f"{run.wall_s:.0f}", f"{run.peak_mib:.0f}",
                      f"{run.summary['results']['recommended']['energy_kwh']:.1f}")


if __name__ == "__main__":
    main()
