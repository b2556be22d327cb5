# Add this route, its receiver and these rules to your Alertmanager's configuration. They keep quiet
# the alerts that servers-off.yaml explains. The alerts' names are kube-prometheus'.
route:
  routes:
    - matchers: [alertname = EdgewiseServerOff]
      receiver: edgewise-nobody
receivers:
  - name: edgewise-nobody
inhibit_rules:
  - source_matchers: [alertname = EdgewiseServerOff, explains = node]
    target_matchers:
      - alertname =~ "KubeNode(NotReady|Unreachable|ReadinessFlapping)|KubeletInstanceUnreachable"
    equal: [cluster, node]
  - source_matchers: [alertname = EdgewiseServerOff, explains = pod]
    target_matchers: [alertname = KubePodNotReady]
    equal: [cluster, namespace, pod]
  - source_matchers: [alertname = EdgewiseServerOff, explains = target]
    target_matchers: ['alertname =~ "TargetDown|InstanceDown|Kube(let|Proxy)InstanceUnreachable"']
    equal: [cluster, job, instance]
  - source_matchers: [alertname = EdgewiseServerOff, explains = job]
    target_matchers: [alertname = TargetDown]
    equal: [cluster, job, namespace, service]
  - source_matchers: [alertname = EdgewiseServerOff, explains = daemonset]
    target_matchers: ['alertname =~ "KubeDaemonSet(RolloutStuck|MisScheduled)"']
    equal: [cluster, namespace, daemonset]
