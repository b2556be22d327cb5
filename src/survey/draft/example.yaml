# A sample site. Its demand is GENERATED and its servers and tenants are made up: copy the shape,
# not the figures. Plan it with:  edgewise plan site.yaml -o out
version: 1
name: sample (generated demand)
timezone: UTC                        # of timestamps that give no offset
holdout: 30%                         # the end of the history: never fitted on, only replayed
metrics: {interval: 30s, lag: 5s}    # how often metrics are taken, and how late they arrive
min_servers: 2                       # never fewer powered; one can then start another
min_off: 30m                         # a server goes off only if it should stay off this long
max_power_cycles_per_day: 4          # of each server; after that it stays on
# calendar:                          # windows with more servers on, in the time zone above
#   - {name: sale, from: 2026-11-27 06:00, to: 2026-11-30, min_servers: all}
#   - {name: patch night, days: tue, from: "22:00", to: "02:00", min_servers: 4}
price_per_kwh: 0.25                  # or one for each hour; for the report, and --objective cost
currency: EUR
co2_per_kwh: 350                     # grams

servers:
  - name: edge                       # edge-1 to edge-8; add more groups for other hardware
    count: 8
    cpu: 4                           # allocatable cores
    memory: 8Gi
    power: {idle: 35W, peak: 90W, standby: 2W}
    boot: 2m                         # without it, these servers are never switched off

tenants:                             # when the site is full, earlier ones get pods first
  - name: shop                       # a daily cycle
    demand: {file: generated-shop.csv}    # timestamp,requests; relative to this file
    service:
      cpu_per_request: 100ms         # mean CPU time
      cv: 0.5                        # its standard deviation over its mean
      io_wait: 20ms                  # spent in the pod without using CPU
      concurrency: 1                 # requests that a pod runs at once
      queue: 50                      # requests that it holds, running ones included
      timeout: 5s
      startup: {min: 10s, max: 30s}
      balancer: round-robin          # or random, least-requests
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 256Mi}
    replicas: {min: 2, max: 40}
    slo: {latency: 1s, within: 99%, loss: 0.5%}    # shares of all requests
    current: {hpa: {target: 50%}}    # what runs today; or {replicas: N}
    kubernetes: {namespace: shop, deployment: storefront}
    queries:                         # for `edgewise run`; the metric is made up too
      arrivals: sum(rate(http_duration_seconds_count{job="shop"}[2m]))
      lost: sum(rate(http_duration_seconds_count{job="shop",code=~"429|5.."}[2m]))
      late: >-                       # keep `le` at slo.latency
        sum(rate(http_duration_seconds_count{job="shop",code!~"429|5.."}[2m]))
        - sum(rate(http_duration_seconds_bucket{job="shop",code!~"429|5..",le=~"1([.]0)?"}[2m]))
      latency: >-
        sum(rate(http_duration_seconds_sum{job="shop"}[2m]))
        / sum(rate(http_duration_seconds_count{job="shop"}[2m]))

  - name: intranet                   # office hours, Monday to Friday
    demand: {file: generated-intranet.csv}
    service: {cpu_per_request: 150ms}    # the results list the defaults taken, under `assumed`
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 256Mi}
    slo: {latency: 2s}               # 99% within it and at most 1% lost, by default
    current: {hpa: {target: 40%}}
    queries:
      arrivals: sum(rate(http_duration_seconds_count{job="intranet"}[2m]))
      lost: sum(rate(http_duration_seconds_count{job="intranet",code=~"429|5.."}[2m]))
      late: >-
        sum(rate(http_duration_seconds_count{job="intranet",code!~"429|5.."}[2m]))
        - sum(rate(http_duration_seconds_bucket{job="intranet",code!~"429|5..",le=~"2([.]0)?"}[2m]))
      latency: >-
        sum(rate(http_duration_seconds_sum{job="intranet"}[2m]))
        / sum(rate(http_duration_seconds_count{job="intranet"}[2m]))

  - name: billing                    # a timer: a batch on every hour
    demand: {file: generated-billing.csv}
    service: {cpu_per_request: 200ms, timeout: 30s}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 10s}
    current: {replicas: 8}
    queries:
      arrivals: sum(rate(http_duration_seconds_count{job="billing"}[2m]))
      lost: sum(rate(http_duration_seconds_count{job="billing",code=~"429|5.."}[2m]))
      late: >-
        sum(rate(http_duration_seconds_count{job="billing",code!~"429|5.."}[2m]))
        - sum(rate(http_duration_seconds_bucket{job="billing",code!~"429|5..",le=~"10([.]0)?"}[2m]))
      latency: >-
        sum(rate(http_duration_seconds_sum{job="billing"}[2m]))
        / sum(rate(http_duration_seconds_count{job="billing"}[2m]))

  - name: alerts                     # quiet, with bursts at random times
    demand: {file: generated-alerts.csv}
    service: {cpu_per_request: 80ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 1s}
    current: {hpa: {target: 50%}}
    queries:
      arrivals: sum(rate(http_duration_seconds_count{job="alerts"}[2m]))
      lost: sum(rate(http_duration_seconds_count{job="alerts",code=~"429|5.."}[2m]))
      late: >-
        sum(rate(http_duration_seconds_count{job="alerts",code!~"429|5.."}[2m]))
        - sum(rate(http_duration_seconds_bucket{job="alerts",code!~"429|5..",le=~"1([.]0)?"}[2m]))
      latency: >-
        sum(rate(http_duration_seconds_sum{job="alerts"}[2m]))
        / sum(rate(http_duration_seconds_count{job="alerts"}[2m]))
