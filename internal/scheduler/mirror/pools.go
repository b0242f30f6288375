package mirror

import (
	"crypto/sha256"
	"encoding/json"
	"sync"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pack"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// mostPooled bounds each pool. A full one is emptied, which costs one more copy of what was in it.
const mostPooled = 1 << 14

// pool lets equal values share their memory.
type pool[T any] struct {
	mutex sync.Mutex
	// values is by a hash, since a key can be longer than its value.
	values map[[sha256.Size]byte]T
}

func (p *pool[T]) share(text string, value T) T {
	key := sha256.Sum256([]byte(text))
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if shared, found := p.values[key]; found {
		return shared
	}
	if p.values == nil || len(p.values) >= mostPooled {
		p.values = map[[sha256.Size]byte]T{}
	}
	p.values[key] = value
	return value
}

// keyOf is equal for values that have the same JSON. The API's types always have one.
func keyOf[T any](value T) string {
	key, _ := json.Marshal(value)
	return string(key)
}

// pools has what many objects have in common.
type pools struct {
	texts        pool[string]
	commons      pool[*Common]
	placements   pool[*policyv1alpha1.Placement]
	requirements pool[*workv1alpha2.ReplicaRequirements]

	ensembles, workloads, others, overrides, generated pack.Packer
}

func (p *pools) text(text string) string { return p.texts.share(text, text) }

// shareCommon also shares the larger parts, for bindings that differ only in their namespace or their pods' size.
func (p *pools) shareCommon(common *Common, spec *workv1alpha2.ResourceBindingSpec) *Common {
	placement, requirements := keyOf(spec.Placement), keyOf(spec.ReplicaRequirements)
	key := keyOf(common) + placement + requirements
	common.Placement = p.placements.share(placement, spec.Placement)
	common.Requirements = p.requirements.share(requirements, spec.ReplicaRequirements)
	for name, value := range common.Annotations {
		common.Annotations[name] = p.text(value)
	}
	return p.commons.share(key, common)
}

// packerFor keeps apart the bindings that are least alike.
func (p *pools) packerFor(kind settings.Kind) *pack.Packer {
	switch kind {
	case settings.KindStatefulSet:
		return &p.ensembles
	case settings.KindOther:
		return &p.others
	default:
		return &p.workloads
	}
}
