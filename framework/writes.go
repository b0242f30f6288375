package framework

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Writes is what a placement's write time depends on. docs/latency.md defines that time.
type Writes struct {
	// ClientsIn lists the regions that writes come from.
	ClientsIn []string
	// LeaderIn lists the domains that should hold the leader, the most wanted first.
	LeaderIn []Domain
	// AnyLeader says that the system cannot hand over leadership, so that every member is as likely to lead.
	AnyLeader  bool
	RoundTrips RoundTrips
}

// Domain names one domain of a level.
type Domain struct {
	Level v1alpha1.Level
	Name  string
}

// RoundTrips has the known round trips between different regions, in both directions. It must not be changed.
type RoundTrips map[string]map[string]time.Duration

// Between returns the round trip between two regions. It is zero inside one, and unknown for a region without a name.
func (r RoundTrips) Between(a, b string) (trip time.Duration, known bool) {
	if a == b {
		return 0, a != ""
	}
	trip, known = r[a][b]
	return trip, known
}
