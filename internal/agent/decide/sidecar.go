package decide

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// ErrUnlisted is the trouble of a pod that the placement does not list.
var ErrUnlisted = errors.New("the placement does not list this pod")

// Sidecar is what a sidecar remembers from one round to the next. The zero value has just started.
//
// A round observes the server, publishes its Status, asks the other agents, and ends with Round.
type Sidecar struct {
	// LearnerTimeout replaces DefaultLearnerTimeout, unless it is zero.
	LearnerTimeout time.Duration
	// Refusal is why the last round changed nothing. The caller sets it when the server refuses a change.
	Refusal error
	// obsolete is the identity of data that a recovery elsewhere has superseded.
	obsolete state.Identity
	// sightings are the last round's own.
	sightings  map[int32]state.Sighting
	absent     absences
	learners   Learners
	leadership leadership
	roundTrips roundTrips
	pace       pace
	// using is the turn that the last round found safe to use.
	using v1alpha1.TurnRequest
}

// Observed is what came of asking the member's own server.
type Observed struct {
	driver.Observation
	// At is when the asking began, and Took how long it lasted.
	At   time.Time
	Took time.Duration
	// Err is why the server takes no part in a quorum.
	Err error
	// Unsaved is why the volume lacks something that must outlast a restart.
	Unsaved error
	// Guard is as it was before the asking began.
	Guard              Guard
	CertificateExpires time.Time
}

// Status is what this member tells the other agents.
func (s *Sidecar) Status(known Local, observed Observed) *state.Status {
	self := &state.Status{
		Identity: known.Identity, ForeignData: known.ForeignData() != nil, ApplicationID: known.ApplicationID,
		Placement: known.Confirmed, Delivered: known.ownCopy(), AdoptedFrom: known.AdoptedFrom,
		Observation: observed.Observation, ObservedAt: observed.At, ReadTook: observed.Took, Trouble: observed.Fault,
		Upkeep: s.upkeep(known, observed),
	}
	if known.Placement != nil {
		self.EnsembleID, self.Bootstrapped = known.Placement.EnsembleID, known.Placement.Bootstrapped || self.View != nil
		self.PreferredLeaders = known.Placement.PreferredLeaders
		if self.View != nil {
			identify(self.View, known.Placement.Members)
		}
	}
	if known.Self != nil {
		// Before its first round a member has heard nobody. An empty list would claim that it reaches all.
		self.Reaches = slices.Sorted(maps.Keys(s.sightings))
		if len(self.Reaches) == 0 {
			self.Reaches = []int32{known.Self.ID}
		}
	}
	if self.Leading {
		self.Relayed = s.sightings
	}
	var unlisted error
	if known.Self == nil {
		unlisted = ErrUnlisted
	}
	obstacle := cmp.Or(known.ForeignData(), known.Fault, known.tooManyFounders())
	trouble := cmp.Or(obstacle, observed.Unsaved, s.Refusal, unlisted, observed.Err, known.Ignored)
	if trouble != nil && self.Trouble == "" {
		self.Trouble = trouble.Error()
	}
	return self
}

// Ready is the answer to the pod's readiness probe.
func (s *Sidecar) Ready(known Local, self *state.Status) bool {
	return known.IsAsListed() && known.Identity != s.obsolete && !known.Identity.Recovering && self.Votes()
}

// Missed lists the members whose agents did not answer the last round. The leader is asked what it knows of them.
func (s *Sidecar) Missed(placement *v1alpha1.Placement) []int32 {
	var ids []int32
	for _, member := range placement.Members {
		if _, heard := s.sightings[member.ID]; !heard {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

// Outcome is what a round leaves the sidecar to do.
type Outcome struct {
	// Report is nil when this member has none to write.
	Report *v1alpha1.MembershipStatus
	// Slot says when a report that has not changed is written again.
	Slot Slot
	// Change is nil unless this member leads, and a change is due and safe.
	Change *Change
	// Successor is set when the change removes the leader, which hands over first if its system can.
	Successor *driver.Server
	// Preferred is the member that should take over as the leader now. It is set only when there is no Change.
	Preferred *driver.Server
	Guard     GuardOrder
}

// Round decides what to report, what to change, and who should lead.
func (s *Sidecar) Round(known Local, seen Ensemble) Outcome {
	outcome := s.keepMembership(known, seen)
	outcome.Guard = s.useTurn(known, seen)
	s.roundTrips.update(seen)
	if report := outcome.Report; report != nil {
		limits := known.Limits
		report.CannotHandOver, report.NoLearners = limits.CannotHandOver, limits.NoLearners
		report.CannotRecover, report.MaxVoters = limits.CannotRecover, limits.MaxVoters
		s.roundTrips.describe(report)
	}
	if known.Limits.CannotHandOver {
		return outcome
	}
	// A copy that has yet to be confirmed is about to bring a change, and so is a turn.
	calm := outcome.Change == nil && s.Refusal == nil && known.Fault == nil && known.pending() == nil && len(known.Placement.Turns) == 0
	outcome.Preferred = s.leadership.next(seen, calm && seen.Self.Leading && s.Ready(known, seen.Self))
	return outcome
}

func (s *Sidecar) keepMembership(known Local, seen Ensemble) Outcome {
	s.Refusal, s.sightings = nil, seen.sightings()
	identity := known.Identity
	if known.Used && seen.Answers.LastRecovery(identity.EnsembleID, identity.Recovery) != identity.Recovery {
		s.obsolete = identity
	}
	if known.Used && identity == s.obsolete || identity.Recovering {
		return Outcome{}
	}
	sightings := seen.withRelayed(s.sightings)
	if seen.Self.Votes() {
		s.absent.update(seen.Placement.Members, sightings, seen.Self.ObservedAt)
		s.learners.update(seen, cmp.Or(s.LearnerTimeout, DefaultLearnerTimeout))
	}
	outcome := Outcome{Report: seen.report(known, sightings, s.absent)}
	outcome.Slot = s.pace.slotOf(known, outcome.Report)
	if known.IsAsListed() && known.Used && !seen.Self.InTouch {
		// The supervisor keeps the server down for this, and only the sidecar can tell the scheduler.
		s.Refusal = known.otherFounding(seen.Answers)
	}
	if !seen.Self.Leading || known.Fault != nil {
		return outcome
	}
	outcome.Change, s.Refusal = seen.NextChange(s.learners)
	switch next := outcome.Change; {
	case next == nil:
	case next.Eviction != "":
		s.learners.noteEviction(next.Server.ID)
	case next.Verb == Remove && seen.isSelf(next.Server):
		if successor, found := seen.successor(next.Server); found {
			outcome.Successor = &successor
		}
	}
	return outcome
}
