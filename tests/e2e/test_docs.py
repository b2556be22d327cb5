"""The manual's links lead somewhere, and the files that it names exist."""

import re
import unittest

from program import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def test_every_link_leads_to_a_file_and_its_heading(self):
        links = [(page, link) for page in PAGES
                 for link in re.findall(r"\]\(([^):]+)\)", prose_of(page))]
        self.assertGreater(len(links), 100)
        for page, link in links:
            with self.subTest(page=page.name, link=link):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                self.assertTrue(target.exists())
                if anchor:
                    self.assertIn(anchor, anchors_in(target))

    def test_every_path_into_the_source_exists(self):
        paths = [(page, path) for page in PAGES for path in re.findall(
            r"`((?:src|tests|benchmarks|cmake|scripts)/[a-z0-9_./-]*)`", prose_of(page))]
        self.assertGreater(len(paths), 20)
        for page, path in paths:
            with self.subTest(page=page.name, path=path):
                self.assertTrue((ROOT / path).exists())
