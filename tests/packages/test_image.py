"""The archive of `scripts/image --arch all`. Its hooks run from its own files, on loopback."""

import concurrent.futures
import json
import os
import pathlib
import shutil
import socket
import subprocess
import tempfile
import unittest

from image import Archive, Image
from program import ROOT, run
from servers import HOST, free_port, gateway, self_signed

ARCHIVE = ROOT / "build/edgewise-image-all.tar"
HOOKS = "/usr/share/edgewise/deploy/hooks"
SIMULATOR = ROOT / "build/openipmi"
MAC = "02:00:00:00:00:01"
PATIENCE_S = 120


class ImageTests:
    @classmethod
    def setUpClass(cls):
        cls.archive = Archive(ARCHIVE)
        root = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.image = Image(cls.archive, cls.architecture, root)

    def setUp(self):
        self.folder = self.image.root / "hook"
        self.folder.mkdir()
        self.addCleanup(shutil.rmtree, self.folder)

    def set_up_hook(self, name, files):
        """Gives the command that runs it."""
        for file, text in files.items():
            (self.folder / file).write_text(text)
        return ["env", "EDGEWISE_HOOK_FILES=/hook", f"{HOOKS}/{name}"]

    def output_of(self, *command):
        done = self.image.run(*command)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_it_names_its_architecture_and_version(self):
        self.assertEqual(self.image.config["architecture"], self.architecture)
        version = self.output_of(*self.image.config["config"]["Entrypoint"], "--version")
        self.assertEqual(version, run("--version").stdout)
        self.assertEqual(list(self.archive.tagged["annotations"].values()), version.split()[1:])

    def test_the_redfish_hook_switches_a_server(self):
        orders = []

        def answer(request):
            if request.command == "GET":
                return 200, b'{"PowerState": "Off"}'
            orders.append(json.loads(request.body)["ResetType"])
            return 204, b""

        certificate = self_signed(self.folder / "ca.crt")
        url = self.enterContext(gateway(answer, certificate))
        hook = self.set_up_hook("redfish", {
            "servers": f"edge-1 {url}/redfish/v1/Systems/1\n",
            "netrc": f"machine {HOST} login admin password secret\n"})
        self.assertEqual(self.output_of(*hook, "start", "edge-1"), "was off\n")
        self.output_of(*hook, "stop", "edge-1")
        self.assertEqual(orders, ["On", "GracefulShutdown"])

    def test_the_ipmi_hook_switches_a_server(self):
        port = self.start_bmc()
        hook = self.set_up_hook("ipmi", {"servers": f"edge-1 {HOST} admin -p {port} -C 3\n",
                                         "password": "secret"})
        self.assertIn("was off\n", self.output_of(*hook, "start", "edge-1"))
        self.output_of(*hook, "stop", "edge-1")
        self.assertEqual((self.folder / "orders").read_text().splitlines(),
                         ["get power", "set power 1", "set shutdown 1"])

    def test_the_wake_on_lan_hook_sends_the_magic_packet(self):
        listener = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        listener.bind((HOST, 9))
        listener.settimeout(PATIENCE_S)
        hook = self.set_up_hook("wake-on-lan", {"servers": f"edge-1 {MAC} {HOST} unused\n"})
        self.output_of(*hook, "start", "edge-1")
        self.assertEqual(listener.recv(200), bytes.fromhex("ff" * 6 + MAC.replace(":", "") * 16))

    def test_the_wake_on_lan_hook_calls_the_server_by_ssh(self):
        # The server only takes the greeting. A real one would be told to power this machine off.
        listener = self.enterContext(socket.create_server((HOST, 0)))
        listener.settimeout(PATIENCE_S)
        login = f"ssh://admin@{HOST}:{listener.getsockname()[1]}"
        hook = self.set_up_hook("wake-on-lan", {"servers": f"edge-1 {MAC} {HOST} {login}\n",
                                                "key": "", "known_hosts": ""})
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pool.submit(self.image.run, *hook, "stop", "edge-1")
            with listener.accept()[0] as link:
                self.assertIn(b"SSH-2.0-OpenSSH", link.recv(200))

    def start_bmc(self):
        """A BMC whose machine is off. It writes what it is told into `orders`."""
        port = free_port()
        chassis = self.folder / "chassis"
        chassis.write_text('#!/bin/sh\necho "$*" >>orders\n[ "$1" = set ] || echo power:0\n')
        chassis.chmod(0o755)
        (self.folder / "bmc.conf").write_text(f"""\
name "edge-1"
set_working_mc 0x20
startlan 1
  addr {HOST} {port}
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
chassis_control "{chassis}"
user 2 true "admin" "secret" admin 10 md5
""")
        (self.folder / "bmc.emu").write_text("""\
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
mc_enable 0x20
""")
        bmc = self.enterContext(subprocess.Popen(
            [shutil.which("ipmi_sim", path=f"{SIMULATOR}/usr/bin:/usr/bin"),
             "-n", "-c", "bmc.conf", "-f", "bmc.emu", "-s", "."],
            cwd=self.folder, stdout=subprocess.DEVNULL,
            env={**os.environ, "LD_LIBRARY_PATH": f"{SIMULATOR}/usr/lib/x86_64-linux-gnu"}))
        self.addCleanup(bmc.kill)
        return port


class Amd64(ImageTests, unittest.TestCase):
    architecture = "amd64"


class Arm64(ImageTests, unittest.TestCase):
    architecture = "arm64"
