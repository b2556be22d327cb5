# Six tenants on ten servers. The demand is real: two weeks of six functions from Microsoft's Azure
# Functions 2019 trace (CC BY 4.0), scaled up; it is not in this repository. The tenants' names,
# service times and SLOs, and the servers, are assumed.
version: 1
name: harbour
holdout: 30%
min_servers: 1
servers:
  - {name: edge, count: 10, cpu: 8, memory: 16Gi, power: {idle: 60W, peak: 160W, standby: 3W}, boot: 3m}
tenants:
  - name: checkout
    demand: {file: data/requests/azure2019-2aec780b-diurnal.csv, scale: 8}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 500ms, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
  - name: portal
    demand: {file: data/requests/azure2019-9c61f960-office-hours.csv, scale: 17}
    service: {cpu_per_request: 60ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 750ms, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
  - name: search
    demand: {file: data/requests/azure2019-38589360-noisy-diurnal.csv, scale: 30}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 500ms, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
  - name: alerts
    demand: {file: data/requests/azure2019-f44479da-twin-peaks.csv, scale: 40}
    service: {cpu_per_request: 40ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 500ms, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
  - name: uploads
    demand: {file: data/requests/azure2019-83c58605-bursty.csv, scale: 20}
    service: {cpu_per_request: 80ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 1s, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
  - name: reports
    demand: {file: data/requests/azure2019-d2138e08-timer.csv, scale: 32}
    service: {cpu_per_request: 100ms}
    pod: {cpu_request: 500m, cpu_limit: 500m, memory: 128Mi}
    slo: {latency: 2s, within: 99%, loss: 1%}
    current: {hpa: {target: 50%}}
