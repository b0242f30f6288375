package controller

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// mostPooled bounds each pool. A full one is emptied, which costs one more copy of what was in it.
const mostPooled = 1 << 14

// pool lets equal values share their memory.
type pool[T any] struct {
	mutex  sync.Mutex
	values map[string]T
}

func (p *pool[T]) share(key string, value T) T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if shared, found := p.values[key]; found {
		return shared
	}
	if p.values == nil || len(p.values) >= mostPooled {
		p.values = map[string]T{}
	}
	p.values[key] = value
	return value
}

// shareEqual shares a value with those that have the same JSON.
func shareEqual[T any](p *pool[T], value T) T {
	key, err := json.Marshal(value)
	if err != nil {
		return value
	}
	return p.share(string(key), value)
}

// pools has what many cached objects have in common. Most of it is the same under one policy.
type pools struct {
	texts        pool[string]
	labels       pool[map[string]string]
	placements   pool[*policyv1alpha1.Placement]
	requirements pool[*workv1alpha2.ReplicaRequirements]
}

func (p *pools) text(text string) string { return p.texts.share(text, text) }

func (p *pools) shareTexts(texts ...*string) {
	for _, text := range texts {
		*text = p.text(*text)
	}
}

// readLabels are the labels of a binding that tell who claims it.
var readLabels = []string{
	policyv1alpha1.PropagationPolicyPermanentIDLabel, policyv1alpha1.ClusterPropagationPolicyPermanentIDLabel,
	workv1alpha2.BindingManagedByLabel,
}

// compactBindings returns the cache's transform, which drops what is never read. So a cached binding can be patched, and never updated.
func (p *pools) compactBindings(schedulerName string) func(any) (any, error) {
	return func(object any) (any, error) {
		if object, is := object.(client.Object); is {
			p.compact(hub.AsBinding(object), schedulerName)
		}
		return object, nil
	}
}

func (p *pools) compact(binding *workv1alpha2.ResourceBinding, schedulerName string) {
	binding.ManagedFields, binding.OwnerReferences, binding.Finalizers = nil, nil, nil
	// A binding can come here twice, and then has labels that others read.
	labels := maps.Clone(binding.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return !slices.Contains(readLabels, key) })
	binding.Labels = shareEqual(&p.labels, labels)
	annotations := make(map[string]string, len(binding.Annotations))
	for key, value := range binding.Annotations {
		// Ours differ from one binding to the next.
		if !strings.HasPrefix(key, v1alpha1.Group) {
			value = p.text(value)
		}
		annotations[p.text(key)] = value
	}
	binding.Annotations = annotations

	spec, status := &binding.Spec, &binding.Status
	spec.Placement, spec.ReplicaRequirements = shareEqual(&p.placements, spec.Placement), shareEqual(&p.requirements, spec.ReplicaRequirements)
	p.shareTexts(&binding.APIVersion, &binding.Kind, &binding.Namespace, &spec.SchedulerName,
		&spec.Resource.APIVersion, &spec.Resource.Kind, &spec.Resource.Namespace)
	for i := range spec.Clusters {
		p.shareTexts(&spec.Clusters[i].Name)
	}
	if spec.SchedulerName != schedulerName {
		*status = workv1alpha2.ResourceBindingStatus{}
	}
	for i := range status.Conditions {
		c := &status.Conditions[i]
		p.shareTexts(&c.Type, &c.Reason, &c.Message)
	}
	for i := range status.AggregatedStatus {
		p.shareTexts(&status.AggregatedStatus[i].ClusterName)
	}
}
