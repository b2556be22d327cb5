{{- $monitoring := .Values.monitoring }}
{{- $wanted := dict }}
{{- range $kind := list "ServiceMonitor" "PrometheusRule" }}
{{- $value := get $monitoring (untitle $kind) | toString }}
{{- $isKnown := $.Capabilities.APIVersions.Has (print "monitoring.coreos.com/v1/" $kind) }}
{{- $_ := set $wanted $kind (or (eq $value "true") (and (eq $value "auto") $isKnown)) }}
{{- end -}}
apiVersion: v1
kind: Service
metadata: {{- include "edgewise.metadata" (list . "edgewise" (dict "app.kubernetes.io/name" "edgewise")) | nindent 2 }}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: edgewise}
  ports: [{name: metrics, port: 9464, targetPort: metrics}]
{{- if $wanted.ServiceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "edgewise.metadata" (list . "edgewise" $monitoring.labels) | nindent 2 }}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  endpoints: [{port: metrics, interval: 30s}]
{{- end }}
{{- if $wanted.PrometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "edgewise.metadata" (list . "edgewise" $monitoring.labels) | nindent 2 }}
spec:
  groups:
    {{- range list "files/alerts.yaml" "files/servers-off.yaml" }}
    {{- ($.Files.Get . | fromYaml).groups | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "edgewise.metadata" (list . "edgewise-dashboard" $monitoring.dashboardLabels) | nindent 2 }}
data:
  edgewise.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
