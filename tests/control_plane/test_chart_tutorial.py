"""Every command of the tutorial, as a new user types it."""

import json
import re
import subprocess

from chart import CHART
from chart_case import ChartCase
from cluster_case import eventually
from program import ROOT, commands_in
from test_init import GeneratedSite

TUTORIAL = ROOT / "docs/guide/tutorial.md"


class Tutorial(ChartCase, GeneratedSite):
    @staticmethod
    def samples():
        """With its meter under the IPMI exporter's name, so that nothing need be typed in."""
        return {name.replace("outlet_watts", "ipmi_dcmi_power_consumption_watts"): values
                for name, values in GeneratedSite.samples().items()}

    def type_in(self, command):
        environment = {**self.shell, "PROMETHEUS": self.prometheus, "CHART": str(CHART),
                       "IMAGE": "registry.example/edgewise"}
        subprocess.run(command, shell=True, cwd=self.folder, env=environment, check=True,
                       input="y\n", text=True)

    def await_decision(self, mode):
        def decisions():
            logs = [pod.log() for pod in self.host_pods.controllers()]
            return [json.loads(line)
                    for log in logs if re.search(f'"applies":"(scale,)?{mode}"', log)
                    for line in log.split("\n")[:-1] if '"decision"' in line]

        decision, *_ = eventually(decisions, f"a decision under --apply={mode}", 120)
        self.assertNotEqual(decision["tenants"]["shop"]["reason"], "no data")

    def test_three_commands_give_a_watching_controller_and_the_rest_work(self):
        (self.folder / "bmc.yaml").write_text(
            re.search("```yaml\n(.*?)```", TUTORIAL.read_text(), re.S)[1])
        (self.folder / "password").touch()
        commands = commands_in(TUTORIAL)
        for command in commands[:3]:
            self.type_in(command)
        self.await_decision(mode="")
        eventually(lambda: "edgewise-status" in self.kubectl("get", "cm", "-n", "edgewise"),
                   "a status")

        renewal = self.run_renewal()
        self.assertEqual(renewal.process.returncode, 0, renewal.log())
        self.assertIn("judged a plan already", renewal.log())
        self.assertIn("edgewise-plans", self.kubectl("get", "cm", "-n", "edgewise"))
        self.kubectl("delete", "job", "now", "-n", "edgewise")

        for command in commands[3:]:
            self.type_in(command)
            if mode := re.search(r"--set mode=(\w+)", command):
                self.await_decision(mode[1])
        self.assertNotIn("edgewise/", self.kubectl("get", "nodes,hpa,deployments", "-oyaml"))
        eventually(lambda: not self.kubectl("get", "cm,cronjobs", "-oname", "-n", "edgewise"),
                   "the status and the plans gone")
        self.assert_nothing_was_forbidden()
