{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $name := include "quorum-ensemble.name" . }}
{{- $settings := .Values.settings | default dict -}}
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: {{ $name }}
  {{- include "quorum-ensemble.namespace" . }}
  {{- include "quorum-ensemble.labels" . }}
  annotations:
    {{- if .Values.deletionProtection }}
    helm.sh/resource-policy: keep
    {{- end }}
    {{- if eq (toString $settings.survive) "region" }}
    # Place nothing unless the loss of any one region leaves a majority.
    quorum-scheduler.io/survive: region
    {{- $settings = omit $settings "survive" }}
    {{- end }}
    # A step ends when {{ $system.title }}'s own member list shows it. This also turns on failover and moving back.
    quorum-scheduler.io/gate: Reported
    {{- if eq (toString $settings.drains) "Guarded" }}
    # Members take turns at being evicted, so that drains in several clusters cannot take the quorum.
    quorum-scheduler.io/drains: Guarded
    {{- $settings = omit $settings "drains" }}
    {{- end }}
    {{- if or .Values.network.address (ne .Values.network.type "clusterset") }}
    quorum-scheduler.io/address: {{ include "quorum-ensemble.address" . | toJson }}
    {{- end }}
    {{- range $setting, $value := $settings }}
    {{- if not (kindIs "invalid" $value) }}
    quorum-scheduler.io/{{ $setting }}: {{ include "quorum-ensemble.text" $value | toJson }}
    {{- end }}
    {{- end }}
spec:
  schedulerName: {{ toYaml .Values.schedulerName }}
  {{- $placement := include "quorum-ensemble.placement" . }}
  placement:{{ ternary " {}" (nindent 4 $placement) (eq $placement "{}") }}
  # The StatefulSet is divided. The rest goes whole to every cluster that could hold a member.
  resourceSelectors:
    - {apiVersion: apps/v1, kind: StatefulSet, name: {{ $name }}}
    - {apiVersion: v1, kind: ConfigMap, name: {{ .Release.Name }}-agent}
    - {apiVersion: v1, kind: ConfigMap, name: {{ .Release.Name }}-settings}
    - {apiVersion: v1, kind: Secret, name: {{ include "quorum-ensemble.secretName" . }}}
    - {apiVersion: v1, kind: Service, name: {{ $name }}}
    - {apiVersion: v1, kind: Service, name: {{ .Release.Name }}-client}
    {{- if eq .Values.network.type "clusterset" }}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: {{ $name }}}
    - {apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceExport, name: {{ .Release.Name }}-client}
    {{- end }}
    - {apiVersion: v1, kind: ServiceAccount, name: {{ $name }}}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, name: {{ $name }}}
    - {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, name: {{ $name }}}
