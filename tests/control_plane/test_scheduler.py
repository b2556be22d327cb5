"""The model of fit against the real kube-scheduler. benchmarks/truth/scheduler.py runs more."""

from cluster_case import ClusterCase
from program import PROGRAM
from random_clusters import Comparison


class Scheduler(ClusterCase):
    def test_they_agree_on_whether_and_where_each_pod_can_be_placed(self):
        self.start_cluster(nodes=0, standin=False)
        comparison = Comparison(self.api, self.cluster.kubeconfig, PROGRAM)
        for seed in range(12):
            comparison.try_cluster(seed)
        self.assertEqual(comparison.disagreements, [])
        self.assertGreater(min(comparison.counts["placed"], comparison.counts["refused"]), 30)
