// Package decide makes every decision of the agent, on plain values and without I/O or a clock.
//
// Placements chooses the placement that a member goes by. Situation.Decide says how its server may start.
// Sidecar.Round says what it reports and, through Ensemble.NextChange, how the leader changes the membership.
package decide

import (
	"fmt"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// Local is what a member knows without asking anyone.
type Local struct {
	state.Contents
	Reading
	Pod, Cluster string
	// Self is nil when the placement does not list this pod.
	Self   *v1alpha1.Member
	Limits Limits
	// AdoptedFrom is as in state.Status.
	AdoptedFrom *v1alpha1.Placement
}

// Limits are what the member's system cannot do. The zero value has none.
type Limits struct {
	NoLearners, CannotHandOver, CannotRecover bool
	MaxVoters                                 int32
}

func (l Limits) allowsVoters(count int) bool { return l.MaxVoters == 0 || count <= int(l.MaxVoters) }

// isFounding reports whether this member has yet to learn that its ensemble has had a quorum.
func (l Local) isFounding() bool {
	return l.Placement != nil && !l.Placement.Bootstrapped && !l.ProvesFounding()
}

// findIn returns this pod's entry in a placement, or nil.
func (l Local) findIn(placement *v1alpha1.Placement) *v1alpha1.Member {
	if placement != nil {
		for _, member := range placement.Members {
			if member.Cluster == l.Cluster && member.Name == l.Pod {
				return &member
			}
		}
	}
	return nil
}

// droppedByOwnCopy reports whether this cluster's copy, though unconfirmed, says that the volume's member is gone.
func (l Local) droppedByOwnCopy() bool {
	pending := l.pending()
	member := l.findIn(pending)
	return pending != nil && (member == nil || !l.Identity.Is(pending.EnsembleID, *member))
}

// ListedIdentity is the identity of the member that the placement lists for this pod.
func (l Local) ListedIdentity() state.Identity {
	return state.Identity{EnsembleID: l.Placement.EnsembleID, ID: l.Self.ID, Since: l.Self.Since, Address: l.Self.Address}
}

// Address is this member's, or empty while nothing tells it.
func (l Local) Address() string {
	if l.Self != nil {
		return l.Self.Address
	}
	return l.Identity.Address
}

// IsAsListed reports whether the volume belongs to the member that the placement lists.
func (l Local) IsAsListed() bool {
	return l.Self != nil && l.Identity.Is(l.Placement.EnsembleID, *l.Self)
}

// Leaving reports whether the placement wants this member removed.
func (l Local) Leaving() bool { return l.Self != nil && l.Self.State == v1alpha1.MemberLeaving }

// ForeignData explains why the volume's data may not be used or replaced, if that is so.
func (l Local) ForeignData() error {
	switch {
	case len(l.Unidentified) > 0:
		return fmt.Errorf("the volume holds %s, which no identity accounts for: run `%s --from FOLDER` "+
			"to keep it as this member's data, or delete the claim and the pod to start empty",
			strings.Join(l.Unidentified, ", "), l.Command("adopt"))
	case l.Used && l.Delivered != nil && l.Delivered.EnsembleID != l.Identity.EnsembleID:
		return fmt.Errorf("the volume holds data of the ensemble %s, but the placement is for %s, as when a workload is re-created: "+
			"run `%s` to keep the data, or delete the claim and the pod to start empty",
			l.Identity.EnsembleID, l.Delivered.EnsembleID, l.Command("adopt"))
	}
	return nil
}
