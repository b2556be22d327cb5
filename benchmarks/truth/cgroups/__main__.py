"""Sets the latency of real processes in real cgroups beside the replay's.

By default the real figures are those in tests/data/cgroups. To record them again needs Debian, from
which QEMU and a kernel are downloaded into a work folder.
"""

import argparse
import pathlib

from benchmarks.support.runs import PROGRAM
from benchmarks.truth.cgroups.comparison import print_comparison
from benchmarks.truth.cgroups.history import record_history
from benchmarks.truth.cgroups.machine import Machine
from benchmarks.truth.cgroups.recording import record_cases, recorded_cases


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.truth.cgroups",
                                     description=__doc__)
    parser.add_argument("--program", type=pathlib.Path, default=PROGRAM)
    recordings = parser.add_mutually_exclusive_group()
    recordings.add_argument("--record", type=pathlib.Path, metavar="FOLDER",
                            help="first run the cases in a guest, with this work folder")
    recordings.add_argument("--record-history", type=pathlib.Path, metavar="FOLDER",
                            help="only record a day of a service, with this work folder")
    options = parser.parse_args()
    if options.record_history:
        record_history(Machine(options.record_history))
        return
    if options.record:
        record_cases(Machine(options.record))
    print_comparison(recorded_cases(), options.program)


if __name__ == "__main__":
    main()
