package mirror

import (
	"encoding/json"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pack"
)

// Override is an OverridePolicy. Of one that is not ours, only its name and version are kept.
type Override struct {
	key types.NamespacedName
	// Binding has no name unless the override has our metadata.
	Binding types.NamespacedName
	version string
	packed  pack.Texts
}

func (p *pools) digestOverride(policy *policyv1alpha1.OverridePolicy) (*Override, error) {
	o := &Override{key: types.NamespacedName{Namespace: p.text(policy.Namespace), Name: policy.Name}, version: policy.ResourceVersion}
	origin, ours := delivery.ReadOrigin(policy)
	if !ours {
		return o, nil
	}
	policy.ManagedFields = nil
	text, err := json.Marshal(policy)
	o.Binding, o.packed = origin.BindingKey(), p.overrides.Pack(string(text))
	return o, err
}

// Key implements Row.
func (o *Override) Key() types.NamespacedName { return o.key }

// Group implements Row.
func (*Override) Group() (none Ungrouped) { return none }

func (o *Override) unpack(into *policyv1alpha1.OverridePolicy) error {
	*into = policyv1alpha1.OverridePolicy{}
	if o.Binding.Name == "" {
		into.Namespace, into.Name, into.ResourceVersion = o.key.Namespace, o.key.Name, o.version
		return nil
	}
	return json.Unmarshal([]byte(o.packed.Unpack()[0]), into)
}

// OverrideOf returns our override for a binding, or nil. A user's copy of it has our metadata under another name, and is still theirs.
func (c *Cache) OverrideOf(binding types.NamespacedName) (*delivery.Override, error) {
	key := types.NamespacedName{Namespace: binding.Namespace, Name: delivery.OverrideName(workloadOf(binding))}
	override := c.Overrides.Get(key)
	if override == nil || override.Binding != binding {
		return nil, nil
	}
	policy := &policyv1alpha1.OverridePolicy{}
	err := override.unpack(policy)
	return delivery.ReadOverride(policy), err
}
