"""Copies whose Leases are in different namespaces, against a real control plane."""

import contextlib
import json
import threading

import chart
import plans
from cluster_case import eventually
from live_case import LEASE_S, NODES, LiveCase
from program import run

GROUP = "/apis/coordination.k8s.io/v1"
HOMES = ("web", "edgewise")


def is_lease_list(request):
    return request.path.startswith(f"{GROUP}/leases")


class TwoLeases(LiveCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        chart.grant_account(cls, "scale")

    def setUp(self):
        super().setUp()
        self.addCleanup(self.api.call, "DELETE", f"{GROUP}/namespaces/edgewise/leases")
        self.deploy("shop", 1)
        self.demand["shop"] = plans.RATE_A_POD
        self.plan = self.folder / "plan.json"
        self.plan.write_text(json.dumps(plans.plan({"shop": plans.kpa()}, NODES)))

    def start_by_hand(self, kubeconfig=None):
        return self.start(None, "--apply=scale", kubeconfig=kubeconfig)

    def start_deployed(self):
        """In the namespace `edgewise`, with no more rights than the chart gives."""
        config = json.loads(self.kubectl("config", "view", "--raw", "--flatten", "-ojson"))
        config["users"][0]["user"]["as"] = "system:serviceaccount:edgewise:edgewise"
        (self.folder / "account.json").write_text(json.dumps(config))
        return self.start(None, "--apply=scale", "--namespace=edgewise",
                          environment={"KUBECONFIG": str(self.folder / "account.json")})

    def holder(self, home):
        lease = self.api.call("GET", f"{GROUP}/namespaces/{home}/leases/edgewise")
        return lease["spec"].get("holderIdentity")

    def wait_until_yielded(self, copy, home):
        eventually(lambda: any(line["lease"].endswith(f"namespace {home}")
                               for line in copy.lines("standby")), f"a copy that yields to {home}")

    def test_the_later_copy_stands_by_until_the_first_dies(self):
        first = self.start_by_hand()
        first.wait_steps(1)
        second = self.start_deployed()
        self.wait_until_yielded(second, "web")
        standing_by = len(first.lines("standby"))
        first.wait_steps(LEASE_S + 2)
        self.assertEqual((second.lines("decision"), len(first.lines("standby"))), ([], standing_by))
        first.kill()
        second.wait_steps(1)

    def test_apply_and_restore_are_refused_while_a_copy_acts_elsewhere(self):
        copy = self.start_deployed()
        copy.wait_steps(1)
        standing_by = len(copy.lines("standby"))
        access = ["--kubeconfig", self.cluster.kubeconfig, "--namespace=web", "--lease=1s"]
        self.assertIn("namespace edgewise", run("restore", *access, status=1).stderr)
        other = self.folder / "other.json"
        other.write_text(json.dumps(plans.plan({"shop": plans.tuned_hpa(40)}, NODES)))
        self.assertIn("namespace edgewise", run("apply", other, "--yes", *access, status=2).stderr)
        self.assertEqual(len(copy.lines("standby")), standing_by)

    def test_a_copy_that_may_not_list_acts_and_the_other_yields(self):
        seeing = self.start_deployed()
        seeing.wait_steps(1)
        blind = self.start_by_hand(self.proxy(self.forbid_list_and_keep_an_old_mark))
        blind.wait_steps(1)
        self.wait_until_yielded(seeing, "web")
        eventually(lambda: not self.holder("edgewise"), "a Lease handed back")
        decisions = len(seeing.lines("decision"))
        blind.wait_steps(3)
        self.assertEqual(len(seeing.lines("decision")), decisions)
        blind.stop()
        seeing.wait_steps(1)

    @staticmethod
    def forbid_list_and_keep_an_old_mark(request, forward):
        """A copy that knows nothing of the mark leaves that of an earlier holder in place."""
        if is_lease_list(request):
            return 403, b"{}"
        if "/leases" in request.path and request.body:
            lease = json.loads(request.body)
            lease["metadata"]["annotations"] = {"edgewise/sees-rivals": "an-earlier-holder"}
            request.body = json.dumps(lease).encode()
        return forward()

    def test_of_two_that_claim_at_once_one_acts(self):
        both = threading.Barrier(2)
        claims = []

        def claim_together(request, forward):
            if request.command != "POST" or not request.path.endswith("/leases"):
                return forward()
            with contextlib.suppress(threading.BrokenBarrierError):
                both.wait(30)
            reply = forward()
            claims.append(reply[0])
            with contextlib.suppress(threading.BrokenBarrierError):
                both.wait(30)
            return reply

        kubeconfig = self.proxy(claim_together)
        copies = [self.start(None, "--apply=scale", f"--namespace={home}",
                             environment={"KUBECONFIG": str(kubeconfig)}) for home in HOMES]
        eventually(lambda: any(len(copy.lines("decision")) > 3 for copy in copies), "one that acts")
        self.assertEqual(claims, [200, 200])
        self.assertEqual(sorted(bool(copy.lines("decision")) for copy in copies), [False, True])
        self.assertEqual(sorted(bool(self.holder(home)) for home in HOMES), [False, True])
