{{- if has .Values.schedulerName (list "default-scheduler" "karmada-scheduler") }}
{{- fail (printf "schedulerName %s is Karmada's own, and the two would fight over its bindings or its lease: choose another" .Values.schedulerName) }}
{{- end }}
{{- $connect := .Values.estimators.connect | default dict }}
{{- if and $connect.enabled (eq .Values.installMode "host") }}
{{- if gt (len .Values.schedulerName) 55 }}
{{- fail (printf "the Service name %s-connect is longer than 63 characters: shorten schedulerName" .Values.schedulerName) }}
{{- end }}
{{- if and $connect.secretName (or $connect.hosts $connect.clusters) }}
{{- fail "with estimators.connect.secretName the chart makes no certificates: leave out either it, or hosts and clusters" }}
{{- end }}
{{- if not (or $connect.secretName $connect.hosts) }}
{{- fail "estimators.connect.hosts is empty: name the host that the estimators dial, as in --set 'estimators.connect.hosts={hub.example.com}'" }}
{{- end }}
{{- end }}
