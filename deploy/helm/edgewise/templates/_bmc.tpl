{{/*
The hook's folder: the operator's credentials, and the chart's `hook` and `servers`. The chart's come
last, so they win. Takes whether the Secrets may be absent.
*/}}
{{- define "edgewise.bmc.volume" -}}
- name: bmc
  projected:
    defaultMode: 365 # 0555
    sources:
      - secret: {name: edgewise-bmc, optional: {{ . }}}
      - secret: {name: edgewise-servers, optional: {{ . }}}
{{- end }}

{{/* Splits [SCHEME://]HOST[:PORT][/PATH], and gives the parts as JSON. */}}
{{- define "edgewise.bmc.parts" -}}
{{- $form := `^(?:([A-Za-z][\w+.-]*)://)?(\[[0-9A-Fa-f:]+\]|\w[\w.-]*)(?::([1-9]\d{0,4}))?(/[\w.~:/-]*)?$` }}
{{- $parts := dict }}
{{- if regexMatch $form . }}
{{- range $index, $name := list "scheme" "host" "port" "path" }}
{{- $_ := printf "${%d}" (add1 $index) | regexReplaceAll $form $ | set $parts $name }}
{{- end }}
{{- end }}
{{- toJson $parts }}
{{- end }}

{{/* One spelling for each host: lower case, no final dot, and all eight groups of an IPv6 address. */}}
{{- define "edgewise.bmc.host" -}}
{{- $host := lower . | trimSuffix "." }}
{{- if hasPrefix "[" $host }}
{{- $host = trimAll "[]" $host }}
{{- $missing := sub 8 (splitList ":" $host | compact | len) | max 0 | int }}
{{- range replace "::" (print ":" (repeat $missing "0:")) $host | splitList ":" | compact }}
{{- regexReplaceAll "^0+(.)" . "${1}" }}:
{{- end }}
{{- else }}
{{- $host }}
{{- end }}
{{- end }}

{{/* Fails if another node has claimed that address. Takes the claims, the node and the address. */}}
{{- define "edgewise.bmc.claim" -}}
{{- $claims := index . 0 }}
{{- $node := index . 1 }}
{{- $address := index . 2 }}
{{- with get $claims $address }}
{{- fail (printf "bmc.nodes: %s and %s have the same address, so stopping one could stop the other; give each its own" . $node) }}
{{- end }}
{{- $_ := set $claims $address $node }}
{{- end }}

{{/* The file `servers`, as the hook reads it. Takes the values under `bmc`. */}}
{{- define "edgewise.bmc.servers" -}}
{{- $bmc := . }}
{{- $claims := dict }}
{{- $examples := dict "ipmi" "10.0.0.11 or bmc-1:623" "wake-on-lan" "10.0.0.11 or edge-1:22"
      "redfish" "https://bmc-1/redfish/v1/Systems/1" "custom" "pdu-1/7 or https://bmc-1:8443" }}
{{- range $name, $node := $bmc.nodes }}
  {{- $parts := include "edgewise.bmc.parts" $node.address | fromJson }}
  {{- $fits := and $parts (le (atoi $parts.port) 65535) }}
  {{- if eq $bmc.hook "redfish" }}
    {{- $fits = and $fits (eq (lower $parts.scheme) "https") (trimAll "/" $parts.path) }}
  {{- else if ne $bmc.hook "custom" }}
    {{- $fits = and $fits (not $parts.scheme) (not $parts.path) }}
  {{- end }}
  {{- /* Resolvers also read 10.1 and 010.0.0.1, which would hide that two addresses are one. */}}
  {{- if and $fits (regexMatch `^(\d+|0[xX][[:xdigit:]]+)(\.(\d+|0[xX][[:xdigit:]]+))*\.?$` $parts.host) }}
    {{- $fits = regexMatch `^(0|[1-9]\d{0,2})(\.(0|[1-9]\d{0,2})){3}$` $parts.host }}
  {{- end }}
  {{- if not $fits }}
    {{- fail (printf "bmc.nodes.%s.address: write one such as %s" $name (get $examples $bmc.hook)) }}
  {{- end }}

  {{- $ports := dict "ipmi" "623" "wake-on-lan" "22" "http" "80" "https" "443" "ssh" "22" }}
  {{- $port := $parts.port | default (get $ports (lower $parts.scheme | default $bmc.hook)) }}
  {{- $path := print "/" $parts.path | clean | lower }}
  {{- include "edgewise.bmc.claim" (list $claims $name (print (include "edgewise.bmc.host" $parts.host) " " $port $path)) }}

  {{- $user := $node.user | default $bmc.user }}
  {{- if and (has $bmc.hook (list "ipmi" "wake-on-lan")) (not $user) }}
    {{- fail (printf "bmc.user: the hook %s logs in as someone; give bmc.user, or bmc.nodes.%s.user" $bmc.hook $name) }}
  {{- end }}

  {{- $words := list $node.address }}
  {{- if eq $bmc.hook "ipmi" }}
    {{- $words = list (trimAll "[]" $parts.host) $user "-p" $port }}
    {{- with $node.cipherSuite | default $bmc.cipherSuite }}
      {{- $words = concat $words (list "-C" (int .)) }}
    {{- end }}
  {{- else if eq $bmc.hook "redfish" }}
    {{- $words = list (regexReplaceAll "/+$" $node.address "") }}
  {{- else if eq $bmc.hook "wake-on-lan" }}
    {{- if not $node.mac }}
      {{- fail (printf "bmc.nodes.%s.mac: Wake-on-LAN needs it; write one such as 3c:ec:ef:00:00:01" $name) }}
    {{- end }}
    {{- $mac := lower $node.mac | replace "-" ":" }}
    {{- include "edgewise.bmc.claim" (list $claims $name $mac) }}
    {{- $words = list $mac ($node.broadcast | default "255.255.255.255") (printf "ssh://%s@%s" $user $node.address) }}
  {{- end }}

  {{- $words = prepend $words $name }}
  {{- range $words }}
    {{- if not (regexMatch `^[[:graph:]]+$` (toString .)) }}
      {{- fail (printf "bmc.nodes: %q is not one word" .) }}
    {{- end }}
  {{- end }}
  {{- join " " $words }}{{ "\n" }}
{{- end }}
{{- end }}
