apiVersion: v1
kind: Namespace
metadata: {name: edgewise}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: edgewise}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edgewise-watch}
rules:
  - {apiGroups: [""], resources: [nodes, pods, persistentvolumes], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: edgewise-watch}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edgewise-watch}
subjects: [{kind: ServiceAccount, name: edgewise, namespace: edgewise}]
