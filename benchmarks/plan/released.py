"""Times `plan` on harbour and on town, beside another build of edgewise.

Usage: python3 -m benchmarks.plan.released DATA PROGRAM
"""

import argparse
import pathlib
import tempfile

from benchmarks.plan.plans import site_in
from benchmarks.support.runs import PROGRAM, print_head, print_row, run_program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("other", type=pathlib.Path)
    options = parser.parse_args()
    print_head("Site", "Program", "CPU-seconds", "Of the other's", "Seconds", "MiB", "kWh")
    for name in ("harbour", "town"):
        with tempfile.TemporaryDirectory() as folder:
            site = site_in(pathlib.Path(folder), options.data, name)
            runs = {label: run_program(program, "plan", site, "-o", site.parent / "out", "--json",
                                       *flags)
                    for label, program, flags in [("the other", options.other, []),
                                                  ("`--no-advice`", PROGRAM, ["--no-advice"]),
                                                  ("with advice", PROGRAM, [])]}
        for label, run in runs.items():
            print_row(name, label, f"{run.cpu_s:.0f}", f"{run.cpu_s / runs['the other'].cpu_s:.0%}",
                      f"{run.wall_s:.0f}", f"{run.peak_mib:.0f}",
                      f"{run.summary['results']['recommended']['energy_kwh']:.1f}")


if __name__ == "__main__":
    main()
