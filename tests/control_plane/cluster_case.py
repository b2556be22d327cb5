"""A real control plane for a class of tests, with the namespace `web`."""

import json
import os
import pathlib
import subprocess
import tempfile
import time

from control_plane import Cluster
from program import PROGRAM, ProgramTest

TOOLS = pathlib.Path(os.environ["EDGEWISE_CLUSTER_TOOLS"])


def eventually(condition, what, limit_s=60):
    deadline = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"never happened: {what}"
        time.sleep(0.1)
    return result


class ClusterCase(ProgramTest):
    @classmethod
    def start_cluster(cls, **options):
        cls.root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.cluster = Cluster(cls.root / "cluster", TOOLS)
        cls.addClassCleanup(cls.cluster.down)
        cls.api = cls.cluster.up(**options)
        # For commands as a user types them.
        cls.shell = {**os.environ, "KUBECONFIG": str(cls.cluster.kubeconfig), "HOME": str(cls.root),
                     "PATH": f"{pathlib.Path(PROGRAM).parent}:{TOOLS}:{os.environ['PATH']}"}
        cls.kubectl("create", "namespace", "web")
        eventually(lambda: "default" in cls.kubectl("get", "serviceaccounts"), "an account")

    @classmethod
    def kubectl(cls, *arguments, objects=None):
        done = subprocess.run(
            ["kubectl", *([] if "-k" in arguments else ["--namespace=web"]), *arguments],
            input=objects and json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}),
            capture_output=True, text=True, env=cls.shell)
        assert done.returncode == 0, done.stderr
        return done.stdout
