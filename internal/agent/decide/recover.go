package decide

import (
	"errors"
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// SignOfMajority says what in a cluster's two objects shows that a majority lives, if anything. Either may be nil.
func SignOfMajority(delivered *v1alpha1.Placement, report *v1alpha1.MembershipStatus, now time.Time) string {
	switch {
	case report != nil && report.QuorumRead && now.Sub(report.HeartbeatTime.Time) < v1alpha1.ReportLifetime+report.Rest():
		return fmt.Sprintf("this cluster's MembershipReport was written with a quorum %s ago, and counts for %s",
			now.Sub(report.HeartbeatTime.Time).Round(time.Second), v1alpha1.ReportLifetime+report.Rest())
	case delivered != nil && delivered.Phase != "" && delivered.Phase != v1alpha1.PhaseHeld && delivered.Phase != v1alpha1.PhaseStarting:
		return fmt.Sprintf("the placement that the hub last sent here is %s, and without a majority it would be Held", delivered.Phase)
	case delivered != nil && delivered.HeldWithMajority:
		return "the placement that the hub last sent here is Held for another reason, and the hub last counted a majority ready"
	}
	return ""
}

// Recovery is all that the command recover goes by.
type Recovery struct {
	Local
	HasData bool
	// Answers come from every listed member's agent, this pod's included, with their positions.
	Answers state.Answers
	// Former is the last placement that adopted data knew of its old ensemble, or nil.
	Former *v1alpha1.Placement
}

// Check says why the ensemble should not be recovered from this member, if that is so. Force overrides doubts, and no refusal.
func (r Recovery) Check(force bool) error {
	if err := r.refusal(); err != nil || force {
		return err
	}
	if doubts := errors.Join(r.doubts()...); doubts != nil {
		return fmt.Errorf("%w\n--force goes on in spite of all that, and loses whatever only the other members hold", doubts)
	}
	return nil
}

// NewRequest is the word to the supervisor, once Check has passed.
func (r Recovery) NewRequest(now time.Time) state.RecoveryRequest {
	return state.RecoveryRequest{At: now, Holders: r.Holders(r.Answers), Leaving: r.Leaving()}
}

func (r Recovery) refusal() error {
	if r.Limits.CannotRecover {
		return errors.New("this system cannot go on from one member: bring a majority back, or restore a backup with the system's own tools")
	}
	if !r.HasData || !r.IsAsListed() || r.droppedByOwnCopy() {
		return fmt.Errorf("%s has no data as a current member: recover from another", r.Pod)
	}
	own := r.Answers[r.Self.ID]
	if own.Status == nil {
		return fmt.Errorf("this pod's sidecar must run: %w", own.Err)
	}
	for _, member := range r.Placement.Members {
		switch peer := r.Answers[member.ID].Status; {
		case !r.holdsData(peer):
		case peer.Identity.Recovery.Count > r.Identity.Recovery.Count:
			return fmt.Errorf("the ensemble has already been recovered, as %s tells", member.Name)
		case peer.Identity.Recovering && (member.ID != r.Self.ID || r.HasBackup):
			return fmt.Errorf("a recovery has already begun on %s: wait for it, or run `%s --abort`", member.Name, r.Command("recover"))
		case peer.View != nil && !peer.Identity.Recovering:
			return fmt.Errorf("%s has a quorum, so there is nothing to recover", member.Name)
		}
	}
	// Made the only member, an etcd learner would leave no voter, and stop at every start.
	if !r.ProvesFounding() {
		return fmt.Errorf("%s is a learner, or has never been part of a quorum: recover from a member that has voted", r.Pod)
	}
	return r.otherFounding(r.Answers)
}

func (r Recovery) doubts() []error {
	var doubts []error
	doubt := func(format string, args ...any) { doubts = append(doubts, fmt.Errorf(format, args...)) }
	own, members := r.Answers[r.Self.ID], r.Placement.Members
	for _, member := range members {
		switch peer := r.Answers[member.ID].Status; {
		case member.ID == r.Self.ID || !r.holdsData(peer):
		case peer.Position == nil || own.Position == nil:
			doubt("cannot tell whether %s holds more than %s", member.Name, r.Pod)
		case peer.Term > own.Term || peer.Term == own.Term && *peer.Position > *own.Position:
			doubt("%s in %s holds more than %s: recover there", member.Name, member.Cluster, r.Pod)
		}
	}
	if holders := r.Holders(r.Answers); holders >= model.Majority(len(members)) {
		doubt("%d of the %d members answer and have data, so a quorum should return by itself: read their logs", holders, len(members))
	}
	if own.SignOfMajority != "" {
		doubt("a majority may be serving where this pod cannot reach it: %s", own.SignOfMajority)
	}
	if r.Leaving() {
		doubt("%s is leaving, and the ensemble may have gone on without it: recover from another member, if any has data", r.Pod)
	}
	if r.Identity.AwaitsQuorum {
		doubt("this data has had no quorum since it was adopted, and its old ensemble may have gone on without it%s",
			r.newerClaims(r.Former))
	}
	return doubts
}
