apiVersion: apps/v1
kind: Deployment
metadata: {name: edgewise}
spec:
  replicas: 1                # a second copy stands by, and keeps its own node on
  selector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  template:
    metadata:
      labels: {app.kubernetes.io/name: edgewise}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      serviceAccountName: edgewise
      terminationGracePeriodSeconds: 150    # a hook that is under way may finish
      # Its node can never go off, so it is best on one that stays on anyway.
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference:
                matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: edgewise
          image: edgewise    # build it from the Containerfile; name it with `images` in your overlay
          args: [run, /etc/edgewise/plan/plan.json, --listen=0.0.0.0:9464]
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          ports: [{name: metrics, containerPort: 9464}]
          livenessProbe: {httpGet: {path: /healthz, port: metrics}}
          readinessProbe: {httpGet: {path: /readyz, port: metrics}}
          resources:
            requests: {cpu: 20m, memory: 96Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: plan, mountPath: /etc/edgewise/plan}]
      volumes:
        - name: plan
          configMap: {name: edgewise-plan}
