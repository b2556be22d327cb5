# Tells the next release's hook what is running. It also owns the status and the fresh plans, so that
# they go with the release.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "edgewise.metadata" (list . "edgewise") | nindent 2 }}
data:
  mode: {{ include "edgewise.mode" . }}
{{- with .Values.plan }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "edgewise.metadata" (list $ "edgewise-plan") | nindent 2 }}
data:
  plan.json: {{ toJson . }}
{{- end }}
{{- with .Values.site }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "edgewise.metadata" (list $ "edgewise-site") | nindent 2 }}
data:
  site.yaml: {{ toJson . }}
{{- end }}
