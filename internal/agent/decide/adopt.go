package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// ErrDeleteClaim is the advice in a refusal of data that the member's ensemble has no use for.
var ErrDeleteClaim = errors.New("delete this pod's claim and the pod")

// ErrLastCopy is the advice in a refusal of retired data, when the claims that should have newer data are empty.
var ErrLastCopy = errors.New("unless you can bring their volumes or a newer backup back, --force takes this data")

// Adoption is all that the command adopt goes by.
type Adoption struct {
	// Local has the volume's contents, and the placement of the ensemble that is to take them.
	Local
	// Answers come from the agents of that placement's members, and carry their placements.
	Answers state.Answers
	// Saved is the placement on the volume, or nil.
	Saved *v1alpha1.Placement
	// OldVoters is the size of the ensemble that a server without an agent belonged to.
	// It is 0 where the data itself holds its servers to their old majority.
	OldVoters int
}

// NewIdentity is what the volume says once it is adopted.
func (a Adoption) NewIdentity() state.Identity {
	identity := a.ListedIdentity()
	identity.Recovery, identity.Adopted, identity.AwaitsQuorum = a.Identity.Recovery, true, true
	identity.Moved = a.Identity.Moved || a.Identity.Address != "" && a.Identity.Address != identity.Address
	return identity
}

// Former is the newest placement of the data's own ensemble that this volume or another member's holds, or nil.
func (a Adoption) Former() *v1alpha1.Placement {
	var newest *v1alpha1.Placement
	consider := func(placement *v1alpha1.Placement) {
		if placement != nil && placement.EnsembleID == a.Identity.EnsembleID && (newest == nil || placement.Epoch > newest.Epoch) {
			newest = placement
		}
	}
	consider(a.Saved)
	consider(a.Placement)
	for peer := range a.Answers.Statuses() {
		consider(peer.Placement)
		consider(peer.AdoptedFrom)
	}
	return newest
}

// Check says why the data should not become this member's, if that is so. Force overrides doubts, and no refusal.
func (a Adoption) Check(force bool) error {
	old := a.Identity
	switch {
	case a.IsAsListed():
		return errors.New("the volume is already this member's")
	case old.ID != 0 && old.ID != a.Self.ID:
		return fmt.Errorf("the data is member %d's, and this pod is member %d", old.ID, a.Self.ID)
	case old.Recovering:
		return errors.New("the data is in mid-recovery, and has forgotten the other members: adopt theirs")
	}
	adopted := a.Local
	adopted.Identity = a.NewIdentity()
	if err := adopted.otherFounding(a.Answers); err != nil {
		return err
	}
	if a.isRetired() && a.Answers.Leader(a.Placement.EnsembleID, a.Answers.LastRecovery(a.Placement.EnsembleID, state.Recovery{})) != nil {
		return fmt.Errorf("the data is that of a retired member, and the ensemble serves without it: %w, and the member joins empty",
			ErrDeleteClaim)
	}
	if force || a.isNeededLeaver() {
		return nil
	}
	if first := a.successorToAdopt(); first != nil {
		return fmt.Errorf("the data is that of a member that was told to leave, and may lack the last writes: "+
			"first adopt %s in cluster %s, with --member, and then repeat this command", first.Name, first.Cluster)
	}
	if a.isRetired() && a.successorsAreEmpty() {
		return fmt.Errorf("the data is that of a retired member, and may lack the last writes%s. Those are empty now: %w",
			a.newerClaims(a.Former()), ErrLastCopy)
	}
	if a.isRetired() {
		return fmt.Errorf("the data is that of a retired member, and lacks every write since it left%s. "+
			"Place the workload where those claims are, and adopt them; --force takes this data instead", a.newerClaims(a.Former()))
	}
	// A write may be held by just a majority of the old voters, so every new majority must include one of them.
	if needed, members := a.OldVoters-model.Majority(a.OldVoters)+1, len(a.Placement.Members); model.Majority(members) < needed {
		return fmt.Errorf("the data is from an ensemble of %d voters, and a majority of these %d members could lack its last writes: "+
			"create the workload with %d replicas, and scale it down once it serves; --force takes the risk", a.OldVoters, members, a.OldVoters)
	}
	return nil
}

