rule_files:
  - ../../deploy/helm/edgewise/files/alerts.yaml
tests:
  - interval: 1m
    input_series:
      - {series: 'edgewise_info{role="acting"}', values: 1x30}
      - {series: edgewise_steps_total, values: 0+4x10 40x20}
      - {series: 'edgewise_problem{code="NoData",object="web/shop"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 9m, alertname: EdgewiseProblem, exp_alerts: []}
      - {eval_time: 11m, alertname: EdgewiseNotActing, exp_alerts: []}
      - eval_time: 11m
        alertname: EdgewiseProblem
        exp_alerts:
          - exp_labels: {severity: warning, code: NoData, object: web/shop}
            exp_annotations: {summary: "NoData on web/shop; `edgewise status` has the message."}
      - eval_time: 25m
        alertname: EdgewiseNotActing
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No copy of edgewise is deciding, so servers that are off stay off.
