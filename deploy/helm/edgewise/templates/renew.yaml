{{- if .Values.site }}
{{- $renew := .Values.renew }}
{{- /* At its own address, the site file's headers are sent, and no flag may repeat them. */}}
{{- $prometheus := deepCopy .Values.prometheus }}
{{- $written := (fromYaml .Values.site).prometheus | default dict }}
{{- $variables := dict }}
{{- if has (trimAll "/" $prometheus.url) (list "" ($written.url | default "" | trimAll "/")) }}
  {{- range $name, $header := $written.headers }}
    {{- $_ := unset $prometheus.headers $name }}
    {{- $_ := unset $prometheus.headerKeys $name }}
    {{- if kindIs "map" $header }}
      {{- $_ := set $variables $header.env $name }}
    {{- end }}
  {{- end }}
{{- end }}
{{- include "edgewise.account" (dict "root" . "name" "edgewise-renew"
      "clusterRules" (include "edgewise.rules.renew.cluster" .)
      "rules" (include "edgewise.rules.renew.own" .)) }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "edgewise.metadata" (list . "edgewise-renew") | nindent 2 }}
spec:
  schedule: {{ toJson $renew.schedule }}
  {{- with $renew.timeZone }}
  timeZone: {{ toJson . }}
  {{- end }}
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  failedJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 0 # the held-out days judge one plan, and no second
      activeDeadlineSeconds: {{ int $renew.deadlineSeconds }}
      template:
        metadata:
          labels:
            app.kubernetes.io/name: edgewise-renew
            {{- include "edgewise.labels" . | nindent 12 }}
          # Without this, its scratch space would keep its node on in the plan that it makes.
          annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: scratch}
        spec:
          serviceAccountName: edgewise-renew
          restartPolicy: Never
          {{- include "edgewise.pod" . | nindent 10 }}
          affinity: {{- include "edgewise.nodeAffinity" . | nindent 12 }}
          containers:
            - name: renew
              {{- include "edgewise.container" . | nindent 14 }}
              args:
                - renew
                - /etc/edgewise/site/site.yaml
                - --plan=/etc/edgewise/plan/plan.json
                - --owner=edgewise
                - --threads={{ $renew.threads }}
                {{- include "edgewise.prometheus.args" $prometheus | indent 16 }}
                {{- range $renew.extraArgs }}
                - {{ include "edgewise.argument" . }}
                {{- end }}
              env:
                - {name: TMPDIR, value: /scratch}
                {{- range $variable, $name := $variables }}
                - name: {{ toJson $variable }}
                  {{- include "edgewise.prometheus.header" (list $.Values.prometheus $name) | indent 18 }}
                {{- end }}
                {{- include "edgewise.prometheus.env" $prometheus | indent 16 }}
              resources: {{ toJson $renew.resources }}
              volumeMounts:
                - {name: site, mountPath: /etc/edgewise/site, readOnly: true}
                - {name: plan, mountPath: /etc/edgewise/plan, readOnly: true}
                - {name: scratch, mountPath: /scratch}
                {{- include "edgewise.prometheus.mount" $prometheus | indent 16 }}
          volumes:
            - {name: site, configMap: {name: edgewise-site}}
            - {name: scratch, emptyDir: {}}
            {{- include "edgewise.planVolume" . | nindent 12 }}
            {{- include "edgewise.prometheus.volume" $prometheus | indent 12 }}
{{- end }}
