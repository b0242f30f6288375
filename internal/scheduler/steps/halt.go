package steps

import "time"

// Halt returns the state to store with a hold that comes before any step can be planned, such as for a typo in a setting.
// statuses has each cluster's, if it has one.
func Halt(state State, statuses map[string]*Status, isSuspended func(cluster string) bool, now time.Time) State {
	s := situation{ensemble: decode(state), seen: Observation{Now: now, Cluster: func(name string) Cluster {
		return Cluster{Status: statuses[name], Suspended: isSuspended(name)}
	}}}
	// A pod that is ready only during the hold must still keep the founders from being replaced.
	if !s.bootstrapped && len(s.members) > 0 {
		s.noteLife()
	}
	s.abortUpdates()
	return s.encode()
}

// abortUpdates closes every host. While a workload is held nobody watches the others,
// and an open host would go on restarting members after they had failed.
func (s *situation) abortUpdates() {
	for _, h := range s.hosts {
		if h.update != nil {
			h.update.end(s, abort)
		}
	}
}
