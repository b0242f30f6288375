package document

import "github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"

// Pods is what the override sets in one host's pod template. Each value is JSON, or "" to leave that part alone.
type Pods struct {
	Template     string `json:"template,omitempty"`
	AffinityPath string `json:"affinityPath,omitempty"`
	Affinity     string `json:"affinity,omitempty"`
	Spread       string `json:"spread,omitempty"`
}

// PodsIn returns that for a host without a pin.
func (m *Memory) PodsIn(host string) Pods {
	if set := m.Zones.Sets[host]; set.IsEnforced() {
		return Pods{AffinityPath: set.AffinityPath, Affinity: set.Affinity, Spread: set.Spread}
	}
	return Pods{AffinityPath: m.Override.AffinityPath, Affinity: m.Override.Affinity}
}

// PinOf returns what a host's update is confined to, with the template that it may share with other hosts.
func (m *Memory) PinOf(host *steps.Host) (pin Pods, isPinned bool) {
	pin, isPinned = m.Pins[host.Name]
	for i := range m.Hosts {
		if other := &m.Hosts[i]; pin.Template == "" && other.Pinned == host.Pinned {
			pin.Template = m.Pins[other.Name].Template
		}
	}
	return pin, isPinned && host.Pinned != ""
}
