{{- /* What only the hub shows. A refusal here comes before Helm has changed any object. */}}
{{- $system := include "quorum-ensemble.system" . | fromYaml }}
{{- $name := .Release.Name }}
{{- $namespace := .Release.Namespace }}

{{- /* An API server answers with a list, even an empty one. Under `helm template` there is no answer. */}}
{{- if lookup "apps/v1" "StatefulSet" $namespace "" }}
{{- if not (.Capabilities.APIVersions.Has "policy.karmada.io/v1alpha1/PropagationPolicy") }}
{{- fail "this API server has no PropagationPolicy: name Karmada's own, with --kube-context" }}
{{- end }}
{{- if not (.Capabilities.APIVersions.Has "quorum-scheduler.io/v1alpha1/MembershipReport") }}
{{- fail "the hub has no MembershipReport, so no member could report: apply deploy/crds and start the scheduler, as in docs/install.md" }}
{{- end }}
{{- end }}

{{- with .Values.tls.secretName }}
{{- with lookup "v1" "Secret" $namespace . }}
{{- $secret := . }}
{{- range $system.secretKeys }}
{{- if not (dig "data" . "" $secret) }}
{{- fail (printf "the Secret %s has no %s, which %s needs: add it, as deploy/examples/make-secret.sh does" $secret.metadata.name . $system.title) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- with lookup "apps/v1" "StatefulSet" $namespace $name }}
{{- $running := dig "data" "QUORUM_AGENT_SYSTEM" $.Values.system (lookup "v1" "ConfigMap" $namespace (print $name "-agent")) }}
{{- if ne $running $.Values.system }}
{{- fail (printf "system is %s, and the volumes of %s hold the data of %s: install another release" $.Values.system $name $running) }}
{{- end }}

{{- range .spec.volumeClaimTemplates }}
{{- /* The API server stores 1024Mi as 1Gi, so sizes are compared in bytes. */}}
{{- $size := .spec.resources.requests.storage }}
{{- if ne (include "quorum-ensemble.bytes" $size) (include "quorum-ensemble.bytes" $.Values.storage.size) }}
{{- fail (printf "storage.size is %s, and a StatefulSet's claims cannot be edited: keep it at %s, and run `kubectl quorum grow-volumes %s`" $.Values.storage.size $size $name) }}
{{- end }}
{{- $class := .spec.storageClassName | default "" }}
{{- if ne $class ($.Values.storage.className | default "") }}
{{- fail (printf "storage.className has changed, and a StatefulSet's claims cannot be edited: keep it at %q" $class) }}
{{- end }}
{{- end }}

{{- $was := "custom" }}
{{- if lookup "networking.karmada.io/v1alpha1" "MultiClusterService" $namespace $name }}
{{- $was = "karmada" }}
{{- else if lookup "multicluster.x-k8s.io/v1alpha1" "ServiceExport" $namespace $name }}
{{- $was = "clusterset" }}
{{- end }}
{{- if and (ne $was "custom") (ne $was $.Values.network.type) }}
{{- fail (printf "network.type is %s, and the members of %s keep addresses that need %s: keep that" $.Values.network.type $name $was) }}
{{- end }}
{{- end }}
