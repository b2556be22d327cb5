"""What the chart makes of its values, and which it refuses. No cluster is needed."""

import base64
import json
import os
import re
import subprocess

import yaml

import plans
from chart import CHART, MODES, helm, render
from program import ROOT, ProgramTest, run

SYSTEM = "/redfish/v1/Systems/1"
MAC = "3c:ec:ef:00:00:0"


def bmc(hook, *nodes, **more):
    """Values for the nodes a, b and so on. Each is an address, or all of its keys."""
    nodes = [node if isinstance(node, dict) else {"address": node} for node in nodes]
    script = {"script": "#!/bin/sh\n"} if hook == "custom" else {}
    return {"mode": "power", "bmc": {"hook": hook, "user": "admin", **script, **more,
                                     "nodes": dict(zip("abcdef", nodes))}}


def find(objects, kind, name):
    (found,) = (one for one in objects if (one["kind"], one["metadata"]["name"]) == (kind, name))
    return found


def hook_files(values):
    secret = find(render(values), "Secret", "edgewise-servers")
    return {name: base64.b64decode(text).decode() for name, text in secret["data"].items()}


class ValuesCase(ProgramTest):
    def assert_refused(self, values, message, *flags):
        with self.subTest(values=str(values)[:300]):
            done = helm("template", "edgewise", CHART, *flags, values=values)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(message, done.stderr)


