package reconciler

import (
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// memory is what the reconciler knows beyond the store. A restart loses it.
type memory struct {
	mutex    sync.Mutex
	bindings map[types.NamespacedName]*remembered
	// wantingRoom has those whose summaries say so, since every heartbeat of every cluster asks for them.
	wantingRoom sets.Set[types.NamespacedName]
	// polling has those whose summaries say that.
	polling sets.Set[types.NamespacedName]
}

type remembered struct {
	summary Summary
	// superseded has the resourceVersions that our last writes replaced.
	superseded []string
	// heartbeats is by cluster. firstLook is when this process first read the binding's reports.
	heartbeats map[string]*heartbeat
	firstLook  time.Time
	// retries has the Works that Karmada is asked to try again.
	retries map[types.NamespacedName]retry
}

// edit changes what is remembered of a binding, under the lock.
func (m *memory) edit(key types.NamespacedName, change func(*remembered)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.bindings[key] == nil {
		// Until there is a summary, no event may be passed over.
		m.bindings[key] = &remembered{summary: Summary{Delivering: true}}
	}
	change(m.bindings[key])
}

func (m *memory) setSummary(key types.NamespacedName, summary Summary) {
	m.edit(key, func(binding *remembered) {
		binding.summary = summary
		include(m.wantingRoom, key, summary.WantsRoom)
		include(m.polling, key, summary.Polling)
	})
}

func include(set sets.Set[types.NamespacedName], key types.NamespacedName, belongs bool) {
	if belongs {
		set.Insert(key)
	} else {
		set.Delete(key)
	}
}

func (m *memory) setBehind(key types.NamespacedName, behind bool) (was bool) {
	m.edit(key, func(binding *remembered) { was, binding.summary.Behind = binding.summary.Behind, behind })
	return was
}

func (m *memory) count() (all, polling int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.bindings), len(m.polling)
}

// supersede notes that a write of ours has replaced the version that was read.
func (m *memory) supersede(read, stored *Binding) {
	if read.ResourceVersion == stored.ResourceVersion {
		return
	}
	m.edit(keyOf(read), func(binding *remembered) {
		// A decision makes two writes at most, so the version before this one is the only other that a cache can still have.
		previous := binding.superseded[max(0, len(binding.superseded)-1):]
		binding.superseded = append(slices.Clone(previous), read.ResourceVersion)
	})
}

func (m *memory) isSuperseded(key types.NamespacedName, resourceVersion string) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	binding := m.bindings[key]
	return binding != nil && slices.Contains(binding.superseded, resourceVersion)
}

func (m *memory) forget(key types.NamespacedName) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	delete(m.bindings, key)
	m.wantingRoom.Delete(key)
	m.polling.Delete(key)
}
