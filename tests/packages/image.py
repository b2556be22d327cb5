"""One image of an OCI archive, unpacked, whose programs see only its files. That needs root."""

import hashlib
import json
import pathlib
import platform
import re
import shutil
import subprocess
import tarfile

NATIVE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


class Archive:
    def __init__(self, path):
        with tarfile.open(path) as tar:
            self._files = {entry.name: tar.extractfile(entry).read()
                           for entry in tar if entry.isfile()}
        (self.tagged,) = json.loads(self._files["index.json"])["manifests"]
        self.images = {entry["platform"]["architecture"]: self.json_of(entry)
                       for entry in self.json_of(self.tagged)["manifests"]}

    def blob_of(self, entry):
        blob = self._files["blobs/" + entry["digest"].replace(":", "/")]
        assert entry["digest"] == "sha256:" + hashlib.sha256(blob).hexdigest()
        assert entry["size"] == len(blob)
        return blob

    def json_of(self, entry):
        return json.loads(self.blob_of(entry))


class Image:
    def __init__(self, archive, architecture, root):
        self.root = root
        manifest = archive.images[architecture]
        self.config = archive.json_of(manifest["config"])
        for layer in manifest["layers"]:
            subprocess.run(["tar", "--extract", "--gzip", "--directory", root],
                           input=archive.blob_of(layer), check=True)
        # A container's runtime would provide these. A plain file will do for null.
        (root / "dev/fd").symlink_to("/proc/self/fd")
        (root / "dev/null").touch()
        (root / "dev/null").chmod(0o666)
        if architecture != NATIVE:
            self._emulate()

    def run(self, *command):
        """As the image's user, in the image's environment."""
        settings = self.config["config"]
        user, group = settings["User"].split(":")
        return subprocess.run(
            ["unshare", "--pid", "--kill-child", "--mount-proc", f"--root={self.root}",
             f"--setuid={user}", f"--setgid={group}", *command],
            env=dict(line.split("=", 1) for line in settings["Env"]),
            stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=600)

    def _emulate(self):
        """Puts a script that calls QEMU in each program's place, so the kernel needs no handler."""
        programs = [path for folder in ("bin", "usr/bin") for path in (self.root / folder).iterdir()
                    if not path.is_symlink() and path.read_bytes().startswith(b"\x7fELF")]
        (self.root / "emulated").mkdir()
        for name in ("dash", "qemu-aarch64"):
            self._borrow(name)
        for path in programs:
            path.rename(self.root / "emulated" / f"arm64-{path.name}")
            path.write_text("#!/emulated/dash\nexec /emulated/qemu-aarch64 -cpu cortex-a72 "
                            f'-0 "$0" "/emulated/arm64-{path.name}" "$@"\n')
            path.chmod(0o755)

    def _borrow(self, name):
        """Copies in a program of this machine, with its libraries, which no other can load."""
        program = shutil.which(name)
        shutil.copy(program, self.root / "emulated")
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
            copy = self.root / pathlib.Path(library).relative_to("/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, copy)
