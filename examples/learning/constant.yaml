# The first experiment of docs/papers/learning.md: a constant 1,000 requests a minute, generated.
# The node, the pod and the SLO are the paper's. The service time and the power are assumed.
#
#   edgewise train examples/learning/constant.yaml -o out --runs 5
#
# The paper's three DQN settings are these flags, after --algorithm dqn:
#   --train-freq 10 --target-update-interval 100 --batch-size 10    (the default)
#   --train-freq 4  --target-update-interval 100 --batch-size 32
#   --train-freq 4  --target-update-interval 12  --batch-size 4
version: 1
name: constant
holdout: 12h
servers:
  - {name: worker, cpu: 24, memory: 32Gi, max_pods: 250, power: {idle: 80W, peak: 300W}}
tenants:
  - name: function
    demand: {file: constant.csv}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 100m, cpu_limit: 500m, memory: 100Mi}
    slo: {latency: 500ms}
    current: {hpa: {target: 50%, behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}
