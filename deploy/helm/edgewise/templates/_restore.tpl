{{/*
A hook that runs `edgewise restore`, with an account that exists only meanwhile. It takes `root`,
`name`, Helm's `events`, `serversOnly`, `keepsFailedJob`, and `after`: the running modes that call
for it, if not all do.

Helm runs the hooks of the revision that it is going to, and a rollback's were rendered long ago. So
the pod itself finds out which mode is running, and mounts the BMC files that are there.
*/}}
{{- define "edgewise.restore" -}}
{{- $root := .root }}
{{- $values := $root.Values }}
{{- $policy := "before-hook-creation,hook-succeeded" }}
{{- include "edgewise.account" (dict "root" $root "name" .name
      "clusterRules" (include "edgewise.rules.restore.cluster" .serversOnly)
      "rules" (include "edgewise.rules.restore.own" .serversOnly)
      "annotations" (dict "helm.sh/hook" .events "helm.sh/hook-weight" "-1"
                          "helm.sh/hook-delete-policy" $policy)) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "edgewise.metadata" (list $root .name) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ .events }}
    helm.sh/hook-delete-policy: {{ $policy }}{{ if not .keepsFailedJob }},hook-failed{{ end }}
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $values.restore.deadlineSeconds }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ .name }}
        {{- include "edgewise.labels" $root | nindent 8 }}
      annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}
    spec:
      serviceAccountName: {{ .name }}
      restartPolicy: Never
      {{- include "edgewise.pod" $root | nindent 6 }}
      {{- $running := lookup "apps/v1" "Deployment" $root.Release.Namespace "edgewise" }}
      {{- if or $values.hostNetwork (and .after (dig "spec" "template" "spec" "hostNetwork" false $running)) }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      affinity: {{- include "edgewise.nodeAffinity" $root | nindent 8 }}
      containers:
        - name: restore
          {{- include "edgewise.container" $root | nindent 10 }}
          command:
            - sh
            - -c
            - |
              {{- with .after }}
              case $RUNNING_MODE in
                {{ join " | " . }} | "") ;;
                *) echo "The mode $RUNNING_MODE leaves nothing to put back."; exit ;;
              esac
              {{- end }}
              if [ -e "$EDGEWISE_HOOK_FILES/hook" ]; then
                set -- "$@" --power-hook="$EDGEWISE_HOOK_FILES/hook"
              fi
              exec edgewise "$@"
            - sh
          args:
            - restore
            - --take-over
            {{- if .serversOnly }}
            - --servers-only
            {{- end }}
            - --stop=edgewise
            {{- range $values.restore.extraArgs }}
            - {{ include "edgewise.argument" . }}
            {{- end }}
          env:
            - {name: EDGEWISE_HOOK_FILES, value: /etc/edgewise/bmc}
            {{- if .after }}
            - name: RUNNING_MODE
              valueFrom: {configMapKeyRef: {name: edgewise, key: mode, optional: true}}
            {{- end }}
          resources: {{ toJson $values.restore.resources }}
          volumeMounts: [{name: bmc, mountPath: /etc/edgewise/bmc, readOnly: true}]
      volumes: {{- include "edgewise.bmc.volume" true | nindent 8 }}
{{- end }}
