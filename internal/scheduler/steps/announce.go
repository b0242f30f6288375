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
			h.nudges++
			s.setFence(h)
		}
	}
}

func (l *leave) awaitAnnouncement(s *situation) answer {
	if !l.probed {
		return l.awaitReceipts(s)
	}
	mayBeReady := model.Voters{Count: s.countVoters()}
	for _, h := range s.hosts {
		cluster := s.seen.Cluster(h.name)
		if s.mustHear(h) && s.isClosed(h) && (!cluster.Delivered || h.fence != nil) {
			return l.waitToTell(s, h)
		}
		if _, staying := s.countIn(h.name); cluster.Ready && cluster.Status != nil {
			mayBeReady.Ready += min(staying, cluster.Status.Ready)
		}
	}
	// Without a quorum the others cannot have dropped the member, and may need it to get one back.
	if !mayBeReady.HasMajority() {
		return waitFor(v1alpha1.ReasonWaitingForPods, "the pod of "+describe(l.subject(s))+" stays until a majority of the others is ready")
	}
	return answer{}
}
