{{- /* A new tls.crt and tls.key for a Secret, as JSON. The authority is the files named "by" in the Secret's data "of". */}}
{{- define "quorum-ensemble.issue" }}
{{- $addresses := list }}
{{- $names := list }}
{{- range $host := .hosts }}
{{- $filled := list $host }}
{{- if contains "{" $host }}
{{- /* An IP address has no wildcard, so every id that a member can have is listed. */}}
{{- $filled = list }}
{{- range until 254 }}
{{- $filled = append $filled ($host | replace "{ordinal}" (toString .) | replace "{id}" (add1 . | toString)) }}
{{- end }}
{{- end }}
{{- if regexMatch "^[0-9.]+$" (first $filled) }}{{ $addresses = concat $addresses $filled }}{{ else }}{{ $names = concat $names $filled }}{{ end }}
{{- end }}
{{- $authority := buildCustomCert (get .of (print .by ".crt")) (get .of (print .by ".key")) }}
{{- $new := genSignedCertWithKey .subject $addresses $names .days $authority (genPrivateKey "ecdsa") }}
{{- dict "tls.crt" (b64enc $new.Cert) "tls.key" (include "quorum-ensemble.pkcs8" $new.Key | b64enc) | toJson }}
{{- end }}

{{- /*
Java reads only PKCS #8, and Helm writes an ECDSA key only as SEC 1. For the curve P-256 that is always 121 bytes,
and PKCS #8 is the same bytes after a fixed header (RFC 5208, section 5).
*/}}
{{- define "quorum-ensemble.pkcs8" }}
{{- $key := regexReplaceAll `-----.*-----|\s` . "" | b64dec }}
{{- if ne (len $key) 121 }}
{{- fail "this Helm makes ECDSA keys in a form that the chart does not know: set tls.secretName" }}
{{- end }}
{{- $lines := print (b64dec "MIGTAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBHk=") $key | b64enc | wrapWith 64 "\n" }}
{{- printf "-----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----\n" $lines }}
{{- end }}
