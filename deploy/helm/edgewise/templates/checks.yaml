{{- /* Refuses values that the schema cannot judge. It renders nothing. */}}
{{- $mode := include "edgewise.mode" . }}
{{- $installed := include "edgewise.installedMode" . }}
{{- $bmc := .Values.bmc }}
{{- $prometheus := .Values.prometheus }}
{{- /* Empty under `helm lint` and `helm template`, which ask no cluster. */}}
{{- $nodes := (lookup "v1" "Node" "" "").items }}

{{- if and (not .Values.mode) $installed (ne $installed "watch") }}
  {{- fail (printf "mode: edgewise runs in the mode %s, and these values name none; add --reset-then-reuse-values to keep your values, or --set mode=watch to undo all that it changed" $installed) }}
{{- end }}

{{- if contains ":" (base .Values.image.repository) }}
  {{- fail "image.repository: it has a tag; give that as image.tag" }}
{{- end }}
{{- range .Values.extraArgs }}
  {{- if regexMatch "^--(apply|power-hook|namespace)(=|$)" . }}
    {{- fail (printf "extraArgs: %s is the chart's to give; set mode and bmc instead" .) }}
  {{- end }}
{{- end }}

{{- /* The plan */}}
{{- $plan := dict }}
{{- if and .Values.plan .Values.planConfigMap }}
  {{- fail "plan and planConfigMap: give only one; --set plan= drops the first" }}
{{- else if gt (len .Values.plan) 1000000 }}
  {{- fail "plan: it is over 1 MB, which no ConfigMap holds; put it through gzip, store that under the key plan.json in a ConfigMap of your own, and name this with planConfigMap" }}
{{- else if .Values.plan }}
  {{- $plan = fromJson .Values.plan }}
  {{- if not (and $plan.policy $plan.site) }}
    {{- fail "plan: this is not the text of a plan.json; give --set-file plan=out/plan.json" }}
  {{- end }}
{{- else if and $nodes (not .Values.planConfigMap) }}
  {{- fail "plan: there is none; make one with `edgewise plan site/site.yaml -o out`, and give --set-file plan=out/plan.json" }}
{{- end }}

{{- /* Prometheus */}}
{{- if and (or $prometheus.tokenKey $prometheus.caKey $prometheus.headerKeys) (not $prometheus.existingSecret) }}
  {{- fail "prometheus.existingSecret: name the Secret that has tokenKey, caKey and headerKeys" }}
{{- end }}

{{- /* The site file */}}
{{- with .Values.site }}
  {{- $site := fromYaml . }}
  {{- if not $site.servers }}
    {{- fail (printf "site: this is not the text of a site file (%s); give --set-file site=site/site.yaml" ($site.Error | default "it has no servers")) }}
  {{- end }}
  {{- $access := $site.prometheus | default dict }}
  {{- if contains "@" ($access.url | default "") }}
    {{- fail "site: its prometheus.url holds a password, which would be stored in a ConfigMap; take that out, and give an Authorization header with prometheus.headerKeys" }}
  {{- end }}
  {{- range $key, $value := dict "token_file" "tokenKey" "ca_file" "caKey" }}
    {{- if and (get $access $key) (not (get $prometheus $value)) }}
      {{- fail (printf "site: no pod has the file that its prometheus.%s names; put that into a Secret, and give prometheus.existingSecret and prometheus.%s" $key $value) }}
    {{- end }}
  {{- end }}
  {{- range $name, $header := $access.headers }}
    {{- /* As for `edgewise init`, only X-Scope-OrgID is known to be no secret. */}}
    {{- $isPublic := and (eq (lower $name) "x-scope-orgid") (not (hasKey $prometheus.headerKeys $name)) }}
    {{- if not (or (kindIs "map" $header) $isPublic) }}
      {{- fail (printf "site: it holds the value of the header %s, which would be stored in a ConfigMap; write {env: VARIABLE} in its place, and give the value with prometheus.headerKeys, or prometheus.headers if it is no secret" (splitList ":" $name | first)) }}
    {{- end }}
    {{- if not (or (hasKey $prometheus.headers $name) (hasKey $prometheus.headerKeys $name)) }}
      {{- fail (printf "site: it sends Prometheus the header %s, which the controller needs too; give that in prometheus.headers, or in prometheus.headerKeys if it is secret" $name) }}
    {{- end }}
  {{- end }}
  {{- range $list, $keys := dict "tenants" (list "demand" "replica_history") "other_pods" (list "count") }}
    {{- range $item := get $site $list | default list }}
      {{- range $key := $keys }}
        {{- $history := get $item $key }}
        {{- if and (kindIs "map" $history) (get $history "file") }}
          {{- fail (printf "site: no pod has the file that its %s.%v.%s.file names, so every re-plan would fail; write a query in its place, or do without fresh plans: --set site=" $list $item.name $key) }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- if $site.workloads }}
    {{- fail "site: no pod has the files that its workloads name, so every re-plan would fail; do without fresh plans: --set site=" }}
  {{- end }}
{{- end }}

