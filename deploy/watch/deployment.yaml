apiVersion: apps/v1
kind: Deployment
metadata: {name: edgewise}
spec:
  replicas: 2                # one acts; the other takes over if its node dies
  # With two servers on, a third copy would have no node.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: edgewise}
  template:
    metadata:
      labels: {app.kubernetes.io/name: edgewise}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      serviceAccountName: edgewise
      terminationGracePeriodSeconds: 150    # a hook that is under way may finish
      # It moves with a drain, but is best on a node that stays on anyway.
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app.kubernetes.io/name: edgewise}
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
          image: edgewise    # scripts/image makes it; name it with `images` in your overlay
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
