"""Plans harbour on five servers with no overcommit, under each way of sharing.

Usage: python3 -m benchmarks.plan.sharing DATA [METHOD...] [PLAN FLAGS]
"""

import argparse
import pathlib
import tempfile

from benchmarks.plan.plans import site_in
from benchmarks.support.runs import print_head, print_row, run_edgewise

METHODS = ["preemptive", "equal", "conservative", "quota", "lending", "price"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("methods", nargs="*", default=METHODS)
    arguments, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        site = site_in(pathlib.Path(name), arguments.data, "harbour")
        for method in arguments.methods:
            result = run_edgewise(
                "plan", site, "-o", site.parent / "plan", "--set=servers.edge.count=5",
                "--overcommit=none", f"--share={method}", "--no-advice", "--no-remedies",
                *flags).summary["results"]["recommended"]
            if method == arguments.methods[0]:
                print_head("Late or lost", *result["tenants"], "kWh")
            print_row(f"`{method}`", *(
                f"{1 - tenant['within']:.2%}" if tenant["slo_met"]
                else f"**{1 - tenant['within']:.2%}**" for tenant in result["tenants"].values()
            ), f"{result['energy_kwh']:.1f}")


if __name__ == "__main__":
    main()
