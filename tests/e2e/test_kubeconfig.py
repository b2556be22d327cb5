"""A kubeconfig's forms and the API's paging, against a mock. control_plane/ has the real one."""

import base64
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
        self.requests = []
        certificate = servers.self_signed(self.folder / "ca.pem", "DNS:localhost")
        self.cluster = {"server": self.enterContext(servers.gateway(self.api, certificate)),
                        "certificate-authority": "ca.pem", "tls-server-name": "localhost"}
        (self.folder / "shop.csv").write_text("timestamp,requests\n0,1\n60,1\n")

    def api(self, request):
        self.requests.append(request)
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

    def init(self, user, status=0, **variables):
        (self.folder / "clusters").write_text(json.dumps({
            "current-context": "here",
            "clusters": [{"name": "c", "cluster": self.cluster}],
            "contexts": [{"name": "here", "context": {"cluster": "c", "user": "u"}}],
        }))
        (self.folder / "users").write_text(yaml.safe_dump({"users": [{"name": "u", "user": user}]}))
        files = f"{self.folder}/clusters:{self.folder}/absent:{self.folder}/users"
        done = run("init", "--context", "here", "--demand", self.folder / "shop.csv", "-o",
                   self.folder, status=status, env={**os.environ, "KUBECONFIG": files, **variables})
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

    def test_a_plugin_is_found_on_the_path_although_the_locale_is_not_installed(self):
        reply = json.dumps({"status": {"token": TOKEN}})
        self.init({"exec": {"command": "echo", "args": [reply]}}, LC_ALL="xx_XX.UTF-8")

    def test_bad_credentials_and_certificates_are_named(self):
        self.assertIn("401", self.init({"token": TOKEN + "x"}, status=2))
        self.assertIn("cannot be started", self.init({"exec": {"command": "./absent"}}, status=2))
        del self.cluster["tls-server-name"]
        self.assertIn("subject name", self.init({"token": TOKEN}, status=2))

    def test_every_request_impersonates(self):
        self.init({"token": TOKEN, "as": "ann", "as-uid": "7", "as-groups": ["ops", "dev"],
                   "as-user-extra": {"acme.com/project": ["a", "b"]}})
        for request in self.requests:
            self.assertEqual(
                [request.headers.get_all("Impersonate-" + name)
                 for name in ("User", "Uid", "Group", "Extra-acme.com%2Fproject")],
                [["ann"], ["7"], ["ops", "dev"], ["a", "b"]])

    def test_every_request_goes_by_the_proxy_despite_no_proxy(self):
        server = self.enterContext(servers.gateway(lambda _: (404, b"")))
        proxy = self.enterContext(servers.gateway(self.api))
        self.cluster = {"server": server, "proxy-url": proxy.replace("//", f"//me:{TOKEN}@")}
        self.init({"token": TOKEN})
        login = "Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode()
        for request in self.requests:
            self.assertTrue(request.path.startswith(server))
            self.assertEqual(request.headers["Proxy-Authorization"], login)

    def test_a_proxy_that_cannot_be_used_is_never_passed_by(self):
        for url, message in [(f"ftp://me:{TOKEN}@{servers.HOST}", "`proxy-url`"),
                             (f"http://me:{TOKEN}@{servers.HOST}:port", "proxy")]:
            self.cluster["proxy-url"] = url
            self.assertIn(message, self.init({"token": TOKEN}, status=(1, 2)))
        self.assertEqual(self.requests, [])

    def test_what_would_make_it_act_as_someone_else_is_refused_by_name(self):
        for key, user in [
            ("auth-provider", {"auth-provider": {"name": "oidc", "config": {"id-token": TOKEN}}}),
            ("username", {"username": "ann", "password": TOKEN}),
            ("password", {"password": TOKEN}),
            ("as-groups", {"as-groups": ["ops"]}),
            ("as-groups", {"as": "ann", "as-groups": "ops"}),
            ("as", {"as": ["ann"]}),
            ("as", {"as": " "}),
            ("as", {"as": "ann\nX-More: 1"}),
        ]:
            self.assertIn(f"`{key}`", self.init({"token": TOKEN, **user}, status=2))
        self.assertEqual(self.requests, [])

    def test_a_plugin_is_told_of_the_cluster_and_gives_way_to_a_token(self):
        self.init({"token": TOKEN, "username": "", "exec": {"command": "./absent"}})
        (self.folder / "plugin").write_text(
            PLUGIN + 'assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])'
            f'["spec"]["cluster"]["server"] == "{self.cluster["server"]}"')
        (self.folder / "plugin").chmod(0o700)
        user = {"exec": {"command": "./plugin", "args": [TOKEN], "provideClusterInfo": True,
                         "env": [{"name": "HEAD", "value": ""}]}}
        self.init(user)
        self.cluster["extensions"] = [{"name": "client.authentication.k8s.io/exec"}]
        self.assertIn("client.authentication.k8s.io/exec", self.init(user, status=2))
