package steps

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// endangers asks again whether a restart is affordable, since members may have failed. Those that the
// update has reached count as ready: Kubernetes restarts the next one only when they are.
func (u *update) endangers(s *situation, status *Status) bool {
	_, staying := s.countIn(u.host.name)
	readyHere := s.health.ofHost(u.host.name).ready
	between := model.Voters{
		Count: s.health.voters.Count + s.joinersIn(u.host) + s.unconfirmedLeavers(),
		Ready: s.health.voters.Ready - readyHere + staying - u.missingBelow(s),
	}
	next := disruption{
		stopsReadyVoter: !u.onlyRepairs(s, status) && s.mayHaveReadyVoter(u.host),
		members:         s.membersIn(u.host.name), needsNoSpare: between.Ready >= between.Count,
	}
	linksDown := s.awaitLinks(next).result != done
	if readyHere < staying {
		linksDown = next.stopsReadyVoter && u.isCutOff(s, model.Majority(between.Count))
	}
	return !s.affords(between, next) || linksDown || next.stopsReadyVoter && s.rivalOf(u.host) != nil || s.hasAlarm(v1alpha1.AlarmCorrupt)
}

// mayHaveReadyVoter takes the word of any ready pod: a joiner may have got its vote, and a report may miss a member.
func (s *situation) mayHaveReadyVoter(h *host) bool {
	cluster := s.seen.Cluster(h.name)
	return s.health.ofHost(h.name).ready > 0 || cluster.Ready && cluster.Status != nil && cluster.Status.Ready > 0
}

// unconfirmedLeavers counts those that are no longer taken for voters, and may be until the order has arrived.
func (s *situation) unconfirmedLeavers() (leavers int32) {
	for _, step := range s.underway {
		if l, is := step.(*leave); is && s.rules.Gate == v1alpha1.GateReady && !l.withdrawn {
			leavers++
		}
	}
	return leavers
}

// onlyRepairs reports whether the pods that a cure has yet to replace are still not ready.
func (u *update) onlyRepairs(s *situation, status *Status) bool {
	last := s.seen.Cluster(u.host.name).Status
	switch {
	case u.repairs == 0 || last == nil:
		return u.repairs > 0
	// The partition keeps the template from all the others.
	case u.repairs == 1 && s.report != nil:
		return !s.anyAnswers(u.host, last.Replicas-1, last.Replicas)
	// After a rollback, pods below the stuck one count as updated. So counts cannot say when it has been replaced.
	case u.repairs == 1:
		return last.Ready < last.Replicas && (last.Updated == 0 || !s.isPast(u.since.Add(s.rules.StepTimeout)))
	case status != nil && status.Updated >= u.repairs:
		return false
	}
	lowest := last.Replicas - u.repairs
	return last.Ready <= last.Updated+lowest && !s.anyAnswers(u.host, lowest, last.Replicas-last.Updated)
}

// anyAnswers reports whether a report reaches one of a host's voters, from one position up to before another.
func (s *situation) anyAnswers(h *host, from, end int32) bool {
	return slices.ContainsFunc(s.membersIn(h.name), func(m *v1alpha1.Member) bool {
		return from <= h.position(m) && h.position(m) < end && s.health.of(m.ID).answers
	})
}

// isCutOff reports whether broken links leave too few voters for this host's next restart.
// The links of a member that restarts say nothing, and are taken to be those of its neighbours.
func (u *update) isCutOff(s *situation, needed int32) bool {
	var own, others []int32
	for _, id := range s.health.answering {
		if member := s.member(id); member != nil && member.Cluster == u.host.name {
			own = append(own, id)
		} else {
			others = append(others, id)
		}
	}
	links := s.health.links
	inReach := slices.DeleteFunc(slices.Clone(others), func(other int32) bool {
		return len(own) > 0 && !slices.ContainsFunc(own, func(id int32) bool { return links.Reaches(id, other) && links.Reaches(other, id) })
	})
	_, staying := s.countIn(u.host.name)
	left := staying - 1 - u.missingBelow(s)
	linked := max(links.LargestGroup(others), links.LargestGroup(inReach)+left)
	return linked < min(needed, int32(len(others))+left)
}

// rivalOf returns another host that may restart a ready voter, as when a majority returns in the middle of a cure, or nil.
// Each could afford a restart, and not both.
func (s *situation) rivalOf(own *host) *host {
	for _, h := range s.hosts {
		status := s.seen.Cluster(h.name).Status
		// Its pods may be ready at any moment, and Kubernetes then goes on to the old ones.
		waitsToGoOn := h.update != nil && status != nil && status.Replicas > max(1, status.Updated)
		// A cluster that is out of reach shows no closing, but its restarts do not go on for ever.
		mayBeOpen := h.update != nil || h.mayStillOpen() && (s.seen.Cluster(h.name).Ready || !s.isPast(s.fenceDeadline(h)))
		if h != own && (waitsToGoOn || mayBeOpen && s.mayHaveReadyVoter(h)) {
			return h
		}
	}
	return nil
}

// mayStillOpen is true of a host that has just been closed again, since its opening may arrive first.
func (h *host) mayStillOpen() bool {
	return h.fence != nil && (!h.interrupted.IsZero() || h.fence.Revokes)
}

// mayRestartPods is true of a host that is open, or has yet to show that it was closed again.
func (s *situation) mayRestartPods(h *host) bool {
	return s.seen.Cluster(h.name).Ready && (h.update != nil || h.mayStillOpen())
}

// missingBelow counts the voters that are down below the next pod to restart. Kubernetes does not wait for those.
func (u *update) missingBelow(s *situation) (missing int32) {
	status := s.seen.Cluster(u.host.name).Status
	switch {
	case status == nil:
		return 0
	// Until the update has begun, it accounts for no pod, and the one that is ready may be a joiner's.
	case s.report == nil && (u.host.fence != nil && status.Generation <= u.host.fence.Generation ||
		status.Updated == 0 && status.Current == status.Replicas):
		_, staying := s.countIn(u.host.name)
		return max(0, staying-status.Ready)
	// Then it accounts for one that is not ready, unless as many were down before it.
	case s.report == nil:
		unready := s.unreadyVoters(u.host)
		return max(0, unready-1, min(unready, u.down))
	}
	next := status.Replicas - status.Updated - 1
	for _, member := range slices.Backward(s.stayingIn(u.host.name)) {
		switch position := u.host.position(member); {
		case s.health.of(member.ID).answers:
		case position < next:
			missing++
		// Kubernetes waits for this one, whatever the counts say: a lower pod that is deleted counts as updated too.
		default:
			next = max(next, position-1)
		}
	}
	return missing
}

// unreadyVoters goes by a host's counts alone.
func (s *situation) unreadyVoters(h *host) int32 {
	status := s.seen.Cluster(h.name).Status
	if status == nil {
		return 0
	}
	return max(0, status.Replicas-status.Ready-s.joinersIn(h)-int32(len(s.vacancies(h))))
}
