package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// leave takes a member out, and then its pod. It never aborts: the member may already have lost its vote. See keepNeededLeaver.
type leave struct {
	stepRecord
	// withdrawn marks a member that never became Active.
	withdrawn bool
	// lost marks a member that was down.
	lost bool
	// released is set once the member no longer counts as a voter.
	released bool
	// announcing keeps the pod, under gate Ready, until the order to leave has reached every cluster. A pod that
	// went first would be a voter down for as long. probed says that each cluster has been asked to show that it has the order.
	announcing, probed bool
}

func (l *leave) needsPod() bool { return !l.released || l.announcing }

// removal is the disruption of a member's leaving.
func (s *situation) removal(member *v1alpha1.Member) disruption {
	return disruption{
		stopsReadyVoter: s.health.of(member.ID).mayBeReady,
		members:         []*v1alpha1.Member{member},
		endsVote:        true,
		shortage: func(left, needed int32) string {
			return fmt.Sprintf("removing %s would leave %d ready members, and %d are needed; waiting for more to be ready",
				describe(member), left, needed)
		},
	}
}

func (s *situation) beginLeave(member *v1alpha1.Member) {
	s.dropStep(member.ID)
	step := &leave{
		stepRecord: stepRecord{member: member.ID, epoch: s.epoch, since: s.timestamp()},
		withdrawn:  member.State == v1alpha1.MemberJoining,
		// A pod that never had a node has no data to keep.
		lost: s.health.of(member.ID).down && !s.downSince(member.Cluster).IsZero(),
	}
	if step.lost && !step.withdrawn {
		s.suspect(member.Cluster)
	}
	s.underway = append(s.underway, step)
	member.State = v1alpha1.MemberLeaving
	step.observe(s)
}

// keepNeededLeaver takes back the order to a leaver that still votes, and without which fewer than min-available would be ready.
// The application holds such a removal up only while it would cost the majority, so a lost member's going would set it off.
// After a recovery from the leaver it is the only voter, and its step would hold up every replacement.
// The leaver may have lost its vote since the report, so it goes through the gate as a joiner.
func (s *situation) keepNeededLeaver() {
	isJoining := func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberJoining }
	if s.health.voters.Ready > max(1, s.rules.MinAvailable) || slices.ContainsFunc(s.members, isJoining) {
		return
	}
	for i := range s.members {
		member := &s.members[i]
		if l := s.leaveOf(member.ID); l != nil && !l.withdrawn && !l.released && s.health.of(member.ID).answers {
			s.dropStep(member.ID)
			s.underway = append(s.underway, &join{stepRecord: stepRecord{member: member.ID, epoch: s.epoch, since: s.timestamp()}})
			member.State = v1alpha1.MemberJoining
			return
		}
	}
}

func (l *leave) describe(s *situation) v1alpha1.Step {
	return v1alpha1.Step{Action: v1alpha1.ActionRemove, Cluster: l.subject(s).Cluster}
}

func (l *leave) observe(s *situation) {
	switch {
	case !l.released && s.rules.Gate == v1alpha1.GateReady:
		l.released, l.announcing = true, true
	case !l.released && l.isReported(s) && !s.report.lists(l.member):
		l.release(s)
	}
	switch {
	case !l.announcing:
	// The pod of a lost member stays in any case.
	case l.lost || !s.seen.Cluster(l.subject(s).Cluster).Ready:
		l.release(s)
	case !l.probed && s.epoch == s.storedEpoch && s.seen.Recorded:
		l.probe(s)
	}
	if l.announcing && l.awaitAnnouncement(s).result == done {
		l.release(s)
	}
}

// probe changes the workload in every cluster, after the order was written. A ConfigMap shows nothing of itself
// on the hub, but a status that has passed this change proves that Karmada has since got through to that cluster.
func (l *leave) probe(s *situation) {
	l.probed = true
	for _, h := range s.hosts {
		if s.rules.Rolling && s.mustHear(h) {
			h.nudges++
			s.setFence(h)
		}
	}
}

// mustHear is true of the hosts whose members stay, and can be told of a change.
func (s *situation) mustHear(h *host) bool {
	_, staying := s.countIn(h.name)
	cluster := s.seen.Cluster(h.name)
	return staying > 0 && cluster.Ready && !cluster.Suspended && s.isClosed(h)
}

func (l *leave) awaitAnnouncement(s *situation) answer {
	leaver := describe(l.subject(s))
	if !l.probed {
		return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the peer lists to say that "+leaver+" leaves")
	}
	mayBeReady := model.Voters{Count: s.countVoters()}
	for _, h := range s.hosts {
		cluster := s.seen.Cluster(h.name)
		if s.mustHear(h) && (!cluster.Delivered || h.fence != nil) {
			return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for cluster "+h.name+" to learn that "+leaver+" leaves")
		}
		if _, staying := s.countIn(h.name); cluster.Ready && cluster.Status != nil {
			mayBeReady.Ready += min(staying, cluster.Status.Ready)
		}
	}
	// Without a quorum the others cannot have dropped the member, and may need it to get one back.
	if !mayBeReady.HasMajority() {
		return waitFor(v1alpha1.ReasonWaitingForPods, "the pod of "+leaver+" stays until a majority of the others is ready")
	}
	return answer{}
}

// release lets the pod go. That of a lost member stays as surplus, since it has a copy of the data until the replacement has one.
func (l *leave) release(s *situation) {
	h := s.host(l.subject(s).Cluster)
	before := s.podsFor(h)
	l.released, l.announcing, l.probed = true, false, false
	if (l.lost || !s.seen.Cluster(h.name).Ready) && !l.withdrawn {
		h.surplus += before - s.podsFor(h)
	} else {
		h.surplus = 0
	}
}

func (l *leave) check(s *situation) answer {
	member := l.subject(s)
	switch {
	case !l.released:
		message := "waiting for a report that " + describe(member) + " has left" + s.lastRefusal()
		return s.timed(l.since, waitFor(v1alpha1.ReasonWaitingForReport, message))
	case l.announcing:
		return s.timed(l.since, l.awaitAnnouncement(s))
	// Without reports, the pod's going is the only sign that the member has.
	case s.rules.Gate == v1alpha1.GateReady && (!s.seen.Recorded || s.podsLinger(s.host(member.Cluster))):
		return s.timed(l.since, waitFor(v1alpha1.ReasonWaitingForPods, "waiting for the pod of "+describe(member)+" to go"))
	}
	return answer{}
}

func (l *leave) end(s *situation, _ result) {
	s.members = slices.DeleteFunc(s.members, func(m v1alpha1.Member) bool { return m.ID == l.member })
	s.reused = slices.DeleteFunc(s.reused, func(id int32) bool { return id == l.member })
	s.absences = slices.DeleteFunc(s.absences, func(a Absence) bool { return a.Member == l.member })
	s.dropTurn(l.member)
	s.dropStep(l.member)
}
