package steps

import (
	"cmp"
	"slices"
	"time"
)

// hideOldStatuses takes a status for absent if it is from before a change that its host has already shown. It would
// call a pod ready that the change has since stopped. It returns when the next such status is believed after all.
func (s *situation) hideOldStatuses() (next time.Time) {
	var hidden []string
	for _, h := range s.hosts {
		cluster, deadline := s.seen.Cluster(h.name), cmp.Or(h.regressed, s.timestamp()).Add(statusPatience)
		switch status := cluster.Status; {
		// A new copy of the workload counts from one. A restored hub may know nothing of such a copy.
		case cluster.Suspended || !cluster.hasCopy():
			h.shown, h.regressed = 0, time.Time{}
		case status == nil:
		case status.Generation >= h.shown:
			h.regressed = time.Time{}
		case status.Generation <= 1 || s.isPast(deadline):
			h.shown, h.regressed = 0, time.Time{}
		default:
			h.regressed, hidden, next = cmp.Or(h.regressed, s.timestamp()), append(hidden, h.name), earliest(next, deadline)
		}
	}
	if len(hidden) == 0 {
		return next
	}
	inCluster := s.seen.Cluster
	s.seen.Cluster = func(name string) Cluster {
		cluster := inCluster(name)
		if slices.Contains(hidden, name) {
			cluster.Status = nil
		}
		return cluster
	}
	return next
}
