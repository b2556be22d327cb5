{{- $bmc := .Values.bmc -}}
# This is a Secret because the CronJob may write ConfigMaps, and must not choose what is run with the
# BMCs' credentials.
apiVersion: v1
kind: Secret
metadata: {{- include "edgewise.metadata" (list . "edgewise-servers") | nindent 2 }}
{{- if $bmc.hook }}
{{- $shipped := printf "#!/bin/sh\nexec /usr/share/edgewise/deploy/hooks/%s \"$@\"\n" $bmc.hook }}
data:
  hook: {{ $bmc.script | default $shipped | b64enc | quote }}
  servers: {{ include "edgewise.bmc.servers" $bmc | b64enc | quote }}
{{- end }}
