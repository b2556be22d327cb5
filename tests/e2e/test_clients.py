"""How `run` and `init` talk to the API server and to Prometheus, against mocks of both."""

import base64
import json
import os
import subprocess
import time
import urllib.parse
import urllib.request

import plans
import servers
from program import PROGRAM, ProgramTest, run

SECRET = "s3cret/t0ken"
NODE = {"metadata": {"name": "node-0"},
        "status": {"allocatable": {"cpu": "2", "memory": "16Gi"},
                   "conditions": [{"type": "Ready", "status": "True"}]}}
CONTAINERS = [{"name": "app", "resources": {"requests": {"cpu": "500m"}}}]
SHOP = {"metadata": {"name": "shop", "namespace": "web"},
        "spec": {"replicas": 2, "selector": {"matchLabels": {"app": "shop"}},
                 "template": {"metadata": {"labels": {"app": "shop"}},
                              "spec": {"containers": CONTAINERS}}}}


def pod(number):
    """Of 8 kB, so that 20,000 are more than one reply may hold."""
    return json.dumps({
        "metadata": {"name": f"pod-{number}", "namespace": "other",
                     "annotations": {"settings": "x" * 8000}},
        "spec": {"nodeName": "node-0", "containers": [{"name": "app"}]},
        "status": {"phase": "Running"}})


