"""`edgewise quota`, `overcommit` and `pack`, as a user meets them."""

import csv
import gzip
import json
import math

from program import ROOT, ProgramTest, run, run_json

EXAMPLES = ROOT / "examples"
USAGE = EXAMPLES / "usage-cpu.csv"
HEADER, *ROWS = csv.reader(USAGE.read_text().splitlines()[1:])
PACK = ("pack", "--usage", USAGE, "--capacity", 8)


def overload(rows, placement, capacity=8):
    servers = set(placement.values())
    loads = [
        sum(float(cell) for name, cell in zip(HEADER[1:], row[1:]) if placement[name] == server)
        for row in rows
        for server in servers
    ]
    return sum(load > capacity + 1e-9 for load in loads) / len(loads)


def prometheus_reply(values_by_pod):
    result = [
        {"metric": {"job": "vms", "pod": pod}, "values": list(zip((600, 900), values))}
        for pod, values in values_by_pod.items()
    ]
    return json.dumps({"status": "success", "data": {"resultType": "matrix", "result": result}})


class PackingTest(ProgramTest):
    def write(self, name, contents):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def assert_refused(self, arguments, *words, status=2):
        message = run(*arguments, status=status).stderr
        for word in words:
            self.assertIn(word, message)

    def table(self, name):
        return list(csv.DictReader((self.folder / name).read_text().splitlines()))


class Quota(PackingTest):
    def test_the_example_gives_the_check_values_and_its_tables(self):
        results = run_json("quota", EXAMPLES / "quota.yaml", "-o", self.folder)["results"]
        late = {result["rule"]: round(result["slices"]["alarms"]["held"], 1) for result in results}
        self.assertEqual(late, {"preemptive": 32, "private": 100, "discount": 140.4, "tdacp": 250})
        self.assertEqual(len(self.table("holdings.csv")), 4 * 100 * 4)
        self.assertIn("our reconstruction", (self.folder / "report.html").read_text())

    def test_demand_may_be_a_file_whose_gaps_are_not_zeros(self):
        self.write("asks.csv", "timestamp,requests\n0,2\n60,\n120,3\n")
        model = self.write("q.yaml", "pool: 50\nslices: [{name: a, demand: {file: asks.csv}}]")
        self.assertEqual(run_json("quota", model)["results"][0]["slices"]["a"]["held"], 8)

    def test_every_fault_is_named_at_once(self):
        model = self.write(
            "q.yaml",
            "pool: 50\nprivate: 30\ncpa: 1\nslices:\n- {name: a, demand: -1}\n"
            "- {name: a, demand: [{from: 5, rate: 1}, {from: 2, rate: 1}]}",
        )
        faults = ("add up to 60", "did you mean 'cap'", "q.yaml:5", "repeated", "a later tick")
        self.assert_refused(("quota", model), *faults)


class Overcommit(PackingTest):
    def test_the_sla_that_held_is_that_of_the_held_out_peaks(self):
        flags = ("--usage", USAGE, "--sla", "90%", "--relax-to", "80%", "--holdout", "1d")
        done = run_json("overcommit", *flags, "--period", 4, "-o", self.folder)
        peaks = [
            [max(float(row[column]) for row in ROWS[at:at + 4]) for column in range(1, 25)]
            for at in range(0, len(ROWS), 4)
        ]
        past, future = sorted(sum(peaks[:72], [])), sum(peaks[72:], [])
        reserved, relaxed = (past[math.ceil(sla * len(past)) - 1] for sla in (0.9, 0.8))
        group = done["classes"][0]
        self.assertAlmostEqual(group["reservation"], reserved, places=5)
        held = sum(peak <= reserved for peak in future) / len(future)
        self.assertAlmostEqual(group["sla"]["held_out"], held)
        self.assertEqual(group["relaxed"]["extra"], int(24 * reserved / relaxed) - 24)
        self.assertEqual(len(self.table("reservations.csv")), 24)

    def test_a_promise_that_did_not_hold_exits_3(self):
        usage = self.write("u.csv", "timestamp,a\n" + "".join(f"{t},{t}\n" for t in range(100)))
        done = run_json("overcommit", "--usage", usage, "--sla", "98%", status=3)
        self.assertEqual(done["slice"]["sla"], {"predicted": 0.98, "held_out": 0})

    def test_constant_and_idle_workloads_are_fine(self):
        usage = self.write("u.csv", "time,a,b\n" + "".join(f"{t},0,0.3\n" for t in range(100)))
        for method in ("normal", "empirical"):
            flags = ("--sla", "98%,97%", "--relax-to", "95%", "--method", method)
            done = run_json("overcommit", "--usage", usage, *flags)
            self.assertEqual(done["slice"]["relaxed"]["extra"], 0)

    def test_bad_flags_are_refused(self):
        for flags, word in (
            (("--sla", "100%"), "below 100%"),
            (("--sla", "95%", "--relax-to", "98%"), "stricter"),
            (("--sla", "95%", "--method", "nromal"), "did you mean 'normal'"),
            (("--sla", "95%", "--classes", 25), "cannot fill"),
        ):
            self.assert_refused(("overcommit", "--usage", USAGE, *flags), word)


