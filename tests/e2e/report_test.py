"""The base of the tests that look at reports in a real browser."""

import datetime
import pathlib
import re
import tempfile

from browser import chromium
from program import ProgramTest

MEASURES = (pathlib.Path(__file__).parent / "report_page.js").read_text()
HOSTILE = ["<script>alert(1)</script>", "=cmd|x", 'a"b', "../x"]
PHONE = {"width": 390, "height": 844}
LAPTOP = {"width": 1280, "height": 720}


class ReportTest(ProgramTest):
    """The tests of a class share one browser, and a folder for the reports."""

    @classmethod
    def setUpClass(cls):
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = cls.enterClassContext(chromium())
        # Far from every site's zone, so that a time shown on the reader's clock is noticed.
        cls.browser.call("Emulation.setTimezoneOverride", timezoneId="America/Los_Angeles")

    def open(self, path, width=1280, **options):
        self.browser.open(path, width, **options)
        self.assertEqual(self.browser.complaints(), [])
        self.assertEqual(self.browser.requests(), [path.as_uri()])
        self.assertLessEqual(self.value("document.documentElement.scrollWidth"), width)
        self.value(MEASURES)

    def value(self, expression):
        return self.browser.value(expression)

    def first_screen(self, path):
        """Checks that a phone's and a laptop's first screen have the answers, and gives them."""
        for window in (PHONE, LAPTOP):
            self.open(path, **window)
            text = self.value("firstScreen()")
            self.assertRegex(text, r"Is it safe\?\n\w.*\nWhat next\?\n\S")
            self.assertEqual(self.value("unreadableCells()"), [])
        self.assertNotRegex(self.value("document.body.innerText"), r"(?<![\w.])-0(\.0+)?(?![\w.])")
        return text

    def assert_labels_tell_the_time(self, labels, zone):
        """Each label has a date, and stands within a hundredth of the axis of its time."""
        self.assertGreater(len(labels), 1)
        slack = (labels[-1][1] - labels[0][1]) / 100
        for text, time in labels:
            found = re.fullmatch(r"(?:(\d\d:\d\d)\n)?(\w{3} \d+ \w{3})", text)
            self.assertTrue(found, text)
            year = datetime.datetime.fromtimestamp(time, zone).year
            shown = datetime.datetime.strptime(
                f"{found[2]} {year} {found[1] or '00:00'}", "%a %d %b %Y %H:%M")
            self.assertAlmostEqual(shown.replace(tzinfo=zone).timestamp(), time, delta=slack)
