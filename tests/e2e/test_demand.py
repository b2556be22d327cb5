"""The demand command, its limits, and `init` on demand files. All data is generated."""

import gzip
import json
import resource

import small_site
from program import ProgramTest, run, run_json

LINE = '::1 - - [25/Mar/2024:01:{:02}:30 +0100] "GET / HTTP/1.1" 200 5 "-" "curl/8"\n'


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


class Demand(ProgramTest):
    def test_a_log_is_read_from_standard_input_packed_or_not(self):
        log = "".join(LINE.format(minute) for minute in (0, 0, 2))
        (self.folder / "log.gz").write_bytes(gzip.compress(log.encode()))
        with open(self.folder / "log.gz") as packed:
            found = json.loads(run("demand", "-", "--json", stdin=packed).stdout)
        expected = {
            "interval_s": 60, "start": "2024-03-25T00:00:00Z", "end": "2024-03-25T00:03:00Z",
            "intervals": 3, "total": 3, "peak": 2, "gaps": 0,
        }
        self.assertEqual({key: found[key] for key in expected}, expected)
        self.assertEqual(
            run("demand", "-", "--csv", "--interval", "2m", input=log).stdout,
            "timestamp,requests\n2024-03-25T00:00:00Z,2\n2024-03-25T00:02:00Z,1\n",
        )

    def test_an_ambiguity_names_the_flag_that_settles_it(self):
        table = "time;a;b\n01/02/2024 00:00;1.500;2\n01/02/2024 00:01;3;4\n"
        flags = []
        for flag, value in (("--column", "a"), ("--date-order", "month-first"),
                            ("--decimal", "point"), ("--unit", "rate")):
            self.assertIn(flag, run("demand", "-", *flags, input=table, status=2).stderr)
            flags += [flag, value]
        self.assertEqual(run("demand", "-", *flags, "--csv", input=table).stdout.split()[1:],
                         ["2024-01-02T00:00:00Z,90", "2024-01-02T00:01:00Z,180"])

    def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(self):
        def bomb(head, unit, mebibytes):
            block = gzip.compress(unit * ((1 << 20) // len(unit)))
            return gzip.compress(head) + block * mebibytes

        header = b"timestamp,requests\n"
        cases = {
            "limit of 256 MiB": bomb(header, b"2024-03-25T00:00:00Z,1\n", 4000),
            "not text": bomb(b"", b"\0", 4000),
            "a line is past the limit": bomb(LINE.format(0).encode(), b"x", 4000),
            "are not like": bomb(LINE.format(0).encode(), b"x\n", 4000),
            "never closed": bomb(header + b'0,1\n60,"', b"x\n", 4000),
            "not like an HTTP": bomb(b"", b'{"a":1}\n', 4000),
            "64 levels": bomb(b'{"a":', b"[", 50),
            "values": bomb(b'{"a":[', b"0,", 50),
            "intervals": (LINE.format(0) + LINE.format(0).replace("2024", "1994")).encode(),
        }
        for remedy, contents in cases.items():
            (self.folder / "input").write_bytes(contents)
            done = run("demand", self.folder / "input", status=2, preexec_fn=capped)
            self.assertIn(remedy, done.stderr)

    def test_init_on_files_needs_only_the_power_typed_in(self):
        small_site.write_site(self.folder / "data")
        flags = ["--demand", "data/shop.csv", "--demand", "Night jobs=data/batch.csv", "-o", "site"]
        told = json.loads(run("init", *flags, "--json", cwd=self.folder).stdout)
        self.assertEqual(told["fill_in"], ["servers.edge.power"])
        self.assertIn("tenants.Night jobs.slo", told["assumed"])

        site = self.folder / "site/site.yaml"
        self.assertIn("power.idle: 'FILL_IN'", run("replay", site, status=2).stderr)
        typed = site.read_text().replace("FILL_IN", "50W", 1).replace("FILL_IN", "150W")
        site.write_text(typed)
        tenants = run_json("replay", site)["results"]["current"]["tenants"]
        self.assertEqual(list(tenants), ["Night jobs", "shop"])
        self.assertIn("overwritten", run("init", *flags, cwd=self.folder, status=2).stderr)
        self.assertEqual(site.read_text(), typed)

    def test_a_constant_rate_lasts_its_duration_beside_the_others(self):
        site = small_site.write_site(self.folder)
        constant = "tenants.batch.demand={rate: 6/min, duration: 3d}"
        summary = run_json("replay", site, "--set", constant)
        self.assertEqual(summary["window"]["end"], "2024-03-07T00:00:00Z")
        requests = summary["results"]["current"]["tenants"]["batch"]["requests"]
        self.assertAlmostEqual(requests, 8640, delta=400)
        both = run("replay", site, "--set", "tenants.batch.demand.rate=1", status=2)
        self.assertIn("does not go with `file`", both.stderr)
