package mirror

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pack"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Binding is one of either kind. Its fields say which events matter to it, and the rest is packed.
// It lacks what is never read, so it can be patched, and never updated.
type Binding struct {
	name string
	*Common
	Clusters []string
	// Unseen says that no scheduler has answered the last change of its spec.
	Unseen bool
	// packed has the JSON, and then the name and the value of each annotation of ours.
	packed pack.Texts
}

// Common is what bindings share, most of it from their policy. Its fields are exported for the pool to compare.
type Common struct {
	Namespace string
	// Ours says that the binding is for this scheduler to place.
	Ours         bool
	Part         PartOfPolicy
	Priority     int32
	Placement    *policyv1alpha1.Placement
	Requirements *workv1alpha2.ReplicaRequirements
	Labels       map[string]string
	Annotations  map[string]string
}

// PartOfPolicy is either the bindings of a policy that run something, or the rest.
type PartOfPolicy struct {
	Policy    types.NamespacedName
	Workloads bool
}

// readLabels are the labels of a binding that tell who claims it.
var readLabels = []string{
	policyv1alpha1.PropagationPolicyPermanentIDLabel, policyv1alpha1.ClusterPropagationPolicyPermanentIDLabel,
	workv1alpha2.BindingManagedByLabel,
}

func (p *pools) digestBinding(binding *workv1alpha2.ResourceBinding, schedulerName string) (*Binding, error) {
	spec, kind := &binding.Spec, hub.KindOf(binding)
	common := &Common{
		Namespace: binding.Namespace, Ours: hub.IsFor(binding, schedulerName), Priority: spec.SchedulePriorityValue(),
		Part: PartOfPolicy{hub.PolicyKey(binding), kind != settings.KindOther}, Labels: binding.Labels, Annotations: binding.Annotations,
	}
	maps.DeleteFunc(common.Labels, func(key, _ string) bool { return !slices.Contains(readLabels, key) })
	texts := []string{""}
	for key, value := range binding.Annotations {
		if strings.HasPrefix(key, v1alpha1.Group) {
			texts = append(texts, key, value)
			delete(common.Annotations, key)
		}
	}
	b := &Binding{
		name: binding.Name, Common: p.shareCommon(common, spec), Clusters: make([]string, len(spec.Clusters)),
		Unseen: binding.Generation != binding.Status.SchedulerObservedGeneration,
	}
	for i, target := range spec.Clusters {
		b.Clusters[i] = p.text(target.Name)
	}

	rest := workv1alpha2.ResourceBinding{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		UID: binding.UID, ResourceVersion: binding.ResourceVersion, Generation: binding.Generation,
		CreationTimestamp: binding.CreationTimestamp, DeletionTimestamp: binding.DeletionTimestamp,
	}}
	if rest.Spec.Placement, rest.Spec.ReplicaRequirements = nil, nil; spec.SchedulerName == schedulerName {
		rest.Status = binding.Status
	}
	text, err := json.Marshal(&rest)
	texts[0] = string(text)
	b.packed = p.packerFor(kind).Pack(texts...)
	return b, err
}

// Key implements Row.
func (b *Binding) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: b.Namespace, Name: b.name}
}

// Group implements Row. Only our bindings have one.
func (b *Binding) Group() PartOfPolicy {
	if !b.Ours {
		return PartOfPolicy{}
	}
	return b.Part
}

// Unpack makes the binding whole again.
func (b *Binding) Unpack(into *workv1alpha2.ResourceBinding) error {
	texts := b.packed.Unpack()
	*into = workv1alpha2.ResourceBinding{}
	err := json.Unmarshal([]byte(texts[0]), into)
	into.Namespace, into.Name, into.Labels = b.Namespace, b.name, b.Labels
	into.Spec.Placement, into.Spec.ReplicaRequirements = b.Placement, b.Requirements
	into.Annotations = make(map[string]string, len(b.Annotations)+len(texts)/2)
	maps.Copy(into.Annotations, b.Annotations)
	for pair := range slices.Chunk(texts[1:], 2) {
		into.Annotations[pair[0]] = pair[1]
	}
	return err
}

// Bindings has both kinds. A key without a namespace is that of a ClusterResourceBinding.
type Bindings struct {
	Namespaced, ClusterScoped *Table[*Binding, PartOfPolicy]
}

// Get returns nil if there is no such binding.
func (b Bindings) Get(key types.NamespacedName) *Binding {
	if key.Namespace == "" {
		return b.ClusterScoped.Get(key)
	}
	return b.Namespaced.Get(key)
}

// Ours returns all that are for this scheduler.
func (b Bindings) Ours() []*Binding {
	return slices.DeleteFunc(append(b.Namespaced.All(), b.ClusterScoped.All()...), func(binding *Binding) bool { return !binding.Ours })
}

// In returns ours of a policy.
func (b Bindings) In(part PartOfPolicy) []*Binding {
	return append(b.Namespaced.In(part), b.ClusterScoped.In(part)...)
}
