# Tables II to IV of Spallina et al., "Energy-efficient Resource Allocation in Multi-Tenant Edge
# Computing using Markov Decision Processes" (NOMS 2022). Costs are in dollars.
#
#   edgewise mdp examples/conservative-mdp.yaml --servers 8..20 -o out
version: 1
servers: 14
slot: 1s
tenants:
  - name: sp1
    group: static
    arrivals: {gaussian: {n: 16, sigma: 2}}
    capacity: [0, 0, 0.5, 0.5]
    queue: 16
    costs: {waiting: 3.1e-5, server: 9.64e-6, lost: 3.1e-5, switch_on: 9.64e-6, switch_off: 1.0e-8}
    slo: {latency: 60ms, late: 0.1%, loss: 0.1%}
  - name: sp2
    group: dynamic
    arrivals: {gaussian: {n: 20, sigma: 2}}
    capacity: [0, 0.5, 0.5]
    queue: 100
    costs: {waiting: 6.2e-6, server: 9.64e-6, lost: 6.2e-6, switch_on: 9.64e-6, switch_off: 1.0e-8}
    slo: {latency: 5s, late: 1%, loss: 1%}
