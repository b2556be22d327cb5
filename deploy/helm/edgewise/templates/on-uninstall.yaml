{{- include "edgewise.restore" (dict "root" . "name" "edgewise-uninstall" "events" "pre-delete"
      "serversOnly" false "keepsFailedJob" true) }}
