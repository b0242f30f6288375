{{- /* A container's resources, from a list of the user's and the default ones. */}}
{{- define "quorum-ensemble.resources" }}
          resources:
            {{- first . | default (last .) | toYaml | nindent 12 }}
{{- end }}

{{- /* Entries of a container's env, from a map. Kubernetes would expand $(NAME) in a value, and reads $$ as $. */}}
{{- define "quorum-ensemble.variables" }}
{{- range $name, $value := . }}
{{- if not (kindIs "invalid" $value) }}
            - {name: {{ toYaml $name }}, value: {{ include "quorum-ensemble.text" $value | replace "$" "$$" | toJson }}}
{{- end }}
{{- end }}
{{- end }}
