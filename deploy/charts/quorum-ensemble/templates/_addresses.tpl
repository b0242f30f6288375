{{- /* The template of a member's host name. For clusterset it is the scheduler's default. */}}
{{- define "quorum-ensemble.address" }}
{{- $usual := dict
  "karmada" "{name}.{service}.{namespace}.svc.cluster.local"
  "clusterset" "{name}.{cluster}.{service}.{namespace}.svc.clusterset.local" }}
{{- .Values.network.address | default (get $usual .Values.network.type)
  | required "network.type custom needs network.address, as in {name}.{workload}.example.com" }}
{{- end }}

{{- /*
The host name, or the wildcard, that stands for all members of one cluster. A wildcard matches only the first label, so a
{cluster} in a later one stays, to be filled in. An IP address keeps its {id} or {ordinal} too.
*/}}
{{- define "quorum-ensemble.memberHost" }}
{{- $address := include "quorum-ensemble.address" . }}
{{- $host := $address | replace "{workload}" .Release.Name | replace "{service}" .Release.Name | replace "{namespace}" .Release.Namespace }}
{{- $rest := splitList "." $host | rest | join "." }}
{{- if regexMatch `^([0-9.]|\{(cluster|id|ordinal)\})+$` $host }}
{{- $host }}
{{- else if or (not $rest) (regexMatch `\{(name|id|ordinal)\}` $rest) }}
{{- fail (printf "no wildcard covers network.address %s: put {name}, {id} and {ordinal} before its first dot, or set tls.secretName" $address) }}
{{- else }}
{{- printf "*.%s" $rest }}
{{- end }}
{{- end }}

{{- /* The id of each cluster that the chart's certificate must name, by the cluster's name. It is empty if one name serves all. */}}
{{- define "quorum-ensemble.clusters" }}
{{- $ids := dict }}
{{- if and (not .Values.tls.secretName) (contains "{cluster}" (include "quorum-ensemble.address" .)) }}
{{- if contains "{cluster}" (include "quorum-ensemble.memberHost" .) }}
{{- $placement := .Values.placement | default dict }}
{{- range append ($placement.clusterAffinities | default list) ($placement.clusterAffinity | default dict) }}
{{- range .clusterNames }}{{ $_ := set $ids . . }}{{ end }}
{{- end }}
{{- range (lookup "cluster.karmada.io/v1alpha1" "Cluster" "" "").items }}
{{- $_ := set $ids .metadata.name (dig "labels" "quorum-scheduler.io/cluster-id" "" .metadata | default .metadata.name) }}
{{- end }}
{{- if not $ids }}
{{- fail "the certificate must name each cluster, and none is known: install against Karmada's API server, list them in placement.clusterAffinity.clusterNames, or set tls.secretName" }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $ids }}
{{- end }}

{{- /* The policy's placement, kept to the clusters that the certificate names. In another, a new member could never join. */}}
{{- define "quorum-ensemble.placement" }}
{{- $placement := .Values.placement | default dict | deepCopy }}
{{- with include "quorum-ensemble.clusters" . | fromJson | keys | sortAlpha }}
{{- $covered := . }}
{{- if not (or $placement.clusterAffinities $placement.clusterAffinity) }}
{{- $_ := set $placement "clusterAffinity" dict }}
{{- end }}
{{- range $placement.clusterAffinities | default (list $placement.clusterAffinity) }}
{{- $_ := set . "clusterNames" (.clusterNames | default $covered) }}
{{- end }}
{{- end }}
{{- toYaml $placement }}
{{- end }}

{{- /* All that the members' certificate must name, between spaces. */}}
{{- define "quorum-ensemble.hosts" }}
{{- $member := include "quorum-ensemble.memberHost" . }}
{{- $hosts := .Values.tls.extraNames | default list }}
{{- range include "quorum-ensemble.clusters" . | fromJson | values }}
{{- $hosts = append $hosts (replace "{cluster}" . $member) }}
{{- else }}
{{- $hosts = append $hosts $member }}
{{- end }}
{{- range list .Release.Name (print .Release.Name "-client") }}
{{- $service := printf "%s.%s.svc" . $.Release.Namespace }}
{{- $hosts = concat $hosts (list . (print . "." $.Release.Namespace) $service (print $service ".cluster.local") (print $service ".clusterset.local")) }}
{{- end }}
{{- sortAlpha $hosts | join " " }}
{{- end }}
