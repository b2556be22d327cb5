"""The .deb, unpacked away from the checkout, and the README's commands run with it."""

import json
import os
import pathlib
import subprocess
import tempfile

from program import PROGRAM, ROOT, ProgramTest, commands_in


def output_of(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE,
                          **options).stdout


class Release(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        output_of("cpack", "-B", cls.root, cwd=pathlib.Path(PROGRAM).parent)
        (cls.package,) = cls.root.glob("*.deb")
        output_of("dpkg-deb", "--extract", cls.package, cls.root)
        cls.installed = {**os.environ, "PATH": f"{cls.root}/usr/bin:{os.environ['PATH']}"}

    def test_the_readmes_commands_work_with_the_package_alone(self):
        for command in commands_in(ROOT / "README.md"):
            if command.startswith("scripts/"):
                self.assertIn(command.split()[0], (ROOT / ".ci/run").read_text())
            else:
                output_of("bash", "-c", command, cwd=self.folder, env=self.installed)
        summary = json.loads((self.folder / "out/summary.json").read_text())
        self.assertIn("generated", summary["site"])
        energies = [summary["results"][key]["energy_kwh"] for key in ("recommended", "current")]
        self.assertLess(*energies)
        self.assertNotIn(str(ROOT).encode(), (self.root / "usr/bin/edgewise").read_bytes())

    def test_it_names_its_version_and_dependencies(self):
        version, depends = (output_of("dpkg-deb", "--field", self.package, field)
                            for field in ("Version", "Depends"))
        self.assertEqual(output_of("edgewise", "--version", env=self.installed),
                         f"edgewise {version}")
        for package in ("tzdata", "libcctz", "libtbb", "coinor-libclp", "libcurl"):
            self.assertIn(package, depends)
        self.assertNotIn("-dev", depends)

    def test_it_has_the_man_page_the_schemas_and_the_licences(self):
        share = self.root / "usr/share"
        self.assertIn("power\\-hook", output_of("zcat", share / "man/man1/edgewise.1.gz"))
        for name in ("edgewise/schemas/site.schema.json", "doc/edgewise/copyright",
                     "doc/edgewise/licences/libjs-dygraphs"):
            self.assertTrue((share / name).read_text())

    def test_bash_completes_commands_and_flags(self):
        def completions(*words):
            script = (f"source {self.root}/usr/share/bash-completion/completions/edgewise;"
                      'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _edgewise "$1" "${!#}";'
                      'echo "${COMPREPLY[@]}"')
            printed = output_of("bash", "-c", script, "-", "edgewise", *words, env=self.installed)
            return printed.split()

        self.assertEqual(completions("re"), ["replay", "restore", "renew"])
        self.assertEqual(completions("plan", "--o"), ["--offline", "--overcommit", "--objective",
                                                      "--output"])
