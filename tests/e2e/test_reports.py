"""Every command's report, in a real browser."""

import json
import pathlib
import tempfile

import yaml

import small_site
from browser import chromium
from program import ROOT, ProgramTest, run, run_json

HOSTILE = ["<script>alert(1)</script>", "=cmd|x", 'a"b', "../x"]
TABLES = """[...document.querySelectorAll("table")].map(
    (table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent)))"""
# For each plot and map: how many of its pixels are coloured, and so neither grid nor text.
COLOURED = """[...document.querySelectorAll("figure")].map((figure) =>
    [...figure.querySelectorAll("canvas")].reduce((sum, canvas) => {
      const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const isColoured = (red, at) => at % 4 == 0 && Math.abs(red - data[at + 2]) > 40;
      return sum + data.filter(isColoured).length;
    }, 0))"""


class Reports(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = cls.enterClassContext(chromium())
        cls.site = small_site.write_light_site(cls.root / "site", ["shop", "batch"])
        run("fleet", cls.site, "-o", cls.root, "--scale=tuned-hpa,per-server", "--power=reactive",
            "--set=price_per_kwh=0.25", "--set=currency=EUR", "--set=co2_per_kwh=400",
            f"--set=name={HOSTILE[0]}", status=(0, 3))
        cls.report = cls.root / "small/report.html"
        cls.summary = json.loads((cls.root / "small/summary.json").read_text())

    def open(self, path, width=1200):
        self.browser.open(path, width)
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), [path.as_uri()])
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), width)

    def test_the_figures_are_the_summarys(self):
        self.open(self.report)
        results, tenants, *_ = self.browser.value(TABLES)
        self.assertEqual({row[0]: row[2] for row in results[1:-1]}, {
            key: f"{result['energy_kwh']:.1f}" for key, result in self.summary["results"].items()})
        planned = self.summary["results"]["recommended"]
        for name, _, _, within, *_ in tenants[1:]:
            self.assertAlmostEqual(
                float(within[:-1]) / 100, planned["tenants"][name]["within"], delta=1e-5)

        kwh = 365 * planned["energy_kwh"]
        tiles = self.browser.value(
            '[...document.querySelectorAll(".tiles b")].map((value) => value.textContent)')
        self.assertEqual(tiles[:3],
                         [f"{kwh:,.0f} kWh", f"{kwh / 4:,.0f} EUR", f"{kwh * .4:,.0f} kg"])
        self.assertAlmostEqual(
            sum(step["saved_kwh"] for step in self.summary["savings"]),
            self.summary["results"]["current"]["energy_kwh"] - planned["energy_kwh"])
        watts = self.browser.value("timePlots.at(-1).rawData_.map((row) => row[2])")
        self.assertAlmostEqual(sum(watts) / 60e3, planned["energy_kwh"], places=3)

    def test_the_plots_have_data_and_zoom_together(self):
        self.open(self.report)
        self.assertEqual([count > 100 for count in self.browser.value(COLOURED)], [True] * 5)
        top = self.browser.value("""(() => {
            document.querySelector(".plot").scrollIntoView();
            return document.querySelector(".plot").getBoundingClientRect().top; })()""")
        self.browser.drag(400, 600, top + 80)
        first, *others = self.browser.value("timePlots.map((plot) => plot.xAxisRange())")
        self.assertLess(first[1] - first[0], 8 * 3600e3)
        self.assertEqual(others, [first] * 4)

    def test_it_fits_a_phone(self):
        self.open(self.report, width=375)

    def test_the_fleets_index_leads_to_the_sites_report(self):
        self.open(self.root / "index.html", width=375)
        self.assertEqual(self.browser.value("document.links[0].href"), self.report.as_uri())

    def test_the_other_commands_reports_open(self):
        examples = ROOT / "examples"
        usage = ["--usage", examples / "usage-cpu.csv"]
        for command in (
            ["mdp", examples / "conservative-mdp.yaml", "--method=equal", "--servers=13..15"],
            ["quota", examples / "quota.yaml"],
            ["overcommit", *usage, "--sla=98%"],
            ["pack", *usage, "--capacity=8"],
            ["train", examples / "learning/constant.yaml", "--algorithm=a2c", "--steps=200"],
        ):
            with self.subTest(command[0]):
                run(*command, "-o", self.folder / command[0], status=(0, 3))
                self.open(self.folder / command[0] / "report.html", width=375)
                self.assertGreater(min(self.browser.value(COLOURED)), 0)

    def test_a_hostile_name_is_refused_or_stays_text(self):
        self.open(self.report)
        self.assertIn(HOSTILE[0], self.browser.value('document.querySelector("h1").textContent'))
        settings = yaml.safe_load(self.site.read_text())
        for name in HOSTILE:
            settings["tenants"][0]["name"] = name
            (self.site.parent / "hostile.yaml").write_text(yaml.safe_dump(settings))
            refusal = run("replay", self.site.parent / "hostile.yaml", status=2).stderr
            self.assertIn("start it with a letter or digit", refusal)

        headings = ",".join('"' + name.replace('"', '""') + '"' for name in HOSTILE)
        rows = "".join(f"{300 * row},1,2,{row % 3},1\n" for row in range(600))
        (self.folder / "usage.csv").write_text(f"timestamp,{headings}\n{rows}")
        out = self.folder / "out"
        packed = run_json("pack", "--usage", self.folder / "usage.csv", "--capacity=4", "-o", out)
        self.assertEqual(list(packed["placement"]), HOSTILE)
        self.open(out / "report.html")
        for table in out.glob("*.csv"):
            self.assertNotRegex(table.read_text(), '(^|[\n,])"?=')
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"usage.csv", "out"})