class Values(ValuesCase):
    def test_the_chart_lints_and_has_the_programs_version(self):
        for values in (None, *({**bmc("ipmi", "bmc-1"), "mode": mode} for mode in MODES)):
            done = helm("lint", "--strict", CHART, values=values)
            self.assertEqual(done.returncode, 0, done.stdout)
        about = yaml.safe_load((CHART / "Chart.yaml").read_text())
        self.assertEqual(about["appVersion"], run("--version").stdout.split()[-1])

    def test_by_default_it_may_only_read_and_needs_no_operator(self):
        objects = render(None, "--no-hooks")
        rules = find(objects, "ClusterRole", "edgewise")["rules"]
        self.assertEqual({verb for rule in rules for verb in rule["verbs"]}, {"list"})
        self.assertEqual({one["kind"] for one in objects}
                         & {"ServiceMonitor", "PrometheusRule", "CronJob"}, set())

    def test_only_the_modes_that_drain_may_touch_a_node_and_none_may_read_a_secret(self):
        for mode in MODES:
            objects = render({**bmc("ipmi"), "mode": mode, "site": "servers: [{}]"})
            self.assertNotIn("secrets", json.dumps([one.get("rules") for one in objects]))
            rules = find(objects, "ClusterRole", "edgewise")["rules"]
            written = {name for rule in rules if rule["verbs"] != ["list"]
                       for name in rule["resources"]}
            self.assertEqual(written & {"nodes", "pods/eviction"},
                             {"nodes", "pods/eviction"} if mode in ("drain", "power") else set())

    def test_the_manual_names_every_value(self):
        page = (ROOT / "docs/guide/install.md").read_text()
        for key, value in yaml.safe_load((CHART / "values.yaml").read_text()).items():
            is_a_section = isinstance(value, dict) and value and key != "resources"
            for name in [f"{key}.{inner}" for inner in value] if is_a_section else [key]:
                self.assertIn(f"`{name}`", page)

    def test_the_plan_and_the_site_arrive_as_they_are(self):
        name = "caf\u00e9 {{ .Release.Name }} <no value>\n---\n"
        texts = {"plan": json.dumps(plans.plan({}, ["a"], name=name), indent=1, ensure_ascii=False),
                 "site": "---\n# caf\u00e9\r\nservers: [{}]\nname: |\n  {{ $(A) }}\t\n"}
        for key, text in texts.items():
            (self.folder / key).write_bytes(text.encode())
        objects = render(None, *(f"--set-file={key}={self.folder / key}" for key in texts))
        for key, text in texts.items():
            self.assertEqual(list(find(objects, "ConfigMap", f"edgewise-{key}")["data"].values()),
                             [text])

    def test_the_cron_job_sends_each_header_once(self):
        site = {"servers": [{}],
                "prometheus": {"url": "http://own", "headers": {"X-Key": {"env": "KEY"}}}}
        access = {"existingSecret": "access", "headerKeys": {"X-Key": "key"},
                  "headers": {"X-Org": "$(HOME)"}}
        by_flag = ["--header=X-Key: $(EDGEWISE_HEADER_0)"]
        for url, flags, variable in [("", [], "KEY"), ("http://own/", [], "KEY"),
                                     ("http://other", by_flag, "EDGEWISE_HEADER_0")]:
            objects = render({"site": json.dumps(site), "prometheus": {**access, "url": url}})
            job = find(objects, "CronJob", "edgewise-renew")["spec"]["jobTemplate"]["spec"]
            (container,) = job["template"]["spec"]["containers"]
            self.assertEqual([flag for flag in container["args"] if flag.startswith("--header")],
                             ["--header=X-Org: $$(HOME)", *flags])
            self.assertEqual(container["env"][1:], [{
                "name": variable, "valueFrom": {"secretKeyRef": {"name": "access", "key": "key"}}}])

    def test_the_cron_job_takes_more_flags(self):
        objects = render({"site": "servers: [{}]", "renew": {"extraArgs": ["--set=name=$(A)"]}})
        job = find(objects, "CronJob", "edgewise-renew")["spec"]["jobTemplate"]["spec"]
        self.assertEqual(job["template"]["spec"]["containers"][0]["args"][-1], "--set=name=$$(A)")

    def test_no_secret_header_of_the_site_file_is_stored(self):
        def values(name, **access):
            site = {"servers": [{}], "prometheus": {"headers": {name: "hush"}}}
            return {"site": json.dumps(site), "prometheus": {"existingSecret": "access", **access}}

        for name in ("Authorization", "X-Scope-OrgID"):
            self.assert_refused(values(name, headerKeys={name: "key"}), "write {env: VARIABLE}")
        self.assert_refused(values("X-Key", headers={"X-Key": "hush"}), "write {env: VARIABLE}")
        objects = render(values("X-Scope-OrgID", headers={"X-Scope-OrgID": "hush"}))
        self.assertIn("hush", find(objects, "ConfigMap", "edgewise-site")["data"]["site.yaml"])

    def test_a_site_that_names_another_file_is_refused(self):
        def site(**keys):
            return {"site": json.dumps({"servers": [{}], **keys})}

        for kind, key in [("tenants", "demand"), ("tenants", "replica_history"),
                          ("other_pods", "count")]:
            self.assert_refused(site(**{kind: [{"name": "a", key: {"file": "a.csv"}}]}),
                                f"{kind}.a.{key}.file names")
            find(render(site(**{kind: [{"name": "a", key: {"query": "a"}}]})),
                 "CronJob", "edgewise-renew")
        self.assert_refused(site(workloads=[{"name": "vms", "cpu": "vms.csv"}]), "--set site=")

    def test_a_tag_or_a_mode_in_the_wrong_place_is_refused(self):
        self.assert_refused({"image": {"repository": "registry.example/edgewise:1"}}, "image.tag")
        render({"image": {"repository": "registry.example:5000/edgewise"}})
        self.assert_refused({"extraArgs": ["--apply=scale"]}, "set mode and bmc instead")

    def test_bad_values_are_refused_with_the_remedy(self):
        def site(**prometheus):
            return {"site": yaml.safe_dump({"servers": [{}], "prometheus": prometheus})}

        for values, message in [
            ({"mode": "all"}, "mode"),
            ({"imgae": {}}, "imgae"),
            ({"plan": "out/plan.json"}, "--set-file plan="),
            ({"plan": "{}", "planConfigMap": "mine"}, "give only one"),
            ({"plan": " " * 1_000_001}, "planConfigMap"),
            ({"site": "site/site.yaml"}, "--set-file site="),
            (site(token_file="token"), "prometheus.tokenKey"),
            (site(ca_file="ca.crt"), "prometheus.caKey"),
            (site(headers={"X-Key": {"env": "KEY"}}), "prometheus.headerKeys"),
            (site(url="http://me:secret@prometheus"), "holds a password"),
            ({"prometheus": {"tokenKey": "token"}}, "prometheus.existingSecret"),
            ({"mode": "power"}, "bmc.hook"),
            (bmc("custom", script="my-hook"), "--set-file bmc.script="),
            (bmc("ipmi", "bmc-1", user=""), "bmc.user"),
            (bmc("wake-on-lan", "edge-1"), "bmc.nodes.a.mac"),
        ]:
            self.assert_refused(values, message)


