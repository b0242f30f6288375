// Package candidates works out which clusters may have a workload's replicas, how many each may have, and why.
package candidates

import (
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
)

// Candidate is a cluster that runs replicas of the workload, or that the filters admit.
type Candidate struct {
	*clusters.Cluster
	// Estimate is nil if no estimator was asked.
	Estimate *estimates.Estimate
	Bounds
	// Eviction is why the policy lets the cluster keep no replica, or nil. A Job's replicas stay all the same.
	Eviction *model.Cause
	// Running is the replicas that the cluster has. It can exceed Max.
	Running int32
	// Preferred is how many of the cluster's replicas would run on the preferred architecture.
	Preferred     int32
	Weight, Score int64

	// passedOver says that its estimator has been left off the shortlist so far.
	passedOver bool
}

// Bound is a limit on a cluster's count. Its cause is nil if it is no more than zero, or the workload's count.
type Bound struct {
	Replicas int32
	Cause    *model.Cause
}

// Bounds say how many replicas a cluster may have.
type Bounds struct {
	Min, Max Bound
	// Capacity is the replicas running plus the room for more, before any limit on counts.
	Capacity int32
	// Room is what fits by the cluster's best source. It is the zero value where room did not matter.
	Room capacity.Room
	// MaxIfGrown is what the cluster may have if the fleet's room does not suffice. It is zero where room is a limit.
	MaxIfGrown int32
	// MaxBySummary is what a cluster whose estimator is silent may have as a last resort. It is zero for any other.
	MaxBySummary int32
	// MaxUnreserved is what the cluster could have but for others' recent reservations, or zero if those cost it nothing.
	MaxUnreserved int32
	// Stuck counts the lost replicas that the filters would let stay, if no other cluster has room for them.
	Stuck int32
	// MaxBesideLost is what a ready cluster with both lost and live members could have by its room, or zero.
	MaxBesideLost int32
}

func upTo(replicas int32, cause *model.Cause) Bounds { return Bounds{Max: Bound{replicas, cause}} }

// Architectures returns the cluster's architectures, or nil when they are unknown.
func (c *Candidate) Architectures() []string { return c.Estimate.ArchitecturesOf(c.Cluster) }

// AwaitsFailover reports whether the cluster or one of its members is down, and it keeps its replicas for now.
func (c *Candidate) AwaitsFailover() bool { return c.Min.Cause.Is(model.CauseAwaitingFailover) }

// IsLastResort reports whether the cluster may gain replicas only if no placement is valid otherwise.
func (c *Candidate) IsLastResort() bool { return c.Max.Cause.Is(model.CauseSilentEstimator) }

// IsClosed reports whether the cluster may gain no replica, whatever its room.
func (c *Candidate) IsClosed() bool { return c.Max.Cause != nil && !c.Max.Cause.Is(model.CauseRoom) }

// IsBoundByRoom reports whether nothing but room, or a silent estimator's doubt of it, limits the cluster's count.
func (c *Candidate) IsBoundByRoom() bool { return c.Max.Cause.Is(model.CauseRoom) || c.IsLastResort() }

// CanGrow reports whether the cluster may be given replicas that it has no room for.
func (c *Candidate) CanGrow() bool { return c.MaxIfGrown > c.Max.Replicas && c.IsBoundByRoom() }

// Refusal says why the cluster may gain no replica, or returns nil.
func (c *Candidate) Refusal() *model.Cause {
	switch {
	case c.IsClosed():
		return c.Max.Cause
	case c.Capacity <= c.Running && !c.CanGrow():
		return c.lackOfRoom("it has no room")
	default:
		return nil
	}
}
