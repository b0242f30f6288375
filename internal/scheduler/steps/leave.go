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
	// went first would be a voter down for as long. probed says that each cluster has the order, and has been asked for a status.
	announcing, probed bool
}

func (l *leave) needsPod() bool { return !l.released || l.announcing }

// removal is the disruption of a member's leaving.
func (s *situation) removal(member *v1alpha1.Member) disruption {
	return disruption{
		stopsReadyVoter: s.health.of(member.ID).mayBeReady,
		members:         []*v1alpha1.Member{member},
		endsVote:        true,
		objection:       s.awaitUnseenRestarts(),
		shortage: func(left, needed int32) string {
			return fmt.Sprintf("removing %s would leave %d ready members, and %d are needed; waiting for more to be ready",
				describe(member), left, needed)
		},
	}
}

// awaitUnseenRestarts waits while the majority rests on counts from before an update, which may since have stopped a pod.
func (s *situation) awaitUnseenRestarts() answer {
	voters := s.health.voters
	for _, h := range s.hosts {
		_, staying := s.countIn(h.name)
		ready := s.health.ofHost(h.name).ready
		// A generation can pass the fence beside counts that are still old.
		if showsRestart := (h.fence == nil || s.report != nil) && ready < staying; !s.mayRestartPods(h) || ready == 0 || showsRestart {
			continue
		}
		if voters.Ready--; !voters.HasMajority() {
			return waitForLastChange(h.name)
		}
	}
	return answer{}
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

// costOfLeavers is what the voters have yet to lose by the leavers that a report reaches.
func (s *situation) costOfLeavers() (cost model.Voters) {
	for _, member := range s.members {
		if member.State == v1alpha1.MemberLeaving && s.health.of(member.ID).answers {
			cost.Count, cost.Ready = cost.Count-1, cost.Ready-1
		}
	}
	return cost
}

// keepNeededLeaver takes back the order to a leaver that still votes, and without which fewer than min-available would be ready.
// The application holds such a removal up only while it would cost the majority, so a lost member's going would set it off.
// After a recovery from the leaver it is the only voter, and its step would hold up every replacement.
// The leaver may have lost its vote since the report, so it goes through the gate as a joiner.
func (s *situation) keepNeededLeaver() {
	isJoining := func(m v1alpha1.Member) bool { return m.State == v1alpha1.MemberJoining }
	staying := s.health.voters.Ready + s.costOfLeavers().Ready
	if staying >= max(1, s.rules.MinAvailable) || slices.ContainsFunc(s.members, isJoining) {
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
	case !l.probed && l.awaitReceipts(s).result == done:
		l.probe(s)
	}
	if l.announcing && l.awaitAnnouncement(s).result == done {
		l.release(s)
	}
}

// release lets the pod go. That of a lost member stays as surplus, since it has a copy of the data until the replacement has one.
func (l *leave) release(s *situation) {
	h := s.host(l.subject(s).Cluster)
	before := s.podsFor(h)
	l.released, l.announcing, l.probed = true, false, false
	mayHaveVoted := !l.withdrawn || s.rules.Gate == v1alpha1.GateReady
	switch freed := before - s.podsFor(h); {
	case (l.lost || !s.seen.Cluster(h.name).Ready) && mayHaveVoted:
		h.surplus += freed
	// The vacant pods below it are those of lost members, whose replacement this may have been.
	case freed > 0 && l.withdrawn:
		h.surplus = freed - 1
	case freed > 0:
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
	case s.rules.Gate == v1alpha1.GateReady:
		return l.awaitSigns(s)
	}
	return answer{}
}

// awaitSigns is for gate Ready, under which nothing says that the member has left.
func (l *leave) awaitSigns(s *situation) answer {
	member := l.subject(s)
	switch receipts := l.awaitReceipts(s); {
	case !s.seen.Recorded || s.podsLinger(s.host(member.Cluster)):
		return s.timed(l.since, waitFor(v1alpha1.ReasonWaitingForPods, "waiting for the pod of "+describe(member)+" to go"))
	// A lost member weighs on the majority until the others have been told. One cluster must not put its replacement off for ever.
	case receipts.result != done && !s.isPast(l.since.Add(s.rules.StepTimeout)):
		return s.timed(l.since, receipts)
	case !l.withdrawn && !s.mayHaveMajorityLeft():
		return s.timed(l.since, waitFor(v1alpha1.ReasonWaitingForPods, "waiting for a majority that can remove "+describe(member)))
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
