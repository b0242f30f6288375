{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $isYAML := eq $system.settings.format "yaml" }}
{{- $separator := ternary ": " "=" $isYAML }}
{{- $own := .Values.serverSettings | default dict }}
{{- $ownNames := include "quorum-ensemble.settingNames" (list "" $own) | splitList " " -}}
# The agent's flags, for the server's container and the sidecar alike.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-agent
  {{- include "quorum-ensemble.metadata" . }}
data:
  QUORUM_AGENT_SYSTEM: {{ .Values.system }}
  QUORUM_AGENT_VOLUME: {{ $system.volume }}
  QUORUM_AGENT_PLACEMENT_DIR: /etc/quorum/placement
  QUORUM_AGENT_TLS_DIR: /etc/quorum/secret
  {{- if has "password" $system.secretKeys }}
  QUORUM_AGENT_PASSWORD_FILE: /etc/quorum/secret/password
  {{- end }}
  {{- if without $system.secretKeys "ca.crt" "tls.crt" "tls.key" "tls-combined.pem" "password" }}
  QUORUM_AGENT_SECRET_DIR: /etc/quorum/secret
  {{- end }}
  QUORUM_AGENT_SETTINGS_FILE: /etc/quorum/settings/{{ $system.settings.file }}
---
# Your own {{ $system.title }} settings. The agent adds those for members, addresses, folders and TLS.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
  {{- include "quorum-ensemble.metadata" . }}
data:
  {{ $system.settings.file }}: |
    {{- range $system.settings.defaults }}
    {{- if not (or (has .name $ownNames) (and .unless (has .unless $ownNames))) }}
    {{- with .why }}
    # {{ . }}
    {{- end }}
    {{ .name }}{{ $separator }}{{ .value }}
    {{- end }}
    {{- end }}
    {{- range $name, $value := $own }}
    {{- if not (kindIs "invalid" $value) }}
    {{ $name }}{{ $separator }}{{ if $isYAML }}{{ toJson $value }}{{ else }}{{ include "quorum-ensemble.text" $value }}{{ end }}
    {{- end }}
    {{- end }}
