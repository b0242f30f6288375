{{- $connect := .Values.estimators.connect | default dict }}
{{- if and $connect.enabled (eq .Values.installMode "host") (not $connect.secretName) }}
{{- $name := .Values.schedulerName }}
{{- $days := 3650 }}

{{- /* The authority signs nothing else, so that a cluster's certificate opens no estimator that is dialled. It is kept for clusters to come. */}}
{{- $authority := (lookup "v1" "Secret" .Release.Namespace (printf "%s-connect-ca" $name)).data }}
{{- if not $authority }}
{{- $new := genCA (printf "%s-connect" $name) $days }}
{{- $authority = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) }}
{{- end }}
{{- $ca := buildCustomCert (get $authority "tls.crt") (get $authority "tls.key") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}-connect-ca
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "quorum-scheduler.labels" . | nindent 4 }}
data: {{ toJson $authority }}

{{- $wanted := dict (printf "%s-connect-cert" $name) (dict "commonName" "quorum-scheduler" "hosts" $connect.hosts) }}
{{- range $connect.clusters }}
{{- $_ := set $wanted (printf "%s-estimator-%s" $name .) (dict "commonName" (printf "estimator:%s" .) "hosts" list) }}
{{- end }}
{{- range $secret, $subject := $wanted }}
{{- /* An upgrade keeps a certificate while its hosts and its authority are the same. */}}
{{- $hosts := join "," $subject.hosts }}
{{- $old := lookup "v1" "Secret" $.Release.Namespace $secret }}
{{- $data := $old.data | default dict }}
{{- if or (ne (get $data "ca.crt") (get $authority "tls.crt")) (ne (dig "metadata" "annotations" "quorum-scheduler.io/hosts" "" $old) $hosts) }}
{{- $addresses := list }}
{{- $names := list }}
{{- range $subject.hosts }}
{{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $names = append $names . }}{{ end }}
{{- end }}
{{- $cert := genSignedCert $subject.commonName $addresses $names $days $ca }}
{{- $data = dict "ca.crt" (get $authority "tls.crt") "tls.crt" (b64enc $cert.Cert) "tls.key" (b64enc $cert.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "quorum-scheduler.labels" $ | nindent 4 }}
  annotations: {quorum-scheduler.io/hosts: {{ quote $hosts }}}
data: {{ toJson $data }}
{{- end }}
{{- end }}
