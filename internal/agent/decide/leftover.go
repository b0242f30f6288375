package decide

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// A re-created workload can give a new member the claim of one that retired before the deletion.
// Were that data refused like any other ensemble's, a failover would wait for a person.

// joinerOnOldClaim is this pod's entry in the delivered placement, if it is to join an ensemble other than that of its data.
func (l Local) joinerOnOldClaim() *v1alpha1.Member {
	if l.Delivered == nil || !l.Used || l.Delivered.EnsembleID == l.Identity.EnsembleID {
		return nil
	}
	if member := l.findIn(l.Delivered); member != nil && member.State == v1alpha1.MemberJoining {
		return member
	}
	return nil
}

// supersedeLeftover sets the data aside on proof that the ensemble to be joined has gone on from the same founding.
// Data that has never been part of a quorum names no founding, and holds nothing of its own.
func (s Situation) supersedeLeftover() (_ Decision, proven bool) {
	joiner := s.joinerOnOldClaim()
	if joiner == nil {
		return Decision{}, false
	}
	heir := s.Delivered.EnsembleID
	recovery := s.Answers.LastRecovery(heir, state.Recovery{})
	if leader := s.Answers.Leader(heir, recovery); leader == nil || s.ProvesFounding() && leader.View.ApplicationID != s.ApplicationID {
		return Decision{}, false
	}
	return Decision{
		Action: AskToJoin,
		Why:    fmt.Sprintf("asking to join: the data is that of member %d, from before the workload was re-created", s.Identity.ID),
		Identity: state.Identity{
			EnsembleID: heir, ID: joiner.ID, Since: joiner.Since, Address: joiner.Address, Recovery: recovery, Waiting: true,
		},
	}, true
}
