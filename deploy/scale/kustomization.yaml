# The controller with --apply scale.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources: [../watch, roles.yaml]
patches:
  - target: {kind: Deployment, name: edgewise}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --apply=scale}
