"""Demand from a real Prometheus. All samples are generated."""

import base64
import csv
import datetime
import json
import math
import os
import pathlib
import tempfile
import time
import zoneinfo

import yaml

import servers
from program import ProgramTest, run, run_json

DAY = 86400
END = 1718409600  # 2024-06-15T00:00:00Z
HOLE = range(END - 20 * 3600, END - 18 * 3600)
BERLIN = zoneinfo.ZoneInfo("Europe/Berlin")
CLOCK_CHANGES = {"2024-03-31": 23, "2024-10-27": 25}
SECRET = "s3cret-t0ken"
# `calibrate` averages ten-minute blocks up to the clock's time. These counters outlast the tests,
# and begin so that their first rate, which is only partial, has a block to itself.
NOW = int(time.time()) // 600 * 600
TODAY = range(NOW - 20 * 3600 + 420, NOW + 3600, 60)


def stepped(time_s):
    return time_s // 30 % 7


def midnight(date, days_later=0):
    day = datetime.datetime.fromisoformat(date) + datetime.timedelta(days_later)
    return int(day.replace(tzinfo=BERLIN).timestamp())


def morning_peak(time_s):
    return 1 if f"{datetime.datetime.fromtimestamp(time_s, BERLIN):%H:%M}" == "08:00" else 0.1


def wave(time_s):
    return 20 + 15 * math.sin(time_s / 5000)


def samples():
    two_days = range(END - 2 * DAY, END + 1, 30)
    series = {
        "stepped": [(t, stepped(t)) for t in range(END - 15 * DAY, END + 1, 30)],
        "holed_total": [
            sample for sample in servers.running_total(lambda _: 0.5, two_days)
            if sample[0] not in HOLE
        ],
        "office_total": [
            sample for date in CLOCK_CHANGES for sample in servers.running_total(
                morning_peak, range(midnight(date, -1), midnight(date, 2) + 1, 60))
        ],
        "waves_total": servers.running_total(wave, TODAY),
        "flat_total": servers.running_total(lambda _: 20, TODAY),
    }
    for name, rate in (("waves", wave), ("flat", lambda _: 20)):
        for pod in ("bcdfg", "hjklm"):
            labels = f'namespace="web",pod="{name}-7d9c8b6f5-{pod}",container="app"'
            series[f"container_cpu_usage_seconds_total{{{labels}}}"] = servers.running_total(
                lambda t, rate=rate: 0.015 + 0.04 * rate(t) / 2, TODAY)
    return series


