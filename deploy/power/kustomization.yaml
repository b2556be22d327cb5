# The controller with --apply scale,power. The Secret edgewise-hook holds the program `hook` and
# whatever that reads.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources: [../scale, roles.yaml]
patches:
  - target: {kind: Deployment, name: edgewise}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --apply=power}
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --power-hook=/etc/edgewise/hook/hook
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: hook, mountPath: /etc/edgewise/hook}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: hook, secret: {secretName: edgewise-hook, defaultMode: 365}}  # 0555
