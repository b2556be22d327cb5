{{- $mode := include "edgewise.mode" . }}
{{- $isAlone := eq (int .Values.replicas) 1 }}
{{- include "edgewise.account" (dict "root" . "name" "edgewise"
      "clusterRules" (include "edgewise.rules.controller.cluster" $mode)
      "rules" (include "edgewise.rules.controller.own" $mode)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "edgewise.metadata" (list . "edgewise") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if $isAlone }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # With two servers on, a third copy would have no node.
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
    {{- end }}
  selector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  template:
    metadata:
      # edgewise knows its own copies by this name, so no other pod of the chart has it.
      labels:
        app.kubernetes.io/name: edgewise
        {{- include "edgewise.labels" . | nindent 8 }}
      # There is no checksum of the plan: the running copies take up a new one from their volume.
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      serviceAccountName: edgewise
      terminationGracePeriodSeconds: 150 # a hook that is under way may finish
      {{- include "edgewise.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      affinity:
        {{- include "edgewise.nodeAffinity" . | nindent 8 }}
        {{- if not $isAlone }}
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: edgewise}
              {{- if semverCompare ">=1.31.0-0" .Capabilities.KubeVersion.Version }}
              # With one server on, a new copy must be able to start beside the one that it replaces.
              matchLabelKeys: [pod-template-hash]
              {{- end }}
        {{- end }}
      containers:
        - name: edgewise
          {{- include "edgewise.container" . | nindent 10 }}
          args:
            - run
            - /etc/edgewise/plan/plan.json
            - --listen=0.0.0.0:9464
            - --renewals
            - --owner=edgewise
            {{- if eq $mode "watch" }}
            - --publish-status
            {{- else if eq $mode "scale" }}
            - --apply=scale
            {{- else }}
            - --apply=scale,{{ $mode }}
            {{- end }}
            {{- if eq $mode "power" }}
            - --power-hook=/etc/edgewise/bmc/hook
            {{- end }}
            {{- include "edgewise.prometheus.args" .Values.prometheus | indent 12 }}
            {{- range .Values.extraArgs }}
            - {{ include "edgewise.argument" . }}
            {{- end }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
            {{- if eq $mode "power" }}
            - {name: EDGEWISE_HOOK_FILES, value: /etc/edgewise/bmc}
            {{- end }}
            {{- include "edgewise.prometheus.env" .Values.prometheus | indent 12 }}
          ports: [{name: metrics, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - {name: plan, mountPath: /etc/edgewise/plan, readOnly: true}
            {{- if eq $mode "power" }}
            - {name: bmc, mountPath: /etc/edgewise/bmc, readOnly: true}
            {{- end }}
            {{- include "edgewise.prometheus.mount" .Values.prometheus | indent 12 }}
      volumes:
        {{- include "edgewise.planVolume" . | nindent 8 }}
        {{- if eq $mode "power" }}
        {{- include "edgewise.bmc.volume" false | nindent 8 }}
        {{- end }}
        {{- include "edgewise.prometheus.volume" .Values.prometheus | indent 8 }}
---
# edgewise moves a copy only while the others are ready, so this never holds up its own drains.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "edgewise.metadata" (list . "edgewise") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: edgewise}