class FromPrometheus(ProgramTest):
    @classmethod
    def setUpClass(cls):
        folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.port = cls.enterClassContext(
            servers.prometheus(folder / "prometheus", samples(), "/prometheus"))
        cls.url = f"http://{servers.HOST}:{cls.port}/prometheus"

    def forward(self, request):
        return servers.exchange(
            self.port, "POST", request.path.removeprefix("/select/0"), request.body)

    def replay(self, *flags, server=None, status=0, env=None, **demand):
        site = {
            "holdout": "1h",
            "prometheus": {"url": self.url, **(server or {})},
            "servers": [{"cpu": 2, "memory": "4Gi", "power": {"idle": "40W", "peak": "100W"}}],
            "tenants": [{
                "name": "shop",
                "demand": {
                    "query": "sum(rate(holed_total[1m]))", "history": "1d",
                    "end": "2024-06-15T00:00:00Z", **demand,
                },
                "service": {"cpu_per_request": "10ms"},
                "pod": {"cpu_request": 1, "memory": "128Mi"},
                "slo": {"latency": "1s"},
            }],
        }
        (self.folder / "site.yaml").write_text(yaml.safe_dump(site))
        return run("replay", "site.yaml", "-o", "out", *flags, status=status, cwd=self.folder,
                   env={**os.environ, **(env or {})})

    def saved(self):
        with open(self.folder / "out/demand/shop.csv") as file:
            return [
                (int(datetime.datetime.fromisoformat(row["timestamp"]).timestamp()),
                 float(row["requests"]) if row["requests"] else None)
                for row in csv.DictReader(file)
            ]

    def everything_written(self):
        return "".join(p.read_text() for p in (self.folder / "out").rglob("*") if p.is_file())

    def test_14_days_at_30_seconds_lose_and_double_nothing_at_the_joins(self):
        self.replay(query="stepped", unit="count", history="14d")
        starts = range(END - 14 * DAY, END, 30)
        self.assertEqual(len(starts), 40320)
        self.assertTrue(self.saved() == [(t, stepped(t + 30)) for t in starts])

    def test_any_path_prefix_gives_the_same_series(self):
        self.replay()
        plain = self.saved()
        self.assertEqual(len(plain), 2880)
        with servers.gateway(self.forward) as front:
            for url in (self.url + "/", front + "/select/0/prometheus"):
                self.replay(server={"url": url})
                self.assertTrue(self.saved() == plain, url)
        wrong = self.replay(server={"url": self.url + "/graph"}, status=2).stderr
        self.assertIn("`url`", wrong)

    def test_a_server_that_wants_a_tenant_a_token_and_tls(self):
        def guarded(request):
            given = (request.headers["X-Scope-OrgID"], request.headers["Authorization"])
            if given == ("team-a", "Bearer " + SECRET):
                return self.forward(request)
            return 401, json.dumps({"error": f"unknown: {given}"}).encode()

        certificate = servers.self_signed(self.folder / "server.pem")
        url = self.enterContext(servers.gateway(guarded, certificate)) + "/prometheus"
        server = {"url": url, "headers": {"X-Scope-OrgID": "team-a"}, "token_file": "token"}
        (self.folder / "token").write_text(SECRET + "\r\n")
        self.assertIn("certificate", self.replay(server=server, status=2).stderr)

        server["ca_file"] = "server.pem"
        done = self.replay(server=server)
        self.assertNotIn(SECRET, done.stdout + done.stderr + self.everything_written())

        (self.folder / "token").write_text("wrong-" + SECRET)
        refused = self.replay(server=server, status=2)
        self.assertIn("401", refused.stderr)
        self.assertNotIn(SECRET, refused.stdout + refused.stderr)

        del server["token_file"]
        server["headers"]["Authorization"] = {"env": "AUTH"}
        self.assertIn("$AUTH", self.replay(server=server, status=2).stderr)
        self.replay(server=server, env={"AUTH": "Bearer " + SECRET})

    def test_a_secret_that_the_server_echoes_is_not_shown(self):
        def echo(request):
            return 400, json.dumps({"error": "bad key " + request.headers["X-Key"]}).encode()

        url = self.enterContext(servers.gateway(echo)).replace("//", f"//me:{SECRET}@")
        error = self.replay(server={"url": url, "headers": {"X-Key": SECRET}}, status=2).stderr
        self.assertIn("bad key ***", error)
        self.assertNotIn(SECRET, error)

    def test_an_echo_of_basic_credentials_is_not_shown(self):
        password = f'{SECRET}/"<@'
        login = base64.b64encode(f"me:{password}".encode()).decode()

        def echo(request):
            said = f"{request.headers['Authorization']} is me:{password}, or {password}."
            return status, json.dumps({"status": "error", "error": said}).encode()

        url = self.enterContext(servers.gateway(echo))
        in_url = {"url": url.replace("//", f"//me:{SECRET}%2F%22%3C%40@")}
        for status in (400, 200):
            for server in (in_url, {"url": url, "headers": {"Authorization": "Basic " + login}}):
                error = self.replay(server=server, status=2).stderr
                self.assertIn("*** is ***, or ***.", error)
                self.assertNotIn(login, error)

    def test_a_partial_history_is_named_and_a_remark_on_the_query_is_not(self):
        def warn(request):
            reply.update(json.loads(self.forward(request)[1]), warnings=warnings)
            return 200, json.dumps(reply).encode()

        reply = {}
        server = {"url": self.enterContext(servers.gateway(warn)) + "/prometheus"}
        warnings = ["PromQL info: not a counter", "PromQL warning: odd quantile",
                    "3 more annotations omitted"]
        self.assertNotIn("partial", self.replay(server=server).stderr)
        warnings.append("store eu-1 is down")
        named = "history is partial.*warns: store eu-1 is down"
        self.assertRegex(self.replay(server=server).stderr, named)
        self.assertRegex(self.replay("--offline", "out").stderr, named)
        (self.folder / "reply.json").write_text(json.dumps(reply))
        self.assertRegex(run("demand", self.folder / "reply.json", "--unit=rate").stderr, named)
        self.assertIn("eu-1", self.replay(server=server, query="absent_total", status=2).stderr)

    def test_an_empty_result_is_never_taken_as_idle(self):
        query = 'sum(rate(absent_total{a="' + "long " * 20 + '"}[1m]))'
        for empty in (query, f"{query} or vector(0) / 0"):
            error = self.replay(query=empty, status=2).stderr
            for part in ("tenant shop", query, "2024-06-14T00:00:00Z to 2024-06-15T00:00:00Z"):
                self.assertIn(part, error)
        self.assertFalse((self.folder / "out").exists())

    def test_a_faulty_or_ambiguous_query_is_named(self):
        self.assertIn("parse error", self.replay(query="sum(", status=2).stderr)
        odd = "increase(holed_total[1m]) * 7"
        self.assertIn("`unit`", self.replay(query=odd, status=2).stderr)

    def test_a_query_that_counts_over_its_own_period_gives_the_same_demand(self):
        def total(**demand):
            self.replay(**demand)
            return sum(count or 0 for _, count in self.saved())

        expected = total(query="sum(rate(holed_total[5m]))")
        for demand in ({"query": "sum(increase(holed_total[5m]))"},
                       {"query": "sum(increase(holed_total[5m]))", "unit": "count"},
                       {"query": "sum(rate(holed_total[5m])) * 60"}):
            self.assertAlmostEqual(total(**demand) / expected, 1, places=6)

    def test_a_two_hour_hole_is_a_gap_with_its_coverage_shown(self):
        self.assertIn("coverage 91.6", self.replay().stderr)
        for start, count in self.saved():
            if HOLE.start <= start < HOLE.stop - 60:
                self.assertIsNone(count)
            elif not HOLE.start - 60 <= start < HOLE.stop + 60:
                self.assertAlmostEqual(count, 15)

    def test_a_short_retention_is_said(self):
        self.assertIn("has data only from 2024-06-13", self.replay(history="7d").stderr)

    def test_berlins_clock_changes_leave_the_peak_at_eight(self):
        for date, hours in CLOCK_CHANGES.items():
            end = datetime.datetime.fromtimestamp(midnight(date, 2), BERLIN)
            self.replay("--set", "timezone=Europe/Berlin", query="office_total", interval="1m",
                        history=f"{48 + hours}h", end=f"{end:%Y-%m-%d %H:%M}")
            saved = self.folder / "out/demand/shop.csv"
            days = run_json("demand", saved, "--timezone", "Europe/Berlin")["days"]
            self.assertEqual([day["hours"] for day in days], [24, hours, 24])
            self.assertEqual([day["peak_at"] for day in days], ["08:00"] * 3)

    def test_what_was_saved_gives_the_same_results_with_no_server(self):
        first = self.replay("--json", history="7d").stdout
        with servers.gateway(lambda _: (500, b"")) as broken:
            again = self.replay("--json", "--offline", "out", server={"url": broken}, history="7d")
        self.assertEqual(again.stdout, first)
        other = self.replay("--offline", "out", query="stepped", status=2)
        self.assertIn("another query", other.stderr)

    def test_retries_are_bounded(self):
        statuses = [503, 429]
        with servers.gateway(
            lambda request: (statuses.pop(), b"busy") if statuses else self.forward(request)
        ) as front:
            self.replay(server={"url": front + "/prometheus"})
        self.assertEqual(statuses, [])

        attempts = []

        def hang(request):
            attempts.append(request.path)
            time.sleep(1)
            return 200, b""

        with servers.gateway(hang) as front:
            error = self.replay(server={"url": front, "timeout": "300ms"}, status=1).stderr
        self.assertIn("timed out", error)
        self.assertEqual(len(attempts), 4)

    def calibrate(self, name):
        return run_json("calibrate", "--prometheus", self.url, "--history", "1d", "--query",
                        f"rate({name}_total[2m])", "--deployment", f"web/{name}")

    def test_calibrate_parts_the_cpu_of_requests_from_that_of_idle_pods(self):
        self.assertEqual(self.calibrate("waves")["service"],
                         {"cpu_per_request": "40ms", "idle_cpu": "15m"})

    def test_calibrate_says_when_a_flat_load_cannot_tell(self):
        flat = self.calibrate("flat")
        self.assertEqual(flat["service"], {"cpu_per_request": "41.5ms"})
        self.assertIn("hardly varies", flat["warnings"][0])
