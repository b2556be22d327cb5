# The chart puts these into its PrometheusRule. Without the operator, name this file in rule_files.
groups:
  - name: edgewise
    rules:
      - alert: EdgewiseNotActing
        expr: absent(edgewise_info{role=~"acting|watching"}) or sum(increase(edgewise_steps_total[5m])) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No copy of edgewise is deciding, so servers that are off stay off.
      - alert: EdgewiseServerLost
        expr: edgewise_problem{code="ServerLost"}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.object }} did not come back."
      - alert: EdgewiseNodeUnusable
        expr: edgewise_problem{code=~"NodeNotReady|NodeTainted"}
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.object }} takes no pods ({{ $labels.code }}); others are started in its place."
      - alert: EdgewiseProblem
        expr: edgewise_problem{code!~"ServerLost|NodeNotReady|NodeTainted"}
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.code }} on {{ $labels.object }}; `edgewise status` has the message."
      - alert: EdgewiseSloAtRisk
        expr: edgewise_slo_budget_spent_ratio > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.tenant }} has missed its SLO since edgewise was first run."
