package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A member that wants to stop asks for a turn, and carries it out itself. The scheduler cannot take a turn back,
// so it counts the member as stopped until the member has said that it is done.

// turnOf returns nil for a member without a turn.
func (e *ensemble) turnOf(id int32) *v1alpha1.Turn {
	if i := slices.IndexFunc(e.turns, func(t v1alpha1.Turn) bool { return t.Member == id }); i >= 0 {
		return &e.turns[i]
	}
	return nil
}

func (e *ensemble) dropTurn(id int32) {
	e.turns = slices.DeleteFunc(e.turns, func(t v1alpha1.Turn) bool { return t.Member == id })
}

// endTurns needs one report to show both that a ticket is returned and that its member is back. A member
// that only looks ready may have yet to stop.
func (s *situation) endTurns() {
	if s.rules.Gate != v1alpha1.GateReported || s.rules.Replicas == 0 {
		s.turns = nil
	}
	s.turns = slices.DeleteFunc(s.turns, func(turn v1alpha1.Turn) bool {
		member := s.member(turn.Member)
		return member == nil || s.isReturned(turn) && s.conditionOf(member) == ""
	})
}

func (s *situation) isReturned(turn v1alpha1.Turn) bool {
	return s.report != nil && s.report.about(turn.Member) != nil && s.report.about(turn.Member).Returned == turn.Ticket
}

// afterTurns is the voters if every member that has a turn stops.
func (s *situation) afterTurns(voters model.Voters) model.Voters {
	for _, turn := range s.turns {
		if s.health.of(turn.Member).answers {
			voters.Ready--
		} else if s.mayGainVote(turn.Member) {
			voters.Count++
		}
	}
	return voters
}

// mayGainVote is true of a member that the application can promote at any moment.
func (s *situation) mayGainVote(id int32) bool {
	member := s.member(id)
	return member != nil && member.State != v1alpha1.MemberLeaving && s.report != nil && !slices.Contains(s.report.Voters, id)
}

// stop is the disruption of a member's turn.
func (s *situation) stop(member *v1alpha1.Member, purpose v1alpha1.Purpose) disruption {
	d := disruption{
		stopsReadyVoter: s.health.of(member.ID).answers,
		members:         []*v1alpha1.Member{member},
		meanwhile:       s.costOfStepsUnderway(),
		// As for a template: when min-available is all the members, no new certificate could arrive otherwise.
		needsNoSpare: purpose == v1alpha1.PurposeRestart && s.allReady(),
		shortage: func(left, needed int32) string {
			return fmt.Sprintf("stopping %s could leave %d ready members, and %d are needed", describe(member), left, needed)
		},
	}
	if s.mayGainVote(member.ID) {
		d.stopsReadyVoter, d.meanwhile.Count, d.meanwhile.Ready = true, d.meanwhile.Count+1, d.meanwhile.Ready+1
	}
	if d.stopsReadyVoter {
		d.objection = s.awaitOthers(purpose)
	}
	return d
}

// costOfStepsUnderway is the most that the steps which have been admitted can still take from the voters.
func (s *situation) costOfStepsUnderway() model.Voters {
	cost := s.costOfLeavers()
	for _, h := range s.hosts {
		if h.update == nil && !h.mayStillOpen() || s.health.ofHost(h.name).ready == 0 {
			continue
		}
		// Kubernetes goes no lower while the highest pod is not ready, so a stuck one has cost all that the update can.
		members := s.membersIn(h.name)
		if highest := members[len(members)-1].ID; s.health.of(highest).answers || s.turnOf(highest) != nil || s.mayGainVote(highest) {
			cost.Ready--
		}
	}
	return cost
}

// awaitOthers has members stop one at a time, though the ensemble could spare more. A pod that has nowhere to go
// holds up other drains only for a while. A server that new settings have stopped holds up all further restarts.
func (s *situation) awaitOthers(purpose v1alpha1.Purpose) answer {
	for _, turn := range s.turns {
		waiting := waitFor(v1alpha1.ReasonWaitingForReport, "another member has its turn")
		if purpose == v1alpha1.PurposeRestart {
			return waiting
		}
		if waiting.until = turn.Since.Add(turnPatience); !s.isPast(waiting.until) {
			return waiting
		}
	}
	if purpose == v1alpha1.PurposeRestart && (!s.allReady() || len(s.stepsUnderway()) > 0) {
		// Without a reason of its own, so that the phase shows why a member is not ready.
		return answer{result: wait, message: "every member must be ready, with no step under way"}
	}
	return answer{}
}

// describeTurns is the end of a message about a shortage of members, or "".
func (s *situation) describeTurns() string {
	var holders []string
	for _, turn := range s.turns {
		holders = append(holders, describe(s.member(turn.Member)))
	}
	if len(holders) == 0 {
		return ""
	}
	return "; that counts " + model.ListSome(holders, " and ") + " as stopped, until its turn is over"
}
