"""Lets a benchmark use the tests' control plane and Prometheus."""

import importlib
import os
import sys
from typing import Any

from benchmarks.support.runs import ROOT

TOOLS = ROOT / "build/kubernetes/bin"


def test_module(name: str) -> Any:
    os.environ.setdefault("EDGEWISE_CLUSTER_TOOLS", str(TOOLS))
    for folder in (str(ROOT / "tests/e2e"), str(ROOT / "tests/control_plane")):
        if folder not in sys.path:
            sys.path.append(folder)
    return importlib.import_module(name)
