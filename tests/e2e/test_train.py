import csv
import json
import subprocess

import small_site
from program import PROGRAM, ROOT, ProgramTest, run, run_json

RESULTS = ["summary.json", "training.csv", "plan.json", "report.html"]
# Tuning the HPA to compare with takes most of a short run's time, and this leaves it little to do.
SMALL = ["--hidden-units", 16, "--set=holdout=84h", "--set=tenants.batch.replicas.max=3"]
TWO_DAYS = "--set=holdout=2d"


def timer_demand():
    """Half an hour of work in every four hours, which a reacting HPA always meets too late."""
    return {"batch": [300 if m % 240 >= 210 else 2 for m in range(small_site.MINUTES)]}


def outputs_in(folder):
    return {name: (folder / name).read_bytes() for name in RESULTS}


class Train(ProgramTest):
    def setUp(self):
        super().setUp()
        self.site = small_site.write_site(self.folder, timer_demand())
        self.out = self.folder / "out"

    def finish(self, *arguments):
        """For runs too short to say whether the agent keeps the SLO."""
        done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
        self.assertIn(done.returncode, (0, 3), done.stderr)
        return done

    def test_ppo_finds_the_papers_threshold_under_constant_load(self):
        summary = run_json("train", ROOT / "examples/learning/constant.yaml", "-o", self.out,
                           "--algorithm", "ppo", "--runs", 2, "--steps", 1000)
        rows = summary["results"]
        self.assertEqual([(row["algorithm"], row["seed"], row["steps"]) for row in rows],
                         [("ppo", 1, 1000), ("ppo", 2, 1000), ("hpa", 1, 0), ("tuned-hpa", 1, 0)])
        for agent in rows[:2]:
            self.assertAlmostEqual(agent["mean_target"], 0.9)
            self.assertAlmostEqual(agent["mean_reward"], agent["mean_latency_s"] / 0.5, places=3)
            self.assertLess(agent["pod_hours"], 0.7 * rows[2]["pod_hours"])
        self.assertEqual(summary["diagnosis"]["function"]["autocorrelation"], 1)
        with open(self.out / "training.csv") as file:
            curve = [row for row in csv.DictReader(file) if row["seed"] == "1"]
        self.assertEqual(curve[-1]["step"], "1000")
        self.assertLess(float(curve[-1]["entropy"]), float(curve[1]["entropy"]))
        self.assertIn("95% interval, low", (self.out / "report.html").read_text())

    def test_the_cost_reward_learns_a_timer_and_its_plan_replays_alike(self):
        agent, _, tuned = run_json("train", self.site, "-o", self.out, "--reward", "cost",
                                   "--algorithm", "dqn", "--steps", 60000, TWO_DAYS)["results"]
        self.assertGreaterEqual(agent["within"], 0.99)
        self.assertLess(agent["pod_hours"], 0.7 * tuned["pod_hours"])

        replayed = run_json("replay", self.site, "--plan", self.out / "plan.json", TWO_DAYS)
        tenant = replayed["results"]["recommended"]["tenants"]["batch"]
        self.assertEqual(tenant["method"], "dqn")
        for figure in ("within", "loss", "pod_hours", "mean_latency_s"):
            self.assertEqual(tenant[figure], agent[figure])

    def test_plan_trains_an_agent_when_asked_and_shows_the_autocorrelation(self):
        summary = run_json("plan", self.site, "-o", self.out, "--scale", "ppo",
                           "--power", "always-on", "--overcommit", "none", TWO_DAYS)
        self.assertEqual(summary["results"]["recommended"]["tenants"]["batch"]["method"], "ppo")
        # The control delay is two of the thirty minutes for which the work lasts.
        self.assertAlmostEqual(summary["diagnosis"]["batch"]["autocorrelation"], 28 / 30, places=2)
        self.assertIn("Can reacting work?", (self.out / "report.html").read_text())

    def test_a_killed_run_resumes_to_the_same_bytes_on_other_threads(self):
        for reward, steps in (("paper", 3000), ("cost", 6000)):
            train = ["train", self.site, "--reward", reward, "--steps", steps, *SMALL]
            self.finish(*train, "-o", self.out / reward, "--threads", 2)

            again = self.folder / reward
            for algorithm in ("dqn", "a2c", "ppo"):
                command = [PROGRAM, *map(str, train), "-o", again, "--algorithm", algorithm]
                with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
                    next(line for line in process.stderr if f"step {3 * steps // 10} " in line)
                    process.kill()
            resumed = self.finish(*train, "-o", again, "--resume", "--threads", 1)
            self.assertEqual(resumed.stderr.count("from its checkpoint"), 3)
            self.assertIn(f"step {steps} of", resumed.stderr)
            self.assertEqual(outputs_in(again), outputs_in(self.out / reward))

    def test_held_out_demand_changes_no_plan(self):
        train = ["train", self.site, "--reward", "cost", "--algorithm", "a2c", "--steps", 2000,
                 *SMALL]
        self.finish(*train, "-o", self.out)
        demand = timer_demand()
        demand["batch"][720:] = [77] * (small_site.MINUTES - 720)
        small_site.write_site(self.folder, demand)
        self.finish(*train, "-o", self.folder / "other")
        first, other = outputs_in(self.out), outputs_in(self.folder / "other")
        self.assertEqual(first["plan.json"], other["plan.json"])
        self.assertNotEqual(first["summary.json"], other["summary.json"])

    def test_other_tenants_keep_their_settings_and_gaps_are_passed_over(self):
        demand = small_site.requests_a_minute()
        demand["batch"][1400:2900] = [""] * 1500
        small_site.write_site(self.folder, demand)
        done = self.finish("train", self.site, "-o", self.out, "--tenant", "batch", "--json",
                           "--algorithm", "a2c", *SMALL, "--set=holdout=12h")
        self.assertEqual(list(json.loads(done.stdout)["diagnosis"]), ["shop", "batch"])
        planned = json.loads((self.out / "plan.json").read_text())["policy"]["tenants"]
        self.assertEqual([tenant["method"] for tenant in planned.values()], ["hpa", "a2c"])

    def test_an_slo_that_nothing_can_meet_is_explained(self):
        done = run("train", self.site, "-o", self.out, "--algorithm", "a2c", "--steps", 50, *SMALL,
                   "--set=tenants.batch.slo.latency=10ms", status=3)
        self.assertIn("no agent can meet the SLO of batch", done.stderr)

    def test_a_bad_flag_is_named(self):
        for flags, words in [
            (["--gamma", "1.5"], "--gamma: '1.5': write a number from 0 to 1"),
            (["--learning-rate", "0"], "--learning-rate: '0'"),
            (["--ent-coef", "nan"], "--ent-coef: 'nan'"),
            (["--batch-size", "2.5"], "--batch-size: '2.5': write a whole number"),
            (["--algorithm", "ppo", "--train-freq", "4"], "only for dqn"),
            (["--algorithm", "pp0"], "ppo"),
            (["--reward", "energy"], "--reward"),
            (["--tenant", "bach"], "batch"),
            (["--steps", "0"], "--steps"),
            (["--resume"], "leave out --resume"),
        ]:
            self.assertIn(words, run("train", self.site, "-o", self.out, *flags, status=2).stderr)
        self.assertFalse(self.out.exists())

    def test_a_damaged_or_mismatched_checkpoint_is_named_and_left_alone(self):
        train = ["train", self.site, "-o", self.out, "--algorithm", "ppo", "--steps", 100, *SMALL]
        self.finish(*train)
        file = self.out / "checkpoints/ppo-seed1.checkpoint"
        sound = file.read_bytes()
        for contents, flags, words in [
            (sound[:-100], [], "damaged"),
            (sound[:-9] + bytes([sound[-9] ^ 1]) + sound[-8:], [], "damaged"),
            (b"", [], "not a checkpoint"),
            (sound.replace(b'checkpoint":1', b'checkpoint":2', 1), [], "version 2"),
            (sound, ["--gamma", "0.5"], "gamma was 0.8 and is now 0.5"),
            (sound, ["--reward", "cost"], "reward was"),
            (sound, ["--set", "tenants.batch.demand.scale=2"], "fitted_demand"),
            (sound, ["--set", "tenants.batch.slo.latency=3s"], "site_settings"),
        ]:
            file.write_bytes(contents)
            message = run(*train, "--resume", *flags, status=2).stderr
            self.assertIn(str(file), message)
            self.assertIn(words, message)
            self.assertEqual(file.read_bytes(), contents)

    def test_a_run_that_diverges_says_where_and_keeps_its_checkpoint(self):
        train = ["train", self.site, "-o", self.out, "--algorithm", "dqn", "--steps", 1000,
                 "--learning-rate", "1e25", "--learning-starts", 250]
        message = run(*train, status=1).stderr
        self.assertIn("dqn with seed 1 stopped at step 260: the weights overflowed", message)
        self.assertIn("last good checkpoint, of step 200", message)
        resumed = run(*train, "--resume", status=1).stderr
        self.assertRegex(resumed, "step 200 of 1000.*from its checkpoint")
        self.assertIn("stopped at step 260", resumed)
