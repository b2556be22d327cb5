"""A guest with a real kubelet, and the simulated BMC that powers it."""

import contextlib
import http.client
import json
import pathlib
import ssl
import subprocess

from control_plane import HOST

HERE = pathlib.Path(__file__).resolve().parent
BUILT = HERE.parents[1] / "build/nodes"
UNPACKED = str(HERE / "unpacked")

NAMES = ("edge-1", "edge-2", "edge-3")
HOST_FROM_GUEST = "10.0.2.2"  # QEMU turns this into the host's loopback.
API_SERVICE = "10.96.0.1"
BMC_USER = "admin"
# Without a cipher suite, ipmitool waits 10 s for a list that ipmi_sim never gives.
BMC_CIPHER_SUITE = 3
KUBELET_PORT, POD_PORT = 10250, 8080
POD_HOSTS = range(2, 22)


def on_loopback(guest_address):
    """A kubelet or pod at 10.A.B.C is forwarded from 127.A.B.C, all on one port."""
    return "127." + guest_address.partition(".")[2]


class Node:
    def __init__(self, name, root):
        self.name = name
        self.folder = root / name
        self._root = root
        self._ports = json.loads((root / "ports.json").read_text())
        number = NAMES.index(name) + 1
        self._address = f"10.0.2.{100 + number}"
        self._pod_network = f"10.0.{100 + number}"
        self.bmc_port = self._ports[name]
        self.kubelet = on_loopback(self._address), self._ports["forwarded"]

    def create(self, cluster, api_port):
        """Makes its disk and starts its BMC. It is left off."""
        self.folder.mkdir()
        subprocess.run([UNPACKED, "qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw",
                        "-b", BUILT / "disk.img", self.folder / "disk.qcow2"], check=True)
        cluster.issue(self.name, f"/O=system:nodes/CN=system:node:{self.name}",
                      "extendedKeyUsage=clientAuth,serverAuth",
                      f"subjectAltName=IP:{self.kubelet[0]}")
        flags = self._network_flags()
        for name, text in self._files_for_guest(cluster.root, api_port).items():
            (self.folder / name).write_text(text)
            flags += ["-fw_cfg", f"opt/{name},file={name}"]
        (self.folder / "machine.flags").write_text("\n".join(flags) + "\n")
        self._start_bmc(cluster)

    def _network_flags(self):
        guests = [(self._address, KUBELET_PORT)]
        guests += [(f"{self._pod_network}.{host}", POD_PORT) for host in POD_HOSTS]
        forwards = ",".join(
            f"hostfwd=tcp:{on_loopback(address)}:{self._ports['forwarded']}-{address}:{port}"
            for address, port in guests)
        lan = f"user,id=lan,ipv6=off,net=10.0.0.0/16,host={HOST_FROM_GUEST},{forwards}"
        return ["-netdev", lan, "-device", "virtio-net-pci,netdev=lan,romfile="]

    def _files_for_guest(self, keys, api_port):
        server = f"{HOST_FROM_GUEST}:{api_port}"
        kubeconfig = {
            "apiVersion": "v1", "kind": "Config", "current-context": "rig",
            "clusters": [{"name": "rig", "cluster": {
                "server": f"https://{server}", "certificate-authority": "ca.crt"}}],
            "users": [{"name": "rig", "user": {
                "client-certificate": "node.crt", "client-key": "node.key"}}],
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig"}}]}
        addresses = {"type": "host-local", "dataDir": "/run/pod-addresses",
                     "subnet": f"{self._pod_network}.0/24",
                     "rangeEnd": f"{self._pod_network}.{POD_HOSTS[-1]}"}
        network = {"cniVersion": "1.0.0", "name": "pods",
                   "plugins": [{"type": "bridge", "isDefaultGateway": True, "ipam": addresses}]}
        return {
            "ca.crt": (keys / "ca.crt").read_text(),
            "node.crt": (keys / f"{self.name}.crt").read_text(),
            "node.key": (keys / f"{self.name}.key").read_text(),
            "kubeconfig": json.dumps(kubeconfig),
            "pods.conflist": json.dumps(network),
            "settings": f"NAME={self.name}\nADDRESS={self._address}\n"
                        f"API_SERVICE={API_SERVICE}\nAPI_SERVER={server}\n"}

    def _start_bmc(self, cluster):
        password = (self._root / "password").read_text()
        (self.folder / "bmc.conf").write_text(f"""\
name "{self.name}"
set_working_mc 0x20
startlan 1
  addr {HOST} {self.bmc_port}
  priv_limit admin
  allowed_auths_admin md5
  guid a123456789abcdefa123456789abcdef
endlan
chassis_control "{HERE / 'chassis'} {self.folder}"
user 2 true "{BMC_USER}" "{password}" admin 10 md5
""")
        (self.folder / "bmc.emu").write_text("""\
mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
sel_enable 0x20 1000 0x0a
mc_enable 0x20
""")
        cluster.spawn(f"{self.name}-bmc", [
            "/usr/bin/env", "PATH=/usr/bin:/bin", UNPACKED, "ipmi_sim", "-n",
            "-c", str(self.folder / "bmc.conf"), "-f", str(self.folder / "bmc.emu"),
            "-s", str(self.folder)])

    def power(self, order):
        return subprocess.run(
            [UNPACKED, "ipmitool", "-I", "lanplus", "-H", HOST, "-p", str(self.bmc_port),
             "-C", str(BMC_CIPHER_SUITE), "-U", BMC_USER, "-f", self._root / "password",
             "chassis", "power", order],
            check=True, capture_output=True, text=True).stdout.strip()

    def unplug(self):
        """Needs no BMC."""
        if self.folder.exists():
            subprocess.run([HERE / "chassis", self.folder, "set", "power", "0"], check=True)

    def power_events(self):
        """(time, event) pairs. An event is `on`, `button`, `cut` or `off`."""
        lines = (self.folder / "power.log").read_text().splitlines()
        return [(float(time_s), event) for time_s, event in map(str.split, lines)]

    def ask_kubelet(self, path):
        keys = self._root / "cluster"
        tls = ssl.create_default_context(cafile=keys / "ca.crt")
        tls.load_cert_chain(keys / "admin.crt", keys / "admin.key")
        link = http.client.HTTPSConnection(*self.kubelet, context=tls, timeout=10)
        with contextlib.closing(link):
            link.request("GET", path)
            reply = link.getresponse()
            if reply.status != 200:
                raise http.client.HTTPException(f"{self.name}{path}: HTTP {reply.status}")
            return reply.read().decode()
