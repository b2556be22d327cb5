# docs/guide/install.md explains these.

# watch, scale, drain or power. Left empty, it is watch. An upgrade of a release that acts must name
# the mode, so that forgotten values cannot undo its work.
mode: ""

# The text of plan.json: --set-file plan=out/plan.json
plan: ""
# Instead, for a plan that is too large for Helm: your own ConfigMap, with the key plan.json.
planConfigMap: ""
# The text of the site file, from which fresh plans are made: --set-file site=site/site.yaml
site: ""

image:
  repository: localhost/edgewise
  tag: ""                 # the chart's appVersion
  digest: ""              # wins over the tag
  pullPolicy: IfNotPresent
  pullSecrets: []         # names

prometheus:
  url: ""                 # as pods reach it; by default, the plan's
  headers: {}             # that are no secret, such as {X-Scope-OrgID: shop}
  existingSecret: ""      # the three below name its keys
  tokenKey: ""
  caKey: ""
  headerKeys: {}          # such as {Authorization: basic-auth}

# How servers are switched. The credentials are in your Secret edgewise-bmc.
bmc:
  hook: ""                # ipmi, redfish, wake-on-lan or custom
  script: ""              # for custom: --set-file bmc.script=my-hook
  user: ""                # for ipmi, and for wake-on-lan's SSH
  cipherSuite: null       # for ipmi
  nodes: {}               # such as {edge-1: {address: 10.0.0.11}}

# With 1, nothing starts a server while that copy is down.
replicas: 2
extraArgs: []             # for `edgewise run`, such as [--drain-timeout=20m]
resources:
  requests: {cpu: 20m, memory: 96Mi}

# These hold for every pod of the chart.
priorityClassName: ""
nodeSelector: {}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
# For Wake-on-LAN's broadcasts. The restricted and baseline Pod Security profiles forbid it.
hostNetwork: false

renew:
  schedule: "17 3 * * 1"
  timeZone: ""            # by default, the control plane's
  deadlineSeconds: 21600  # its node is not drained while it runs
  threads: 2
  extraArgs: []           # for `edgewise renew`, such as [--set=price_per_kwh=0.25]
  resources:
    requests: {cpu: 250m, memory: 512Mi}

# The Jobs that run before an uninstall, and before a change to a mode that may do less.
restore:
  deadlineSeconds: 3600
  extraArgs: []           # for `edgewise restore`, such as [--timeout=20m]
  resources: {}           # none, so that they fit on servers that are full

monitoring:
  # With auto, each is made if the cluster has the Prometheus operator's resource for it.
  serviceMonitor: auto
  prometheusRule: auto
  labels: {}              # by which your Prometheus selects those two
  dashboard: true
  dashboardLabels: {grafana_dashboard: "1"}
