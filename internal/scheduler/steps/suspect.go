package steps

import (
	"slices"
	"time"
)

// A cluster that loses a member while Karmada calls it ready, as when its nodes die, looks as good as before. A rebalance or
// a detour would send a member straight back, to stall there until step-timeout. So the cluster is suspect for a while.

func (s *situation) suspect(cluster string) {
	if !s.seen.Cluster(cluster).Ready {
		return
	}
	s.suspects = slices.DeleteFunc(s.suspects, func(c Cooldown) bool { return c.Cluster == cluster })
	s.suspects = append(s.suspects, Cooldown{Cluster: cluster, Until: s.timestamp().Add(cooldownFactor * s.rules.StepTimeout)})
}

// clearSuspects also drops a cluster that has since been called not ready: its return is then the sign of a cure.
func (s *situation) clearSuspects() {
	s.suspects = slices.DeleteFunc(s.suspects, func(c Cooldown) bool { return s.isPast(c.Until) || !s.seen.Cluster(c.Cluster).Ready })
}

// SuspectUntil says until when no rebalance should add to a cluster, because it lost a member while it was ready. It may be zero.
func (p *Position) SuspectUntil(cluster string) time.Time {
	until, _ := cooldownOf(p.settled.suspects, cluster)
	return until
}