class Addresses(ValuesCase):
    def test_two_spellings_of_one_address_are_refused(self):
        for hook, *nodes in [
            ("ipmi", "10.0.0.1", "10.0.0.1"),
            ("ipmi", "BMC-1.example.", "bmc-1.example:623"),
            ("ipmi", "[FD00::01]", "[fd00:0:0:0:0:0:0:1]:623"),
            ("redfish", f"https://bmc{SYSTEM}", f"HTTPS://BMC:443{SYSTEM}/"),
            ("redfish", f"https://bmc{SYSTEM}", f"https://bmc/{SYSTEM}/../1"),
            ("wake-on-lan", {"address": "a", "mac": MAC + "a"},
             {"address": "b", "mac": MAC.upper().replace(":", "-") + "A"}),
            ("wake-on-lan", {"address": "a", "mac": MAC + "1"},
             {"address": "a:22", "mac": MAC + "2", "user": "other"}),
            ("custom", "http://pdu/7", "http://PDU:80/7/"),
        ]:
            self.assert_refused(bmc(hook, *nodes), "a and b have the same address")

    def test_another_port_or_system_is_another_address(self):
        self.assertEqual(
            hook_files(bmc("ipmi", "bmc", {"address": "bmc:624", "user": "me", "cipherSuite": 3},
                           "[fd00::1]", "[fd00:1::]"))["servers"],
            "a bmc admin -p 623\nb bmc me -p 624 -C 3\n"
            "c fd00::1 admin -p 623\nd fd00:1:: admin -p 623\n")
        systems = [f"https://bmc{SYSTEM}", f"https://bmc{SYSTEM}0", f"https://bmc:8443{SYSTEM}"]
        self.assertEqual(hook_files(bmc("redfish", *systems))["servers"].split()[1::2], systems)

    def test_an_address_of_the_wrong_form_is_refused(self):
        for hook, address in [("ipmi", "010.0.0.1"), ("ipmi", "10.1"), ("ipmi", "bmc:0623"),
                              ("ipmi", "bmc:65536"), ("ipmi", "https://bmc"), ("custom", "-x"),
                              ("redfish", f"http://bmc{SYSTEM}"), ("redfish", "https://bmc/"),
                              ("redfish", f"https://me@bmc{SYSTEM}")]:
            self.assert_refused(bmc(hook, address), "bmc.nodes.a.address: write one such as")

    def test_no_value_adds_a_word_or_a_line_even_without_the_schema(self):
        cases = [bmc("ipmi", "bmc -I open"), bmc("custom", "bmc\nb other"), bmc("ipmi", "bmc\n"),
                 bmc("ipmi", "bmc", user="admin -H other"),
                 bmc("wake-on-lan", {"address": "a", "mac": MAC + "1", "broadcast": "1.1.1.1 x"}),
                 {"bmc": {"hook": "ipmi", "user": "me", "nodes": {"a x\nb": {"address": "bmc"}}}}]
        for values in cases:
            self.assert_refused(values, "schema")
            self.assert_refused(values, "bmc.nodes", "--skip-schema-validation")

    def test_each_server_that_may_go_off_needs_an_address(self):
        plan = plans.plan({}, ["a", "b"])
        plan["site"]["servers"] += [{"nodes": ["kept"], "boot": "1m", "keep_on": True},
                                    {"nodes": ["no-boot"]},
                                    {"name": "rack", "count": 2, "boot": "1m"}]
        self.assert_refused({**bmc("ipmi", "bmc-1"), "plan": json.dumps(plan)},
                            "may switch off b, rack-1, rack-2, with no address")

    def test_the_shipped_hooks_read_what_the_chart_writes(self):
        for tool in ("ipmitool", "curl", "wakeonlan", "ssh"):
            (self.folder / tool).write_text(f'#!/bin/sh\necho {tool} "$@"\n')
            (self.folder / tool).chmod(0o755)
        (self.folder / "password.b").touch()
        ipmi = bmc("ipmi", "bmc-1", "bmc-2:624")
        lan = bmc("wake-on-lan", {"address": "edge-1:2222", "mac": MAC + "1"})
        for values, call, expected in [
            (ipmi, "stop a", "-H bmc-1 -U admin -f FILES/password -p 623 chassis power soft"),
            (ipmi, "stop b", "-H bmc-2 -U admin -f FILES/password.b -p 624 chassis power soft"),
            (bmc("redfish", f"https://bmc{SYSTEM}/"), "stop a",
             f"FILES/netrc .* https://bmc{SYSTEM}/Actions/ComputerSystem.Reset"),
            (lan, "start a", f"wakeonlan -i 255.255.255.255 {MAC}1"),
            (lan, "stop a", "ssh -i FILES/key .* ssh://admin@edge-1:2222 sudo"),
        ]:
            for name, text in hook_files(values).items():
                (self.folder / name).write_text(text.replace("/usr/share/edgewise", str(ROOT)))
            said = subprocess.check_output(
                ["sh", self.folder / "hook", *call.split()], text=True,
                env={"EDGEWISE_HOOK_FILES": self.folder,
                     "PATH": f"{self.folder}:{os.environ['PATH']}"})
            self.assertRegex(said, expected.replace("FILES", re.escape(str(self.folder))))
