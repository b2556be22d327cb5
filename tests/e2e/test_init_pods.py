"""What `init` writes of how pods are reached and stopped, and of pods that are no tenant's.

The objects are listed by a stand-in, and the samples in the real Prometheus are generated.
"""

import json
import pathlib
import tempfile
import time

import yaml

import listed_cluster
import servers
from listed_cluster import in_web, pod_name, pod_spec, workload
from program import ProgramTest, run_json

HOUR, DAY = 3600, 86400
NOW = int(time.time()) // 600 * 600
TIMES = range(NOW - 50 * HOUR, NOW + HOUR, 60)
BY_NGINX = ("plain", "upstream")
BY_TRAEFIK = ("native", "routed")
BY_HAND = ("inner", "headless", "meshed", "exposed")
RECORD = {"version": 2, "original": {"replicas": 2}, "written": {"replicas": 1}}  # of `run`


def is_within(time_s, first_hour, hours):
    """Each day has the stretch, and none has it now."""
    return first_hour * HOUR <= (time_s - NOW) % DAY < (first_hour + hours) * HOUR


def cpu_samples(pod, cores, runs=lambda _: True):
    name = f'container_cpu_usage_seconds_total{{namespace="web",pod="{pod}",container="app"}}'
    totals = servers.running_total(lambda t: cores * runs(t), TIMES)
    return {name: [(t, total) for t, total in totals if runs(t)]}


def memory_samples(pod, container, mebibytes):
    labels = f'namespace="web",pod="{pod}",container="{container}"'
    return {f"container_memory_working_set_bytes{{{labels}}}":
            [(t, mebibytes(t) * 2**20) for t in TIMES]}


def meshed_memory():
    """The peak of one pod is 90.5 + 20 Mi, for a minute. More is used in the held-out hours."""
    first, second = pod_name("meshed", 0), pod_name("meshed", 1)
    spikes = {NOW - 30 * HOUR + 60: 90.5, NOW - 2 * HOUR: 120}
    return {**memory_samples(first, "app", lambda t: spikes.get(t, 50)),
            **memory_samples(first, "istio-proxy", lambda t: 45 if t == NOW - 40 * HOUR else 20),
            **memory_samples(first, "POD", lambda _: 3),
            **memory_samples(first, "", lambda _: 115),
            **memory_samples(second, "app", lambda _: 80)}


def samples():
    counters = [f'nginx_ingress_controller_requests{{namespace="web",service="{name}"}}'
                for name in BY_NGINX]
    counters += [f'traefik_service_requests_total{{service="web-{name}-80@kubernetes"}}'
                 for name in BY_TRAEFIK]
    series = {name: servers.running_total(lambda _: 0.1, TIMES)
              for name in [*counters, "calls_total"]}
    for number in range(10):
        series.update(cpu_samples(pod_name("worker", number), 0.3,
                                  lambda t, number=number: number < 2 or is_within(t, 8, 4)))
    series.update(cpu_samples("backup-29000000-bcdfg", 3.5, lambda t: is_within(t, 3, 1)))
    series['kube_deployment_spec_replicas{namespace="web",deployment="mailer"}'] = [
        (t, 3 * is_within(t, 14, 2)) for t in TIMES]
    series['kube_job_status_active{namespace="web",job_name="report-29000000"}'] = [
        (t, 2 * is_within(t, 5, 1)) for t in TIMES]
    series.update(meshed_memory())
    # A plan has given it a second pod for a part of each day.
    for number in range(2):
        series.update(cpu_samples(pod_name("inner", number), 0.01,
                                  lambda t, number=number: number == 0 or is_within(t, 8, 4)))
    # Its pod is replaced in a rollout, and uses more since, in the held-out hours.
    rollout = NOW - 5 * HOUR
    series.update(cpu_samples("dns-5c4b-bcdfg", 0.25, lambda t: t < rollout + 120))
    series.update(cpu_samples(pod_name("dns", 0), 0.9, lambda t: t >= rollout))
    return series


def ingress(service, **annotations):
    paths = [{"backend": {"service": {"name": service}}}]
    return in_web("Ingress", service, {"rules": [{"http": {"paths": paths}}]},
                  annotations=annotations)


def cron_job(name, spec, **more):
    template = {"spec": {**spec, "restartPolicy": "Never"}}
    return in_web("CronJob", name, {"jobTemplate": {"spec": {"template": template}}, **more})


def objects():
    specs = {name: pod_spec("100m") for name in (*BY_NGINX, *BY_TRAEFIK, *BY_HAND)}
    specs["plain"] = pod_spec("500m", "500m", terminationGracePeriodSeconds=90)
    specs["meshed"]["containers"].append({**specs["inner"]["containers"][0], "name": "istio-proxy"})
    tenants = [item for name, spec in specs.items() for item in workload(name, spec, 1)]
    services = {item["metadata"]["name"]: item for item in tenants if item["kind"] == "Service"}
    services["headless"]["spec"]["clusterIP"] = "None"
    services["native"]["metadata"]["annotations"] = {
        "traefik.ingress.kubernetes.io/service.nativelb": "true"}
    deployments = {item["metadata"]["name"]: item for item in tenants
                   if item["kind"] == "Deployment"}
    deployments["inner"]["metadata"]["annotations"] = {"edgewise/original": json.dumps(RECORD)}
    return [
        listed_cluster.node("node-0", **{"node-role.kubernetes.io/control-plane": ""}),
        listed_cluster.node("node-1"), listed_cluster.node("node-2", disk="fast"), *tenants,
        *map(ingress, ("plain", "native", "routed", "exposed")),
        ingress("upstream", **{"nginx.ingress.kubernetes.io/service-upstream": "true"}),
        *workload("worker", pod_spec("500m"), 2), *workload("mailer", pod_spec("200m"), 0),
        *workload("dns", pod_spec("100m"), 1),
        cron_job("backup", pod_spec("4", nodeSelector={"disk": "fast"})),
        cron_job("report", pod_spec("1")), cron_job("yearly", pod_spec("1")),
        cron_job("paused", pod_spec("1"), suspend=True),
    ]


