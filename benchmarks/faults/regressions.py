"""Puts old faults back into the controller, one at a time, and has the simulator look for each.

The source is not touched: each fault is made in a copy of one file, which is linked in its place.
"""

import argparse
import json
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

from benchmarks.support.runs import ROOT

BUILD = ROOT / "build/release"

# The fault, the file, the text that keeps it out, and what stands there instead.
FAULTS = [
    ("A drain does not wait for a Job", "policy/drain/drain_check.cpp",
     "if (workload.seen->runs_to_completion) {", "if (false) {"),
    ("A count is both of an HPA's bounds", "policy/tenant/tenant_control.cpp",
     "has_hpa ? std::max(most, order.least) : order.least",
     "order.sets_count ? order.least : most"),
    ("A zero is believed while pods are busy", "policy/tenant/data_check.cpp",
     "is_idle(seen) ? Trust::fresh : Trust::suspect", "Trust::fresh"),
    ("A server that is coming back is not counted", "policy/nodes/pending_pods.cpp",
     "node.state == ServerState::booting ? ServerState::on : node.state", "node.state"),
    ("A node whose `start` is refused is taken for booted", "policy/nodes/node_stages.cpp",
     "may_be_shutting_down(mark, mark.since)) {", "false) {"),
    ("Nodes that are off count toward a zone's outage", "world/faults/fault_cluster.cpp",
     "counted += node.has_label ? 0 : 1;\n    not_ready += node.has_label || ",
     "++counted;\n    not_ready += "),
]


def build_with(source: str, before: str, after: str, folder: pathlib.Path) -> pathlib.Path:
    path = ROOT / "src" / source
    text = path.read_text()
    if text.count(before) != 1:
        sys.exit(f"{source} no longer has one `{before}`; bring this script up to date")
    (folder / "faulty.cpp").write_text(text.replace(before, after))

    # The build compiles several sources as one, so their whole batch is compiled again.
    batch = next(entry for entry in json.loads((BUILD / "compile_commands.json").read_text())
                 if str(path) in pathlib.Path(entry["file"]).read_text())
    includes = pathlib.Path(batch["file"]).read_text()
    (folder / "batch.cpp").write_text(includes.replace(str(path), str(folder / "faulty.cpp")))
    flags = shlex.split(batch["command"])
    flags = flags[:flags.index("-o")]
    subprocess.run([*flags, "-w", "-c", folder / "batch.cpp", "-o", folder / "batch.o"], check=True)

    commands = subprocess.run(["ninja", "-C", BUILD, "-t", "commands", "faults"],
                              check=True, capture_output=True, text=True).stdout
    linker, *arguments = shlex.split(commands.splitlines()[-1].split("&&")[1])
    arguments[arguments.index("-o") + 1] = str(folder / "faults")
    subprocess.run([linker, folder / "batch.o", *arguments], cwd=BUILD, check=True)
    return folder / "faults"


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
