"""Takes two real applications through the tutorial and back, on a real control plane.

Usage: python3 -m benchmarks.truth.applications DATA, once `scripts/test --cluster` has installed
that. The manifests are DATA/manifests/*.yaml. Demand and CPU use are generated.
"""

import argparse
import json
import pathlib
import re
import subprocess
import tempfile

from benchmarks.support.control_planes import TOOLS, test_module
from benchmarks.support.runs import print_head, print_row

control_plane, round_trip, servers = map(test_module, ("control_plane", "round_trip", "servers"))


def try_application(manifest: pathlib.Path, nodes: int, cores: int, folder: pathlib.Path) -> bool:
    cluster = control_plane.Cluster(folder / "cluster", TOOLS)
    api = cluster.up(nodes=nodes, node_cpu=str(cores), node_memory="8Gi",
                     controllers=control_plane.ALL_WORKLOADS)
    try:
        # One of them leaves its namespace to the command line.
        named = re.search(r"^  namespace: (\S+)", manifest.read_text(), re.MULTILINE)
        subprocess.run([TOOLS / "kubectl", "--kubeconfig", cluster.kubeconfig, "apply", "-f",
                        manifest, "--namespace", named[1] if named else "default"],
                       check=True, stdout=subprocess.DEVNULL)
        served = {item["metadata"]["name"] for item in api.call("GET", "/api/v1/services")["items"]}
        tenants = [item for item in api.call("GET", "/apis/apps/v1/deployments")["items"]
                   if item["metadata"]["name"] in served]
        with servers.prometheus(folder / "prometheus", round_trip.samples_for(tenants)) as port:
            outcome = round_trip.go_round(folder, cluster, api, f"http://{servers.HOST}:{port}")
    finally:
        cluster.down()
    results = outcome.summary["results"]
    print_row(manifest.stem, len(results["recommended"]["tenants"]), len(outcome.changes),
              f"{results['current']['energy_kwh']:.1f}",
              f"{results['recommended']['energy_kwh']:.1f}",
              outcome.predicted_off, len(outcome.off), len(outcome.differences))
    if outcome.differences:
        print(json.dumps(outcome.differences, indent=1))
    return bool(outcome.off) and not outcome.differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=pathlib.Path)
    parser.add_argument("--nodes", type=int, default=6)
    parser.add_argument("--cores", type=int, default=2, help="of each node")
    options = parser.parse_args()
    manifests = sorted((options.data / "manifests").glob("*.yaml"))
    print_head("Application", "Tenants", "Objects changed", "kWh today", "kWh planned",
               "Servers off, planned", "Off", "Left different")
    passed = []
    for manifest in manifests:
        with tempfile.TemporaryDirectory() as folder:
            passed.append(
                try_application(manifest, options.nodes, options.cores, pathlib.Path(folder)))
    if not manifests or not all(passed):
        raise SystemExit("there was no manifest, no server went off, or something was not restored")


if __name__ == "__main__":
    main()
