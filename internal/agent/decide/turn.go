package decide

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// A member stops only with two keys: the scheduler's turn, and its own sight of the others.
// The first keeps two members from stopping at once. The second holds while the hub is down, or a ConfigMap is edited.

// turn is this member's, in its cluster's copy. That copy is the first to show a turn, which has no epoch to be confirmed by.
func (l Local) turn() v1alpha1.Turn {
	if own := l.ownCopy(); own != nil && l.findIn(own) != nil {
		return own.TurnOf(l.findIn(own).ID)
	}
	return v1alpha1.Turn{}
}

// wishes lists the requests that the member would act on.
func (l Local) wishes(guard Guard) (wishes []v1alpha1.TurnRequest) {
	for _, wish := range []v1alpha1.TurnRequest{
		{Purpose: v1alpha1.PurposeReplace, Ticket: l.Replacement.Ticket},
		{Purpose: v1alpha1.PurposeRestart, Ticket: l.Run.RestartTicket},
		{Purpose: v1alpha1.PurposeDrain, Ticket: guard.Ticket},
	} {
		if wish.Ticket != "" {
			wishes = append(wishes, wish)
		}
	}
	return wishes
}

// upkeep needs the volume and the guard to have been read before the server was observed. Then
// a ticket is returned only beside an observation that shows what was done with it.
func (s *Sidecar) upkeep(known Local, observed Observed) state.Upkeep {
	guard := observed.Guard
	upkeep := state.Upkeep{
		Wants: known.wishes(guard), Guarded: guard.Works, Warnings: guard.Warnings,
		Refused: known.Run.Refused, Loaded: known.Run.Loaded, CertificateExpires: observed.CertificateExpires,
	}
	if inUse := known.Run.CertificateExpires; !inUse.IsZero() && inUse.Before(upkeep.CertificateExpires) {
		upkeep.CertificateExpires = inUse
	}
	switch turn := known.turn().Request(); {
	case slices.Contains(upkeep.Wants, turn):
		if turn == s.using {
			upkeep.Using = turn
		}
	case turn.Purpose != v1alpha1.PurposeDrain || guard.Shut:
		upkeep.Returned = turn.Ticket
	}
	if warning := warnOfExpiry(upkeep.CertificateExpires, observed.At); warning != "" {
		upkeep.Warnings = append(slices.Clip(upkeep.Warnings), warning)
	}
	return upkeep
}

// expiryNotice is how long before a certificate's end the report warns of it.
const expiryNotice = 30 * 24 * time.Hour

func warnOfExpiry(expires, now time.Time) string {
	if expires.IsZero() || expires.Sub(now) > expiryNotice {
		return ""
	}
	return "the certificate is valid only until " + expires.UTC().Format(time.RFC3339) +
		": renew the Secret on the hub, and let the servers restart"
}

// useTurn judges anew, in every round, whether the member may stop.
func (s *Sidecar) useTurn(known Local, seen Ensemble) GuardOrder {
	turn, own := known.turn().Request(), known.ownCopy()
	s.using = v1alpha1.TurnRequest{}
	if turn.Ticket != "" && known.Fault == nil && seen.canSpareSelf(own, turn.Purpose) {
		s.using = turn
	}
	if own == nil {
		return GuardOrder{}
	}
	order := GuardOrder{At: seen.Self.ObservedAt, Guarded: own.Drains == v1alpha1.DrainsGuarded, IsMember: known.findIn(own) != nil}
	// A member that one cluster's copy has dropped may still vote.
	order.IsMember = order.IsMember || known.Self != nil
	if turn.Purpose == v1alpha1.PurposeDrain {
		order.Granted, order.Spared = turn.Ticket, s.using == turn
	}
	return order
}

// canSpareSelf counts the other members that have turns as stopped.
func (e Ensemble) canSpareSelf(own *v1alpha1.Placement, purpose v1alpha1.Purpose) bool {
	leader := e.leader()
	// Without a leader, a member that looks idle may be about to complete the next majority.
	if leader == nil || slices.Contains(e.alarms(), v1alpha1.AlarmCorrupt) {
		return false
	}
	voters := leader.View.Voters()
	if !e.Self.InTouch {
		return true
	}
	others := slices.DeleteFunc(slices.Clone(voters), func(id int32) bool {
		member, _ := e.member(id)
		peer := e.peer(member)
		return id == e.SelfID || peer == nil || !peer.InTouch || own.TurnOf(id).Member != 0
	})
	all := model.Voters{Count: int32(len(voters))}
	// Where no member is ever spare, new certificates must still arrive.
	if purpose == v1alpha1.PurposeRestart && len(others) == len(voters)-1 && e.Self.Votes() {
		return true
	}
	var explicit int32
	if own.MinAvailable > own.Quorum {
		explicit = own.MinAvailable
	}
	return int32(len(others)) >= all.Needed(explicit) && e.links().LargestGroup(others) >= model.Majority(all.Count)
}

// isBeingReplaced reports whether a member has its turn to leave and join anew.
func (e Ensemble) isBeingReplaced(member v1alpha1.Member) bool {
	status := e.peer(member)
	if member.ID == e.SelfID {
		status = e.Self
	}
	return status != nil && status.Upkeep.Using.Purpose == v1alpha1.PurposeReplace
}
