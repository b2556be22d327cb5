{{- /*
Before a mode that may do less. Scale and drain go on looking after the HPAs, so only the servers are
put back. A watcher would leave each HPA at its last minimum and cap, so before watch all is restored.
*/}}
{{- $mode := include "edgewise.mode" . }}
{{- $higher := get (dict "watch" (list "scale" "drain" "power") "scale" (list "drain" "power")
                         "drain" (list "power")) $mode }}
{{- if $higher }}
{{- $installed := include "edgewise.installedMode" . }}
{{- $isNeeded := or (not $installed) (has $installed $higher) }}
{{- /* No uninstall would remove a failed Job, so it stays only if Helm cannot print its log. */}}
{{- include "edgewise.restore" (dict "root" . "name" "edgewise-step-down" "after" $higher
      "events" ($isNeeded | ternary "pre-upgrade,pre-rollback" "pre-rollback")
      "serversOnly" (ne $mode "watch")
      "keepsFailedJob" (semverCompare "<3.18.0-0" .Capabilities.HelmVersion.Version)) }}
{{- end }}
