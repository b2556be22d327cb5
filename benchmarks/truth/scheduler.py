"""Holds the model of fit against the real kube-scheduler, on seeded random clusters.

Usage: python3 -m benchmarks.truth.scheduler, once `scripts/test --cluster` has installed that.
"""

import argparse
import pathlib
import tempfile

from benchmarks.support.control_planes import TOOLS, test_module
from benchmarks.support.runs import PROGRAM, print_head, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cluster = test_module("control_plane").Cluster(pathlib.Path(folder), TOOLS)
        api = cluster.up(nodes=0, standin=False)
        try:
            comparison = test_module("random_clusters").Comparison(api, cluster.kubeconfig, PROGRAM)
            for seed in range(options.seed, options.seed + options.clusters):
                comparison.try_cluster(seed)
        finally:
            cluster.down()
    print_head("Clusters", "Pods placed", "Pods refused", "Disagreements")
    print_row(options.clusters, comparison.counts["placed"], comparison.counts["refused"],
              len(comparison.disagreements))
    if comparison.disagreements:
        raise SystemExit("\n".join(comparison.disagreements))


if __name__ == "__main__":
    main()
