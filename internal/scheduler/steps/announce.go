package steps

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Under gate Ready nothing says that a member has left. The most that can be known is that
// every cluster has the order, and that the others then had a majority to follow it.

// mustHear is true of the hosts whose members stay, and can be told of a change.
func (s *situation) mustHear(h *host) bool {
	_, staying := s.countIn(h.name)
	cluster := s.seen.Cluster(h.name)
	return staying > 0 && cluster.Ready && !cluster.Suspended
}

// awaitReceipts waits until the order has reached those hosts.
func (l *leave) awaitReceipts(s *situation) answer {
	if s.epoch != s.storedEpoch || !s.seen.Recorded {
		return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the peer lists to say that "+describe(l.subject(s))+" leaves")
	}
	for _, h := range s.hosts {
		if s.mustHear(h) && s.seen.Cluster(h.name).AwaitsReceipt {
			return l.waitToTell(s, h)
		}
	}
	return answer{}
}

func (l *leave) waitToTell(s *situation, h *host) answer {
	return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for cluster "+h.name+" to learn that "+describe(l.subject(s))+" leaves")
}

// probe changes the workload in each of them, so that a status which passes the change is newer than the order.
func (l *leave) probe(s *situation) {
	l.probed = true
	for _, h := range s.hosts {
		if s.rules.Rolling && s.mustHear(h) && s.isClosed(h) {
			s.nudgeAndFence(h)
		}
	}
}

func (l *leave) awaitAnnouncement(s *situation) answer {
	if !l.probed {
		return l.awaitReceipts(s)
	}
	for _, h := range s.hosts {
		if s.mustHear(h) && s.isClosed(h) && (!s.seen.Cluster(h.name).Delivered || h.fence != nil) {
			return l.waitToTell(s, h)
		}
	}
	// Without a quorum the others cannot have dropped the member, and may need it to get one back.
	if !s.mayHaveMajorityLeft() {
		return waitFor(v1alpha1.ReasonWaitingForPods, "the pod of "+describe(l.subject(s))+" stays until a majority of the others is ready")
	}
	return answer{}
}

// mayHaveMajorityLeft errs high: it takes each cluster's ready pods for those of the members who stay.
func (s *situation) mayHaveMajorityLeft() bool {
	voters := model.Voters{Count: s.countVoters()}
	for _, h := range s.hosts {
		if cluster := s.seen.Cluster(h.name); cluster.Ready && cluster.Status != nil {
			_, staying := s.countIn(h.name)
			voters.Ready += min(staying, cluster.Status.Ready)
		}
	}
	return voters.HasMajority()
}