{{- /* The BMCs */}}
{{- if and (or (eq $mode "power") $bmc.nodes) (not $bmc.hook) }}
  {{- fail "bmc.hook: nothing could switch a server; write ipmi, redfish, wake-on-lan or custom" }}
{{- else if and (eq $bmc.hook "custom") (not (hasPrefix "#!" $bmc.script)) }}
  {{- fail "bmc.script: the hook custom needs a script that starts with #!; give --set-file bmc.script=FILE" }}
{{- else if and $bmc.script (ne $bmc.hook "custom") }}
  {{- fail "bmc.script: it would not be run; set bmc.hook to custom, or leave the script out" }}
{{- end }}
{{- if eq $mode "power" }}
  {{- $lacking := list }}
  {{- range $group := dig "site" "servers" list $plan }}
    {{- if and $group.boot (not $group.keep_on) }}
      {{- $names := $group.nodes | default list }}
      {{- if not $names }}
        {{- range until (int ($group.count | default 1)) }}
          {{- $names = append $names (printf "%s-%d" ($group.name | default "edge") (add1 .)) }}
        {{- end }}
      {{- end }}
      {{- range $names }}
        {{- if not (hasKey $bmc.nodes .) }}
          {{- $lacking = append $lacking . }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
  {{- with $lacking }}
    {{- fail (printf "bmc.nodes: the plan may switch off %s, with no address here; add each, or give it keep_on in the site file and plan again" (join ", " .)) }}
  {{- end }}
  {{- if and $nodes (not (lookup "v1" "Secret" .Release.Namespace "edgewise-bmc")) }}
    {{- fail (printf "the Secret %s/edgewise-bmc does not exist, so no copy could start; create it with the hook's credentials, or empty if it needs none" .Release.Namespace) }}
  {{- end }}
{{- end }}

{{- /* No server that edgewise has left off may lose the means of being started. */}}
{{- range $node := $nodes }}
  {{- $name := $node.metadata.name }}
  {{- $isOff := and (dig "metadata" "annotations" "edgewise/power" "" $node) (dig "spec" "unschedulable" false $node) }}
  {{- range dig "status" "conditions" list $node }}
    {{- $isOff = and $isOff (not (and (eq .type "Ready") (eq .status "True"))) }}
  {{- end }}
  {{- if and $isOff (eq $mode "power") (not (hasKey $bmc.nodes $name)) }}
    {{- fail (printf "bmc.nodes: edgewise has switched %s off, and could not start it with no address; add that, or delete the Node if it is gone for good" $name) }}
  {{- else if and $isOff (ne $mode "power") (not $installed) }}
    {{- fail (printf "mode: edgewise has switched %s off, and the mode %s cannot start it; install with mode=power, or run `edgewise restore` first" $name $mode) }}
  {{- end }}
{{- end }}