class Pack(PackingTest):
    def test_every_method_reports_the_overload_that_a_judge_finds(self):
        servers = {}
        for method in ("peak", "p95", "tdacp", "best-fit", "soft-peak"):
            done = run_json(*PACK, "--holdout", "2025-03-06", "--method", method)
            placement = done["placement"]
            self.assertAlmostEqual(done["overload"]["fitted"], overload(ROWS[:288], placement))
            self.assertAlmostEqual(done["overload"]["held_out"], overload(ROWS[288:], placement))
            self.assertEqual(set(placement.values()), set(range(done["servers"])))
            servers[method] = done["servers"]
        self.assertLess(servers["soft-peak"], servers["peak"])

    def test_the_future_and_the_threads_change_nothing(self):
        past = self.write("past.csv", "\n".join(map(",".join, [HEADER, *ROWS[:288]])))
        alone = run_json("pack", "--usage", past, "--capacity", 8, "--threads", 1)
        for holdout in ("25%", "0.25", "1d", 1741219200, 1741219200000, "2025-03-06T00:00:00Z"):
            self.assertEqual(run_json(*PACK, "--holdout", holdout)["placement"], alone["placement"])

    def test_a_sweep_takes_the_threshold_with_the_fewest_servers(self):
        done = run_json(*PACK, "--threshold=-1,0..0.1")
        self.assertEqual([row["threshold"] for row in done["sweep"]], [-1, 0, 0.05, 0.1])
        self.assertEqual(done["servers"], min(row["servers"] for row in done["sweep"]))
        self.assertLess(done["servers"], done["sweep"][0]["servers"])

    def test_a_second_resource_binds_in_any_column_order(self):
        cpu = self.write("cpu.csv", "timestamp,a,b,c\n0,1,1,1\n60,1,1,1\n")
        memory = self.write("memory.csv", "timestamp,c,b,a\n0,2,9,9\n60,2,9,9\n")
        flags = ("--usage", cpu, "--capacity", 10, "--usage", memory, "--capacity", 10)
        self.assertEqual(run_json("pack", *flags)["servers"], 3)

    def test_a_placement_is_improved_within_its_moves(self):
        before = run_json(*PACK, "--method", "peak")
        path = self.write("before.json", json.dumps(before))
        after = run_json(*PACK, "--from", path, "--max-moves", 4)
        moved = sum(after["placement"][name] != before["placement"][name] for name in HEADER[1:])
        self.assertEqual(after["moves"], moved)
        self.assertLessEqual(moved, 4)
        self.assertLess(after["servers"], before["servers"])
        self.assertLessEqual(overload(ROWS, after["placement"]), 0.01)

    def test_a_fresh_placement_needs_no_move(self):
        path = self.write("fresh.json", run(*PACK, "--json").stdout)
        self.assertEqual(run_json(*PACK, "--from", path)["moves"], 0)

    def test_apart_holds_or_exits_3(self):
        names = [f"office{number}" for number in range(1, 9)]
        placement = run_json(*PACK, "--apart", ",".join(names))["placement"]
        self.assertEqual(len({placement[name] for name in names}), 8)
        self.assert_refused((*PACK, "--apart", ",".join(names), "--servers", 7), "8", status=3)

    def test_too_few_servers_and_too_large_workloads_exit_3(self):
        self.assert_refused((*PACK, "--servers", 2), "above the target", status=3)
        self.assert_refused(("pack", "--usage", USAGE, "--capacity", 4), "'batch", status=3)

    def test_outputs_keep_names_as_text(self):
        usage = self.write("u.csv", 'timestamp,=1+1,"<b>,x"\n0,1,2\n60,2,1\n120,1,1\n')
        run("pack", "--usage", usage, "--capacity", 3, "--holdout", "1m", "-o", self.folder)
        names = [row["workload"] for row in self.table("placement.csv")]
        self.assertEqual(names, ["'=1+1", "<b>,x"])
        self.assertEqual(len(self.table("methods.csv")), 5)
        self.assertIn("Servers against threshold", (self.folder / "report.html").read_text())

    def test_bad_flags_and_placements_are_refused(self):
        def earlier(text):
            return ("--from", self.write("earlier.json", text))

        self.assert_refused((*PACK, "--capacity", 1), "one for each --usage")
        self.assert_refused((*PACK, "--overload", "0.1"), "ambiguous: write 0.1% or 10%")
        self.assert_refused((*PACK, "--apart", "db1,db9"), "'db9'")
        self.assert_refused((*PACK, "--holdout", "5d"), "inside the usage")
        self.assert_refused((*PACK, "--max-moves", 1), "--from")
        self.assert_refused((*PACK, *earlier('{"placement": {"db9": 0}}')), "'db9'")
        self.assert_refused((*PACK, *earlier('{"placement": {"db1": -1}}')), "whole number")
        self.assert_refused((*PACK, *earlier('{"placement": {"db1": [1]}}')), "whole number")
        self.assert_refused((*PACK, *earlier('{"placement": {"db1": 0, "db1": 1}}')), "repeated")
        self.assert_refused((*PACK, *earlier("[1]")), "earlier.json")


