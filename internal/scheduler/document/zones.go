package document

// Zones is what is remembered of the zones inside a workload's clusters.
type Zones struct {
	// Counted is set from the first decision that looked inside clusters. It stays set.
	Counted bool `json:"counted,omitempty"`
	// Sets is by cluster.
	Sets map[string]ZoneSet `json:"sets,omitempty"`
}

// ZoneSet is the zones that one cluster's pods keep to.
type ZoneSet struct {
	Zones []string `json:"zones"`
	// Block is that of the host which has the set. A cluster that joins again has another, and other volumes.
	Block int32 `json:"block,omitempty"`
	// Crowd is the most pods that one of them may hold.
	Crowd int32 `json:"crowd,omitempty"`
	// Affinity is the JSON value to put at AffinityPath, in place of the Override's. Spread is the pods' spread constraints, or ""
	// to leave them alone. All are "" where the pods' own rules are only credited.
	AffinityPath string `json:"affinityPath,omitempty"`
	Affinity     string `json:"affinity,omitempty"`
	Spread       string `json:"spread,omitempty"`
}

// IsEnforced reports whether the set is written into the pods. Its zones then never change, since any may hold a volume.
func (s ZoneSet) IsEnforced() bool { return s.AffinityPath != "" }
