"""`init --update`. A stand-in lists the objects, and a real Prometheus has generated samples."""

import json
import pathlib
import re
import tempfile

import yaml

import listed_cluster
import servers
import updated_site
from listed_cluster import node
from program import ROOT, ProgramTest, run, run_json
from updated_site import annotate, dearer_since, named, tenant, tenant_samples, without


class UpdateCase(ProgramTest):
    """Each test has the file that `init` wrote, with the watts typed in."""

    @classmethod
    def setUpClass(cls):
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.url = cls.serve("first", {
            **tenant_samples("shop", latency_s=lambda _: 0.05), **tenant_samples("cart"),
            **tenant_samples("blog"),
            'kube_deployment_spec_replicas{namespace="web",deployment="mailer"}':
                [(t, 3 * (t % 86400 < 7200)) for t in updated_site.TIMES]})
        with listed_cluster.kubeconfig(cls.root, updated_site.objects()) as kubeconfig:
            run("init", "--kubeconfig", kubeconfig, "--prometheus", cls.url, "--history", "4d",
                "--namespace", "web", "-o", cls.root)
        text = (cls.root / "site.yaml").read_text()
        cls.first = text.replace("FILL_IN", "60W", 1).replace("FILL_IN", "160W")

    @classmethod
    def serve(cls, name, series):
        port = cls.enterClassContext(servers.prometheus(cls.root / name, series))
        return f"http://{servers.HOST}:{port}"

    def setUp(self):
        super().setUp()
        self.site = self.folder / "site.yaml"
        self.site.write_text(self.first)
        self.objects = updated_site.objects()

    def edit(self, old, new, after=""):
        text = self.site.read_text()
        start = text.index(after)
        self.assertIn(old, text[start:])
        self.site.write_text(text[:start] + text[start:].replace(old, new, 1))

    def attempt(self, *flags, status=0):
        with listed_cluster.kubeconfig(self.folder, self.objects) as kubeconfig:
            return run("init", "--update", self.site, "--kubeconfig", kubeconfig, *flags,
                       status=status)

    def update(self, *flags):
        """Also checks that a second update changes nothing."""
        told = json.loads(self.attempt(*flags, "--json").stdout)
        once = self.site.read_bytes()
        self.assertEqual(json.loads(self.attempt(*flags, "--json").stdout)["changes"], [])
        self.assertEqual(self.site.read_bytes(), once)
        self.changed = {change["place"] for change in told["changes"]}
        self.kept = {kept["place"]: (kept["yours"], kept["found"]) for kept in told["kept"]}
        site = yaml.safe_load(once)
        self.tenants = {item["name"]: item for item in site["tenants"]}
        self.groups = {item.get("name"): item for item in site["servers"]}
        return told

    def refusal(self, *flags, status=2):
        before = self.site.read_bytes()
        error = self.attempt(*flags, status=status).stderr
        self.assertEqual(self.site.read_bytes(), before)
        return error

    def change_request(self, name, request):
        self.objects = [*without(self.objects, name), *tenant(name, request)]


