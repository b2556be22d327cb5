prometheus: {url: "http://u:p@h/p", headers: {A: b, C: {env: D}}}
servers: [{nodes: [a, b], cpu: 8, memory: 1Gi, power: {idle: 6W, peak: 9W}, overhead: {cpu: 1m}}]
tenants:
  - &t
    name: shop
    demand: {rate: 5/s, duration: 1d}
    service: {cpu_per_request: 4ms}
    pod: {cpu_request: 500m, memory: 1Mi}
    slo: {latency: 1s, window: 1h}
    spread: 2
  - {<<: *t, name: b, current: {hpa: {target: 50%, behavior: {scaleUp: {selectPolicy: Min}}}}}
