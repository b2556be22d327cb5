{{/* How the controller and the CronJob reach Prometheus. No secret enters a manifest. */}}

{{- define "edgewise.prometheus.args" -}}
{{- with .Values.prometheus }}
{{- with .url }}
- {{ print "--prometheus=" . | include "edgewise.argument" }}
{{- end }}
{{- if .tokenKey }}
- --token-file=/etc/edgewise/prometheus/{{ .tokenKey }}
{{- end }}
{{- if .caKey }}
- --ca-file=/etc/edgewise/prometheus/{{ .caKey }}
{{- end }}
{{- range $name, $value := .headers }}
- {{ printf "--header=%s: %s" $name $value | include "edgewise.argument" }}
{{- end }}
{{- range $index, $name := keys .headerKeys | sortAlpha }}
- {{ printf "--header=%s: $(PROMETHEUS_HEADER_%d)" $name $index | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.env" -}}
{{- $prometheus := .Values.prometheus }}
{{- range $index, $name := keys $prometheus.headerKeys | sortAlpha }}
- name: PROMETHEUS_HEADER_{{ $index }}
  valueFrom:
    secretKeyRef:
      name: {{ toJson $prometheus.existingSecret }}
      key: {{ get $prometheus.headerKeys $name | toJson }}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.mount" -}}
{{- if or .Values.prometheus.tokenKey .Values.prometheus.caKey }}
- {name: prometheus, mountPath: /etc/edgewise/prometheus, readOnly: true}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.volume" -}}
{{- $prometheus := .Values.prometheus }}
{{- with list $prometheus.tokenKey $prometheus.caKey | compact }}
- name: prometheus
  secret:
    secretName: {{ toJson $prometheus.existingSecret }}
    items:
      {{- range . }}
      - {key: {{ toJson . }}, path: {{ toJson . }}}
      {{- end }}
{{- end }}
{{- end }}