class Clients(ProgramTest):
    def setUp(self):
        super().setUp()
        self.lists = {"nodes": [json.dumps(NODE)], "deployments": [json.dumps(SHOP)]}
        self.calls = []
        self.intercept = lambda request: None
        self.warnings = lambda query: []
        self.server = self.enterContext(servers.gateway(self.api))
        self.prometheus = self.enterContext(servers.gateway(self.answer_query))
        self.kubeconfig = self.write_kubeconfig(self.folder / "config")

    def write_kubeconfig(self, path):
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({
            "current-context": "here",
            "contexts": [{"name": "here", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": self.server}}],
            "users": [{"name": "u", "user": {"token": SECRET}}]}))
        return path

    def api(self, request):
        self.calls.append(request.path)
        if reply := self.intercept(request):
            return reply
        url = urllib.parse.urlsplit(request.path)
        if request.command != "GET":
            return 200, request.body
        if "/namespaces/" in url.path:
            return 404, b"{}"
        asked = dict(urllib.parse.parse_qsl(url.query))
        if "limit" not in asked:
            return 400, b"too many for one reply"
        items = self.lists.get(url.path.removeprefix("/api/v1/").removeprefix("/apis/apps/v1/"), [])
        first = int(asked.get("continue", "+0").removeprefix("+"))
        end = first + int(asked["limit"])
        metadata = json.dumps({"continue": f"+{end}"} if end < len(items) else {})
        return 200, f'{{"metadata": {metadata}, "items": [{",".join(items[first:end])}]}}'.encode()

    def answer_query(self, request):
        query = urllib.parse.parse_qs(request.body.decode())["query"][0]
        result = [{"metric": {}, "value": [time.time(), "20"]}] * query.startswith("arrivals")
        return 200, json.dumps({"status": "success", "warnings": self.warnings(query),
                                "data": {"resultType": "vector", "result": result}}).encode()

    def write_plan(self, tenants=("shop",)):
        path = self.folder / "plan.json"
        path.write_text(json.dumps(plans.plan(dict.fromkeys(tenants, plans.kpa()), ["node-0"])))
        return path

    def run_steps(self, steps, *flags, tenants=("shop",), environment=None):
        """Gives the log and /why after that many decisions."""
        access = [] if environment else ["--kubeconfig", self.kubeconfig]
        command = [PROGRAM, "run", self.write_plan(tenants), "--prometheus", self.prometheus,
                   f"--listen={servers.HOST}:0", *access, *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as copy:
            try:
                port = json.loads(copy.stdout.readline())["port"]
                log = ""
                deadline = time.monotonic() + 60
                while steps > 0:
                    self.assertLess(time.monotonic(), deadline, log)
                    line = copy.stdout.readline()
                    log += line
                    self.assertNotIn("ClusterUnreadable", line)
                    steps -= json.loads(line)["type"] == "decision"
                with urllib.request.urlopen(f"http://{servers.HOST}:{port}/why") as reply:
                    return log + reply.read().decode()
            finally:
                copy.kill()

    def pod_environment(self):
        for name, text in {"namespace": "runner", "token": "the-pods-own", "ca.crt": ""}.items():
            (self.folder / name).write_text(text)
        return {**os.environ, "KUBECONFIG": "", "HOME": str(self.folder),
                "KUBERNETES_SERVICE_HOST": servers.HOST,
                "KUBERNETES_SERVICE_PORT": self.server.rpartition(":")[2],
                "EDGEWISE_SERVICE_ACCOUNT": str(self.folder)}

    def test_a_context_in_a_pod_needs_a_kubeconfig(self):
        environment = self.pod_environment()
        refused = run("run", self.write_plan(), "--prometheus", self.prometheus, "--context=here",
                      env=environment, status=2)
        self.assertIn("--context", refused.stderr)
        self.write_kubeconfig(self.folder / ".kube/config")
        self.run_steps(1, "--context=here", "--apply=scale", environment=environment)
        self.assertIn("/apis/coordination.k8s.io/v1/namespaces/runner/leases", self.calls)

    def test_20000_pods_are_read_in_pages_that_may_expire(self):
        def expire_once(request):
            if "continue=%2B4000" in request.path and self.calls.count(request.path) == 1:
                return 410, b"{}"
            return None

        self.intercept = expire_once
        self.lists["pods"] = [pod(number) for number in range(20000)]
        # The log names an object that it cannot read, as often as it was listed.
        for at in (0, -1):
            self.lists["pods"][at] = self.lists["pods"][at].replace(
                '"app"}', '"app", "resources": {"requests": {"cpu": "lots"}}}')
        log = self.run_steps(2)
        line = next(line for line in log.splitlines() if "NotUnderstood" in line)
        self.assertEqual((line.count("other/pod-0"), line.count("other/pod-19999")), (1, 1))
        pages = [call for call in self.calls if call.startswith("/api/v1/pods")]
        self.assertEqual(pages[:3] + pages[3:13], pages[3:6] + pages[13:23])

    def test_a_partial_answer_is_no_data_and_a_remark_is_not(self):
        self.warnings = lambda query: ["PromQL info: metric might not be a counter"]
        self.assertNotIn("queries.", self.run_steps(2))
        self.warnings = lambda query: ["store eu-1 is down"] * query.startswith("lost")
        self.assertIn("queries.lost: the answer is partial: store eu-1 is down", self.run_steps(2))

    def test_a_partial_answer_to_many_queries_at_once_is_no_data(self):
        self.warnings = lambda query: ["store eu-1 is down"] * ("label_replace" in query)
        log = self.run_steps(2, tenants=["shop", *(f"t{number}" for number in range(20))])
        self.assertIn("queries.arrivals: the answer is partial: store eu-1 is down", log)

    def test_init_names_a_partial_history(self):
        self.warnings = lambda query: ["store eu-1 is down"]
        init = ["init", "--kubeconfig", self.kubeconfig, "--prometheus", self.prometheus,
                "-o", self.folder]
        self.assertIn("partial: store eu-1", run(*init, status=2).stderr)
        (self.folder / "shop.csv").write_text("timestamp,requests\n0,1\n60,1\n")
        self.assertRegex(run(*init, "--demand", self.folder / "shop.csv").stderr,
                         "history is partial.*store eu-1")

    def test_echoed_credentials_reach_neither_the_log_nor_why_nor_an_event(self):
        def echo(request):
            if "/events" in request.path:
                events.append(request.body.decode())
            elif request.command != "GET" and "/leases" not in request.path:
                said = json.dumps({"message": "bad " + request.headers["Authorization"]})
                return 400, said.replace("/", "\\/").encode()
            return None

        events = []
        self.intercept = echo
        login = base64.b64encode(f"me:{SECRET}".encode()).decode()
        self.warnings = lambda query: [f"bad Basic {login} of {SECRET}"]
        self.prometheus = self.prometheus.replace(
            "//", f"//me:{urllib.parse.quote(SECRET, safe='')}@")
        log = self.run_steps(6, "--apply=scale")
        for shown in (log, "".join(events)):
            self.assertIn("bad Bearer ***", shown)
            self.assertIn("bad Basic *** of ***", shown)
            self.assertNotIn("s3cret", shown)
            self.assertNotIn(login, shown)
