package document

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
