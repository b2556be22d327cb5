"""Runs the built program, which CTest names in $EDGEWISE."""

import json
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
PROGRAM = os.environ.get("EDGEWISE", str(ROOT / "build/release/edgewise"))


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options
    )
    expected = status if isinstance(status, tuple) else (status,)
    assert done.returncode in expected, f"exit {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done


def run_json(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*") if path.is_file()
    }


def commands_in(page):
    """The lines of a Markdown page's `sh` blocks, with continued lines joined."""
    blocks = re.findall("```sh\n(.*?)```", page.read_text(), re.DOTALL)
    return "".join(blocks).replace("\\\n", "").splitlines()


class ProgramTest(unittest.TestCase):
    """Gives each test an empty folder."""

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