class Update(UpdateCase):
    def test_with_no_new_fact_it_writes_nothing(self):
        self.assertFalse(self.update()["written"])
        self.assertEqual(self.site.read_text(), self.first)

    def test_only_the_lines_of_new_facts_change(self):
        self.edit("max: 20", "max: 30", after="name: shop")
        self.edit("    boot: 3m", "    # boot: 3m")
        self.edit("cpu_request: 500m", "cpu_request: 500m  # ask Ops", after="name: shop")
        self.site.write_bytes(b"\xef\xbb\xbf" + self.site.read_bytes().replace(b"\n", b"\r\n"))
        self.site.chmod(0o640)
        before = self.site.read_bytes()
        self.change_request("shop", "600m")
        named(self.objects, "HorizontalPodAutoscaler", "shop")["spec"]["maxReplicas"] = 25
        self.objects.append(node("node-4"))
        shown = self.attempt("--dry-run").stdout
        self.assertIn("~ tenants.shop.pod.cpu_request: 500m -> 600m", shown)
        self.assertIn("! tenants.shop.replicas.max: yours 30, found 25", shown)
        self.assertEqual(self.site.read_bytes(), before)

        self.update()
        lines = zip(before.split(b"\r\n"), self.site.read_bytes().split(b"\r\n"), strict=True)
        new = [now.strip() for old, now in lines if old != now and not old.startswith(b"# init:")]
        self.assertEqual([line.split(b":")[0] for line in new],
                         [b"nodes", b"cpu_request", b"containers", b"seen"])
        self.assertEqual(new[:2], [b"nodes: [node-1, node-2, node-3, node-4]",
                                   b"cpu_request: 600m  # ask Ops"])
        self.assertEqual(self.site.stat().st_mode & 0o777, 0o640)

        self.update("--take", "tenants.shop.replicas")
        self.assertEqual(self.changed, {"tenants.shop.replicas.max"})
        self.assertIn("tenants.shop", self.refusal("--take", "tenants.shoop"))

    def test_tenants_come_and_go_and_keep_their_names_and_order(self):
        self.edit("name: shop", "name: Web shop")
        self.objects = [*without(self.objects, "cart"), *tenant("blog")]
        self.update()
        self.assertEqual(list(self.tenants), ["Web shop", "blog"])
        self.assertEqual(self.changed, {"tenants.cart", "tenants.blog"})
        self.assertEqual(self.tenants["blog"]["demand"]["history"], "4d")
        self.assertNotIn("scale", self.tenants["blog"])
        run("replay", self.site, status=(0, 3))

    def test_other_pods_come_and_go(self):
        self.objects += listed_cluster.workload("mailer", listed_cluster.pod_spec("200m"), 0)
        self.update()
        self.assertEqual(self.changed, {"other_pods.mailer"})
        run("replay", self.site, status=(0, 3))
        self.objects = updated_site.objects()
        self.update()
        self.assertEqual(self.site.read_text(), self.first)

    def test_a_new_tenant_of_a_higher_class_moves_no_priority(self):
        self.edit("name: cart", "name: cart\n    priority: 20")
        self.edit("name: shop", "name: shop\n    priority: 10")
        self.objects += tenant("blog", priority=1000)
        self.update()
        self.assertEqual({name: item["priority"] for name, item in self.tenants.items()},
                         {"blog": 9, "shop": 10, "cart": 20})

    def test_what_the_operator_deleted_stays_deleted(self):
        self.site.write_text(re.sub(r"  - name: cart\n(    .*\n)+", "", self.first))
        self.edit(", node-3]", "]")
        self.update()
        self.assertEqual(list(self.tenants), ["shop"])
        self.assertEqual(self.groups["pool-2"]["nodes"], ["node-1", "node-2"])
        self.assertEqual(self.groups["always-on-1"]["overhead"]["cpu"], 1)
        self.update("--take", "tenants.cart")
        self.assertEqual(list(self.tenants), ["shop", "cart"])

    def test_new_resized_and_gone_nodes_rename_no_group(self):
        self.edit("    boot: 3m", "    speed: 2\n    boot: 3m")
        self.edit("name: cart", "name: cart\n    servers: [always-on-1, pool-2]")
        self.objects = [node("a-0", cpu="32"), *without(self.objects, "node-0")]
        named(self.objects, "Node", "node-1")["status"]["allocatable"]["cpu"] = "16"
        told = self.update()
        self.assertEqual({name: group["nodes"] for name, group in self.groups.items()},
                         {"pool-2": ["node-2", "node-3"], "pool-3": ["node-1"], "pool-4": ["a-0"]})
        resized = self.groups["pool-3"]
        self.assertEqual((resized["cpu"], resized["speed"]), (16, 2))
        self.assertEqual(self.groups["pool-2"]["power"], {"idle": "60W", "peak": "160W"})
        self.assertEqual(self.tenants["cart"]["servers"], ["pool-2", "pool-3"])
        self.assertEqual(told["fill_in"], ["servers.pool-4.power"])
        self.assertIn("the watts of [a-0] are not known", str(told["warnings"]))

    def test_a_new_rule_names_the_files_groups(self):
        self.edit("name: pool-2", "name: rack")
        self.objects = [*without(self.objects, "shop"), node("node-4", disk="fast"),
                        *tenant("shop", nodeSelector={"disk": "fast"})]
        named(self.objects, "Node", "node-0")["metadata"]["labels"]["disk"] = "fast"
        self.assertEqual(self.update()["fill_in"], [])
        self.assertEqual(self.tenants["shop"]["servers"], ["always-on-1", "pool-3"])
        self.assertEqual(self.groups["pool-3"]["power"], self.groups["rack"]["power"])

    def test_a_node_that_is_down_stays(self):
        named(self.objects, "Node", "node-2")["status"]["conditions"][0]["status"] = "Unknown"
        self.assertIn("node-2 is not ready", str(self.update()["warnings"]))
        self.assertEqual(self.changed, set())

    def test_wake_tests_give_the_boot_and_keep_a_failed_node_on(self):
        for name, boot_s in (("node-1", 94.2), ("node-2", 71)):
            annotate(named(self.objects, "Node", name), "wake-test", version=1, result="passed",
                     boot_s=boot_s)
        annotate(named(self.objects, "Node", "node-3"), "wake-test", version=1, result="failed")
        self.update()
        self.assertEqual(self.groups["pool-2"]["boot"], "95s")
        self.assertEqual(self.groups["always-on-3"]["nodes"], ["node-3"])
        self.objects = updated_site.objects()
        self.update()
        self.assertEqual(self.groups["pool-2"]["boot"], "95s")

    def test_what_a_plan_has_changed_is_no_fact(self):
        before = yaml.safe_load(self.first)["tenants"][1]
        updated_site.put_under_a_plan(self.objects)
        url = self.serve("planned", {
            **tenant_samples("shop", pods=6, latency_s=lambda _: 0.05), **tenant_samples("cart")})
        self.update("--prometheus", url)
        self.assertEqual({place.split(".")[0] for place in self.changed}, {"tenants"})
        shop = self.tenants["shop"]
        for key in ("pod", "replicas", "current", "kubernetes", "slo"):
            self.assertEqual(shop[key], before[key])
        self.assertEqual(shop["observed"]["mean_replicas"], 6)
        self.edit(self.url, url)
        checked = run_json("replay", self.site, status=(0, 3))["observed"]["shop"]
        self.assertEqual({key: figure["agrees"] for key, figure in checked.items()},
                         {"mean_latency_s": True, "within": True})

    def test_a_release_gives_its_cost_unless_it_is_held_out(self):
        dearer = dearer_since(60)
        url = self.serve("released", {
            **tenant_samples("shop", dearer, latency_s=lambda t: 0.01 + dearer(t)),
            **tenant_samples("cart", dearer_since(20))})
        told = self.update("--prometheus", url)
        costs = {name: item["service"]["cpu_per_request"] for name, item in self.tenants.items()}
        self.assertEqual(costs, {"shop": "60ms", "cart": "40ms"})
        self.assertNotIn("observed", self.tenants["shop"])
        self.assertRegex(str(told["warnings"]), "cart: a request costs 50% more[^']*too late")

        self.site.write_text("holdout: 70h\n" + self.first)
        self.update("--prometheus", url)
        self.assertEqual(self.tenants["shop"]["service"]["cpu_per_request"], "40ms")

    def test_a_prometheus_that_has_nothing_or_fails_takes_nothing_away(self):
        def reply(**more):
            empty = {"status": "success", "data": {"resultType": "matrix", "result": []}}
            return lambda _: (200, json.dumps({**empty, **more}).encode())

        with servers.gateway(reply()) as url:
            self.assertIn("none of its demand", str(self.update("--prometheus", url)["warnings"]))
        self.assertEqual(self.site.read_text(), self.first)
        self.objects.append(node("node-4"))
        with servers.gateway(reply(warnings=["a store is down"])) as url:
            self.assertIn("partial", self.refusal("--prometheus", url, status=1))
        self.refusal("--prometheus", url, status=1)

    def test_the_files_credentials_go_only_to_its_own_prometheus(self):
        def answer(request):
            keys.add(request.headers["X-Key"])
            return 401, b""

        keys = set()
        with servers.gateway(answer) as url:
            self.edit(f"{self.url}'", f"{self.url}'\n  headers: {{X-Key: s3cret}}")
            self.refusal("--prometheus", url)
            self.assertEqual(keys, {None})
            self.edit(self.url, url)
            self.refusal()
        self.assertIn("s3cret", keys)

    def test_the_old_file_stays_if_the_new_one_would_be_wrong(self):
        floor = re.search(r"min_cpu_request: \w+", self.first)[0]
        self.edit(floor, "min_cpu_request: 400m")
        self.change_request("cart", "300m")
        self.assertIn("tenants.cart.pod.min_cpu_request", self.refusal())
        self.objects = [node("elsewhere"), *tenant("shop")]
        self.assertIn("none of its nodes", self.refusal())
        self.edit('"wrote":"', '"wrote":"?')
        self.assertIn("damaged", self.refusal())

    def test_a_file_of_the_first_release_gets_what_is_sure_to_be_new(self):
        released = (ROOT / "tests/data/released/site.yaml").read_text()
        self.site.write_text(released.replace("http://localhost:9090", self.url))
        self.edit("memory: 128Mi", "memory: 96Mi", after="name: cart")
        self.edit("cpu_per_request: 40ms", "cpu_per_request: 45ms", after="name: cart")
        self.edit("    boot: 3m", "    # boot: 3m")
        self.change_request("shop", "600m")
        self.objects += [node("node-4"), *tenant("blog")]
        self.update()
        self.assertEqual(self.changed, {
            "servers.pool-2.nodes", "tenants.blog", "tenants.shop.pod.cpu_request",
            "tenants.shop.kubernetes.containers", "tenants.shop.kubernetes.seen"})
        self.assertEqual(self.kept["tenants.cart.service.cpu_per_request"], ("45ms", "40ms"))
        self.assertEqual(self.tenants["blog"]["scale"], "keep")
        self.update("--take", "tenants.blog")
        self.assertNotIn("scale", self.tenants["blog"])

    def test_a_file_written_by_hand_keeps_every_line(self):
        text = (
            "servers: [{count: 3, cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W}}]\n"
            "tenants:\n"
            "- &first\n"
            "  name: shop\n"
            "  demand: {rate: 5, duration: 4d}\n"
            "  service: {cpu_per_request: 10ms}\n"
            "  pod: {cpu_request: 0.4, memory: 128Mi}\n"
            "  slo: {latency: 1s}\n"
            "  kubernetes: {namespace: web}\n"
            "- {<<: *first, name: cart}\n"
            "- {<<: *first, name: planned}\n")
        self.site.write_text(text)
        self.update()
        self.assertTrue(self.site.read_text().startswith(text))
        self.assertEqual(self.kept["tenants.cart.pod.cpu_request"], ("0.4", "500m"))
