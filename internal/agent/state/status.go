// Package state has the plain values that agents keep on their volumes and tell each other.
// Volumes and other releases' agents hold their JSON, so no name in it may change.
package state

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
)

// Status is what an agent tells whoever asks. Agents only ever ask each other:
// there is no request that makes one act.
type Status struct {
	EnsembleID   string `json:"ensembleID"`
	Bootstrapped bool   `json:"bootstrapped,omitempty"`
	// Placement is the newest that this agent has confirmed, and Delivered is its cluster's own copy.
	// Each is sent only to an agent that has an older one.
	Placement *v1alpha1.Placement `json:"placement,omitempty"`
	Delivered *v1alpha1.Placement `json:"delivered,omitempty"`
	// AdoptedFrom is the last placement that the data knew of its old ensemble. It is sent until that data has a quorum.
	AdoptedFrom *v1alpha1.Placement `json:"adoptedFrom,omitempty"`

	// Identity is read from the volume for each answer.
	Identity    Identity `json:"stamp,omitzero"`
	ForeignData bool     `json:"foreignData,omitempty"`
	// ApplicationID is the one on the volume, which tells the founding of a member without a quorum.
	ApplicationID string `json:"applicationID,omitempty"`

	driver.Observation
	// Age is how long ago the observation began. Clocks are not compared.
	Age time.Duration `json:"age"`
	// ReadTook is how long the observation took, which with a View includes catching up with the leader.
	ReadTook time.Duration `json:"readTook,omitempty"`
	// PreferredLeaders are those of the placement that this member goes by.
	PreferredLeaders [][]int32 `json:"preferredLeaders,omitempty"`
	// Trouble is what keeps this member, or its change of the membership, from going on.
	Trouble string `json:"trouble,omitempty"`
	// Reaches lists the members whose agents answered this one's last round, and this member. The first release leaves it out.
	Reaches []int32 `json:"reaches,omitempty"`
	// Relayed is what the leader heard in its last round. It is sent for the members that the asker did not reach.
	Relayed map[int32]Sighting `json:"relayed,omitempty"`
	Upkeep  Upkeep             `json:"upkeep,omitzero"`
	// Position and Term are a driver.Position. They are sent on request, if the server can tell them.
	Position *uint64 `json:"position,omitempty"`
	Term     uint64  `json:"term,omitempty"`
	// SignOfMajority is sent with the position: what in this agent's cluster says that a majority lives.
	SignOfMajority string `json:"signOfMajority,omitempty"`

	// ObservedAt is on the asker's clock, and never later than the truth.
	ObservedAt time.Time `json:"-"`
	// RoundTrip is how long the asker waited for this answer, once it had a connection.
	RoundTrip time.Duration `json:"-"`
}

// Sighting is what one agent knows of a member whose agent answered it.
type Sighting struct {
	// Since tells the member from a predecessor with its id.
	Since int64 `json:"since"`
	// Reachable means that the member's server takes part in the ensemble.
	Reachable bool    `json:"reachable,omitempty"`
	Reaches   []int32 `json:"reaches,omitempty"`
	Trouble   string  `json:"trouble,omitempty"`
	Version   string  `json:"version,omitempty"`
	Risk      string  `json:"risk,omitempty"`
	Upkeep    Upkeep  `json:"upkeep,omitzero"`
}

// Votes reports whether the member is a voter in a quorum.
func (s *Status) Votes() bool {
	server, _ := s.View.Server(s.Identity.ID)
	return server.Voter
}

// Lifetime is how long an agent that has stopped observing is still believed.
const Lifetime = 20 * time.Second

// Receive dates a status that was asked for at the given time, and drops an observation that is too old.
func (s *Status) Receive(asked time.Time) {
	s.ObservedAt = asked.Add(-s.Age)
	if s.Age > Lifetime {
		s.Observation = driver.Observation{}
	}
}

// Answer is an agent's status, or the reason why there is none.
type Answer struct {
	*Status
	Err error
}

// Answers are keyed by member id.
type Answers map[int32]Answer

// Statuses yields those that came, in the order of the ids.
func (a Answers) Statuses() iter.Seq[*Status] {
	return func(yield func(*Status) bool) {
		for _, id := range slices.Sorted(maps.Keys(a)) {
			if peer := a[id].Status; peer != nil && !yield(peer) {
				return
			}
		}
	}
}

// LastRecovery is the latest recovery that this member or another knows of.
func (a Answers) LastRecovery(ensembleID string, own Recovery) Recovery {
	for peer := range a.Statuses() {
		// Data that was just adopted brings the recoveries of its old ensemble, which must not end the data of another founding.
		if theirs := peer.Identity; theirs.EnsembleID == ensembleID && !theirs.AwaitsQuorum && theirs.Recovery.Count > own.Count {
			own = theirs.Recovery
		}
	}
	return own
}

// Leader is the member last seen to lead the ensemble since the given recovery, or nil.
func (a Answers) Leader(ensembleID string, recovery Recovery) *Status {
	var leader *Status
	for peer := range a.Statuses() {
		leads := peer.Leading && peer.View != nil && !peer.Identity.Recovering
		ours := peer.Identity.EnsembleID == ensembleID && peer.Identity.Recovery == recovery
		if leads && ours && (leader == nil || peer.ObservedAt.After(leader.ObservedAt)) {
			leader = peer
		}
	}
	return leader
}
