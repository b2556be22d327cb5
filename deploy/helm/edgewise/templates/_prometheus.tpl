{{/*
How the controller and the CronJob reach Prometheus, with no secret in a manifest. Each takes the
values under `prometheus`.
*/}}

{{- define "edgewise.prometheus.args" -}}
{{- with .url }}
- {{ print "--prometheus=" . | include "edgewise.argument" }}
{{- end }}
{{- with .tokenKey }}
- --token-file=/etc/edgewise/prometheus/{{ . }}
{{- end }}
{{- with .caKey }}
- --ca-file=/etc/edgewise/prometheus/{{ . }}
{{- end }}
{{- range $name, $value := .headers }}
- {{ printf "--header=%s: %s" $name $value | include "edgewise.argument" }}
{{- end }}
{{- range $index, $name := keys .headerKeys | sortAlpha }}
- {{ printf "--header=%s: $(EDGEWISE_HEADER_%d)" $name $index | toJson }}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.env" -}}
{{- range $index, $name := keys .headerKeys | sortAlpha }}
- name: EDGEWISE_HEADER_{{ $index }}
  {{- include "edgewise.prometheus.header" (list $ $name) | indent 2 }}
{{- end }}
{{- end }}

{{/* A header's value, for a variable. It also takes the header's name. */}}
{{- define "edgewise.prometheus.header" -}}
{{- $prometheus := first . }}
{{- with get $prometheus.headerKeys (last .) }}
valueFrom: {secretKeyRef: {name: {{ toJson $prometheus.existingSecret }}, key: {{ toJson . }}}}
{{- else }}
value: {{ get $prometheus.headers (last .) | include "edgewise.argument" }}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.mount" -}}
{{- if or .tokenKey .caKey }}
- {name: prometheus, mountPath: /etc/edgewise/prometheus, readOnly: true}
{{- end }}
{{- end }}

{{- define "edgewise.prometheus.volume" -}}
{{- with list .tokenKey .caKey | compact }}
- name: prometheus
  secret:
    secretName: {{ toJson $.existingSecret }}
    items:
      {{- range . }}
      - {key: {{ toJson . }}, path: {{ toJson . }}}
      {{- end }}
{{- end }}
{{- end }}
