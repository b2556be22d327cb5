# Written by edgewise init. Give the values marked FILL IN, check those marked ASSUMED, then:
#   edgewise plan site.yaml -o out
# Warning: cart: its io_wait, cv and concurrency are assumed, because no latency histogram is known; measure them with `edgewise calibrate`
version: 1
timezone: UTC                                 # of daily cycles, and of times with no offset
prometheus:
  url: 'http://localhost:9090'

servers:
  - name: always-on-1
    nodes: [node-0]
    cpu: 8
    memory: 16Gi
    max_pods: 110
    overhead: {cpu: 0, memory: 0}             # 0 pods of no tenant
    power: &power-8-16Gi {idle: 60W, peak: 160W}  # FILL IN: watts with no load and with full load, such as 60W and 160W
    keep_on: true                             # it runs the control plane

  - name: pool-2
    nodes: [node-1, node-2, node-3]
    cpu: 8
    memory: 16Gi
    max_pods: 110
    overhead: {cpu: 0, memory: 0}             # 0 pods of no tenant
    power: *power-8-16Gi                      # ASSUMED: as for the servers of this size above
    boot: 3m                                  # ASSUMED: from power-on to Ready; remove it if they may not go off

tenants:
  - name: cart
    demand:
      query: 'sum(rate(nginx_ingress_controller_requests{exported_service="",namespace="web",service=~"cart"}[2m])) or 0 * sum(rate(nginx_ingress_controller_requests{exported_service=""}[2m])) or 0 * count(nginx_ingress_controller_config_last_reload_successful)'
      unit: rate                              # as ingress-nginx counts it
      history: 4d
    service:
      cpu_per_request: 40ms                   # measured; 95% interval 40 to 40 ms
      idle_cpu: 20m                           # measured
      cv: 1                                   # ASSUMED: as for exponential times; io_wait is left at 0
      concurrency: 1                          # ASSUMED: the least that its CPU use allows
      startup: {min: 10s, max: 10s}           # of the running pods
      startup_cpu: 1                          # ASSUMED: all that one thread can use, as no start was seen
      shutdown: 30s                           # ASSUMED: its whole grace period; most pods stop sooner
    pod:
      cpu_request: 500m
      min_cpu_request: 220m                   # the 95th percentile of a pod's use, at most today's request
      cpu_limit: none
      memory: 128Mi
    slo: {latency: 500ms, within: 99%, loss: 1%}  # ASSUMED: write what you have promised
    replicas: {min: 2, max: 20}
    current: {hpa: {target: 50%}}
    observed:                                 # in the fitted window
      mean_replicas: 2.00
      rate: 6.2043                            # requests a second
    queries:                                  # for the live controller
      lost: 'sum(rate(nginx_ingress_controller_requests{exported_service="",namespace="web",service=~"cart",status=~"429|5.."}[2m])) or 0 * sum(rate(nginx_ingress_controller_requests{exported_service=""}[2m])) or 0 * count(nginx_ingress_controller_config_last_reload_successful)'
    kubernetes:
      namespace: web
      deployment: cart
      hpa: cart
      min_replicas: 2                         # as that has it
      containers: {app: 500m}                 # their CPU requests
      seen: {hpa: xd180d135, pod: x91fe75aa}  # lets `apply` notice a later change

  - name: shop
    demand:
      query: 'sum(rate(nginx_ingress_controller_requests{exported_service="",namespace="web",service=~"shop"}[2m])) or 0 * sum(rate(nginx_ingress_controller_requests{exported_service=""}[2m])) or 0 * count(nginx_ingress_controller_config_last_reload_successful)'
      unit: rate                              # as ingress-nginx counts it
      history: 4d
    service:                                  # held out, predicted and observed: a mean of 49.8 and 50.0 ms; 99.89% and 99.90% within 500ms
      cpu_per_request: 40ms                   # measured; 95% interval 40 to 40 ms
      idle_cpu: 20m                           # measured
      io_wait: 7.12ms                         # fitted to its latency
      io_cv: 4.00                             # fitted to its latency
      cv: 0.44                                # ASSUMED: the most that its latency allows
      concurrency: 1                          # ASSUMED: the least that its latency allows; more would fit too
      queue: 50                               # ASSUMED: long enough for the slowest requests that were answered
      balancer: round-robin                   # its gateway's; with random, only a bolder service fits its latency, or none
      startup: {min: 10s, max: 10s}           # of the running pods
      startup_cpu: 1                          # ASSUMED: all that one thread can use, as no start was seen
      shutdown: 30s                           # ASSUMED: its whole grace period; most pods stop sooner
    pod:
      cpu_request: 500m
      min_cpu_request: 220m                   # the 95th percentile of a pod's use, at most today's request
      cpu_limit: none
      memory: 128Mi
    slo: {latency: 500ms, within: 99%, loss: 1%}  # ASSUMED: write what you have promised
    replicas: {min: 2, max: 20}
    current: {hpa: {target: 50%}}
    observed:                                 # in the fitted window
      latency: 50.000ms
      within: 99.900%
      within_latency: 500ms
      mean_replicas: 2.00
      rate: 6.2043                            # requests a second
    queries:                                  # for the live controller
      lost: 'sum(rate(nginx_ingress_controller_requests{exported_service="",namespace="web",service=~"shop",status=~"429|5.."}[2m])) or 0 * sum(rate(nginx_ingress_controller_requests{exported_service=""}[2m])) or 0 * count(nginx_ingress_controller_config_last_reload_successful)'
      late: 'sum(rate(nginx_ingress_controller_request_duration_seconds_count{exported_service="",namespace="web",service=~"shop"}[2m])) - sum(rate(nginx_ingress_controller_request_duration_seconds_bucket{exported_service="",namespace="web",service=~"shop",le="0.5"}[2m])) or 0 * sum(rate(nginx_ingress_controller_requests{exported_service=""}[2m])) or 0 * count(nginx_ingress_controller_config_last_reload_successful)'  # keep `le` at slo.latency
      latency: 'sum(rate(nginx_ingress_controller_request_duration_seconds_sum{exported_service="",namespace="web",service=~"shop"}[2m])) / sum(rate(nginx_ingress_controller_request_duration_seconds_count{exported_service="",namespace="web",service=~"shop"}[2m]))'
    kubernetes:
      namespace: web
      deployment: shop
      hpa: shop
      min_replicas: 2                         # as that has it
      containers: {app: 500m}                 # their CPU requests
      seen: {hpa: xd180d135, pod: x91fe75aa}  # lets `apply` notice a later change
