package v1alpha1

import "time"

// Drains says who decides whether a member's pod may be evicted.
type Drains string

// The values of SettingDrains.
const (
	// DrainsLocal leaves that to each cluster.
	DrainsLocal Drains = "Local"
	// DrainsGuarded lets a pod be evicted only during its member's Turn.
	DrainsGuarded Drains = "Guarded"
)

// Purpose is why a member wants to stop. Later versions may add more.
type Purpose string

// The purposes.
const (
	// PurposeDrain lets the member's pod be evicted.
	PurposeDrain Purpose = "Drain"
	// PurposeRestart restarts the member's server with new settings or certificates.
	PurposeRestart Purpose = "Restart"
	// PurposeReplace takes the member out of the application's list, sets its data aside, and adds it anew.
	PurposeReplace Purpose = "Replace"
)

// TurnRequest is a member's wish to stop.
type TurnRequest struct {
	Purpose Purpose `json:"purpose"`
	// Ticket is the member's own name for the wish, and is never used for another.
	Ticket string `json:"ticket"`
}

// Turn allows a member to stop, and orders nothing: it is of use only to a member that still has the wish.
// The scheduler counts the member as stopped until it has returned the ticket and is a ready voter.
type Turn struct {
	Member  int32     `json:"member"`
	Purpose Purpose   `json:"purpose"`
	Ticket  string    `json:"ticket"`
	Since   time.Time `json:"since"`
}

// Request is the wish that the turn answers.
func (t Turn) Request() TurnRequest { return TurnRequest{Purpose: t.Purpose, Ticket: t.Ticket} }

// TurnOf returns the zero value for a member without a turn.
func (p *Placement) TurnOf(member int32) Turn {
	for _, turn := range p.Turns {
		if turn.Member == member {
			return turn
		}
	}
	return Turn{}
}
