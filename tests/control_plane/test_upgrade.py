"""`run` takes over from release 0.1.0.

tests/data/released holds a plan and what that release had written when it was killed under it: the
shop's HPA pinned at 6, node-2 off after the first of its two boots a day, and an error budget
overspent.
"""

import base64
import json
import time
import zlib

from cluster_case import eventually
from lifecycle_case import AT_ONCE_S, BOTH, LifecycleCase
from live_case import HPAS, LEASE_S, NODES
from program import ROOT, run

RELEASED = ROOT / "tests/data/released"
TIMES = {"time", "seen_until", "panic_until", "since", "stored"}
OFF = "node-2"


def shifted(value, seconds):
    if isinstance(value, list):
        return [shifted(item, seconds) for item in value]
    if isinstance(value, dict):
        return {key: item + seconds if key in TIMES else shifted(item, seconds)
                for key, item in value.items()}
    return value


class Upgrade(LifecycleCase):
    nodes = NODES
    has_tested_nodes = False

    def setUp(self):
        """Leaves the cluster as if that release had been killed a moment ago."""
        super().setUp()
        objects = json.loads((RELEASED / "objects.json").read_text())
        self.operators_hpa = objects["operators_hpa"]
        age_s = time.time() - objects["written_at"]
        for kind in ("node", "hpa"):
            notes = objects[kind]["metadata"]["annotations"]
            for key, text in notes.items():
                notes[key] = json.dumps(shifted(json.loads(text), age_s))
        config_map = objects["config_map"]
        state = json.loads(zlib.decompress(base64.b64decode(config_map["binaryData"]["state"])))
        text = json.dumps(shifted(state, age_s)).encode()
        config_map["data"]["bytes"] = str(len(text))
        config_map["binaryData"]["state"] = base64.b64encode(zlib.compress(text)).decode()
        self.stored = state["site"]

        self.api.patch(f"/api/v1/nodes/{OFF}", objects["node"])
        self.switches.switch_off(OFF)
        self.wait_off(1)
        self.deploy("shop", objects["hpa"]["spec"]["minReplicas"])
        self.api.call("POST", HPAS, objects["hpa"])
        self.api.call("POST", "/api/v1/namespaces/web/configmaps", config_map)
        self.demand["shop"] = 50
        self.controller = self.start(json.loads((RELEASED / "plan.json").read_text()), BOTH)
        self.controller.wait_steps(2)

    def test_the_tallies_and_the_count_of_boots_go_on(self):
        shop = self.stored["tenants"]["shop"]
        tally = {key: self.controller.metric(f'edgewise_{name}_total{{tenant="shop"}}')
                 for key, name in (("requests", "requests"), ("late", "late_requests"),
                                   ("lost", "lost_requests"))}
        self.assertGreater(tally["requests"], shop["requests"])
        self.assertEqual((tally["late"], tally["lost"]), (shop["late"], shop["lost"]))
        self.assertGreater(self.controller.metric("edgewise_saved_joules"),
                           self.stored["saved_joules"])
        self.assertNotIn("StateUnreadable", self.controller.codes())

        self.demand["shop"] = 90
        self.wait_ready("shop", 9)
        self.demand["shop"] = 10
        # That was its second boot, so the others go off in its place.
        self.assertEqual(self.wait_off(2), [OFF])

    def test_the_node_that_is_off_is_labelled_and_started_on_need(self):
        self.assertEqual((self.controller.state(OFF), self.hook_calls()), ("off", []))
        eventually(lambda: self.excluded() == [OFF], "the label", AT_ONCE_S)
        self.demand["shop"] = 90
        self.wait_ready("shop", 9)
        self.assertEqual(self.hook_calls(), [("start", OFF, "0")])
        self.assertEqual((self.cordoned(), self.excluded()), ([], []))

    def test_the_hpa_gets_its_maximum_back_and_restore_gives_the_operators(self):
        eventually(lambda: self.hpa("shop")["maxReplicas"] == self.operators_hpa["maxReplicas"],
                   "the operator's maximum", AT_ONCE_S)
        self.controller.stop()
        run("restore", "--kubeconfig", self.cluster.kubeconfig, "--namespace=web",
            f"--lease={LEASE_S}s", "--power-hook", self.hook)
        self.assertEqual(self.hpa("shop"), self.operators_hpa)
        self.assertNotIn("edgewise/", self.kubectl("get", "hpa,nodes", "-oyaml"))
        self.assertEqual((self.ordered("start"), self.cordoned(), self.excluded()), ([OFF], [], []))
