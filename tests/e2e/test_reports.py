"""The reports of `plan`, `replay` and `fleet`, in a real browser."""

import csv
import datetime
import json
import re
import statistics
import subprocess
import zoneinfo

import yaml

import small_site
from program import run
from report_test import HOSTILE, LAPTOP, PHONE, ReportTest

ZONE = zoneinfo.ZoneInfo("Asia/Kolkata")
LONG_NAME = "invoices-and-credit-notes-for-the-northern-warehouses-europe"
SERVERS = "second-hand-servers-in-the-cupboard-behind-the-reception-a"
QUICK = ["--scale=hpa", "--overcommit=none", "--power=reactive", "--no-advice"]


def write_site_that_holds(folder):
    demand = small_site.light_demand(["shop", "batch"])
    shop = [2 * count for count in demand["shop"]]  # so that its peak needs a second server
    path = small_site.write_site(folder, {"shop": shop, LONG_NAME: demand["batch"]}, 10)
    site = yaml.safe_load(path.read_text())
    site.update(name=HOSTILE[0], timezone=ZONE.key, price_per_kwh=0.25, currency="EUR",
                co2_per_kwh=400, min_servers=1)
    site["servers"][0]["name"] = SERVERS
    shop, batch = site["tenants"]
    shop.update(scale="tuned-hpa", kubernetes={"namespace": "web", "deployment": "storefront"})
    # No request of this one can be late or lost.
    batch.update(scale="per-server", slo={"latency": "1h"})
    batch["service"].update(timeout="1h", queue=1000)
    path.write_text(yaml.safe_dump(site))
    return path


def write_site_that_misses(folder):
    """An hour of its last day has more demand than the site can take."""
    demand = small_site.light_demand(["shop"])["shop"]
    demand[-720:-660] = [100] * 60
    return small_site.write_site(folder, {"shop": demand}, 10).rename(folder / "Zürich #2.yaml")


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


