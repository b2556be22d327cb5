"""`init` fits a service to its history in a real Prometheus. The history is generated."""

import copy
import importlib
import pathlib
import re
import sys
import tempfile

import yaml

from program import ROOT, ProgramTest, run, run_json

sys.path.append(str(ROOT))
recorded = importlib.import_module("benchmarks.truth.recorded_site")
simulator = importlib.import_module("benchmarks.truth.service_simulator")

# Two workers a pod that mostly wait, under an HPA.
SHOP = simulator.Service(
    "shop", "ingress-nginx", "random", mean_rate=3, cpu_s=simulator.gamma(0.15, 0.6),
    wait_s=simulator.gamma(0.4, 0.1), threads=2, request_cores=0.5, limit_cores=1, pods=1,
    hpa_target=0.7, startup_s=60, startup_cores=0.8)


def milliseconds(text):
    return float(text.removesuffix("ms"))


def with_other_held_out_days(history):
    """In the last 28%, requests take ten seconds more and pods use three times the CPU."""
    changed = copy.deepcopy(history)
    first = round(0.72 * len(history.times))
    before = history.buckets[first]
    for at in range(first, len(history.times)):
        changed.buckets[at][:-1] = before[:-1]
        changed.latency_sums[at] += 10 * (history.buckets[at][-1] - before[-1])
    for samples in changed.pod_cpu:
        base = max((cpu for t, cpu in samples if t <= history.times[first]), default=0)
        samples[:] = [(t, cpu + 2 * max(0, cpu - base)) for t, cpu in samples]
    return changed


class FittedService(ProgramTest):
    @classmethod
    def setUpClass(cls):
        root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.history = simulator.simulate(SHOP, recorded.EDGES[SHOP.gateway], 26 * 3600)
        cls.flags = cls.enterClassContext(recorded.recorded_site(root, {SHOP: cls.history}))
        cls.told = run_json("init", *cls.flags, "-o", root)
        cls.site = root / "site.yaml"
        cls.text = cls.site.read_text()
        cls.service = yaml.safe_load(cls.text)["tenants"][0]["service"]

    def test_it_finds_the_workers_their_wait_and_their_start(self):
        self.assertEqual(self.service["concurrency"], 2)
        self.assertNotIn("tenants.shop.service.concurrency", self.told["assumed"])
        self.assertAlmostEqual(milliseconds(self.service["cpu_per_request"]), 150, delta=8)
        self.assertAlmostEqual(milliseconds(self.service["io_wait"]), 400, delta=40)
        self.assertAlmostEqual(self.service["cv"], 0.6, delta=0.25)
        self.assertAlmostEqual(int(self.service["startup_cpu"][:-1]), 800, delta=150)

    def test_its_check_and_the_replay_both_predict_the_held_out_hours(self):
        check = self.told["held_out"]["shop"]
        mean_s, within = recorded.held_out_truth(SHOP, self.history, check["slo_latency_s"])
        self.assertAlmostEqual(check["mean_latency_s"]["observed"], mean_s, delta=0.01 * mean_s)
        self.assertAlmostEqual(check["mean_latency_s"]["predicted"], mean_s, delta=0.15 * mean_s)
        self.assertAlmostEqual(check["within"]["predicted"], within, delta=0.005)
        self.assertIn("held out, predicted and observed", self.text)

        recorded.type_in_watts(self.site)
        summary = run_json("replay", self.site, status=(0, 3))
        replayed = summary["results"]["current"]["tenants"]["shop"]
        self.assertAlmostEqual(replayed["mean_latency_s"], mean_s, delta=0.15 * mean_s)
        self.assertAlmostEqual(replayed["within"], within, delta=0.005)

    def test_the_held_out_hours_change_nothing_but_the_check(self):
        def without_check_and_port(text):
            return re.sub(r"# held out.*|url: .*", "", text)

        changed = {SHOP: with_other_held_out_days(self.history)}
        with recorded.recorded_site(self.folder, changed) as flags:
            told = run_json("init", *flags, "-o", self.folder)
        self.assertGreater(told["held_out"]["shop"]["mean_latency_s"]["observed"], 5)
        self.assertEqual(without_check_and_port((self.folder / "site.yaml").read_text()),
                         without_check_and_port(self.text))

    def test_calibrate_fits_the_same_service(self):
        histogram = "nginx_ingress_controller_request_duration_seconds"
        rate = f"sum(rate({histogram}_count[2m]))"
        calibrate = ["calibrate", *self.flags[2:], "--query", rate, "--deployment", "web/shop",
                     "--buckets-query", f"sum by (le) (rate({histogram}_bucket[2m]))"]
        self.assertIn("needs --latency-query", run(*calibrate, status=2).stderr)
        found = run_json(*calibrate, "--cpu-limit", "1", "--latency-query",
                         f"sum(rate({histogram}_sum[2m])) / {rate}")["service"]
        self.assertEqual(found["concurrency"], "2")
        self.assertAlmostEqual(milliseconds(found["io_wait"]), 400, delta=40)
