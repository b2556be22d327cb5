"""Times `fleet` on a tenth of some generated sites, on all, and on all again unchanged.

Usage: python3 -m benchmarks.plan.fleet [--sites N]
Each has one light tenant and three days, and few methods are searched, to keep this short.
"""

import argparse
import pathlib
import tempfile

from benchmarks.plan.generated import write_site
from benchmarks.support.runs import print_head, print_row, run_edgewise

LIGHT = ["--scale=tuned-hpa", "--overcommit=none", "--power=reactive", "--set=metrics.interval=1m"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=100)
    count = parser.parse_args().sites
    print_head("Sites", "Run", "Seconds", "CPU-seconds a site", "Largest process, MiB", "SLOs held")
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        sites = [write_site(folder / str(number), range(number, number + 1), 3, 3, scale=0.1)
                 for number in range(count)]
        tenth = sites[:max(1, count // 10)]
        for label, some in (("first", tenth), ("first", sites), ("again", sites)):
            run = run_edgewise("fleet", *some, "-o", folder / f"out-{len(some)}", *LIGHT)
            print_row(len(some), label, f"{run.wall_s:.1f}", f"{run.cpu_s / len(some):.3f}",
                      f"{run.peak_mib:.0f}", run.summary["total"]["held"])


if __name__ == "__main__":
    main()