class Pods(ProgramTest):
    @classmethod
    def setUpClass(cls):
        root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        port = cls.enterClassContext(servers.prometheus(root / "prometheus", samples()))
        cls.flags = ["--prometheus", f"http://{servers.HOST}:{port}", "--history", "3d",
                     *(f"--query={name}=rate(calls_total[2m])" for name in BY_HAND)]
        with listed_cluster.kubeconfig(root, objects()) as kubeconfig:
            cls.told = run_json("init", "--kubeconfig", kubeconfig, *cls.flags, "-o", root)
        cls.text = (root / "site.yaml").read_text()
        site = yaml.safe_load(cls.text)
        cls.tenants = {tenant["name"]: tenant for tenant in site["tenants"]}
        cls.others = {other["name"]: other for other in site["other_pods"]}
        cls.groups = {node: group for group in site["servers"] for node in group["nodes"]}

    def test_connections_are_balanced_only_behind_a_cluster_ip(self):
        self.assertEqual(set(self.tenants), {*BY_NGINX, *BY_TRAEFIK, *BY_HAND})
        self.assertEqual({name for name, tenant in self.tenants.items()
                          if tenant["service"].get("balancer") == "connections"},
                         {"upstream", "native", "inner"})

    def test_the_qos_class_and_the_grace_period_are_read(self):
        plain, inner = self.tenants["plain"], self.tenants["inner"]
        self.assertEqual((plain["pod"]["guaranteed"], plain["service"]["shutdown"]), (True, "90s"))
        self.assertEqual((inner["pod"].get("guaranteed"), inner["service"]["shutdown"]),
                         (None, "30s"))

    def test_the_peak_memory_is_of_one_whole_pod_in_the_fitted_window(self):
        self.assertEqual(self.tenants["meshed"]["observed"], {"memory": "111Mi"})
        self.assertNotIn("observed", self.tenants["plain"])

    def test_a_tenant_that_a_plan_has_scaled_gets_its_replica_history(self):
        self.assertEqual([name for name, tenant in self.tenants.items()
                          if "replica_history" in tenant], ["inner"])
        inner = self.tenants["inner"]
        self.assertIn('pod=~"inner-', inner["replica_history"]["query"])
        self.assertGreater(inner["observed"]["mean_replicas"], 1)
        self.assertNotIn("scale", inner)

    def test_workloads_that_come_and_go_are_other_pods(self):
        self.assertEqual({name: other["drain"] for name, other in self.others.items()},
                         {"worker": "evict", "mailer": "evict", "backup": "never",
                          "report": "never"})
        backup = self.others["backup"]
        self.assertEqual(backup["pod"], {"cpu_request": 4, "memory": "128Mi"})
        self.assertEqual(backup["servers"], [self.groups["node-2"]["name"]])
        self.assertAlmostEqual(int(backup["cpu"][:-1]), 3500, delta=100)
        self.assertAlmostEqual(int(self.others["worker"]["cpu"][:-1]), 300, delta=5)
        self.assertIn("kube_deployment_spec_replicas", self.others["mailer"]["count"]["query"])
        self.assertIn("other_pods.report.cpu", self.told["assumed"])
        (unseen,) = (warning for warning in self.told["warnings"] if "CronJobs" in warning)
        self.assertTrue(unseen.endswith(": web/yearly"), unseen)

    def test_only_the_constant_pod_is_overhead_at_its_use_in_the_fitted_window(self):
        self.assertEqual([group["overhead"]["cpu"] for group in self.groups.values()],
                         ["250m", 0, 0])

    def test_the_replay_has_their_energy(self):
        def energy_kwh(text):
            site = self.folder / "site.yaml"
            site.write_text(text.replace("FILL_IN", "60W", 1).replace("FILL_IN", "140W"))
            summary = run_json("replay", site, "--set", "holdout=1d", status=(0, 3))
            return summary["results"]["current"]["energy_kwh"]

        core_hours = 0.3 * (2 * 24 + 8 * 4) + 3.5 + 0.2 * 3 * 2 + 2
        watts_a_core = (140 - 60) / 8
        added_kwh = energy_kwh(self.text) - energy_kwh(self.text.partition("other_pods:")[0])
        self.assertAlmostEqual(added_kwh, core_hours * watts_a_core / 1000, delta=0.01)

    def test_cron_jobs_that_may_not_be_listed_are_named(self):
        with listed_cluster.kubeconfig(self.folder, objects(), ["cronjobs"]) as kubeconfig:
            told = run_json("init", "--kubeconfig", kubeconfig, *self.flags, "-o", self.folder)
        self.assertIn("cronjobs may not be listed", str(told["warnings"]))