class Instances(PackingTest):
    def test_the_search_finds_the_perfect_packing_that_first_fit_misses(self):
        done = run_json("pack", EXAMPLES / "triplets.vbp", "-o", self.folder)
        self.assertEqual((done["servers"], done["lower_bound"]), (10, 10))
        self.assertGreater(done["greedy"], 10)
        self.assertEqual(list(done["placement"]), [str(item) for item in range(30)])

    def test_counts_repeat_an_item_and_a_negative_size_is_taken_as_given(self):
        instance = self.write("i.vbp", "1\r\n10\r\n2\r\n6 2\r\n-2 1\r\n")
        done = run("pack", instance, "--json")
        self.assertEqual(json.loads(done.stdout)["placement"], {"0": 0, "1": 0, "2": 0})
        self.assertIn("i.vbp:5: item 2 has the negative size -2", done.stderr)

    def test_faults_are_named(self):
        self.assert_refused(("pack", self.write("i.vbp", "1\n10\n1\n11 1\n")), "Item 0", status=3)
        self.assert_refused(("pack", self.write("i.vbp", "1\n10\n2\n6 1\n")), "ends before")
        self.assert_refused(("pack", self.write("i.vbp", "1\n10\n1\nx 1\n")), "i.vbp:4", "'x'")
        self.assert_refused(("pack", self.write("i.vbp", "1\n10\n1\n1 99999999\n")), "20000")


