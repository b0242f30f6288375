package steps

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// startGrace is how long start-order waits for pods that may need a quorum to be ready.
const startGrace = time.Minute

// startRank orders clusters by start-order. Unlisted ones share the last rank.
func (s *situation) startRank(cluster string) int {
	if rank := slices.Index(s.rules.StartOrder, cluster); rank >= 0 {
		return rank
	}
	return len(s.rules.StartOrder)
}

// awaitStart waits until a founding host may get its first pods.
func (s *situation) awaitStart(starting *host) answer {
	var started int32
	for _, h := range s.hosts {
		members, _ := s.countIn(h.name)
		started += min(s.seen.Dispatched[h.name], members)
	}
	for _, h := range s.hosts {
		members, _ := s.countIn(h.name)
		if members == 0 {
			continue
		}
		// No founder starts until all can, so that a cluster which refuses the peer list is found out while nothing runs.
		if cluster := s.seen.Cluster(h.name); started == 0 && cluster.Ready && !cluster.Suspended && !cluster.Delivered {
			return waitForDelivery(h.name)
		}
		if s.startRank(h.name) >= s.startRank(starting.name) {
			continue
		}
		status := s.freshStatus(h)
		exists := status != nil && status.Replicas >= members
		if exists && status.Ready >= members {
			continue
		}
		waiting := waitFor(v1alpha1.ReasonWaitingForPods,
			fmt.Sprintf("cluster %s starts once the pods in cluster %s are ready", starting.name, h.name))
		if !exists || started >= model.Majority(int32(len(s.members))) && !s.mayNeedAll() {
			return waiting
		}
		waiting.until = h.started.Add(startGrace)
		if !s.isPast(waiting.until) {
			return waiting
		}
	}
	return answer{}
}

// mayNeedAll reports whether a majority may have started, and still need a founder that start-order holds back. The others
// may have lost their quorum, or have gone back to earlier claims, of which only those with data make one.
func (s *situation) mayNeedAll() bool {
	if s.bootstrapped {
		return !s.health.hasMajority()
	}
	return s.ran && s.health.voters.Ready == 0
}