class Reports(ReportTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.site = write_site_that_holds(cls.root / "holds")
        cls.out = cls.root / "plan"
        run("plan", cls.site, "-o", cls.out, "--scale=tuned-hpa,per-server", "--power=reactive")
        cls.report = cls.out / "report.html"
        cls.summary = json.loads((cls.out / "summary.json").read_text())
        cls.planned = cls.summary["results"]["recommended"]

        quiet = small_site.write_light_site(cls.root / "quiet", ["shop"])
        cls.fleet = ["fleet", quiet, write_site_that_misses(cls.root / "misses"), *QUICK,
                     "-o", cls.root / "fleet"]
        run(*cls.fleet, status=3)

    def servers_on(self, time):
        """From the event file, at a Unix time."""
        states = {
            row["server"]: row["state"] for row in rows_of(self.out / "events/servers.csv")
            if small_site.START.timestamp() + float(row["time_s"]) <= time
        }
        return [state for state in states.values() if state != "off"]

    def assert_names_stand_by_their_rows(self, rows):
        self.assertEqual([(row["name"][-3:], row["row"], row["isClear"]) for row in rows],
                         [(f"a-{row + 1}", row, True) for row in range(4)])

    def test_the_figures_are_the_summarys(self):
        self.open(self.report)
        results, tenants = self.value('tablesIn("Results")')
        self.assertEqual([row[2] for row in results[1:-1]], [
            f"{result['energy_kwh']:.1f}" for result in self.summary["results"].values()])
        for name, _, _, within, *_ in tenants[1:]:
            self.assertAlmostEqual(
                float(within[:-1]) / 100, self.planned["tenants"][name]["within"], delta=1e-5)

        kwh = 365 * self.planned["energy_kwh"]
        self.assertEqual(self.value('all(".tiles b").map((value) => value.textContent)')[:3],
                         [f"{kwh:,.0f} kWh", f"{kwh / 4:,.0f} EUR", f"{kwh * .4:,.0f} kg"])
        self.assertAlmostEqual(
            sum(step["saved_kwh"] for step in self.summary["savings"]),
            self.summary["results"]["current"]["energy_kwh"] - self.planned["energy_kwh"])
        watts = self.value("timePlots.at(-1).rawData_.map((row) => row[2])")
        self.assertAlmostEqual(sum(watts) / 60e3, self.planned["energy_kwh"], places=3)

    def test_it_says_what_keeps_each_server_on_and_the_gap_adds_up(self):
        self.open(self.report)
        gap = [cause["energy_kwh"] for cause in self.summary["gap"]]
        self.assertAlmostEqual(
            self.summary["lower_bound_kwh"] + sum(gap), self.planned["energy_kwh"])
        self.assertGreater(min(gap), 0)
        bars = self.value("""all(".bars div + span", sectionNamed("keeps each server"))
                             .map((text) => text.textContent)""")
        self.assertGreater(len(bars), 1)
        self.assertEqual(bars, [f"{kwh:.2f} kWh" for kwh in gap if kwh >= 0.005])

        (table,) = self.value('tablesIn("keeps each server")')
        self.assertEqual([row[0] for row in table[1:]], [f"{SERVERS}-{n}" for n in (1, 2, 3, 4)])
        end_s = 60 * small_site.MINUTES
        for name, hours, why in table[1:]:
            events = [row for row in rows_of(self.out / "events/servers.csv")
                      if row["server"] == name]
            times = [max(float(row["time_s"]), small_site.HELD_OUT_S) for row in events] + [end_s]
            on_s = sum(end - start for row, start, end in zip(events, times, times[1:])
                       if row["state"] != "off")
            self.assertEqual(hours, f"{on_s / 3600:.1f}")
            self.assertAlmostEqual(self.summary["servers"][name]["hours_on"], on_s / 3600)
            self.assertRegex(why, r"^\d+\.\d for \w" if on_s else "^always off$")
        for_min_servers = [reason["hours"] for server in self.summary["servers"].values()
                           for reason in server["reasons"] if reason["reason"] == "min_servers"]
        self.assertAlmostEqual(sum(for_min_servers), 24, delta=0.1)

    def test_the_plots_have_data_and_zoom_together(self):
        self.open(self.report)
        self.assertEqual([count > 100 for count in self.value("colouredPixels()")], [True] * 6)
        self.browser.drag(*(self.value(f'pointIn("Demand", {x}, 0.4)') for x in (0.4, 0.6)))
        first, *others = self.value("timePlots.map((plot) => plot.xAxisRange())")
        self.assertLess(first[1] - first[0], 8 * 3600)
        self.assertEqual(others, [first] * 5)

    def test_a_printed_page_has_the_plots_and_headings_of_the_screen(self):
        self.open(self.report, scheme="dark")
        paper = self.browser.print_to(self.folder / "measured.pdf", """({
            labels: xLabels(0), rows: serverRows(), page: luminance(backgroundOf(document.body)),
            widths: all("canvas, table").map((part) => part.getBoundingClientRect().width),
            headings: all("th").map((th) => getComputedStyle(th.closest("tr").parentNode).display),
        })""")
        self.assert_labels_tell_the_time(paper["labels"], ZONE)
        self.assert_names_stand_by_their_rows(paper["rows"])
        a4_within_margins = (210 - 2 * 14) / 25.4 * 96
        self.assertLess(max(paper["widths"]), a4_within_margins)
        # Only such a group is repeated on each sheet.
        self.assertEqual(set(paper["headings"]), {"table-header-group"})
        self.assertEqual(paper["page"], 1)
        self.assertGreater(self.value("timePlots[0].width_"), 900)

        # Reading a canvas changes how it is printed, so the PDF is made again without that.
        self.open(self.report)
        self.browser.print_to(self.folder / "report.pdf")
        subprocess.run(["pdftoppm", "-r", "96", "report.pdf", "sheet"], cwd=self.folder, check=True)
        # A server that is always on is a band across the sheet, and no bar is that long.
        band = bytes.fromhex("0072b2") * 450
        self.assertTrue(any(band in sheet.read_bytes() for sheet in self.folder.glob("*.ppm")))

    def test_the_servers_names_stay_by_their_rows(self):
        self.open(self.report)

        def point(across, down):
            return self.value(f'pointIn("Each server", {across}, {down})')

        self.browser.drag(point(0.4, 0.3), point(0.6, 0.3))
        self.assertTrue(self.value('timePlots[0].isZoomed("x")'))
        self.browser.click(point(0.5, 0.3), times=2)
        self.assertFalse(self.value('timePlots[0].isZoomed("x")'))
        self.assert_names_stand_by_their_rows(self.value("serverRows()"))
        self.browser.drag(point(0.5, 0.1), point(0.5, 0.4))
        self.assert_names_stand_by_their_rows(self.value("serverRows()"))

    def test_it_says_how_many_servers_are_on_at_night_at_the_peak_and_under_the_pointer(self):
        start = small_site.START.timestamp() + small_site.HELD_OUT_S
        night = [time for time in range(int(start), int(start) + 86400, 600)
                 if datetime.datetime.fromtimestamp(time, ZONE).hour < 6]
        at_night = round(statistics.median(len(self.servers_on(time)) for time in night))
        # Demand peaks at noon UTC.
        at_peak = len(self.servers_on(start + 12 * 3600))
        self.assertLess(at_night, at_peak)
        self.assertEqual(self.planned["servers_on"], {"at_night": at_night, "at_peak": at_peak})
        self.assertRegex(self.first_screen(self.report),
                         f"{at_peak} at peak\n+{at_night} at night")

        for title, text in (("Each server", "on: {}booting"), ("Servers on", "The plan: {}at")):
            self.browser.mouse("mouseMoved", self.value(f'pointIn("{title}", 0.6, 0.3)'))
            legend = self.value(f'figureNamed("{title}").querySelector(".legend").textContent')
            clock = legend.split("at ")[1].split(",")[0]
            time = datetime.datetime.strptime(clock, "%a %d %b %Y %H:%M").replace(tzinfo=ZONE)
            self.assertIn(text.format(len(self.servers_on(time.timestamp()))), legend)

    def test_times_are_the_sites_and_a_worst_hour_zooms_to_itself(self):
        self.open(self.report)
        self.assert_labels_tell_the_time(self.value("xLabels(0)"), ZONE)
        self.assertIn("Thu 7 Mar 2024 05:30 to Fri 8 Mar 2024 05:29, Asia/Kolkata",
                      self.value('figureNamed("Demand").innerText'))

        worst = datetime.datetime.fromisoformat(self.planned["tenants"]["shop"]["worst_hour_start"])
        self.assertEqual(self.planned["tenants"][LONG_NAME]["within"], 1)
        (table,) = self.value('tablesIn("worst hour")')
        self.assertEqual([row[:2] for row in table[1:]],
                         [[f"{worst.astimezone(ZONE):%a %d %b %Y %H:%M}", "shop"]])
        self.browser.click(self.value("""(() => {
            const link = sectionNamed("worst hour").querySelector("a");
            link.scrollIntoView();
            return [textBox(link).left + 5, textBox(link).top + 5]; })()"""))
        self.assertEqual(self.value("timePlots.map((plot) => plot.xAxisRange())"),
                         [[worst.timestamp(), worst.timestamp() + 3600]] * 6)
        plots_top = self.value('sectionNamed("Over time").getBoundingClientRect().top')
        self.assertLess(abs(plots_top), 50)
        self.assert_labels_tell_the_time(self.value("xLabels(0)"), ZONE)

    def test_every_cell_can_be_read_on_a_phone(self):
        self.open(self.report, **PHONE)
        self.assertEqual(len(LONG_NAME), 60)
        self.assertIn(LONG_NAME, self.value('all("td").map((cell) => cell.textContent)'))
        self.assertEqual(self.value("unreadableCells()"), [])
        self.assert_names_stand_by_their_rows(self.value("serverRows()"))
        self.assert_labels_tell_the_time(self.value("xLabels(0)"), ZONE)

    def test_it_is_dark_in_dark_mode_and_legible_in_both(self):
        for scheme, page in (("light", 1), ("dark", 0)):
            self.open(self.report, scheme=scheme)
            self.assertAlmostEqual(
                self.value("luminance(backgroundOf(document.body))"), page, delta=0.02)
            # WCAG's level AA, for text and for graphics.
            self.assertGreater(self.value("leastTextContrast()"), 4.5)
            self.assertGreater(self.value('lineContrast("Power")'), 3)

    def test_a_plan_that_holds_says_what_won_and_by_how_much(self):
        today = self.summary["results"]["current"]["energy_kwh"]
        text = self.first_screen(self.report)
        self.assertIn(f"{1 - self.planned['energy_kwh'] / today:.0%} less than today's", text)
        self.assertRegex(text, r"safe\?\nYes")
        self.assertIn("edgewise apply plan.json", text)

    def test_a_missed_plan_starts_with_its_remedy(self):
        folder = self.root / "fleet/Z__rich__2"
        best = json.loads((folder / "summary.json").read_text())["remedies"][0]
        for window in (LAPTOP, PHONE):
            self.open(folder / "report.html", **window)
            self.assertRegex(self.value("firstScreen()"),
                             f"Do not apply.*{re.escape(best['what'])}")

    def test_a_replay_says_whether_to_keep_the_plan(self):
        run("replay", self.site, "--plan", self.out / "plan.json", "-o", self.folder)
        self.assertIn("Keep the plan", self.first_screen(self.folder / "report.html"))

    def test_the_changes_are_those_of_the_manifests(self):
        self.open(self.report)
        (table,) = self.value('tablesIn("plan changes")')
        shown, title = {}, None
        for cell, field, before, after in table[1:]:
            title = cell or title
            shown[title, field] = before, after

        component = yaml.safe_load((self.out / "manifests/kustomization.yaml").read_text())
        steps = yaml.safe_load(component["patches"][0]["patch"])
        (metric,) = (step["value"] for step in steps if step["op"] == "replace")
        target = metric["resource"]["target"]
        after = (f"{target['averageValue']} a pod" if "averageValue" in target
                 else f"{target['averageUtilization']}% of the request")
        self.assertEqual(shown["HorizontalPodAutoscaler web/storefront", "CPU target"],
                         ("50% of the request", after))
        request = self.planned["tenants"]["shop"]["cpu_request_m"]
        self.assertEqual(
            shown["Deployment web/storefront, whose pods are restarted",
                  "CPU request of each pod"], ("500m", f"{request}m"))

    def test_our_own_words_are_explained_where_they_stand(self):
        self.open(self.report)
        parts = self.value('all(".verdict, section").map((part) => part.innerText)')
        self.assertNotRegex("".join(parts), "(?i)(fast|exact) world|tuned_hpa")
        explained = {"per-server": "per-server (a fixed number", "rival": "The rival is the policy"}
        for word, meaning in explained.items():
            using = [part for part in parts if re.search(rf"\b{word}", part)]
            self.assertTrue(using, word)
            self.assertEqual([part[:20] for part in using if meaning not in part], [])

    def test_the_fleets_rows_add_up_and_have_their_names_as_typed(self):
        path = self.root / "fleet/small/fleet-record.json"
        record = json.loads(path.read_text())
        saved = record["row"]["saved_kwh_a_year"]
        missed = json.loads((self.root / "fleet/Z__rich__2/summary.json").read_text())["results"]
        self.assertLess(missed["recommended"]["energy_kwh"], 0.9 * missed["current"]["energy_kwh"])

        index = self.root / "fleet/index.html"
        self.assertIn(f"small saves the most: {saved:,.0f} kWh a year", self.first_screen(index))
        (table,) = self.value('tablesIn("By saving")')
        self.assertEqual([[row[0], row[1], row[3]] for row in table], [
            ["Site", "SLOs", "kWh saved a year"],
            ["small", "held", f"{saved:,.0f}"], ["Zürich #2", "MISSED", "0"]])
        self.assertEqual(table[2][4], "0%")
        self.assertEqual(self.value("document.links[1].href"),
                         (self.root / "fleet/Z__rich__2/report.html").as_uri())

        # A record as an earlier release stored it, with a loss too small to show.
        del record["row"]["label"]
        record["row"]["saved_kwh_a_year"] = -0.3
        path.write_text(json.dumps(record))
        self.assertEqual(run(*self.fleet, status=3).stderr.count("unchanged"), 2)
        self.assertIn("No plan saves energy", self.first_screen(index))

    def test_a_hostile_name_is_refused_or_stays_text(self):
        self.open(self.report)
        self.assertIn(HOSTILE[0], self.value('document.querySelector("h1").textContent'))
        settings = yaml.safe_load(self.site.read_text())
        for name in HOSTILE:
            settings["tenants"][0]["name"] = name
            (self.site.parent / "hostile.yaml").write_text(yaml.safe_dump(settings))
            refusal = run("replay", self.site.parent / "hostile.yaml", status=2).stderr
            self.assertIn("start it with a letter or digit", refusal)
