"""Times `plan` on a generated site, then on ten times the site, and on ten times the history.

Usage: python3 -m benchmarks.plan.growth [--times N] [PLAN FLAGS]
"""

import argparse
import pathlib
import tempfile

from benchmarks.plan.generated import write_site
from benchmarks.support.runs import print_head, print_row, run_edgewise

SERVERS, DAYS = 4, 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=3)
    parser.add_argument("--times", type=int, default=10)
    options, flags = parser.parse_known_args()
    print_head("Tenants", "Servers", "Days", "CPU-seconds", "Times the first", "MiB", "SLOs held")
    runs = []
    for size, days in ((1, DAYS), (options.times, DAYS), (1, options.times * DAYS)):
        with tempfile.TemporaryDirectory() as name:
            site = write_site(pathlib.Path(name), range(size * options.tenants), size * SERVERS,
                              days)
            run = run_edgewise("plan", site, "-o", site.parent / "out", "--no-advice", *flags)
            runs.append(run)
        tenants = run.summary["results"]["recommended"]["tenants"].values()
        print_row(len(tenants), size * SERVERS, days, f"{run.cpu_s:.0f}",
                  f"{run.cpu_s / runs[0].cpu_s:.1f}", f"{run.peak_mib:.0f}",
                  sum(tenant["slo_met"] for tenant in tenants))


if __name__ == "__main__":
    main()
