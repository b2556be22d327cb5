"""Files as tools write them, and the advice of each refusal. All data is generated."""

import json
import re

from program import ROOT, ProgramTest, run, run_json

FILES = ROOT / "tests/data/files"
MINUTES = [f"2025-03-17 09:0{minute}:00" for minute in range(4)]


def table(heading, *cells):
    return heading + "\n" + "".join(f"{time},{cell}\n" for time, cell in zip(MINUTES, cells))


def series(printed):
    rows = [line.split(",") for line in printed.splitlines()[1:]]
    return rows[0][0], [round(float(count), 1) if count else None for _, count in rows]


class Cases(ProgramTest):
    def test_each_case_gives_its_right_result(self):
        for case in json.loads((FILES / "cases.json").read_text()):
            with self.subTest(case["args"]):
                self.check(case)

    def check(self, case):
        done = run(*case["args"], cwd=FILES, status=(0, 2) if "or_asks_about" in case else 0)
        if done.returncode == 2:
            self.assertIn(case["or_asks_about"], done.stderr)
            advice = re.search(r"set (--\w+) to .* such as ([\w/]+)", done.stderr).groups()
            done = run(*case["args"], *advice, cwd=FILES)
        if "requests" in case:
            self.assertEqual(series(done.stdout), (case["start"], case["requests"]))
            return
        found = json.loads(done.stdout)
        if "peaks" in case:
            self.assertEqual(sorted(one["peak"] for one in found["workloads"]), case["peaks"])
        elif "servers" in case:
            self.assertEqual(found["servers"], case["servers"])
        else:
            low, high = case["cpu_per_request_ms"]
            self.assertTrue(low <= 1e3 * found["estimates"]["cpu_per_request_s"]["value"] <= high)


class Advice(ProgramTest):
    def test_following_a_refusals_advice_succeeds(self):
        log = '::1 - - [03/04/2025 09:00:00] "GET / HTTP/1.1" 200 5\n'
        odd = "Time,requests\n2025-03-17 09:00:00,1\n2025-03-17 09:01:00,2\n2025-03-17 09:02:20,3\n"
        autumn = "Time (Europe/Berlin),requests\n2024-10-27 01:00,1\n2024-10-27 02:00,2\n"
        for text, cause, flag, value, counts in (
            (table("Time,web", 1, 2), "is 'web' a count", "--unit", "count", [1, 2]),
            (table("Time,n", "1 Treffer", "2 Treffer"), "Treffer", "--unit", "count", [1, 2]),
            (table("Time,n", "1 Treffer/min", "2 Treffer/min"), "Treffer", "--unit", "rate",
             [1, 2]),
            (table("Time,rate(a[5m]) * on(pod) b", 1, 2), "on(pod)", "--unit", "rate", [60, 120]),
            (table("Time,a rpm,b rpm", "1,2", "3,4"), "2 series", "--column", "*", [3, 7]),
            (table("Time,a,b", "1,2", "3,4"), "each row", "--unit", "request", [1, 1]),
            (table("Time,user", "a", "b"), "no column holds", "--unit", "request", [1, 1]),
            (table("Time,requests", 7), "only time", "--interval", "1m", [7]),
            (odd, "off the file's interval", "--interval", "1m", [1, 2, 3]),
            (table("Time (CET),requests", 1, 2), "CET", "--timezone", "Europe/Berlin", [1, 2]),
            (table("Time (office),requests", 1, 2), "office", "--timezone", "Etc/UTC", [1, 2]),
            (autumn, "twice", "--repeated-hour", "first", [1, 2]),
            (autumn.replace(" (Europe/Berlin)", "") + "2024-10-27 02:00,3\n", "summer time",
             "--timezone", "Europe/Berlin", [1, 2, 3]),
            (log, "day or month", "--date-order", "month-first", [1]),
            (table("Time,a rpm,b rpm,Total rpm", "1,2,9", "3,4,9"), "3 series", "--column",
             "Total rpm", [9, 9]),
        ):
            with self.subTest(text):
                refusal = run("demand", "-", input=text, status=2).stderr
                self.assertIn(cause, refusal)
                self.assertIn(flag, refusal)
                done = run("demand", "-", flag, value, "--csv", input=text)
                self.assertEqual(series(done.stdout)[1], counts)

    def test_a_total_that_cannot_be_told_is_a_question(self):
        rows = ("1,2,3", "2,2,4", "4,1,5", "5,2,7")
        for text, name in ((table("Time,a,b,合計", *rows), "合計"),
                           (table("Time,a,b,Total", "1,2,30", "3,4,70"), "Total"),
                           (table("Time,a,b,Total", "1,20,1", "3,40,3"), "Total")):
            flags = ("demand", "-", "--unit", "count", "--csv", "--column")
            self.assertIn(f"--column to '{name}'", run(*flags, "*", input=text, status=2).stderr)
            run(*flags, name, input=text)

    def test_uneven_usage_is_gathered_by_its_highest_value(self):
        text = "entity_id,state,last_changed\n" + "".join(
            f"nas,{value},2025-03-17T09:{time}Z\n" for value, time in
            ((1, "00:03"), (7, "01:10"), ("unavailable", "02:17"), (3, "05:47")))
        self.assertIn("--interval", run("demand", "--usage", "-", input=text, status=2).stderr)
        done = run("demand", "--usage", "-", "--interval", "5m", "--json", input=text)
        self.assertEqual(json.loads(done.stdout)["workloads"],
                         [{"name": "nas", "coverage": 1, "mean": 5, "peak": 7}])


