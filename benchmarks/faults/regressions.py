"""Puts old faults back into the controller, one at a time, and has the simulator look for each.

The source is not touched: each fault is made in a copy of one file, which is linked in its place.
"""

import argparse
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

from benchmarks.runs import ROOT

BUILD = ROOT / "build/release"

# The fault, the file, the text that keeps it out, and what stands there instead.
FAULTS = [
    ("A deploy under `per-server` starts no server", "policy/drain/workloads.cpp",
     "wanted = std::max(wanted, 1);", ""),
    ("A drain does not wait for a Job", "policy/drain/drain_check.cpp",
     "if (workload.seen->runs_to_completion) {", "if (false) {"),
    ("A count is both of an HPA's bounds", "policy/tenant/tenant_control.cpp",
     "has_hpa ? std::max(most, order.least) : order.least", "order.sets_count ? order.least : most"),
    ("A zero is believed while pods are busy", "policy/tenant/data_check.cpp",
     "sample.arrivals == 0 && !is_idle(seen)", "false"),
    ("A server that is coming back is not counted", "policy/nodes/pending_pods.cpp",
     "node.state == ServerState::booting ? ServerState::on : node.state", "node.state"),
    ("A node whose `start` is refused is taken for booted", "policy/nodes/node_stages.cpp",
     "may_be_shutting_down(mark, mark.since)) {", "false) {"),
    ("Nodes that are off count toward a zone's outage", "world/faults/fault_plant.cpp",
     "node.has_label = order.mark.is_switched();", ""),
]


def link_line() -> list[str]:
    commands = subprocess.run(["ninja", "-C", BUILD, "-t", "commands", "faults"],
                              check=True, capture_output=True, text=True).stdout
    return shlex.split(commands.splitlines()[-1].split("&&")[1])


def build_with(source: str, before: str, after: str, folder: pathlib.Path) -> pathlib.Path:
    text = (ROOT / "src" / source).read_text()
    if text.count(before) != 1:
        sys.exit(f"{source} no longer has one `{before}`; bring this script up to date")
    faulty = folder / "faulty.cpp"
    faulty.write_text(text.replace(before, after))
    program = folder / "faults"
    compiler, *arguments = link_line()
    arguments[arguments.index("-o") + 1] = str(program)
    # The first definition of a function is the one that is kept.
    subprocess.run([compiler, "-std=c++20", "-w", f"-I{ROOT / 'src'}", "-DFMT_SHARED", faulty,
                    "-Wl,--allow-multiple-definition", "-fno-inline", *arguments],
                   cwd=BUILD, check=True)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", default="20000", help="in which each must be found")
    hours = parser.parse_args().hours
    print("| Fault put back | Found within, site-hours | By |\n| --- | ---: | --- |")
    missed = 0
    for fault, source, before, after in FAULTS:
        with tempfile.TemporaryDirectory() as folder:
            program = build_with(source, before, after, pathlib.Path(folder))
            printed = subprocess.run([program, "--hours", hours],
                                     capture_output=True, text=True).stdout
        found = re.search(r"^seed \d+, at \d+s: (.*)\n\n(\d+) site-hours", printed, re.M)
        print(f"| {fault} | {found[2]} | {found[1]} |" if found else f"| {fault} | never | |",
              flush=True)
        missed += not found
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
