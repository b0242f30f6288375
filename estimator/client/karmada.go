package client

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/karmadaapi"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/poddefaults"
)

// askKarmada puts as much of the question as Karmada's estimator understands, and names the rest.
func (q *question) askKarmada(ctx context.Context, conn grpc.ClientConnInterface, cluster string) (Answer, error) {
	pod := &corev1.Pod{Spec: *q.Template.Spec.DeepCopy()}
	poddefaults.Apply(pod)
	unknown := q.unknownToKarmada(&pod.Spec)
	requireNodeName(&pod.Spec)
	requirements, err := karmadaapi.EncodePod(q.Namespace, &pod.Spec, resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	if err != nil {
		return Answer{}, err
	}
	var response karmadaapi.MaxAvailableReplicasResponse
	request := &karmadaapi.MaxAvailableReplicasRequest{Cluster: cluster, Requirements: requirements}
	if err := conn.Invoke(ctx, karmadaapi.MaxAvailableReplicas, request, &response); err != nil {
		return Answer{}, err
	}
	fits := max(response.GetReplicas(), 0)
	if q.Limit > 0 {
		fits = min(fits, q.Limit)
	}
	return Answer{Source: SourceKarmada, Fits: fits, NotModelled: unknown}, nil
}

// requireNodeName restates nodeName as node affinity, for which Karmada's request has a field.
func requireNodeName(spec *corev1.PodSpec) {
	if spec.NodeName == "" {
		return
	}
	own := ptr.Deref(ptr.Deref(spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	anyNode := corev1.NodeSelector{NodeSelectorTerms: make([]corev1.NodeSelectorTerm, 1)}
	required := ptr.Deref(own.RequiredDuringSchedulingIgnoredDuringExecution, anyNode)
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		term.MatchFields = append(term.MatchFields,
			corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeName}})
	}
	spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &required}}
}

func (q *question) unknownToKarmada(spec *corev1.PodSpec) []string {
	var unknown []string
	note := func(present bool, what string) {
		if present {
			unknown = append(unknown, what)
		}
	}
	affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
	note(affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0, "pod affinity")
	note(affinity.PodAntiAffinity != nil && len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0,
		"pod anti-affinity")
	note(slices.ContainsFunc(spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) bool {
		return c.WhenUnsatisfiable != corev1.ScheduleAnyway
	}), "topology spread")
	note(slices.ContainsFunc(slices.Collect(poddefaults.Containers(spec)), func(c *corev1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort > 0 })
	}), "host ports")
	note(len(q.ClaimTemplates) > 0 || slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil || v.Ephemeral != nil
	}), "volumes")
	note(q.Template.Annotations["k8s.v1.cni.cncf.io/networks"] != "", "Multus networks")
	note(len(spec.ResourceClaims) > 0, "resource claims")
	note(spec.RuntimeClassName != nil, "RuntimeClass")
	return unknown
}