// isRetired reports whether anything shows that the data's ensemble went on without it.
func (a Adoption) isRetired() bool {
	old := a.Identity
	if old.ID == 0 {
		return false
	}
	if a.missedARecovery() {
		return true
	}
	former := a.Former()
	return former != nil && !slices.ContainsFunc(former.Members, func(m v1alpha1.Member) bool {
		return old.Is(former.EnsembleID, m) && m.State != v1alpha1.MemberLeaving
	})
}

func (a Adoption) missedARecovery() bool {
	return a.Answers.LastRecovery(a.Identity.EnsembleID, a.Identity.Recovery) != a.Identity.Recovery
}

// isNeededLeaver is true of a member that was only told to leave, beside one that was to stay, has been adopted, and knows no more.
// Those may have no quorum without it, and their own logs keep it from undoing a later write.
func (a Adoption) isNeededLeaver() bool {
	return a.successorOfLeaver(func(peer *state.Status) bool {
		return peer.AdoptedFrom != nil && peer.AdoptedFrom.EnsembleID == a.Identity.EnsembleID
	}) != nil
}

// successorToAdopt returns a member whose adoption would make this one a needed leaver, or nil.
func (a Adoption) successorToAdopt() *v1alpha1.Member {
	return a.successorOfLeaver(func(peer *state.Status) bool {
		return peer.ForeignData && peer.Identity.EnsembleID == a.Identity.EnsembleID
	})
}

// successorOfLeaver returns a member that was to stay, and whose claim fits. It is nil unless this data's member was only told to leave.
func (a Adoption) successorOfLeaver(fits func(*state.Status) bool) *v1alpha1.Member {
	old, former := a.Identity, a.Former()
	isLeaver := func(m v1alpha1.Member) bool { return old.Is(former.EnsembleID, m) && m.State == v1alpha1.MemberLeaving }
	if former == nil || !slices.ContainsFunc(former.Members, isLeaver) || a.missedARecovery() {
		return nil
	}
	for _, member := range a.successors(former) {
		if peer := a.answerFromClaimOf(member); peer != nil && peer.Identity.Recovery == old.Recovery && fits(peer) {
			return &member
		}
	}
	return nil
}

// answerFromClaimOf returns what the pod says that now has a former member's claim, or nil.
func (a Adoption) answerFromClaimOf(old v1alpha1.Member) *state.Status {
	for _, member := range a.Placement.Members {
		if member.Name == old.Name && member.Cluster == old.Cluster {
			return a.Answers[member.ID].Status
		}
	}
	return nil
}

// successorsAreEmpty reports whether each member that the former placement kept has a pod on its claim, which answers that it has no data.
func (a Adoption) successorsAreEmpty() bool {
	successors := a.successors(a.Former())
	return len(successors) > 0 && !slices.ContainsFunc(successors, func(old v1alpha1.Member) bool {
		peer := a.answerFromClaimOf(old)
		return peer == nil || peer.ForeignData || peer.Identity.EnsembleID != ""
	})
}

// successors lists the other members that a former placement kept. That placement may be nil.
func (l Local) successors(former *v1alpha1.Placement) []v1alpha1.Member {
	if former == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(former.Members), func(m v1alpha1.Member) bool {
		return m.State == v1alpha1.MemberLeaving || m.Name == l.Pod && m.Cluster == l.Cluster
	})
}

// newerClaims names the successors, as a sentence to append.
func (l Local) newerClaims(former *v1alpha1.Placement) string {
	var names []string
	for _, member := range l.successors(former) {
		names = append(names, fmt.Sprintf("%s in cluster %s", member.Name, member.Cluster))
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(". As far as this pod knows (epoch %d), the data was last in the claims of %s", former.Epoch, strings.Join(names, ", "))
}
