// Package quotausage works out what a pod or a claim is charged by a ResourceQuota.
//
// Kubernetes keeps its own evaluators in k8s.io/kubernetes, which cannot be imported.
package quotausage

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/poddefaults"
)

var one = *resource.NewQuantity(1, resource.DecimalSI)

// AddPod adds a pod's charge to usage, and reports whether the quota's scopes cover the pod.
func AddPod(usage corev1.ResourceList, quota *corev1.ResourceQuota, pod *corev1.Pod) bool {
	for _, scope := range scopes(quota) {
		if !podInScope(pod, scope) {
			return false
		}
	}
	var options resourcehelper.PodResourcesOptions
	add(usage, Names(resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options)))
	add(usage, corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one})
	return true
}

// AddClaim adds a claim's charge to usage, if the quota's scopes cover the claim.
func AddClaim(usage corev1.ResourceList, quota *corev1.ResourceQuota, claim *corev1.PersistentVolumeClaim) {
	for _, scope := range scopes(quota) {
		if scope.ScopeName != corev1.ResourceQuotaScopeVolumeAttributesClass ||
			!nameInScope(ptr.Deref(claim.Spec.VolumeAttributesClassName, ""), scope) {
			return
		}
	}
	size := *claim.Spec.Resources.Requests.Storage()
	add(usage, corev1.ResourceList{
		corev1.ResourcePersistentVolumeClaims: one, "count/persistentvolumeclaims": one, corev1.ResourceRequestsStorage: size,
	})
	if class := volumehelper.GetPersistentVolumeClaimClass(claim); class != "" {
		prefix := corev1.ResourceName(class + ".storageclass.storage.k8s.io/")
		add(usage, corev1.ResourceList{prefix + corev1.ResourcePersistentVolumeClaims: one, prefix + corev1.ResourceRequestsStorage: size})
	}
}

// Names files requests and limits under the names that quotas have for them.
func Names(requests, limits corev1.ResourceList) corev1.ResourceList {
	native := func(name corev1.ResourceName) bool {
		return name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	}
	named := corev1.ResourceList{}
	for name, quantity := range requests {
		named[corev1.DefaultResourceRequestsPrefix+name] = quantity
		if native(name) || strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
			named[name] = quantity
		}
	}
	for name, quantity := range limits {
		if native(name) {
			named["limits."+name] = quantity
		}
	}
	return named
}

func add(usage, charge corev1.ResourceList) {
	for name, quantity := range charge {
		sum := usage[name].DeepCopy()
		sum.Add(quantity)
		usage[name] = sum
	}
}

func scopes(quota *corev1.ResourceQuota) []corev1.ScopedResourceSelectorRequirement {
	var all []corev1.ScopedResourceSelectorRequirement
	for _, name := range quota.Spec.Scopes {
		all = append(all, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	if quota.Spec.ScopeSelector != nil {
		all = append(all, quota.Spec.ScopeSelector.MatchExpressions...)
	}
	return all
}

func podInScope(pod *corev1.Pod, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return bestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !bestEffort(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		return nameInScope(pod.Spec.PriorityClassName, scope)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return crossesNamespaces(pod.Spec.Affinity)
	default:
		return false
	}
}

func nameInScope(name string, scope corev1.ScopedResourceSelectorRequirement) bool {
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.Contains(scope.Values, name)
	case corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(scope.Values, name)
	case corev1.ScopeSelectorOpDoesNotExist:
		return name == ""
	default:
		return name != ""
	}
}

func bestEffort(pod *corev1.Pod) bool {
	asks := func(r *corev1.ResourceRequirements) bool {
		return !r.Requests.Cpu().IsZero() || !r.Requests.Memory().IsZero() || !r.Limits.Cpu().IsZero() || !r.Limits.Memory().IsZero()
	}
	if pod.Spec.Resources != nil {
		return !asks(pod.Spec.Resources)
	}
	for container := range poddefaults.Containers(&pod.Spec) {
		if asks(&container.Resources) {
			return false
		}
	}
	return true
}

func crossesNamespaces(affinity *corev1.Affinity) bool {
	if affinity == nil {
		return false
	}
	attract, repel := ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}), ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{})
	terms := slices.Concat(attract.RequiredDuringSchedulingIgnoredDuringExecution, repel.RequiredDuringSchedulingIgnoredDuringExecution)
	preferences := slices.Concat(attract.PreferredDuringSchedulingIgnoredDuringExecution,
		repel.PreferredDuringSchedulingIgnoredDuringExecution)
	for _, preferred := range preferences {
		terms = append(terms, preferred.PodAffinityTerm)
	}
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}
