{{- define "quorum-estimator.labels" -}}
app.kubernetes.io/name: quorum-estimator
app.kubernetes.io/part-of: quorum-scheduler
{{- end }}

{{- /* The templates below take (dict "root" $ "cluster" NAME). */}}

{{- define "quorum-estimator.name" -}}
{{- $name := printf "%s-%s" .root.Values.service.prefix .cluster }}
{{- if gt (len $name) 63 }}
{{- fail (printf "the Service name %s is longer than 63 characters: shorten service.prefix" $name) }}
{{- end }}
{{- quote $name }}
{{- end }}

{{- define "quorum-estimator.selector" -}}
app.kubernetes.io/name: quorum-estimator
app.kubernetes.io/instance: {{ include "quorum-estimator.name" . }}
{{- end }}

{{- define "quorum-estimator.container" -}}
{{- $values := .root.Values }}
{{- /* karmada-agent serves its own metrics on 8080. */}}
{{- $metrics := eq $values.installMode "sidecar" | ternary 8081 8080 -}}
- name: quorum-estimator
  image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default .root.Chart.AppVersion) | quote }}
  imagePullPolicy: {{ $values.image.pullPolicy }}
  command: [/quorum-estimator]
  args:
    - --cluster-name={{ .cluster }}
    {{- if eq $values.installMode "host" }}
    - --kubeconfig=/etc/karmada/member/kubeconfig
    {{- end }}
    {{- if $values.connect }}
    - --connect={{ $values.connect }}
    {{- else }}
    - --bind-address=$(POD_IP)
    - --server-port=10352
    {{- end }}
    - --metrics-bind-address=[$(POD_IP)]:{{ $metrics }}
    - --health-probe-bind-address=[$(POD_IP)]:10351
    - --grpc-client-ca-file=/etc/karmada/pki/ca.crt
    - --grpc-auth-cert-file=/etc/karmada/pki/tls.crt
    - --grpc-auth-key-file=/etc/karmada/pki/tls.key
    {{- range $values.extraArgs }}
    - {{ toJson . }}
    {{- end }}
  env:
    - name: POD_IP
      valueFrom: {fieldRef: {fieldPath: status.podIP}}
  ports:
    {{- if not $values.connect }}
    - {name: quorum-grpc, containerPort: 10352}
    {{- end }}
    - {name: quorum-metrics, containerPort: {{ $metrics }}}
  livenessProbe:
    httpGet: {path: /livez, port: 10351}
    periodSeconds: 15
    timeoutSeconds: 5
  readinessProbe:
    httpGet: {path: /readyz, port: 10351}
    periodSeconds: 5
    timeoutSeconds: 5
  resources: {{ toJson $values.resources }}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  terminationMessagePolicy: FallbackToLogsOnError
  volumeMounts:
    - {name: quorum-estimator-cert, mountPath: /etc/karmada/pki, readOnly: true}
    {{- if eq $values.installMode "host" }}
    - {name: member-kubeconfig, mountPath: /etc/karmada/member, readOnly: true}
    {{- end }}
{{- end }}

{{- define "quorum-estimator.volumes" -}}
{{- with .root.Values.tls -}}
- name: quorum-estimator-cert
  secret:
    secretName: {{ .secretName | default "quorum-estimator-cert" | quote }}
    # Only these three: Karmada's Secrets hold its authority's key too.
    items:
      - {key: {{ .ca | quote }}, path: ca.crt}
      - {key: {{ .cert | quote }}, path: tls.crt}
      - {key: {{ .key | quote }}, path: tls.key}
{{- end }}
{{- if eq .root.Values.installMode "host" }}
- name: member-kubeconfig
  secret:
    secretName: {{ .cluster }}-kubeconfig
    items:
      - {key: {{ .cluster }}-kubeconfig, path: kubeconfig}
{{- end }}
{{- end }}
