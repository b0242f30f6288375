{{- /* The system's file, to be read with fromYaml. */}}
{{- define "quorum-ensemble.system" }}
{{- $known := list }}
{{- range $path, $_ := .Files.Glob "systems/*.yaml" }}
{{- $known = append $known (base $path | trimSuffix ".yaml") }}
{{- end }}
{{- if not (has .Values.system $known) }}
{{- fail (printf "system is %q: choose one of %s, as in --set system=%s" .Values.system (join ", " $known) (first $known)) }}
{{- end }}
{{- .Files.Get (printf "systems/%s.yaml" .Values.system) }}
{{- end }}

{{- /* The release's name as YAML, in which a name such as "no" needs quotes. */}}
{{- define "quorum-ensemble.name" }}
{{- toYaml .Release.Name }}
{{- end }}

{{- /* The name of what has no namespace. With "-in-" alone, "a-in-b" in "c" would meet "a" in "b-in-c". */}}
{{- define "quorum-ensemble.clusterWideName" }}
{{- .Release.Name }}{{ ternary ".in." "-in-" (regexMatch "-in(-|$)" .Release.Name) }}{{ .Release.Namespace }}
{{- end }}

{{- define "quorum-ensemble.secretName" }}
{{- .Values.tls.secretName | default .Release.Name | toYaml }}
{{- end }}

{{- /*
An object's metadata after its name. A protected object is also kept by Helm: if the hub refused an uninstall, the release
would be left half uninstalled, and could no longer be upgraded.
*/}}
{{- define "quorum-ensemble.metadata" }}
{{- include "quorum-ensemble.namespace" . }}
{{- include "quorum-ensemble.protection" . }}
{{- end }}

{{- define "quorum-ensemble.namespace" }}
{{- if ne .Release.Namespace "default" }}
  namespace: {{ toYaml .Release.Namespace }}
{{- end }}
{{- end }}

{{- define "quorum-ensemble.protection" }}
{{- include "quorum-ensemble.labels" . }}
{{- if .Values.deletionProtection }}
  annotations: {helm.sh/resource-policy: keep}
{{- end }}
{{- end }}

{{- define "quorum-ensemble.labels" }}
{{- if .Values.deletionProtection }}
  labels: {resourcetemplate.karmada.io/deletion-protected: Always}
{{- end }}
{{- end }}

{{- /* A value as plain text. toString would print a large number from a values file as 8.589934592e+09. */}}
{{- define "quorum-ensemble.text" }}
{{- if kindIs "string" . }}{{ . }}{{ else if kindIs "slice" . }}{{ join ", " . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}

{{- /* The dotted names of all that a section sets, each after a prefix and before a space. */}}
{{- define "quorum-ensemble.settingNames" }}
{{- $prefix := first . }}
{{- range $name, $value := last . }}
{{- if not (kindIs "invalid" $value) }}{{ print $prefix $name " " }}{{ end }}
{{- if kindIs "map" $value }}{{ include "quorum-ensemble.settingNames" (list (print $prefix $name ".") $value) }}{{ end }}
{{- end }}
{{- end }}

{{- /* The bytes in a size such as 8Gi. */}}
{{- define "quorum-ensemble.bytes" }}
{{- $units := dict "" 1 "k" 1e3 "M" 1e6 "G" 1e9 "T" 1e12 "P" 1e15 "Ki" 0x1p10 "Mi" 0x1p20 "Gi" 0x1p30 "Ti" 0x1p40 "Pi" 0x1p50 }}
{{- mulf (regexFind "^[0-9.]+" .) (get $units (regexFind "[A-Za-z]*$" .)) | int64 }}
{{- end }}
