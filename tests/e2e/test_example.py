import json

from program import ProgramTest, run


class Example(ProgramTest):
    def test_it_never_overwrites_a_file_that_was_edited(self):
        run("init", "--example", self.folder)
        run("init", "--example", self.folder)
        (self.folder / "site.yaml").write_text("mine")
        self.assertIn("site.yaml", run("init", "--example", self.folder, status=2).stderr)
        self.assertEqual((self.folder / "site.yaml").read_text(), "mine")

    def test_its_plan_has_every_query_that_run_can_ask_for(self):
        run("init", "--example", self.folder)
        # A method that counts requests, with few of them and a short search, so that it is quick.
        quiet = [f"--set=tenants.{place}.demand.scale=0.02" for place in range(1, 5)]
        run("plan", self.folder / "site.yaml", "--scale=kpa", "--overcommit=none",
            "--power=always-on", "--no-advice", "--set=holdout=12d", *quiet,
            "-o", self.folder / "out", status=(0, 3))
        plan = self.folder / "out/plan.json"
        for tenant in json.loads(plan.read_text())["site"]["tenants"]:
            self.assertEqual(set(tenant["queries"]), {"arrivals", "lost", "late", "latency"})
        self.assertIn("kpa", plan.read_text())
        # The plan is checked before the kubeconfig is read.
        refusal = run("run", plan, "--prometheus", "http://127.0.0.1:1", "--kubeconfig",
                      self.folder / "absent", status=2).stderr
        self.assertIn("absent", refusal)
