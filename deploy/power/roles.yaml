apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edgewise-power}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: edgewise-power}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edgewise-power}
subjects: [{kind: ServiceAccount, name: edgewise, namespace: edgewise}]
