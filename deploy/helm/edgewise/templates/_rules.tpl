{{/* What each account may do. RBAC cannot limit `create` to a name, nor any verb to a prefix. */}}

{{- define "edgewise.rules.read" }}
- {apiGroups: [""], resources: [nodes, pods, persistentvolumes], verbs: [list]}
- {apiGroups: [apps], resources: [deployments], verbs: [list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
{{- end }}

{{/* To see a copy whose Lease is in another namespace. */}}
{{- define "edgewise.rules.otherLeases" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [edgewise], verbs: [list]}
{{- end }}

{{- define "edgewise.rules.ownLease" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [edgewise],
   verbs: [get, update]}
{{- end }}

{{/* The next two take the mode. */}}
{{- define "edgewise.rules.controller.cluster" }}
{{- include "edgewise.rules.read" . }}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
{{- if ne . "watch" }}
{{- include "edgewise.rules.otherLeases" . }}
- {apiGroups: [apps], resources: [deployments], verbs: [patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create, delete, patch]}
- {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}
{{- if has . (list "drain" "power") }}
- {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
{{- end }}
{{- end }}

{{- define "edgewise.rules.controller.own" }}
- {apiGroups: [""], resources: [configmaps], verbs: [get, create]}
- {apiGroups: [""], resources: [configmaps], resourceNames: [edgewise-status], verbs: [patch]}
{{- if ne . "watch" }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [edgewise-state], verbs: [patch]}
{{- include "edgewise.rules.ownLease" . }}
{{- end }}
{{- end }}

{{- define "edgewise.rules.renew.cluster" }}
{{- include "edgewise.rules.read" . }}
- {apiGroups: [""], resources: [services, limitranges, resourcequotas], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
- {apiGroups: [gateway.networking.k8s.io], resources: [httproutes, grpcroutes], verbs: [list]}
- {apiGroups: [traefik.io, traefik.containo.us], resources: [ingressroutes], verbs: [list]}
{{- end }}

{{- define "edgewise.rules.renew.own" }}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, patch, delete]}
- {apiGroups: [""], resources: [events], verbs: [create]}
{{- end }}

{{/* The next two take whether only the servers are restored. */}}
{{- define "edgewise.rules.restore.cluster" }}
{{- include "edgewise.rules.read" . }}
{{- include "edgewise.rules.otherLeases" . }}
- {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, patch]}
{{- if not . }}
- {apiGroups: [apps], resources: [replicasets], verbs: [list, patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, patch, delete]}
- {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
{{- end }}
{{- end }}

{{- define "edgewise.rules.restore.own" }}
{{- include "edgewise.rules.ownLease" . }}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [edgewise],
   verbs: [delete]}
- {apiGroups: [apps], resources: [deployments], resourceNames: [edgewise], verbs: [delete]}
{{- if not . }}
- {apiGroups: [""], resources: [configmaps], resourceNames: [edgewise-state, edgewise-status],
   verbs: [delete]}
{{- end }}
{{- end }}
