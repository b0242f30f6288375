package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

const (
	// maxEpochJump leaves the hub room to go above any epoch that was wrongly confirmed.
	maxEpochJump = 1 << 32
	// alonePatience outlasts a restart of the other clusters' sidecars.
	alonePatience = 10 * time.Second
)

// ToAsk lists the members whose agents a round asks. Those that only this
// cluster's newer copy lists are among them, since their clusters can confirm that copy.
func (l Local) ToAsk() []v1alpha1.Member {
	if l.joinerOnOldClaim() != nil {
		return slices.Clone(l.Delivered.Members)
	}
	members := slices.Clone(l.Placement.Members)
	if pending := l.pending(); pending != nil {
		for _, added := range pending.Members {
			if !slices.ContainsFunc(members, func(m v1alpha1.Member) bool { return m.ID == added.ID || m.Address == added.Address }) {
				members = append(members, added)
			}
		}
	}
	return members
}

// word is one cluster's word for a placement.
type word struct {
	cluster   string
	placement *v1alpha1.Placement
}

func (w word) agrees(other word) bool {
	return w.placement.Epoch == other.placement.Epoch && slices.Equal(w.placement.Members, other.placement.Members)
}

// Learn takes in the answers to ToAsk, and the member's own status, which may be nil.
// It reports whether the placement has moved on, so that the round must begin again with a new Look.
//
// Whoever can edit one cluster's ConfigMap must not be able to remove members. So a placement is confirmed only when
// two clusters hold the same, when a voter has confirmed it, or when no other cluster takes part.
func (p *Placements) Learn(known Local, own *state.Status, answers state.Answers, now time.Time) (movedOn bool) {
	var words []word
	if ownCopy := known.ownCopy(); ownCopy != nil && p.isAlone(known, own, answers, now) {
		p.confirmIfPlausible(ownCopy)
	} else if ownCopy != nil {
		words = append(words, word{known.Cluster, ownCopy})
	}
	ownWords := len(words)
	for _, member := range known.ToAsk() {
		peer := answers[member.ID].Status
		// An edit could list a neighbour's pod a second time, under another name and cluster.
		if peer == nil || peer.EnsembleID != p.ensembleID || peer.Identity.ID != 0 && peer.Identity.ID != member.ID {
			continue
		}
		p.bootstrapped = p.bootstrapped || peer.Bootstrapped
		if p.isOurs(peer.Placement) && peer.Votes() {
			p.confirm(peer.Placement)
		}
		for _, placement := range []*v1alpha1.Placement{peer.Placement, peer.Delivered} {
			if p.isOurs(placement) {
				words = append(words, word{member.Cluster, placement})
			}
		}
	}
	for i, one := range words {
		seconded := slices.ContainsFunc(words[:i], func(other word) bool { return other.cluster != one.cluster && other.agrees(one) })
		// Founders that were replaced must learn it at once, and there is no member yet to remove.
		beforeFounding := i >= ownWords && !p.bootstrapped && !one.placement.Bootstrapped
		if seconded || beforeFounding {
			p.confirmIfPlausible(one.placement)
		}
	}
	newlyConfirmed := p.confirmed != nil && (known.Confirmed == nil || p.confirmed.Epoch > known.Confirmed.Epoch)
	return newlyConfirmed || p.bootstrapped && !known.Placement.Bootstrapped
}

func (p *Placements) confirmIfPlausible(placement *v1alpha1.Placement) {
	if p.confirmed == nil || placement.Epoch-p.confirmed.Epoch <= maxEpochJump {
		p.confirm(placement)
	}
}

// isAlone reports whether this cluster's word must do: it holds every member that
// stays, or it holds a majority of the voters and the members elsewhere are down.
func (p *Placements) isAlone(known Local, own *state.Status, answers state.Answers, now time.Time) bool {
	if p.confirmed == nil {
		return false
	}
	p.othersTookPartAt = cmp.Or(p.othersTookPartAt, now)
	var here, voters []int32
	if own != nil {
		voters = own.View.Voters()
	}
	hasOthers := false
	for _, member := range p.confirmed.Members {
		peer := answers[member.ID].Status
		switch {
		case member.Cluster == known.Cluster:
			here = append(here, member.ID)
		case member.State != v1alpha1.MemberLeaving:
			hasOthers = true
			if peer != nil && peer.InTouch {
				p.othersTookPartAt = now
			}
		}
	}
	if !hasOthers {
		return true
	}
	votersHere := slices.DeleteFunc(here, func(id int32) bool { return !slices.Contains(voters, id) })
	return len(votersHere) >= model.Majority(len(voters)) && now.Sub(p.othersTookPartAt) >= alonePatience
}
