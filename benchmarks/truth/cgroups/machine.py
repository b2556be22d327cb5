"""A throw-away QEMU guest with Debian's kernel. It needs no KVM or root, and installs nothing."""

import json
import os
import pathlib
import re
import shutil
import subprocess
from typing import Any

from benchmarks.support.runs import ROOT
from benchmarks.truth.cgroups.jobs import Job, job_commands

SOURCES = pathlib.Path(__file__).resolve().parent / "guest"
QEMU = "qemu-system-x86"
KERNEL = "linux-image-cloud-amd64"

# When this script ends the kernel panics, and QEMU then exits.
INIT_START = """\
#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
mkdir -p /sys
mount -t devtmpfs dev /dev
mount -t sysfs sys /sys
mount -t cgroup2 cgroup /sys/fs/cgroup
"""


def output_of(*command: object, folder: pathlib.Path | None = None) -> str:
    return subprocess.check_output(list(map(str, command)), cwd=folder, text=True)


def unpack(folder: pathlib.Path, packages: set[str]) -> None:
    # The folder gets its name last, so a download that was cut short is done again.
    partial = folder.with_suffix(".partial")
    partial.mkdir(parents=True, exist_ok=True)
    output_of("apt-get", "download", "-qq", *sorted(packages), folder=partial)
    for package in list(partial.glob("*.deb")):
        output_of("dpkg-deb", "--extract", package, partial)
        package.unlink()
    partial.rename(folder)


class Machine:
    def __init__(self, folder: pathlib.Path) -> None:
        self.folder = folder.resolve()
        self.host = self.folder / "host"
        self.guest = self.folder / "guest"
        if not self.host.exists():
            plan = output_of("apt-get", "install", "--simulate", "--no-install-recommends", QEMU)
            missing = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
            unpack(self.host, {QEMU, "qemu-system-data", "seabios", *missing})
        if not self.guest.exists():
            image = re.findall(r"Depends: (\S+)", output_of("apt-cache", "depends", KERNEL))[0]
            unpack(self.guest, {image, "busybox-static"})
        self.kernel = next(self.guest.glob("boot/vmlinuz-*"))

    @property
    def kernel_release(self) -> str:
        return self.kernel.name.removeprefix("vmlinuz-")

    def run(self, jobs: list[Job]) -> list[Any]:
        """For each job, a result for each of its tenants."""
        console, results = self.folder / "console.log", self.folder / "results.jsonl"
        libraries = [self.host / "usr/lib/x86_64-linux-gnu", self.host / "lib/x86_64-linux-gnu"]
        environment = {**os.environ, "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
                       "QEMU_MODULE_DIR": str(libraries[0] / "qemu")}
        subprocess.run([
            str(self.host / "usr/bin/qemu-system-x86_64"),
            "-L", str(self.host / "usr/share/qemu"), "-L", str(self.host / "usr/share/seabios"),
            "-machine", "q35", "-accel", "tcg", "-smp", "1", "-m", "512",
            # An instruction takes 2 ns and idle time is skipped, whatever the host's load.
            "-icount", "shift=1,sleep=off",
            "-nodefaults", "-display", "none", "-no-reboot",
            "-serial", f"file:{console}", "-serial", f"file:{results}",
            "-kernel", str(self.kernel), "-initrd", str(self.make_initramfs(jobs)),
            "-append", "console=ttyS0 quiet mitigations=off panic=-1",
        ], env=environment, stdin=subprocess.DEVNULL, check=True)
        lines = results.read_text().splitlines()
        if len(lines) != len(jobs):
            raise SystemExit(f"The guest finished {len(lines)} of {len(jobs)} jobs; see {console}")
        return [json.loads(line) for line in lines]

    def make_initramfs(self, jobs: list[Job]) -> pathlib.Path:
        root = self.folder / "initramfs"
        (root / "bin").mkdir(parents=True, exist_ok=True)
        busybox = shutil.copy(next(self.guest.glob("**/bin/busybox")), root / "bin")
        output_of("g++", "-std=c++20", "-O2", "-Wall", "-Wextra", "-Werror", "-static", "-s",
                  "-I", ROOT / "src", "-o", root / "serve", *sorted(SOURCES.glob("*.cpp")))
        commands = [command for job in jobs for command in job_commands(job)]
        (root / "init").write_text(INIT_START + "\n".join([*commands, "poweroff -f", ""]))
        (root / "init").chmod(0o755)
        archive = self.folder / "initramfs.cpio"
        archive.write_bytes(subprocess.check_output(
            [busybox, "cpio", "-o", "-H", "newc"], cwd=root, stderr=subprocess.DEVNULL,
            input=b"bin\nbin/busybox\nserve\ninit\n"))
        return archive
