package steps

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// turnPatience is how long a turn keeps the next one waiting, where the ensemble could spare both members.
const turnPatience = time.Minute

// purposes are in the order in which they are served. A cordoned node can ask for drains without end, so those come last.
var purposes = []v1alpha1.Purpose{v1alpha1.PurposeReplace, v1alpha1.PurposeRestart, v1alpha1.PurposeDrain}

// wish is a member's request for a turn.
type wish struct {
	member *v1alpha1.Member
	v1alpha1.TurnRequest
}

func (w wish) String() string {
	return map[v1alpha1.Purpose]string{
		v1alpha1.PurposeDrain: "the eviction", v1alpha1.PurposeRestart: "the restart", v1alpha1.PurposeReplace: "the replacement",
	}[w.Purpose] + " of " + describe(w.member)
}

// wishes lists those that have no turn, the most pressing first.
func (s *situation) wishes() (wishes []wish) {
	if s.report == nil {
		return nil
	}
	for _, status := range s.report.Members {
		member, turn := s.member(status.ID), s.turnOf(status.ID)
		if member == nil || member.Since != status.Since || turn != nil && !s.isReturned(*turn) {
			continue
		}
		for _, request := range status.Wants {
			if slices.Contains(purposes, request.Purpose) && request.Ticket != "" && request.Ticket != status.Returned {
				wishes = append(wishes, wish{member, request})
			}
		}
	}
	slices.SortFunc(wishes, func(a, b wish) int {
		return cmp.Or(slices.Index(purposes, a.Purpose)-slices.Index(purposes, b.Purpose), cmp.Compare(s.placeInLine(a), s.placeInLine(b)))
	})
	return wishes
}

// placeInLine goes round the members, so that none waits for ever. The leader restarts last, for the sake of one election.
func (s *situation) placeInLine(w wish) int32 {
	const round = v1alpha1.MaxMemberID + 1
	if w.Purpose == v1alpha1.PurposeRestart && w.member.ID == s.report.Leader {
		return round
	}
	return (w.member.ID - s.lastTurn - 1 + round) % round
}

// grantTurn gives at most one member its turn, and says what the others wait for.
func (p *planner) grantTurn() {
	refused, granted := p.awaitSoundConfiguration(), false
	p.findings.note(refused)
	var waits []answer
	for _, w := range p.wishes() {
		if w.Purpose == v1alpha1.PurposeRestart && refused.result != done {
			continue
		}
		p.findings.changes = p.findings.changes || w.Purpose != v1alpha1.PurposeDrain && p.allReady()
		waiting := answer{result: wait}
		if !granted && p.mayBegin() {
			waiting = p.awaitGrant(w)
		}
		p.findings.wakeAt(waiting.until)
		switch {
		case waiting.result == done:
			p.dropTurn(w.member.ID)
			p.turns = append(p.turns, v1alpha1.Turn{Member: w.member.ID, Purpose: w.Purpose, Ticket: w.Ticket, Since: p.timestamp()})
			p.lastTurn, granted = w.member.ID, true
		case w.Purpose == v1alpha1.PurposeDrain && p.seen.StepsPaused:
			p.findings.warn(w.String() + " waits: the steps are paused; run `kubectl quorum resume`")
		case w.Purpose == v1alpha1.PurposeDrain || waiting.reason == "" && waiting.message != "":
			// A node can stay cordoned for weeks, and the ensemble is none the worse for it.
			p.findings.warn(w.String() + " waits: " + cmp.Or(waiting.message, "no member may stop now"))
		case waiting.reason != "":
			waiting.message = w.String() + " waits: " + waiting.message
			waits = append(waits, waiting)
		}
	}
	p.noteTurns()
	for _, waiting := range waits {
		p.findings.note(waiting)
	}
	p.findings.warn(p.warnOfUnguardedPods())
}

func (s *situation) awaitGrant(w wish) answer {
	// A turn cannot be taken back, and one that does not arrive would keep the others from theirs.
	if !s.seen.Cluster(w.member.Cluster).Ready {
		return answer{result: wait, message: "its cluster is not ready"}
	}
	// A member that has returned a turn, and is not back yet, must not stand in its own way.
	others := *s
	others.ensemble = s.clone()
	others.dropTurn(w.member.ID)
	if admitted := others.admit(others.stop(w.member, w.Purpose)); admitted.result != done {
		return admitted
	}
	if w.Purpose == v1alpha1.PurposeRestart && s.rules.Approval == v1alpha1.ApprovalStep {
		return s.awaitApproval("it", w.Ticket)
	}
	return answer{}
}

// noteTurns makes a restart or a replacement a change of the ensemble. A drain shows only once its member is gone.
func (p *planner) noteTurns() {
	for _, turn := range p.turns {
		granted := wish{p.member(turn.Member), turn.Request()}.String()
		waiting := p.timed(turn.Since, waitFor(v1alpha1.ReasonWaitingForReport, "waiting for "+granted+p.lastRefusal()))
		switch {
		case turn.Purpose != v1alpha1.PurposeDrain:
			p.findings.note(waiting)
			p.findings.changes = true
		case waiting.reason == v1alpha1.ReasonStepStalled:
			p.findings.warn(granted + " has not ended, and the member counts as stopped: look at its pod, and at its sidecar's log")
		default:
			p.findings.wakeAt(waiting.until)
		}
	}
}

// awaitSoundConfiguration keeps what one member has refused from costing each of the others a restart.
func (s *situation) awaitSoundConfiguration() answer {
	if s.report == nil {
		return answer{}
	}
	for _, status := range s.report.Members {
		if member := s.member(status.ID); member != nil && status.Refused != "" {
			return waitFor(v1alpha1.ReasonConfigurationRefused, fmt.Sprintf(
				"%s refuses its new configuration, and no member restarts for it; correct it on the hub: %s", describe(member), status.Refused))
		}
	}
	return answer{}
}

func (s *situation) warnOfUnguardedPods() string {
	if !s.rules.GuardsDrains || s.report == nil {
		return ""
	}
	var names []string
	for _, member := range s.members {
		if status := s.report.about(member.ID); s.health.of(member.ID).answers && (status == nil || !status.Guarded) {
			names = append(names, member.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is Guarded, but no report says that a budget guards %s, so a drain can take the quorum; "+
		"upgrade the agents and the MembershipReport CRD, and give the agents the examples' rights",
		v1alpha1.SettingDrains, model.ListSome(names, " and "))
}

// certificateExpiry is the earliest that the report gives, or zero.
func (r *Report) certificateExpiry() (first time.Time) {
	for _, status := range r.Members {
		first = earliest(first, status.CertificateExpires.UTC())
	}
	return first
}
