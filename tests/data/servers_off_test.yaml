rule_files:
  - ../../deploy/helm/edgewise/files/servers-off.yaml
tests:
  - name: only a server that an acting copy has off, or is starting, is explained
    interval: 1m
    input_series:
      - {series: 'edgewise_info{instance="a",role="acting"}', values: 1x60}
      - {series: 'edgewise_steps_total{instance="a"}', values: 0+4x60}
      - {series: 'edgewise_server_state{instance="a",server="wakes",state="off"}', values: 1x19 stale}
      - {series: 'edgewise_server_state{instance="a",server="wakes",state="booting"}', values: _x20 1x7 stale}
      - {series: 'edgewise_server_state{instance="a",server="wakes",state="on"}', values: _x28 1x32}
      - {series: 'edgewise_server_state{instance="a",server="lost",state="off"}', values: 1x9 stale}
      - {series: 'edgewise_server_state{instance="a",server="lost",state="booting"}', values: _x10 1x4 stale _x4 1x4 stale}
      - {series: 'edgewise_server_state{instance="a",server="lost",state="lost"}', values: _x15 1x4 stale _x4 1x35}
      - {series: 'edgewise_server_state{instance="a",server="crashed",state="unusable"}', values: 1x60}
      - {series: 'edgewise_server_state{instance="a",server="drained",state="drained"}', values: 1x60}
      - {series: 'edgewise_info{instance="b",role="watching"}', values: 1x60}
      - {series: 'edgewise_steps_total{instance="b"}', values: 0+4x60}
      - {series: 'edgewise_server_state{instance="b",server="only-watched",state="off"}', values: 1x60}
    promql_expr_test:
      - expr: edgewise:server_off
        eval_time: 14m
        exp_samples:
          - {labels: 'edgewise:server_off{node="wakes"}', value: 1}
          - {labels: 'edgewise:server_off{node="lost"}', value: 1}
      - &only_the_one_that_wakes
        expr: edgewise:server_off
        eval_time: 15m
        exp_samples: [{labels: 'edgewise:server_off{node="wakes"}', value: 1}]
      # The lost one is tried again, and then the other has just become Ready.
      - {<<: *only_the_one_that_wakes, eval_time: 22m}
      - {<<: *only_the_one_that_wakes, eval_time: 30m}
      - {expr: "edgewise:server_off", eval_time: 33m, exp_samples: []}

  - name: a change of copies is bridged, and a death is not
    interval: 1m
    input_series:
      - {series: 'edgewise_info{instance="a",role="acting"}', values: 1x9 stale _ 1x7 stale}
      - {series: 'edgewise_steps_total{instance="a"}', values: 0+4x19 stale}
      - {series: 'edgewise_server_state{instance="a",server="n",state="off"}', values: 1x9 stale _ 1x7 stale}
    promql_expr_test:
      - expr: edgewise:server_off
        eval_time: 11m
        exp_samples: [{labels: 'edgewise:server_off{node="n"}', value: 1}]
      - {expr: "edgewise:server_off", eval_time: 25m, exp_samples: []}

  - name: a copy that hangs explains nothing
    interval: 1m
    input_series:
      - {series: 'edgewise_info{instance="a",role="acting"}', values: 1x30}
      - {series: 'edgewise_steps_total{instance="a"}', values: 0+4x9 36x20}
      - {series: 'edgewise_server_state{instance="a",server="n",state="off"}', values: 1x30}
    promql_expr_test:
      - {expr: "edgewise:server_off", eval_time: 20m, exp_samples: []}

  - name: a job or a DaemonSet is explained only while nothing else of it is down
    interval: 1m
    input_series:
      - {series: 'edgewise_info{instance="a",role="acting"}', values: 1x30}
      - {series: 'edgewise_steps_total{instance="a"}', values: 0+4x30}
      - {series: 'edgewise_server_state{instance="a",server="spare",state="off"}', values: 1x30}
      - {series: 'kube_node_info{node="spare",internal_ip="10.0.0.1"}', values: 1x30}
      - {series: 'kube_node_info{node="busy",internal_ip="10.0.0.11"}', values: 1x30}
      - {series: 'kube_pod_info{node="spare",namespace="m",pod="agent-1",created_by_kind="DaemonSet",created_by_name="agent"}', values: 1x30}
      - {series: 'kube_pod_info{node="busy",namespace="m",pod="agent-2",created_by_kind="DaemonSet",created_by_name="agent"}', values: 1x30}
      - {series: 'kube_pod_status_ready{namespace="m",pod="agent-1",condition="true"}', values: 0x30}
      - {series: 'kube_pod_status_ready{namespace="m",pod="agent-2",condition="true"}', values: 1x9 0x9 1x10}
      # From 20m, it lacks a pod that was never made.
      - {series: 'kube_daemonset_status_number_unavailable{namespace="m",daemonset="agent"}', values: 0x19 1x10}
      - {series: 'kube_daemonset_status_number_misscheduled{namespace="m",daemonset="agent"}', values: 1x30}
      - {series: 'up{job="kubelet",instance="x:10250",node="spare"}', values: 0x30}
      - {series: 'up{job="kubelet",instance="y:10250",node="busy"}', values: 1x9 0x20}
      - {series: 'up{job="agent",instance="x:80",namespace="m",pod="agent-1"}', values: 0x30}
      - {series: 'up{job="agent",instance="y:80",namespace="m",pod="agent-2"}', values: 1x9 0x20}
      - {series: 'up{job="by-address",instance="10.0.0.1:9100"}', values: 0x30}
      - {series: 'up{job="by-address",instance="10.0.0.11:9100"}', values: 1x9 0x20}
      - {series: 'up{job="by-name",instance="spare"}', values: 0x30}
      - {series: 'up{job="elsewhere",instance="db:5432"}', values: 0x30}
    promql_expr_test:
      - expr: count by (explains, job, daemonset) (ALERTS{explains=~"job|daemonset"})
        eval_time: 5m
        exp_samples:
          - {labels: '{explains="daemonset",daemonset="agent"}', value: 1}
          - {labels: '{explains="job",job="kubelet"}', value: 1}
          - {labels: '{explains="job",job="agent"}', value: 1}
          - {labels: '{explains="job",job="by-address"}', value: 1}
          - {labels: '{explains="job",job="by-name"}', value: 1}
      - &others_are_down_too
        expr: count by (explains, job, daemonset) (ALERTS{explains=~"job|daemonset"})
        eval_time: 15m
        exp_samples: [{labels: '{explains="job",job="by-name"}', value: 1}]
      - {<<: *others_are_down_too, eval_time: 25m}
      - expr: count by (node, pod, instance) (ALERTS{explains=~"node|pod|target"})
        eval_time: 15m
        exp_samples:
          - {labels: '{node="spare"}', value: 1}
          - {labels: '{pod="agent-1"}', value: 1}
          - {labels: '{instance="x:10250"}', value: 1}
          - {labels: '{instance="x:80"}', value: 1}
          - {labels: '{instance="10.0.0.1:9100"}', value: 1}
          - {labels: '{instance="spare"}', value: 1}
