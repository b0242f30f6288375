// Package workload reads what the scheduler needs from a workload's manifest and its reflected status.
package workload

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// highestFirstOrdinal leaves room for every block within an int32.
const highestFirstOrdinal = 2_000_000_000

// Template describes a workload's pods.
type Template struct {
	Pod      corev1.PodTemplateSpec
	Selector *metav1.LabelSelector
	// Generation is the workload's on the hub.
	Generation int64
	// ConflictResolution is Karmada's annotation on the workload, if it has a value that Karmada knows.
	ConflictResolution string

	// Needs are the objects that must be in a cluster for the pods to work.
	Needs []Need
	// RetainsReplicas says that a Deployment is labelled to keep each cluster's own count, for an autoscaler there.
	RetainsReplicas bool
	// Indexed says that a Job's pods have completion indexes.
	Indexed bool

	// The rest is a StatefulSet's.
	// PodText is spec.template as JSON, with the fields that Pod does not know, and PodDigest identifies it. Both are "" above maxPodText.
	PodText, PodDigest string
	FirstOrdinal       int32
	ReservesOrdinals   bool
	// Peers are the pods of its own that the template names.
	Peers []Peer
	// RunsAgent says that a container's image or command is that of quorum-agent.
	RunsAgent bool
	Claims    []corev1.PersistentVolumeClaim
	Service   string
	Parallel  bool
	OnDelete  bool
	Partition int32
}

// FromObject reads a StatefulSet, Deployment, ReplicaSet, Job or Pod.
func FromObject(kind settings.Kind, object *unstructured.Unstructured) (*Template, error) {
	if kind == settings.KindPod {
		template := &Template{}
		err := convert(object, &template.Pod)
		template.Needs = template.needs()
		return template, err
	}
	// The other kinds share a StatefulSet's selector and template.
	var set struct {
		Spec appsv1.StatefulSetSpec `json:"spec"`
	}
	if err := convert(object, &set); err != nil {
		return nil, err
	}
	template := &Template{
		Pod: set.Spec.Template, Selector: set.Spec.Selector, Claims: set.Spec.VolumeClaimTemplates, Service: set.Spec.ServiceName,
		Generation: object.GetGeneration(),
		Parallel:   set.Spec.PodManagementPolicy == appsv1.ParallelPodManagement,
		OnDelete:   set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
	}
	switch value := object.GetAnnotations()[workv1alpha2.ResourceConflictResolutionAnnotation]; value {
	case workv1alpha2.ResourceConflictResolutionOverwrite, workv1alpha2.ResourceConflictResolutionAbort:
		template.ConflictResolution = value
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Partition != nil {
		template.Partition = *rolling.Partition
	}
	if ordinals := set.Spec.Ordinals; ordinals != nil {
		template.FirstOrdinal = min(max(0, ordinals.Start), highestFirstOrdinal)
	}
	if kind == settings.KindStatefulSet {
		template.keepPodText(object)
	}
	template.growClaims(object.GetAnnotations())
	template.readDetails(kind, object)
	return template, nil
}

// maxPodText leaves room in the annotations that get a copy of a pinned template.
const maxPodText = 32 << 10

func (t *Template) keepPodText(object *unstructured.Unstructured) {
	pod, found, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template")
	if text, err := json.Marshal(pod); found && err == nil && len(text) <= maxPodText {
		t.PodText, t.PodDigest = string(text), settings.Hash(string(text))
	}
}

func convert[T any](object *unstructured.Unstructured, into *T) error {
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into); err != nil {
		return fmt.Errorf("reading %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

// FromRequirements returns the pod that Karmada's interpreter describes. It is all that is known of a custom resource.
func FromRequirements(requirements *workv1alpha2.ReplicaRequirements) *Template {
	template := &Template{}
	pod := &template.Pod.Spec
	pod.Containers = []corev1.Container{{Name: "replica"}}
	if requirements == nil {
		return template
	}
	pod.Containers[0].Resources.Requests = requirements.ResourceRequest
	pod.PriorityClassName = requirements.PriorityClassName
	if claim := requirements.NodeClaim; claim != nil {
		pod.NodeSelector, pod.Tolerations = claim.NodeSelector, claim.Tolerations
		if claim.HardNodeAffinity != nil {
			pod.Affinity = &corev1.Affinity{
				NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: claim.HardNodeAffinity},
			}
		}
	}
	return template
}

// Mentions reports whether the pods name something anywhere: in a volume, a variable or an argument.
func (t *Template) Mentions(name string) bool {
	// The usual case is spared the encoding, which would show in every decision's time.
	if slices.ContainsFunc(t.Pod.Spec.Volumes, func(v corev1.Volume) bool { return v.ConfigMap != nil && v.ConfigMap.Name == name }) {
		return true
	}
	pod, err := json.Marshal(t.Pod)
	return err == nil && strings.Contains(string(pod), name)
}

// Pinned reports whether the pods can only run on nodes that they name.
func (t *Template) Pinned() bool {
	if t.Pod.Spec.NodeName != "" || t.Pod.Spec.NodeSelector[corev1.LabelHostname] != "" {
		return true
	}
	namesNodes := func(r corev1.NodeSelectorRequirement) bool {
		return r.Operator == corev1.NodeSelectorOpIn && (r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField)
	}
	terms := t.requiredTerms()
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return !isEmpty(term) && !slices.ContainsFunc(term.MatchExpressions, namesNodes) && !slices.ContainsFunc(term.MatchFields, namesNodes)
	})
}

func (t *Template) requiredTerms() []corev1.NodeSelectorTerm {
	affinity := t.Pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}
