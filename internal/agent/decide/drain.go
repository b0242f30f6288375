package decide

import (
	"cmp"
	"time"
)

const (
	// drainWindow is how long a turn lets a pod be evicted. kubectl drain tries every five seconds.
	// A node that is only cordoned must not keep the turn from others.
	drainWindow = 30 * time.Second
	// orderLifetime is how long a round's sight of the others keeps a budget open.
	orderLifetime = 10 * time.Second
)

// GuardOrder is what a round tells the guard of the pod's disruption budget. The zero value says nothing.
type GuardOrder struct {
	At                time.Time
	Guarded, IsMember bool
	// Granted is the ticket of the member's turn, if that is for a drain. Spared says that the others can do without the member.
	Granted string
	Spared  bool
}

// Guard is what the guard tells the rounds.
type Guard struct {
	// Works says that the budget is as the guard wants it.
	Works bool
	// Ticket is set while the member wants a turn, or has one.
	Ticket string
	// Shut says that the pod is not being deleted, and cannot be evicted with any ticket but that one.
	Shut     bool
	Warnings []string
}

// Drain is a member's wish to be evicted. The zero value has none.
type Drain struct {
	ticket    string
	grantedAt time.Time
}

// Ticket is empty without a wish.
func (d *Drain) Ticket() string { return d.ticket }

// Next reports whether the budget must keep the pod from being evicted. A new wish takes the unused ticket.
func (d *Drain) Next(order GuardOrder, isNodeDrained bool, now time.Time, unused string) (covered bool) {
	covered = order.Guarded && order.IsMember
	if !covered || !isNodeDrained || !d.grantedAt.IsZero() && now.Sub(d.grantedAt) >= drainWindow {
		*d = Drain{}
	}
	if !covered || !isNodeDrained {
		return covered
	}
	if d.ticket = cmp.Or(d.ticket, unused); order.Granted != d.ticket {
		return true
	}
	d.grantedAt = cmp.Or(d.grantedAt, now)
	return !order.Spared || now.Sub(order.At) >= orderLifetime
}
