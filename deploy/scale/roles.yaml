apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edgewise-scale}
rules:
  - {apiGroups: [apps], resources: [deployments], verbs: [patch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create, delete, patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  # To see a copy whose Lease is in another namespace.
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [edgewise],
     verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: edgewise-scale}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edgewise-scale}
subjects: [{kind: ServiceAccount, name: edgewise, namespace: edgewise}]
---
# Its Lease and its saved state. `create` cannot be limited to a name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: edgewise-own}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [edgewise],
     verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [edgewise-state], verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: edgewise-own}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: edgewise-own}
subjects: [{kind: ServiceAccount, name: edgewise, namespace: edgewise}]
