"""A kubeconfig's forms and the API's paging, against a mock. tests/cluster has the real one."""

import json
import os
import sys
import urllib.parse

import yaml

import servers
from program import ProgramTest, run

TOKEN = "s3cret-t0ken"
DEPLOYMENT = {
    "metadata": {"name": "shop", "namespace": "web"},
    "spec": {"template": {"spec": {"containers": [{"name": "app"}]}}},
}
PLUGIN = f"""#!{sys.executable}
import json, os, sys
assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])["kind"] == "ExecCredential"
print(json.dumps({{"status": {{"token": os.environ["HEAD"] + sys.argv[1]}}}}))
"""


def node(name):
    status = {"allocatable": {"cpu": "2e0", "memory": "4194304Ki"},
              "conditions": [{"type": "Ready", "status": "True"}]}
    return {"metadata": {"name": name}, "status": status}


class Kubeconfig(ProgramTest):
    def setUp(self):
        super().setUp()
        self.has_expired = False
        certificate = servers.self_signed(self.folder / "ca.pem", "DNS:localhost")
        self.cluster = {"server": self.enterContext(servers.gateway(self.api, certificate)),
                        "certificate-authority": "ca.pem", "tls-server-name": "localhost"}
        (self.folder / "shop.csv").write_text("timestamp,requests\n0,1\n60,1\n")

    def api(self, request):
        if request.headers["Authorization"] != "Bearer " + TOKEN:
            return 401, b"who?"
        url = urllib.parse.urlsplit(request.path)
        page = {"metadata": {}, "items": [DEPLOYMENT] if url.path.endswith("/deployments") else []}
        if url.path.endswith("/nodes"):
            if urllib.parse.parse_qs(url.query).get("continue") != ["a+b/c="]:
                page = {"metadata": {"continue": "a+b/c="}, "items": [node("first")]}
            elif not self.has_expired:
                self.has_expired = True
                return 410, b"gone"
            else:
                page["items"] = [node("second")]
        return 200, json.dumps(page).encode()

    def init(self, user, status=0):
        (self.folder / "clusters").write_text(json.dumps({
            "current-context": "here",
            "clusters": [{"name": "c", "cluster": self.cluster}],
            "contexts": [{"name": "here", "context": {"cluster": "c", "user": "u"}}],
        }))
        (self.folder / "users").write_text(yaml.safe_dump({"users": [{"name": "u", "user": user}]}))
        files = f"{self.folder}/clusters:{self.folder}/absent:{self.folder}/users"
        done = run("init", "--context", "here", "--demand", self.folder / "shop.csv", "-o",
                   self.folder, status=status, env={**os.environ, "KUBECONFIG": files})
        self.assertNotIn(TOKEN, done.stdout + done.stderr)
        return done.stderr

    def test_a_token_its_file_and_a_plugin_all_list_every_page_once(self):
        (self.folder / "token").write_text(TOKEN + "\n")
        (self.folder / "plugin").write_text(PLUGIN)
        (self.folder / "plugin").chmod(0o700)
        plugin = {"command": "./plugin", "args": [TOKEN[3:]],
                  "env": [{"name": "HEAD", "value": TOKEN[:3]}]}
        for user in ({"token": TOKEN}, {"tokenFile": "token"}, {"exec": plugin}):
            self.init(user)
            text = (self.folder / "site.yaml").read_text()
            self.assertIn("has no CPU request", text)
            (group,) = yaml.safe_load(text)["servers"]
            self.assertEqual((group["nodes"], group["cpu"], group["memory"]),
                             (["first", "second"], 2, "4Gi"))
        self.assertTrue(self.has_expired)

    def test_bad_credentials_and_certificates_are_named(self):
        self.assertIn("401", self.init({"token": TOKEN + "x"}, status=2))
        self.assertIn("cannot be started", self.init({"exec": {"command": "./absent"}}, status=2))
        del self.cluster["tls-server-name"]
        self.assertIn("subject name", self.init({"token": TOKEN}, status=2))
