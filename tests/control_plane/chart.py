"""Renders the Helm chart, with no cluster."""

import json
import os
import subprocess

import yaml

from cluster_case import TOOLS
from program import ROOT

CHART = ROOT / "deploy/helm/edgewise"
HELM = os.environ.get("EDGEWISE_HELM", TOOLS / "helm")
MODES = ("watch", "scale", "drain", "power")


def helm(*arguments, values=None, kubeconfig=os.devnull):
    return subprocess.run(
        [HELM, *arguments, "--namespace=edgewise", f"--kubeconfig={kubeconfig}",
         *(["--values=-"] if values else [])],
        input=json.dumps(values), capture_output=True, text=True, timeout=600)


def render(values, *flags):
    done = helm("template", "edgewise", CHART, *flags, values=values)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.safe_load_all(done.stdout)))


def grant_account(case, mode):
    """Makes the namespace `edgewise`, and the controller's account with that mode's rights."""
    kinds = ("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
    objects = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "edgewise"}}]
    objects += [one for one in render({"mode": mode, "bmc": {"hook": "redfish"}}, "--no-hooks")
                if one["kind"] in kinds]
    case.kubectl("apply", "--namespace=edgewise", "-f-", objects=objects)
