# Rules that tell Alertmanager which alerts are explained by a server that edgewise switched off.
# alertmanager.yaml keeps those quiet. The names that start with kube_ are kube-state-metrics'.
groups:
  - name: edgewise-servers-off
    rules:
      # Only a copy that acts, and whose loop turns, would start the server again.
      - record: edgewise:server_state
        expr: |
          max by (cluster, node, state) (label_replace(
            edgewise_server_state
              and on (instance) edgewise_info{role="acting"}
              and on (instance) increase(edgewise_steps_total[5m]) > 0,
            "node", "$1", "server", "(.*)"))
      # Five minutes bridge a change of copies, and let a server's alerts end after its boot.
      # Another try at a lost server is no such boot.
      - record: edgewise:server_off
        expr: |
          max by (cluster, node) (
            max_over_time(edgewise:server_state{state="off"}[5m])
            or (max_over_time(edgewise:server_state{state="booting"}[5m])
                unless on (node) max_over_time(edgewise:server_state{state="lost"}[1h])))
          unless on (node) edgewise:server_state{state=~"lost|unusable"}
      - record: edgewise:pod_off
        expr: |
          max by (cluster, namespace, pod, created_by_kind, created_by_name) (
            kube_pod_info and on (node) edgewise:server_off)
      # A target is known by its node, its pod, or a host that is the node's name or address.
      - record: edgewise:target_off
        expr: |
          count by (cluster, job, namespace, service, instance) (
            (up == 0 and on (node) edgewise:server_off)
            or (up == 0 and on (namespace, pod) edgewise:pod_off))
          or count by (cluster, job, namespace, service, instance) (
            label_replace(up == 0, "host", "$1", "instance", "\\[?(.+?)\\]?(:[0-9]+)?")
            and on (host) (
              label_replace(edgewise:server_off, "host", "$1", "node", "(.+)")
              or label_replace(kube_node_info and on (node) edgewise:server_off,
                               "host", "$1", "internal_ip", "(.+)")))

      - alert: EdgewiseServerOff
        expr: edgewise:server_off
        labels: {severity: none, explains: node}
        annotations:
          summary: "edgewise has switched {{ $labels.node }} off."
      - alert: EdgewiseServerOff
        expr: max by (cluster, namespace, pod) (edgewise:pod_off)
        labels: {severity: none, explains: pod}
        annotations:
          summary: This pod is on a server that edgewise has switched off.
      - alert: EdgewiseServerOff
        expr: edgewise:target_off
        labels: {severity: none, explains: target}
        annotations:
          summary: This target is on a server that edgewise has switched off.
      # The last two are about a whole group, so one member that is down for another reason ends them.
      - alert: EdgewiseServerOff
        expr: |
          count by (cluster, job, namespace, service) (edgewise:target_off)
          unless on (job, namespace, service) (
            up == 0 unless on (job, namespace, service, instance) edgewise:target_off)
        labels: {severity: none, explains: job}
        annotations:
          summary: Each target of this job that is down is on a server that edgewise has switched off.
      - alert: EdgewiseServerOff
        expr: |
          count by (cluster, namespace, daemonset) (label_replace(
            edgewise:pod_off{created_by_kind="DaemonSet"},
            "daemonset", "$1", "created_by_name", "(.*)"))
          >= max by (cluster, namespace, daemonset) (
            kube_daemonset_status_number_unavailable + kube_daemonset_status_number_misscheduled)
          unless on (namespace, daemonset) label_replace(
            kube_pod_info{created_by_kind="DaemonSet"}
              and on (namespace, pod) kube_pod_status_ready{condition="true"} == 0
              unless on (namespace, pod) edgewise:pod_off,
            "daemonset", "$1", "created_by_name", "(.*)")
        labels: {severity: none, explains: daemonset}
        annotations:
          summary: Each pod that this DaemonSet lacks is on a server that edgewise has switched off.