class UsageFiles(PackingTest):
    def loads(self, path, *flags, **options):
        """What was read, as the load of one large server."""
        out = self.folder / "out"
        run("pack", "--usage", path, "--capacity", 10000, "-o", out, *flags, **options)
        names = [row["workload"] for row in self.table("out/placement.csv")]
        shares = [float(row["server_0"]) for row in self.table("out/loads.csv")]
        return names, [round(10000 * share, 1) for share in shares]

    def test_a_table_reads_the_same_however_it_was_saved(self):
        clean = "timestamp,a,b\n1711324800,1200,0.5\n1711325100,7.5,2\n"
        first, second = "2024-03-25 00:00", "2024-03-25 00:05"
        for contents in (
            clean,
            gzip.compress(clean.encode()),
            clean.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
            "\ufeffCPU by VM;;\n;;\nTime;a;b\n25.03.2024 00:05;7,5;2\n25.03.2024 00:00;1.200;0,5\n",
            f'a,Date,b\n"1,200",{first},0.5\n\n7.5,{second},2\n',
            f",a,b\n{first},1200,0.5\n{second},7.5,2\n",
            f"Time,a,b,Total\n{first},1200,0.5,1200.5\n{second},7.5,2,9.5\nTotal,1207.5,2.5,1210\n",
            "Date,Time,a,b,Notes\n2024-03-25,00:00,1200,0.5,checked\n2024-03-25,00:05,7.5,2\n",
            f"Time,a,b\n{first},1.2 K cores,0.5 cores\n{second},7.5 cores,2 cores\n",
            f"Time,a,b\n{first},1200,500m\n{second},7500000000n,2\n",
            f"Time,a,b\n{first},1200 cores,500 millicores\n{second},7500 mCPU,2 cores\n",
            "Date,Hour,a,b\n20240325,0,1200,0.5\n20240325,1,7.5,2\n",
            prometheus_reply({"a": ("1200", "7.5"), "b": ("0.5", "2")}),
            f"Series,Time,Value\na,{first},1200\na,{second},7.5\nb,{first},0.5\nb,{second},2\n",
        ):
            with self.subTest(contents):
                expected = (["a", "b"], [1200.5, 9.5])
                self.assertEqual(self.loads(self.write("u.csv", contents)), expected)
        self.assertEqual(self.loads("-", input=clean), (["a", "b"], [1200.5, 9.5]))

    def test_flags_settle_what_the_file_does_not(self):
        usage = self.write("u.csv", "time;a\n01/03/2024;1.250\n02/03/2024;2.500\n")
        show = ("demand", "--usage", usage)
        self.assert_refused(show, "--date-order")
        self.assert_refused((*show, "--date-order=day-first"), "--decimal")
        shown = run_json(*show, "--date-order=day-first", "--decimal=point")
        self.assertEqual((shown["start"], shown["interval_s"]), ("2024-03-01T00:00:00Z", 86400))
        self.assertEqual(
            shown["workloads"], [{"name": "a", "coverage": 1, "mean": 1.875, "peak": 2.5}]
        )
        flags = ("--date-order=day-first", "--decimal=comma")
        self.assertEqual(self.loads(usage, *flags), (["a"], [1250, 2500]))
        self.assertRegex(run(*show, *flags).stdout, r"a +100% +1875 +2500")

    def test_the_public_traces_own_layouts(self):
        headings = ("Timestamp [ms]", "CPU cores", "CPU usage [MHZ]", "Memory usage [KB]")
        rows = [headings, (1372629804, 2, 87.125, 900), (1372630105, 2, 29.5, 400)]
        bitbrains = self.write("7.csv", "".join(";\t".join(map(str, row)) + "\n" for row in rows))
        self.assertEqual(self.loads(bitbrains), (["7"], [87.1, 29.5]))
        self.assertEqual(self.loads(bitbrains, "--column", "memory"), (["7"], [900, 400]))
        google = self.write("vm_1", "6.763 5.103\n7.288 5.2\n")
        self.assertEqual(self.loads(google), (["vm_1"], [6.8, 7.3]))
        self.assertEqual(self.loads(google, "--column", "memory"), (["vm_1"], [5.1, 5.2]))
        self.write("day/host.one", "24\n34\n29\n")
        self.write("day/host.two", "1\n\n3\n")
        self.write("day/host.three", "100\n200\n")
        names = ["host.one", "host.three", "host.two"]
        self.assertEqual(self.loads(self.folder / "day"), (names, [125, 237, 232]))

    def test_empty_cells_are_gaps_and_the_coverage_is_shown(self):
        usage = self.write("u.csv", "timestamp,a,b\n0,6,\n60,,6\n120,6,\n180,N/A,6\n")
        done = run("pack", "--usage", usage, "--capacity", 10, "--json")
        self.assertIn("coverage is 50%", done.stderr)
        result = json.loads(done.stdout)
        self.assertEqual((result["servers"], result["coverage"]), (2, 0.5))

    def test_faults_are_named_with_their_place(self):
        for contents, *words in (
            ("timestamp,a,b\n0,1,2\n60,1,-2\n", "u.csv:3: b: '-2'", "negative"),
            ("timestamp,a,b\n0,1,2\n60,x,2\n", "u.csv:3: a: 'x'"),
            ("timestamp,a,b\n0,1,2\n60,inf,2\n", "u.csv:3: a: 'inf'"),
            ("timestamp,a,a\n0,1,2\n60,1,2\n", "u.csv:1: 'a'", "repeated"),
            ("timestamp,a\n0,1\n60,1,2\n", "u.csv:3", "more cells"),
            ("timestamp,a\n0,1\n0,2\n60,1\n", "u.csv:3", "same time"),
            ("timestamp,a,b\n0,1,\n60,1,\n", "'b' has no value"),
            ("timestamp;a\n0;1.234\n60;2.345\n", "ambiguous"),
            (prometheus_reply({"a": ("1", "-2")}), "negative"),
            ("timestamp,a,b\n0,1 MiB,1%\n60,2 MiB,2%\n", "u.csv:2: b"),
            ("6,5\n7,25\n6,75\n", "decimal comma"),
            ("timestamp,a\n", "no rows"),
            ("", "no usage"),
        ):
            usage = self.write("u.csv", contents)
            self.assert_refused(("pack", "--usage", usage, "--capacity", 10), *words)

    def test_columns_in_mib_and_gib_are_both_read_as_bytes(self):
        usage = self.write("u.csv", "timestamp,a,b\n0,512 MiB,1 GiB\n60,512 B,1 GiB\n")
        for gib, servers in ((1.51, 1), (1.49, 2)):
            packed = run_json("pack", "--usage", usage, "--capacity", gib * 2**30, "--method=peak")
            self.assertEqual(packed["servers"], servers)

    def test_files_must_have_the_same_workloads_and_times(self):
        cpu = self.write("cpu.csv", "timestamp,a,b\n0,1,2\n60,1,2\n")
        for contents, word in (
            ("timestamp,a\n0,1\n60,1\n", "lacks the workload 'b'"),
            ("timestamp,a,b,c\n0,1,2,3\n60,1,2,3\n", "lacks the workload 'c'"),
            ("timestamp,a,b\n60,1,2\n120,1,2\n", "times differ"),
        ):
            flags = ("--usage", cpu, "--usage", self.write("memory.csv", contents))
            self.assert_refused(("pack", *flags, "--capacity", 9, "--capacity", 9), word, "cpu.csv")
