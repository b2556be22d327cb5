{{/*
Objects have fixed names. A cluster may have only one controller, so Helm is to refuse a second
release. And a rollback's hook, which was rendered long before, must find today's objects.
*/}}

{{- define "edgewise.mode" -}}
{{ .Values.mode | default "watch" }}
{{- end }}

{{/* The mode that is running now. Empty if there is none, or Helm is not asking a cluster. */}}
{{- define "edgewise.installedMode" -}}
{{ lookup "v1" "ConfigMap" .Release.Namespace "edgewise" | dig "data" "mode" "" }}
{{- end }}

{{- define "edgewise.labels" -}}
app.kubernetes.io/part-of: edgewise
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root, the object's name, and perhaps more labels. */}}
{{- define "edgewise.metadata" -}}
{{- $root := first . }}
{{- $labels := include "edgewise.labels" $root | fromYaml }}
{{- range slice . 2 }}
{{- $labels = merge $labels . }}
{{- end -}}
name: {{ index . 1 }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- toYaml $labels | nindent 2 }}
{{- end }}

{{/* One argument of a container. Kubernetes would expand $(NAME) in it. */}}
{{- define "edgewise.argument" -}}
{{ replace "$" "$$" . | toJson }}
{{- end }}

{{- define "edgewise.pod" -}}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ toJson . }}
  {{- end }}
{{- end }}
{{- range $key := list "priorityClassName" "nodeSelector" "tolerations" }}
{{- with get $.Values $key }}
{{ $key }}: {{ toJson . }}
{{- end }}
{{- end }}
{{- end }}

{{/* A pod is best on a node that stays on anyway. */}}
{{- define "edgewise.nodeAffinity" -}}
nodeAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      preference:
        matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
{{- end }}

{{- define "edgewise.container" -}}
{{- $image := .Values.image -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $image.repository $image.digest | toJson }}
{{- else -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | toJson }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{- define "edgewise.planVolume" -}}
- name: plan
  configMap: {name: {{ .Values.planConfigMap | default "edgewise-plan" | toJson }}}
{{- end }}

{{/*
An account with its roles. Takes `root`, `name`, `clusterRules`, `rules` for its own namespace, and
perhaps `annotations`.
*/}}
{{- define "edgewise.account" -}}
{{- $namespace := .root.Release.Namespace }}
{{- $metadata := include "edgewise.metadata" (list .root .name) | fromYaml }}
{{- with .annotations }}
{{- $_ := set $metadata "annotations" . }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $metadata | nindent 2 }}
{{- range $kind, $rules := dict "ClusterRole" .clusterRules "Role" .rules }}
{{- $own := eq $kind "Role" | ternary $metadata (omit $metadata "namespace") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- toYaml $own | nindent 2 }}
rules: {{- trim $rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- toYaml $own | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects: [{kind: ServiceAccount, name: {{ $.name }}, namespace: {{ quote $namespace }}}]
{{- end }}
{{- end }}
