# The second experiment of docs/papers/learning.md: an Azure Functions trace against the fixed 50% target.
# The node, the pod and the SLO are the paper's. The service time and the power are assumed.
# Give it a `timestamp,requests` file, and the scale that brings its peak to 1,800 a minute:
#
#   edgewise train examples/learning/azure.yaml -o out --runs 5 \
#     --set tenants.function.demand.file=$PWD/trace.csv --set tenants.function.demand.scale=3.14
#
# For the paper's Figure 10, add --algorithm ppo --set tenants.function.pod.cpu_limit=250m, and so
# on up to 1000m.
version: 1
name: azure
holdout: 30%
servers:
  - {name: worker, cpu: 24, memory: 32Gi, max_pods: 250, power: {idle: 80W, peak: 300W}}
tenants:
  - name: function
    demand: {file: trace.csv, scale: 1}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 100m, cpu_limit: 500m, memory: 100Mi}
    slo: {latency: 500ms}
    current: {hpa: {target: 50%}}
