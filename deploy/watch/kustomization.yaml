# The controller, with the right to read and no other.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: edgewise
resources: [account.yaml, deployment.yaml]
