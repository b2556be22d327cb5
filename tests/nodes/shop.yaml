# The operator's own objects, before edgewise. Beside edgewise, a node has memory for three pods.
apiVersion: v1
kind: Namespace
metadata: {name: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: web}
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      containers:
        - name: shop
          image: localhost/shop:1
          imagePullPolicy: Never
          ports: [{name: http, containerPort: 8080}]
          resources:
            requests: {cpu: 150m, memory: 120Mi}
            limits: {cpu: 150m}
          readinessProbe:
            # An HTTP probe would wait behind the requests, and take a busy pod out of service.
            tcpSocket: {port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # The gateway learns of a pod's end at the same time as its kubelet, and no sooner.
            preStop: {sleep: {seconds: 5}}
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: web}
spec:
  selector: {app: shop}
  ports: [{port: 80, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: shop, namespace: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  minReplicas: 3
  maxReplicas: 9
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: 40}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: shop, namespace: web}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: shop}
