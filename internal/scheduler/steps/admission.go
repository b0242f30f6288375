package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// disruption is what a step takes from the ensemble.
type disruption struct {
	// stopsReadyVoter says that the member to be stopped is a ready voter, or may be.
	stopsReadyVoter bool
	// members are those that the step may stop, one at a time.
	members []*v1alpha1.Member
	// endsVote says that there is one voter fewer afterwards.
	endsVote bool
	// needsNoSpare says that waiting for a spare member would be in vain.
	needsNoSpare bool
	// cures says that only pods which are not ready are replaced, which may be what brings a majority back.
	cures bool
	// meanwhile is what earlier steps may do to the voters while this one lasts.
	meanwhile model.Voters
	// objection is the step's own reason to wait, if it has one.
	objection answer
	// shortage words the wait for a spare member. It may be nil.
	shortage func(left, needed int32) string
}

// admit is the one check that every join, removal, withdrawal, restart and turn passes before it begins.
func (s *situation) admit(d disruption) answer {
	switch voters := s.health.voters; {
	case s.hasAlarm(v1alpha1.AlarmCorrupt) || s.seen.StepsPaused:
		return answer{result: wait}
	case d.cures:
		return answer{}
	case !s.health.hasMajority():
		return answer{result: wait}
	case s.isResting():
		return waitFor(v1alpha1.ReasonWaitingForReport, "waiting for the next heartbeat of an ensemble that was at rest")
	// A member must not act on a list that the recovery copy lacks, or a restored document would forget the step.
	case !s.seen.Recorded:
		return waitFor(v1alpha1.ReasonWaitingForDelivery, "waiting for the peer lists to be written")
	case d.objection.result != done:
		return d.objection
	case s.affords(voters, d):
		return s.awaitLinks(d)
	case d.shortage == nil:
		return answer{result: wait}
	default:
		left := d.remaining(s.afterTurns(voters))
		return waitFor(v1alpha1.ReasonNoSpareMember, d.shortage(left.Ready-1, left.Needed(s.rules.MinAvailable))+s.describeTurns())
	}
}

// awaitLinks waits unless those who remain have a majority that reach each other. Members that reach only the
// leader all look ready, and can elect no other once it has gone.
func (s *situation) awaitLinks(d disruption) answer {
	h := &s.health
	if !d.stopsReadyVoter || int(h.linked) == len(h.answering) {
		return answer{}
	}
	needed := model.Majority(d.remaining(s.afterTurns(h.voters)).Count)
	for _, member := range d.members {
		others := slices.DeleteFunc(slices.Clone(h.answering), func(id int32) bool { return id == member.ID || s.turnOf(id) != nil })
		if linked := h.links.LargestGroup(others); linked < needed {
			return waitFor(v1alpha1.ReasonMembersCutOff, fmt.Sprintf(
				"without %s only %d voters would all reach each other, and %d are needed; check the network between the members: %s",
				describe(member), linked, needed, s.describeBrokenLinks()))
		}
	}
	return answer{}
}

// affords reports whether a disruption leaves an explicit min-available, and a majority of the voters who remain.
func (s *situation) affords(voters model.Voters, d disruption) bool {
	return !d.stopsReadyVoter || d.needsNoSpare && len(s.turns) == 0 || d.remaining(s.afterTurns(voters)).Spare(s.rules.MinAvailable) > 0
}

// remaining is the voters once the member's vote has ended, and before the member has stopped.
func (d disruption) remaining(voters model.Voters) model.Voters {
	if d.endsVote {
		voters.Count--
	}
	return model.Voters{Count: voters.Count + d.meanwhile.Count, Ready: voters.Ready + d.meanwhile.Ready}
}
