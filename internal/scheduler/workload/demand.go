package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
)

// RequestsBeyond returns what kube-scheduler counts of a pod's requests and Karmada does not, or nil.
// Karmada takes a native sidecar for an init container that ends, and does not read pod-level resources.
func (t *Template) RequestsBeyond(counted corev1.ResourceList) corev1.ResourceList {
	isSidecar := func(c corev1.Container) bool { return c.RestartPolicy != nil }
	if t.Pod.Spec.Resources == nil && !slices.ContainsFunc(t.Pod.Spec.InitContainers, isSidecar) {
		return nil
	}
	beyond := t.requests()
	for name, quantity := range beyond {
		quantity.Sub(counted[name])
		beyond[name] = quantity
		if quantity.Sign() <= 0 {
			delete(beyond, name)
		}
	}
	return beyond
}

// requests counts as kube-scheduler does, after the API server has let limits stand for the requests that are left out.
func (t *Template) requests() corev1.ResourceList {
	pod := &corev1.Pod{Spec: *t.Pod.Spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			requestLimits(&containers[i].Resources, nil)
		}
	}
	if pod.Spec.Resources != nil {
		requestLimits(pod.Spec.Resources, resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{}))
	}
	return resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
}

// requestLimits requests each limit that has no request, neither here nor elsewhere.
func requestLimits(resources *corev1.ResourceRequirements, elsewhere corev1.ResourceList) {
	if resources.Requests == nil {
		resources.Requests = corev1.ResourceList{}
	}
	for name, limit := range resources.Limits {
		_, requested := resources.Requests[name]
		if _, requestedElsewhere := elsewhere[name]; !requested && !requestedElsewhere {
			resources.Requests[name] = limit
		}
	}
}

// OnePerNode reports whether no two of the pods can share a node, by required anti-affinity or by a host port.
func (t *Template) OnePerNode(namespace string) bool {
	spec := &t.Pod.Spec
	takesHostPort := func(port corev1.ContainerPort) bool { return port.HostPort > 0 || spec.HostNetwork }
	for i := range spec.Containers {
		if slices.ContainsFunc(spec.Containers[i].Ports, takesHostPort) {
			return true
		}
	}
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return false
	}
	terms := spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	return slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool {
		return term.TopologyKey == corev1.LabelHostname && t.isSelectedBy(&term, namespace)
	})
}

// isSelectedBy reports whether one of the pods' own terms surely selects the pods themselves.
func (t *Template) isSelectedBy(term *corev1.PodAffinityTerm, namespace string) bool {
	matches := func(selector *metav1.LabelSelector, set labels.Set) bool {
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		return err == nil && parsed.Matches(set)
	}
	ownByDefault := len(term.Namespaces) == 0 && term.NamespaceSelector == nil
	inNamespace := ownByDefault || slices.Contains(term.Namespaces, namespace) ||
		matches(term.NamespaceSelector, labels.Set{corev1.LabelMetadataName: namespace})
	return inNamespace && len(term.MismatchLabelKeys) == 0 && matches(term.LabelSelector, t.Pod.Labels)
}
