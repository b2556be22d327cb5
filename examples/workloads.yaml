# A site of workloads alone, on generated usage.
# edgewise plan examples/workloads.yaml -o out
version: 1
name: generated workloads
holdout: 1d
servers:
  - name: host
    count: 8
    cpu: 8
    memory: 32Gi
    power: {idle: 60W, peak: 160W, standby: 3W}
    boot: 3m
workloads:
  - {name: vms, cpu: usage-cpu.csv}
