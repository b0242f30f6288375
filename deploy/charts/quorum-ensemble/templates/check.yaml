{{- /* What the schema cannot say, or cannot say clearly. */}}
{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $name := .Release.Name }}
{{- if not (regexMatch "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$" $name) }}
{{- fail (printf "the release's name %s also names a Service and a StatefulSet: use at most 52 lower-case letters, digits and hyphens, with a letter first" $name) }}
{{- end }}
{{- if hasSuffix "-client" $name }}
{{- fail (printf "the release's name %s is that of a Service of the release %s: choose one that does not end in -client" $name (trimSuffix "-client" $name)) }}
{{- end }}
{{- if has .Values.schedulerName (list "default-scheduler" "karmada-scheduler") }}
{{- fail (printf "schedulerName %s is Karmada's own, which gives members no identities: name the quorum-scheduler that you installed" .Values.schedulerName) }}
{{- end }}

{{- $settings := .Values.settings | default dict }}
{{- $known := list "survive" "majority-in" "min-available" "at-most" "at-least" "clients-in" "leader-in" "spread" "room" "arch" "prefer-arch"
  "drains" "approval" "start-order" "failover-after" "rebalance-after" "step-timeout" }}
{{- range $setting, $_ := $settings }}
{{- if eq $setting "address" }}
{{- fail "settings.address is the chart's network.address, from which it also makes the certificate: set that" }}
{{- else if has $setting (list "gate" "mode") }}
{{- fail (printf "settings.%s cannot be chosen, since the agent needs gate: Reported in Quorum mode: leave it out" $setting) }}
{{- else if not (or (has $setting $known) (regexMatch `^peers(-separator)?\.[-._A-Za-z0-9]*[A-Za-z0-9]$` $setting)) }}
{{- fail (printf "settings has %q, which is none of the scheduler's: use %s, peers.KEY or peers-separator.KEY" $setting (join ", " $known)) }}
{{- end }}
{{- end }}
{{- if and $settings.survive (lt (int .Values.replicas) 3) }}
{{- fail (printf "replicas is %v, and fewer than 3 survive no loss: raise it, or set settings.survive=null" .Values.replicas) }}
{{- end }}
{{- if and $system.maxReplicas (gt (int .Values.replicas) (int $system.maxReplicas)) }}
{{- fail (printf "replicas is %v, and %s allows %v voters: lower it" .Values.replicas $system.title $system.maxReplicas) }}
{{- end }}

{{- range $setting, $value := .Values.serverSettings }}
{{- if not (kindIs "invalid" $value) }}
{{- range $system.settings.managed }}
{{- if and (regexMatch . $setting) (kindIs "map" $value) $system.settings.dottedNames }}
{{- fail (printf `serverSettings has the section %s, in which the agent manages settings: name each of yours in full, with dots, which --set needs as \.` $setting) }}
{{- else if regexMatch . $setting }}
{{- fail (printf "serverSettings has %s, which the agent manages: remove it" $setting) }}
{{- end }}
{{- end }}
{{- if and $.Values.metrics $system.settings.managedWithMetrics (regexMatch $system.settings.managedWithMetrics $setting) }}
{{- fail (printf "serverSettings has %s, which the agent manages for the metrics: remove it, or set metrics=false" $setting) }}
{{- end }}
{{- if eq $system.settings.format "properties" }}
{{- if or (kindIs "map" $value) (kindIs "slice" $value) }}
{{- fail (printf `serverSettings.%s must be one value: in --set, write a dot of a setting's name as \. and a comma as \,` $setting) }}
{{- else if regexMatch `[\\\p{Cc}\p{Zl}\p{Zp}]` (toString $value) }}
{{- fail (printf "serverSettings.%s has a backslash, a line break or another control character, which %s cannot hold: remove that" $setting $system.settings.file) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $variable, $_ := .Values.env }}
{{- if hasPrefix "QUORUM_AGENT_" $variable }}
{{- fail (printf "env has %s, which the sidecar would not get: use agent.flags" $variable) }}
{{- end }}
{{- end }}

{{- $address := include "quorum-ensemble.address" . }}
{{- if not (regexMatch `^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$` (regexReplaceAll `\{(name|id|ordinal|cluster|workload|service|namespace)\}` $address "x")) }}
{{- fail (printf "network.address %q gives no host name: use lower-case letters, digits, hyphens, dots and the placeholders of docs/settings.md" $address) }}
{{- end }}
{{- if not (regexMatch `\{(name|id|ordinal)\}` $address) }}
{{- fail (printf "network.address %s is the same for several members: put {name}, {id} or {ordinal} in it" $address) }}
{{- end }}
{{- with .Values.placement }}
{{- if and .clusterAffinity .clusterAffinities }}
{{- fail "placement has both clusterAffinity and clusterAffinities, which Karmada refuses: keep one" }}
{{- end }}
{{- end }}
{{- if and .Values.tls.secretName .Values.tls.extraNames }}
{{- fail "with tls.secretName the chart makes no certificate: put tls.extraNames into your own, and leave them out here" }}
{{- end }}
