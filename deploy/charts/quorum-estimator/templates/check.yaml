{{- $mode := .Values.installMode }}
{{- if and (eq $mode "host") (not .Values.clusters) }}
{{- fail "clusters is empty: name the clusters, as in --set 'clusters={east,west}'" }}
{{- end }}
{{- if has $mode (list "member" "sidecar") }}
{{- with .Values.connect }}
{{- $port := splitList ":" . | last | atoi }}
{{- if or (lt $port 1) (gt $port 65535) }}
{{- fail (printf "connect is %s, but its port must be between 1 and 65535" .) }}
{{- end }}
{{- end }}
{{- if ne (len .Values.clusters) 1 }}
{{- fail (printf "installMode %s needs this one cluster's name in Karmada, as in --set 'clusters={east}'" $mode) }}
{{- end }}
{{- if and .Values.connect (not .Values.tls.secretName) }}
{{- fail "connect needs tls.secretName: a copy of the Secret that the scheduler's chart makes for each of estimators.connect.clusters" }}
{{- else if not .Values.tls.secretName }}
{{- fail (printf "installMode %s needs tls.secretName: a Secret with a certificate for the address at which the scheduler reaches this estimator" $mode) }}
{{- end }}
{{- else if .Values.connect }}
{{- fail (printf "connect is for an estimator inside its cluster: set installMode to member or sidecar, not %s" $mode) }}
{{- end }}
