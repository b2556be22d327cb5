"""The real API server takes the fleet's Job, and its pods' commands are run as processes."""

import json
import os
import signal
import subprocess

import small_site
from cluster_case import ClusterCase
from program import PROGRAM, contents, run

QUICK = ["--scale=hpa", "--overcommit=none", "--power=reactive", "--no-advice"]


class FleetJob(ClusterCase):
    @classmethod
    def setUpClass(cls):
        cls.start_cluster(standin=False)

    def test_its_pods_give_the_same_bytes_although_one_is_killed(self):
        site = small_site.write_light_site(self.folder / "sites", ["shop"])
        sites = [site.with_name(name) for name in ("a.yaml", "b.yaml", "c$(HOME).yaml", "d.yaml")]
        for copy in sites:
            copy.write_text(site.read_text())
        fleet = ["fleet", *sites, *QUICK]
        (self.folder / "job.yaml").write_text(
            run(*fleet, "-o", self.folder / "job", "--job", "--shards=2").stdout)
        job = json.loads(
            self.kubectl("create", "--validate=strict", "-f", self.folder / "job.yaml", "-ojson"))
        self.assertEqual(job["spec"]["completionMode"], "Indexed")
        self.assertEqual(job["spec"]["completions"], 2)
        (container,) = job["spec"]["template"]["spec"]["containers"]
        self.assertEqual(container["volumeMounts"][0]["mountPath"], str(self.folder))

        def pod(index):
            arguments = ["$".join(part.replace("$(JOB_COMPLETION_INDEX)", str(index))
                                  for part in argument.split("$$"))
                         for argument in container["args"]]
            return subprocess.Popen([PROGRAM, *arguments], text=True,
                                    start_new_session=True, stderr=subprocess.PIPE)

        with pod(0) as first:
            with pod(1) as killed:
                done = killed.stderr.readline()
                os.killpg(killed.pid, signal.SIGKILL)
            with pod(1) as retried:
                self.assertIn(done.strip() + ", unchanged", retried.stderr.read())
            first.stderr.read()
        self.assertEqual((first.returncode, retried.returncode), (0, 0))
        run(*fleet, "-o", self.folder / "one")
        written = contents(self.folder / "job")
        # A kill in the midst of writing may leave a hidden folder of unfinished files.
        self.assertEqual({name: text for name, text in written.items() if ".edgewise-" not in name},
                         contents(self.folder / "one"))
