"""The arm64 .deb beside this machine's own, and the sample planned by its program under QEMU."""

import gzip
import json
import pathlib
import re
import subprocess
import tempfile

from program import ROOT, ProgramTest, contents, run

QEMU = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", ROOT / "build/sysroot-arm64"]


def output_of(*command):
    return subprocess.check_output(command, text=True)


def package_for(architecture, preset):
    version = run("--version").stdout.split()[-1]
    return ROOT / "build" / preset / f"edgewise_{version}_{architecture}.deb"


def dependencies_of(package):
    """Without their versions, which depend on when each architecture gained a function."""
    depends = output_of("dpkg-deb", "--field", package, "Depends")
    return set(re.sub(r" \(.*?\)", "", depends).strip().split(", "))


def plan_and_weights(text):
    """A plan without its forecasts' weights, and those weights."""
    weights = []

    def take_weights(fields):
        weights.extend(fields.pop("weights", []))
        return fields

    return json.loads(text, object_hook=take_weights), weights


class Arm64(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.package = package_for("arm64", "arm64")
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output_of("dpkg-deb", "--extract", cls.package, cls.root)
        cls.program = cls.root / "usr/bin/edgewise"

    def test_the_package_is_for_arm64_and_needs_what_that_for_amd64_does(self):
        self.assertEqual(output_of("dpkg-deb", "--field", self.package, "Architecture"), "arm64\n")
        # Highway's library only chooses an instruction set, and arm64 has just the one.
        self.assertNotIn("libhwy", output_of("readelf", "--dynamic", self.program))
        self.assertEqual(dependencies_of(self.package),
                         dependencies_of(package_for("amd64", "release")) - {"libhwy1"})
        self.assertNotIn(str(ROOT).encode(), self.program.read_bytes())

    def test_it_has_the_man_page_and_the_licences(self):
        share = self.root / "usr/share"
        page = gzip.decompress((share / "man/man1/edgewise.1.gz").read_bytes())
        self.assertEqual(page.decode(), run("manual").stdout)
        self.assertTrue((share / "doc/edgewise/licences/libjs-dygraphs").read_text())

    def test_it_plans_the_sample_as_amd64_does(self):
        amd64, arm64 = self.folder / "amd64", self.folder / "arm64"
        run("init", "--example", self.folder / "sample")
        run("plan", self.folder / "sample/site.yaml", "-o", amd64)
        output_of(*QEMU, self.program, "plan", self.folder / "sample/site.yaml", "-o", arm64)
        self.assert_same_output(contents(amd64), contents(arm64))

    def assert_same_output(self, amd64, arm64):
        expected_plan, expected_weights = plan_and_weights(amd64.pop("plan.json"))
        plan, weights = plan_and_weights(arm64.pop("plan.json"))
        self.assertEqual([name for name in amd64 | arm64 if amd64.get(name) != arm64.get(name)], [])
        self.assertEqual(plan, expected_plan)
        # Eigen fits these, and rounds its products differently on each architecture.
        for weight, expected in zip(weights, expected_weights, strict=True):
            self.assertAlmostEqual(weight, expected, delta=1e-9)
