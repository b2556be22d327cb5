"""A control plane on which Helm installs the chart, and on which the chart's pods really run."""

import json
import pathlib
import tempfile

from cluster_case import TOOLS, ClusterCase, eventually
from host_pods import HostPods

ACCOUNTS = "system:serviceaccounts:edgewise"


class ChartCase(ClusterCase):
    @classmethod
    def start_cluster(cls, **options):
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.audit_log = folder / "audit.log"
        (folder / "policy.json").write_text(json.dumps({
            "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
            "rules": [{"level": "Metadata", "userGroups": [ACCOUNTS]}]}))
        super().start_cluster(**options, apiserver_flags=[
            f"--audit-policy-file={folder / 'policy.json'}", f"--audit-log-path={cls.audit_log}"])
        # Jobs are run, yet a site may still make its DaemonSets' pods by hand.
        cls.cluster.spawn("jobs", [
            str(TOOLS / "kube-controller-manager"), "--kubeconfig=kubeconfig", "--secure-port=0",
            "--leader-elect=false", "--controllers=job"])
        # No hook may reach for a BMC.
        (folder / "ipmitool").symlink_to("/bin/false")
        cls.host_pods = cls.enterClassContext(
            HostPods(cls.api, cls.cluster.root, f"{folder}:{cls.shell['PATH']}"))

    def tearDown(self):
        for pod in self.host_pods.all:  # CTest shows this only if the test fails.
            lines = [line[:300] for line in pod.log().splitlines()
                     if '"decision"' not in line and '"standby"' not in line]
            print(pod.name, *lines[-12:], sep="\n  ")
        super().tearDown()

    def calls(self):
        """The account, verb, resource and status of each call that the chart's accounts made."""
        entries = map(json.loads, self.audit_log.read_text().split("\n")[:-1])
        return {(entry["user"]["username"].rpartition(":")[2], entry["verb"],
                 entry["objectRef"]["resource"], entry["responseStatus"]["code"])
                for entry in entries if "objectRef" in entry}

    def assert_nothing_was_forbidden(self):
        self.assertEqual([call for call in self.calls() if call[-1] == 403], [])

    def run_renewal(self):
        """Runs the CronJob now, and gives its pod once that has ended."""
        self.kubectl("create", "job", "now", "--from=cronjob/edgewise-renew", "-n", "edgewise")
        pod = eventually(
            lambda: next((pod for pod in self.host_pods.all if pod.name.startswith("now-")), None),
            "the CronJob's pod")
        pod.process.wait(600)
        return pod
