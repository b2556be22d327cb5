"""What `run` checks before it reaches a cluster, and the example rules and hooks."""

import json
import os
import shutil
import subprocess

import plans
import servers
from program import ROOT, ProgramTest, run


class StartUp(ProgramTest):
    def refusal(self, plan, *flags):
        (self.folder / "plan.json").write_text(json.dumps(plan))
        return run("run", self.folder / "plan.json", "--kubeconfig", self.folder / "absent",
                   *flags, status=2).stderr

    def test_bad_input_names_the_place(self):
        plan = plans.plan({"shop": plans.kpa()}, ["a"])
        self.assertIn("--prometheus", self.refusal(plan))
        for flags, message in [
            ([], "absent"),
            (["--apply", "all"], "scale, drain or power"),
            (["--apply", "drain,power"], "give one of them"),
            (["--apply", "power"], "--power-hook"),
            (["--power-hook", self.folder / "plan.json"], "make it executable"),
            (["--lease", "soon"], "--lease"),
            (["--check", self.folder / "plan.json"], "no step under this plan"),
        ]:
            self.assertIn(message, self.refusal(plan, "--prometheus=http://127.0.0.1:1", *flags))
        del plan["site"]["tenants"][0]["queries"]["late"]
        self.assertIn("tenants.shop.queries.late", self.refusal(plan))
        plan["site"]["tenants"][0]["pod"]["memory"] = "lots"
        self.assertIn("tenants.shop.pod.memory", self.refusal(plan))

    def test_a_version_1_plan_can_be_run(self):
        plan = json.loads((ROOT / "tests/data/released/plan-v1.json").read_text())
        self.assertIn("absent", self.refusal(plan))


class Examples(ProgramTest):
    def test_the_alert_rules_fire_when_they_should(self):
        subprocess.run(["promtool", "test", "rules", ROOT / "tests/data/alerts_test.yaml"],
                       check=True)

    def call(self, hook, line, action, node="edge-1"):
        shutil.copy(ROOT / "deploy/hooks" / hook, self.folder)
        (self.folder / "servers").write_text(f"edge-10 other\nedge-1 {line}\n")
        environment = {**os.environ, "PATH": f"{self.folder}:{os.environ['PATH']}"}
        return subprocess.run([self.folder / hook, action, node], env=environment,
                              capture_output=True, text=True)

    def test_the_hooks_call_their_tools(self):
        for tool in ("ipmitool", "wakeonlan", "ssh"):
            (self.folder / tool).write_text(f'#!/bin/sh\necho {tool} "$@"\n')
            (self.folder / tool).chmod(0o755)
        self.assertRegex(self.call("ipmi", "bmc admin", "stop").stdout, "-H bmc .* power soft")
        self.assertRegex(self.call("wake-on-lan", "MAC NET me@it", "start").stdout, "-i NET MAC")
        self.assertRegex(self.call("wake-on-lan", "MAC NET me", "stop").stdout, " me .*poweroff")
        self.assertIn("edge-2 is not in", self.call("ipmi", "bmc admin", "stop", "edge-2").stderr)

    def test_the_ipmi_hook_starts_a_server_unless_it_is_on(self):
        tool = self.folder / "ipmitool"
        for status, said in [("echo Chassis Power is on", "was on\n"),
                             ("echo Chassis Power is off", "sent on\nwas off\n"),
                             ("exit 1", "sent on\n")]:
            tool.write_text(f'#!/bin/sh\ncase $* in *status) {status} ;; '
                            '*"power on") echo sent on ;; esac\n')
            tool.chmod(0o755)
            done = self.call("ipmi", "bmc admin", "start")
            self.assertEqual((done.returncode, done.stdout), (0, said))
        tool.write_text('#!/bin/sh\ncase $* in *status) echo Power is off ;; *) exit 1 ;; esac\n')
        done = self.call("ipmi", "bmc admin", "start")
        self.assertEqual((done.returncode, done.stdout), (1, ""))

    def test_the_redfish_hook_starts_a_server_unless_it_is_on(self):
        def answer(request):
            if request.command == "GET":
                return 200 if state else 500, json.dumps({"PowerState": state}, indent=1).encode()
            self.assertEqual(request.path, "/Systems/1/Actions/ComputerSystem.Reset")
            sent.append(json.loads(request.body)["ResetType"])
            return status, b"{}"

        (self.folder / "netrc").touch()
        url = self.enterContext(
            servers.gateway(answer, servers.self_signed(self.folder / "ca.crt")))
        for action, state, status, expected in [
            ("start", "On", 200, (True, "was on\n", [])),
            ("start", "PoweringOff", 200, (True, "was on\n", [])),
            ("start", "Off", 200, (True, "was off\n", ["On"])),
            ("start", "Off", 409, (False, "", ["On"])),
            ("start", None, 200, (True, "", ["On"])),
            ("stop", "On", 200, (True, "", ["GracefulShutdown"])),
        ]:
            sent = []
            done = self.call("redfish", f"{url}/Systems/1", action)
            self.assertEqual((done.returncode == 0, done.stdout, sent), expected)
