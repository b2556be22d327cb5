"""Calibration from load tests that are generated, so that the true service is known."""

import datetime
import heapq
import json
import math
import random

from program import ProgramTest, run, run_json

CPU_S = 0.02
CV = 0.4
SIGMA = math.sqrt(math.log(1 + CV**2))


def closed_loop(clients, seed, io_wait_s=0.0, requests=2000):
    """(start, latency) pairs from one core that serves first come, first served."""
    draws = random.Random(seed)
    starts = [0.0] * clients
    core_free = 0.0
    for _ in range(requests):
        start = heapq.heappop(starts)
        cpu_s = draws.lognormvariate(math.log(CPU_S) - SIGMA**2 / 2, SIGMA)
        core_free = max(core_free, start) + cpu_s
        heapq.heappush(starts, core_free + io_wait_s)
        yield start, core_free + io_wait_s - start


class Calibrate(ProgramTest):
    def hey(self, clients, seed=1, status=lambda: 200, **service):
        path = self.folder / f"hey-{clients}.csv"
        path.write_text("response-time,DNS+dialup,status-code,offset\n" + "".join(
            f"{latency:.4f},0,{status()},{start:.4f}\n"
            for start, latency in closed_loop(clients, seed, **service)
        ))
        return path

    def locust(self, stages):
        rows = ["Timestamp,User Count,Type,Name,Requests/s,Failures/s,50%,95%,"
                "Total Request Count,Total Failure Count,Total Average Response Time"]
        second, count, latency_sum = 1_700_000_000, 0, 0.0
        for users in stages:
            by_second = {}
            for start, latency in closed_loop(users, seed=users, io_wait_s=0.03):
                by_second.setdefault(int(start + latency), []).append(1e3 * latency)
            for latencies in list(by_second.values())[:-1]:
                second, count = second + 1, count + len(latencies)
                latency_sum += sum(latencies)
                median, upper = (sorted(latencies)[int(q * len(latencies))] for q in (0.5, 0.95))
                rows.append(f"{second},{users},,Aggregated,0,0,{median:.0f},{upper:.0f},"
                            f"{count},0,{latency_sum / count}")
        (self.folder / "locust.csv").write_text("\n".join(rows))
        return self.folder / "locust.csv"

    def jmeter(self, clients):
        rows = ["timeStamp,elapsed,label,responseCode,success"]
        for start, latency in closed_loop(clients, clients, io_wait_s=0.03):
            start_ms, end_ms = int(1e3 * start), int(1e3 * (start + latency))
            rows.append(f"{1_700_000_000_000 + start_ms},{end_ms - start_ms},cart,200,true")
        return "\n".join(rows)

    def k6_points(self, clients):
        for start, latency in closed_loop(clients, clients, io_wait_s=0.03):
            for metric, value in (("http_reqs", 1), ("http_req_duration", 1e3 * latency)):
                yield metric, 1_700_000_000 + start + latency, value

    def k6_csv(self, clients):
        return "metric_name,timestamp,metric_value,status\n" + "".join(
            f"{metric},{int(end)},{value:.6f},200\n"
            for metric, end, value in self.k6_points(clients))

    def k6_json(self, clients):
        return "".join(json.dumps({"type": "Point", "metric": metric, "data": {
            "time": datetime.datetime.fromtimestamp(end, datetime.timezone.utc).isoformat(),
            "value": value, "tags": {"status": "200"},
        }}) + "\n" for metric, end, value in self.k6_points(clients))

    def assert_near(self, found, key, truth, tolerance):
        self.assertAlmostEqual(found["estimates"][key]["value"], truth, delta=tolerance * truth)

    def test_a_light_and_a_heavy_run_part_cpu_from_waiting(self):
        found = run_json("calibrate", self.hey(1, io_wait_s=0.03), self.hey(8, io_wait_s=0.03))
        self.assert_near(found, "cpu_per_request_s", CPU_S, 0.03)
        self.assert_near(found, "io_wait_s", 0.03, 0.03)
        self.assert_near(found, "cv", CV, 0.1)
        self.assertEqual((found["service"]["concurrency"], found["warnings"]), ("3", []))

    def test_a_delay_that_the_throughput_leaves_no_room_for_is_not_io_wait(self):
        delay_s = 0.15 * CPU_S
        found = run_json("calibrate", *(self.hey(clients, io_wait_s=delay_s) for clients in (1, 8)))
        self.assertEqual(found["service"]["concurrency"], "1")
        self.assertLess(found["estimates"]["io_wait_s"]["value"], delay_s / 100)
        self.assertIn("outside the pod", found["warnings"][0])

    def test_a_service_that_only_computes_needs_no_warning(self):
        for seed in range(4):
            found = run_json("calibrate", self.hey(1, seed), self.hey(8, seed + 10))
            self.assert_near(found, "cpu_per_request_s", CPU_S, 0.03)
            self.assertEqual((found["service"]["concurrency"], found["warnings"]), ("1", []))

    def test_locusts_steps_do_so_too(self):
        found = run_json("calibrate", self.locust([1, 8]))
        self.assert_near(found, "cpu_per_request_s", CPU_S, 0.03)
        self.assert_near(found, "io_wait_s", 0.03, 0.05)

    def test_jmeters_and_k6s_runs_do_so_too(self):
        for write in (self.jmeter, self.k6_csv, self.k6_json):
            with self.subTest(write.__name__):
                for clients in (1, 8):
                    (self.folder / str(clients)).write_text(write(clients))
                found = run_json("calibrate", self.folder / "1", self.folder / "8")
                self.assert_near(found, "cpu_per_request_s", CPU_S, 0.03)
                self.assert_near(found, "io_wait_s", 0.03, 0.05)
                self.assert_near(found, "cv", CV, 0.1)

    def test_the_intervals_hold_the_truth_about_95_times_in_100(self):
        held = 0
        for seed in range(100):
            found = run_json("calibrate", self.hey(4, seed, requests=300))
            low, high = found["estimates"]["cpu_per_request_s"]["ci95"]
            held += low <= CPU_S <= high
            self.assertLess(high - low, 0.2 * CPU_S)
        self.assertIn(held, range(89, 100))

    def test_it_says_what_one_run_cannot_tell(self):
        light = self.hey(1, io_wait_s=0.03)
        self.assertIn("upper bound", run("calibrate", light).stderr)
        measured = run_json("calibrate", light, "--cpu-used", "400m")
        self.assert_near(measured, "cpu_per_request_s", CPU_S, 0.03)
        heavy = run_json("calibrate", self.hey(8))
        self.assertEqual(list(heavy["service"]), ["cpu_per_request"])
        self.assertIn("cannot tell cv", heavy["warnings"][0])

    def test_failures_and_bad_input_are_named(self):
        draws = random.Random(1)
        failing = self.hey(1, status=lambda: draws.choice([200, 503]))
        self.assertIn("of the requests failed", run("calibrate", failing).stderr)
        self.assertIn("longer test", run("calibrate", self.hey(1, requests=9), status=2).stderr)
        (self.folder / "other.csv").write_text("a,b\n1,2\n")
        self.assertIn("hey -o csv", run("calibrate", self.folder / "other.csv", status=2).stderr)
        self.assertIn("--prometheus", run("calibrate", status=2).stderr)
