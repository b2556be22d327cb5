from program import ProgramTest, run, run_json


class Example(ProgramTest):
    def test_the_sample_plans_with_every_slo_held_and_says_that_it_is_generated(self):
        run("init", "--example", "site", cwd=self.folder)
        summary = run_json("plan", self.folder / "site/site.yaml", "-o", self.folder / "out")
        results = summary["results"]
        self.assertIn("generated", summary["site"])
        self.assertEqual(len(results["recommended"]["tenants"]), 4)
        self.assertLess(results["recommended"]["energy_kwh"], results["current"]["energy_kwh"])

    def test_it_never_overwrites_a_file_that_was_edited(self):
        run("init", "--example", self.folder)
        run("init", "--example", self.folder)
        (self.folder / "site.yaml").write_text("mine")
        self.assertIn("site.yaml", run("init", "--example", self.folder, status=2).stderr)
        self.assertEqual((self.folder / "site.yaml").read_text(), "mine")
