"""Plays a node's power switch: power_hook.py FOLDER CLUSTER CALLER start|stop NODE.

It logs each call to FOLDER/hook.log. FOLDER/hook.mode may make it fail, hang, do nothing for a
node, or kill its caller. Where the node lifecycle controller runs, it stops the node's heartbeats,
or resumes them after the seconds in FOLDER/hook.boot; elsewhere it sets the Ready condition.
"""

import os
import pathlib
import signal
import sys
import time

from control_plane import Api, Switches, rfc3339


def set_ready(api, node, ready):
    api.patch(f"/api/v1/nodes/{node}/status", {"status": {"conditions": [
        {"type": "Ready", "status": str(ready), "lastTransitionTime": rfc3339(time.time())}]}})


def switch(api, folder, cluster, node, on):
    switches, boot = Switches(pathlib.Path(cluster)), pathlib.Path(folder, "hook.boot")
    if not switches.exist():
        set_ready(api, node, on)
    elif on:
        switches.switch_on(node, float(boot.read_text()) if boot.exists() else 0)
    else:
        switches.switch_off(node)


def write_hook(folder, cluster):
    hook = folder / "hook"
    command = f"{sys.executable} -B {__file__} {folder} {cluster}"
    hook.write_text(f'#!/bin/sh\nexec {command} $PPID "$@"\n')
    hook.chmod(0o755)
    (folder / "hook.log").touch()
    return hook


def main(folder, cluster, caller, action, node):
    if action not in ("start", "stop"):
        sys.exit(2)
    mode_file = pathlib.Path(folder, "hook.mode")
    mode = mode_file.read_text() if mode_file.exists() else ""
    api = Api(pathlib.Path(cluster))
    pods = api.call("GET", f"/api/v1/pods?fieldSelector=spec.nodeName={node}")["items"]
    with open(pathlib.Path(folder, "hook.log"), "a") as log:
        print(action, node, len(pods), file=log)
    if mode in ("fail", f"fail {action}"):
        sys.exit(1)
    if mode == "hang":
        time.sleep(600)
    if mode not in (f"ignore {node}", "ignore all"):
        switch(api, folder, cluster, node, action == "start")
    if mode == "kill" and os.getppid() == int(caller):  # an orphan's parent is another
        os.kill(int(caller), signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