class WrongFile(ProgramTest):
    def test_a_quoted_table_in_place_of_a_site_file_is_refused_at_once(self):
        (self.folder / "export.csv").write_text('"Time","requests"\n"0",1\n')
        self.assertIn("CSV", run("replay", self.folder / "export.csv", status=2).stderr)


class Usage(ProgramTest):
    def means(self, text):
        (self.folder / "usage.csv").write_text(text)
        found = run_json("demand", "--usage", self.folder / "usage.csv")
        return {one["name"]: one["mean"] for one in found["workloads"]}

    def test_names_values_and_times_may_come_in_any_order(self):
        rows = [("a", 1, MINUTES[0]), ("b", 6, MINUTES[1]), ("b", 4, MINUTES[0]),
                ("a", 3, MINUTES[1])]
        for order in ((0, 1, 2), (0, 2, 1), (1, 0, 2), (1, 2, 0), (2, 0, 1), (2, 1, 0)):
            for header in ([("thing", "level", "seen")], []):
                text = "".join(",".join(str(row[at]) for at in order) + "\n"
                               for row in header + rows)
                self.assertEqual(self.means(text), {"a": 2, "b": 5}, text)
        labelled = "time,namespace,pod,value\n" + "".join(
            f"{time},shop,{name},{value}\n" for name, value, time in rows)
        self.assertEqual(self.means(labelled), {"a": 2, "b": 5})

    def test_labels_that_tell_rows_apart_name_a_workload_together(self):
        text = "time,namespace,pod,node,value\n" + "".join(
            f"{time},{space},{pod},edge,{value}\n" for time in MINUTES
            for space, pod, value in (("a", "db-0", 1), ("b", "db-0", 2), ("a", "db-1", 3)))
        self.assertEqual(self.means(text), {"a/db-0": 1, "b/db-0": 2, "a/db-1": 3})

    def test_services_of_like_names_are_not_taken_for_a_rollout(self):
        self.assertEqual(self.means(table("Time,shop-web,shop-mail", "2,", "2,", ",4", ",4")),
                         {"shop-web": 2, "shop-mail": 4})

    def test_pods_that_follow_one_another_are_one_workload(self):
        old, new = "web-7d4b9c6f5-", "web-5f6c8d9b74-"
        self.assertEqual(self.means(table(f"Time,{old}x2k9p,{new}qq7zt", "2,", "2,2", ",4", ",4")),
                         {"web": 3})
        replicas = f"Time,{old}x2k9p,{old}bb4cd,{new}qq7zt,{new}mn8vw"
        self.assertEqual(list(self.means(table(replicas, *["1,1,,"] * 2, *[",,3,3"] * 2)).values()),
                         [2, 2])
        self.assertEqual(self.means(table("Time,vm-101,vm-102", "2,", "2,", ",4", ",4")),
                         {"vm-101": 2, "vm-102": 4})

    def test_a_total_is_no_workload_wherever_it_stands(self):
        self.assertEqual(self.means(table("Time,Total,a,b", "3,1,2", "3,1,2")), {"a": 1, "b": 2})
