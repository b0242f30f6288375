{{- if not .Values.tls.secretName }}
{{- $name := .Release.Name }}
{{- $days := 3650 }}

{{- /* A release's name has no dot, so these two names are no other release's. Neither Secret leaves the hub. */}}
{{- $authoritiesName := print $name ".authorities" }}
{{- $clientName := print $name ".client" }}

{{- /* A peer bypasses the server's access rules, so clients get an authority of their own. */}}
{{- $authorities := (lookup "v1" "Secret" .Release.Namespace $authoritiesName).data }}
{{- $old := lookup "v1" "Secret" .Release.Namespace $name }}
{{- if not $authorities }}
{{- if or $old (lookup "apps/v1" "StatefulSet" .Release.Namespace $name) }}
{{- fail (printf "%s exists without the Secret %s, and new authorities would cut its members off from each other: restore that Secret, or set tls.secretName" $name $authoritiesName) }}
{{- end }}
{{- $authorities = dict "password" (randAlphaNum 48 | b64enc) "member-key" (randAlphaNum 48 | b64enc) }}
{{- range $file, $purpose := dict "ca" "members" "client-ca" "clients" }}
{{- /* ZooKeeper trusts only one authority of each subject. */}}
{{- $new := genCAWithKey (printf "%s authority %s" $purpose (randAlphaNum 16)) $days (genPrivateKey "ecdsa") }}
{{- $_ := merge $authorities (dict (print $file ".crt") (b64enc $new.Cert) (print $file ".key") (b64enc $new.Key)) }}
{{- end }}
{{- end }}
{{- $trusted := pick $authorities "ca.crt" "client-ca.crt" }}

{{- /* The members' certificate is issued again only to gain a name. It loses none, since members keep their addresses. */}}
{{- $had := dig "metadata" "annotations" "quorum-scheduler.io/hosts" "" $old }}
{{- $hosts := print $had " " (include "quorum-ensemble.hosts" .) | splitList " " | compact | uniq | sortAlpha }}
{{- $members := $old.data | default dict }}
{{- if or (ne $had (join " " $hosts)) (ne (get $members "ca.crt") (get $trusted "ca.crt")) }}
{{- $members = include "quorum-ensemble.issue" (dict "subject" "member" "hosts" $hosts "days" $days "by" "ca" "of" $authorities) | fromJson }}
{{- end }}
{{- $combined := print (get $members "tls.key" | b64dec) (get $members "tls.crt" | b64dec) | b64enc }}
{{- $members = merge (dict "tls-combined.pem" $combined) (pick $authorities "password" "member-key") $trusted (pick $members "tls.crt" "tls.key") }}

{{- $client := (lookup "v1" "Secret" .Release.Namespace $clientName).data | default dict }}
{{- if ne (get $client "ca.crt") (get $trusted "ca.crt") }}
{{- $client = include "quorum-ensemble.issue" (dict "subject" "client" "hosts" list "days" $days "by" "client-ca" "of" $authorities) | fromJson }}
{{- $_ := set $client "ca.crt" (get $trusted "ca.crt") }}
{{- if (include "quorum-ensemble.system" . | fromYaml).connectionString }}
{{- $_ := set $client "password" $authorities.password }}
{{- $_ := set $client "tls-combined.pem" (print (get $client "tls.key" | b64dec) (get $client "tls.crt" | b64dec) | b64enc) }}
{{- end }}
{{- end }}

{{- /* The authorities come first, so that an install which is cut short can be repeated. */}}
{{- range list (list $authoritiesName $authorities) (list $name $members) (list $clientName $client) }}
{{- $secret := first . }}
{{- $data := last . }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ toYaml $secret }}
  {{- include "quorum-ensemble.namespace" $ }}
  {{- include "quorum-ensemble.labels" $ }}
  annotations:
    # The claims outlive an uninstall, and so do the credentials that go with their data.
    helm.sh/resource-policy: keep
    {{- if eq $secret $name }}
    quorum-scheduler.io/hosts: {{ join " " $hosts | toJson }}
    {{- end }}
type: {{ ternary "kubernetes.io/tls" "Opaque" (hasKey $data "tls.crt") }}
data: {{ toJson $data }}
{{- end }}
{{- end }}
