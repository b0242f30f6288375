package decide

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A founding is one history of data. Two can share an ensembleID: a re-created
// workload starts empty if its old volumes come late. ZooKeeper cannot tell them
// apart, and a server of one that wins an election in the other replaces everyone's data.

// founding is the application's id for the data of a member of this ensemble. It is empty before its first quorum.
func (l Local) founding(peer *state.Status) string {
	switch {
	case peer.Identity.EnsembleID != l.Placement.EnsembleID || !peer.Identity.HasServer():
		return ""
	case peer.View != nil:
		return peer.View.ApplicationID
	}
	return peer.ApplicationID
}

// isOwnFounding reports whether this volume's data belongs to the given founding.
// Data of a server without an agent does not name its founding, and belongs with other adopted data.
func (l Local) isOwnFounding(founding string, answers state.Answers) bool {
	if l.ApplicationID != "" || !l.Identity.Adopted {
		return l.ApplicationID == "" || l.ApplicationID == founding
	}
	for peer := range answers.Statuses() {
		if peer.Identity.Adopted && l.founding(peer) == founding {
			return true
		}
	}
	return false
}

// otherFounding names a member beside which this volume's server must not start.
func (l Local) otherFounding(answers state.Answers) error {
	var stranger *v1alpha1.Member
	for _, member := range l.Placement.Members {
		peer := answers[member.ID].Status
		if peer == nil || member.ID == l.Self.ID || l.founding(peer) == "" {
			continue
		}
		switch own := l.isOwnFounding(l.founding(peer), answers); {
		case own && peer.View != nil:
			return nil
		case !own && (peer.View != nil || l.Identity.AwaitsQuorum):
			stranger = &member
		}
	}
	if stranger == nil {
		return nil
	}
	return fmt.Errorf("%s in cluster %s belongs to an ensemble that was founded without this volume's data, and only one of the two "+
		"can be kept. Back up that one, and copy this volume. "+
		"Then %w to join that ensemble, or delete the claims and pods of its members to go on from this data",
		stranger.Name, stranger.Cluster, ErrDeleteClaim)
}

// noOtherFoundingIsPossible reports whether enough members answer that they have not founded, so that any majority includes one of them.
func (l Local) noOtherFoundingIsPossible(answers state.Answers) bool {
	heard := 1
	for _, member := range l.Placement.Members {
		peer := answers[member.ID].Status
		if peer == nil || member.ID == l.Self.ID {
			continue
		}
		hasStarted := peer.Identity.EnsembleID == l.Placement.EnsembleID && peer.Identity.HasServer()
		founding := l.founding(peer)
		if !hasStarted || peer.Identity.Adopted || founding != "" && l.isOwnFounding(founding, answers) {
			heard++
		}
	}
	// Half would do, but for a joiner, whose answer says nothing of the voters.
	if l.Placement.Bootstrapped {
		return heard >= model.Majority(len(l.Placement.Members))
	}
	return 2*heard >= len(l.Placement.Members)
}

// tooManyFounders keeps every server from starting. The scheduler relies on that when it chooses the founders anew.
func (l Local) tooManyFounders() error {
	if l.Placement == nil || l.Placement.Bootstrapped || l.Limits.allowsVoters(len(l.Placement.Members)) {
		return nil
	}
	return fmt.Errorf("the placement has %d founders, and the system allows %d voters: lower the workload's replicas",
		len(l.Placement.Members), l.Limits.MaxVoters)
}
