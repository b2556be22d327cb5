"""What the tests on the rig share."""

import shutil
import signal
import time
import unittest

from node import BUILT, NAMES
from operation import Operation
from rig import Rig, wait_for

# For the plan's own delays, which its search chooses.
PATIENCE_S = 2400


def say(what):
    print(time.strftime("%H:%M:%S"), what, flush=True)


class RigCase(unittest.TestCase):
    folder = None  # in build/nodes, where the run's files stay
    maxDiff = None

    def setUp(self):
        # So that the guests are ended also when the test is told to stop.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        root = BUILT / self.folder
        if root.exists():
            Rig(root).down()
            shutil.rmtree(root)
        self.rig = Rig(root)
        self.operation = Operation(self.rig)
        self.figures = {}
        self.logs = {}

    def uninstall(self, node, before):
        say(f"{node.name} is off; helm uninstall")
        self.logs.update(self.operation.controller_logs())
        start = time.time()
        self.operation.uninstall()
        self.figures["uninstall_s"] = round(time.time() - start)
        self.assertEqual(self.rig.ready_nodes(), set(NAMES))
        try:
            wait_for(lambda: self.operation.settings() == before, "the last pods gone", 120)
        finally:
            self.assertEqual(self.operation.settings(), before)

    def keep_logs(self):
        for pod, log in (self.logs | self.operation.controller_logs()).items():
            (self.rig.root / f"{pod}.log").write_text(log)
