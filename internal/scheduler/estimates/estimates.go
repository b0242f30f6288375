// Package estimates asks the clusters' estimators about a workload, and says what follows from their answers.
package estimates

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// Estimates is what is known of the clusters beyond their Cluster objects. The zero value knows nothing.
type Estimates struct {
	// Answers is sorted by cluster. It has only the clusters that have an estimator and were asked.
	Answers []Estimate
	Query   client.Query
	// PassedOver marks, by their index in the fleet, the clusters whose estimators were left off a shortlist. It is nil if there was none.
	PassedOver []bool
	// Widened says that the shortlist has grown since the decision began.
	Widened bool
	// LeastRoom is then the least that an estimator with any room has found, or zero.
	LeastRoom int32
	// HasSilent says that some estimator was asked in vain.
	HasSilent bool
	// Stranded counts the replicas that have been unschedulable for failover-after, and can be removed.
	Stranded model.Counts
	// UnreportedRoom is the room of a cluster that has neither an answer nor a resource summary.
	UnreportedRoom int32
	// Wake is when to ask again, or zero.
	Wake time.Time
}

// Estimate is one estimator's answer.
type Estimate struct {
	Cluster string
	client.Answer
	// CountsOwnPods says that Scheduled can be relied on. Karmada's estimator does not give it.
	CountsOwnPods bool
	// MissingObject is set if the pods name an object that the cluster lacks, and that nothing sends there.
	MissingObject *model.Cause
}

// Of returns nil for a cluster that was not asked.
func (e *Estimates) Of(cluster string) *Estimate {
	low, high := 0, len(e.Answers)
	// slices.BinarySearchFunc would copy every answer that it looks at.
	for low < high {
		middle := (low + high) / 2
		switch order := cmp.Compare(e.Answers[middle].Cluster, cluster); {
		case order < 0:
			low = middle + 1
		case order > 0:
			high = middle
		default:
			return &e.Answers[middle]
		}
	}
	return nil
}

// Answered reports whether there is an estimate, and its estimator was not silent.
func (e *Estimate) Answered() bool { return e != nil && e.Err == nil }

// IsSilent reports whether an estimator was asked, and gave no answer.
func (e *Estimate) IsSilent() bool { return e != nil && e.Err != nil }

// ArchitecturesOf returns the estimator's word on a cluster's architectures, or else its label's. The estimate may be nil.
func (e *Estimate) ArchitecturesOf(c *clusters.Cluster) []string {
	if e != nil && len(e.Architectures) > 0 {
		return e.Architectures
	}
	return c.LabelledArchitectures
}

// Limit says in a few words why the estimator counted no more, or is "". The estimate may be nil.
func (e *Estimate) Limit() string {
	if e == nil {
		return ""
	}
	reasons := make([]string, len(e.Refusals))
	for i, refusal := range e.Refusals {
		reasons[i] = refusal.Reason
	}
	slices.Sort(reasons)
	return strings.Join(reasons, "; ")
}

// Demand is a workload's part in the question of a cluster's capacity.
type Demand struct {
	Pod *capacity.Pod
	// Running is the workload's replicas in the cluster, and Goal those that a change under way is taking it to.
	Running, Goal int32
	// Vacant is its pods there that are no members. A summary counts their room as taken, and a new member would get it.
	Vacant int32
}

// Capacity is the replicas that a cluster runs plus its room for more, by its best source, once the promised resources are taken.
// room is what that source says fits, which is less if the cluster has been given too many.
func (e *Estimates) Capacity(
	c *clusters.Cluster, estimate *Estimate, demand Demand, promised capacity.Resources,
) (total int32, room capacity.Room) {
	plus := func(own int32, more int64) int32 { return int32(max(0, min(int64(own)+more, capacity.Unlimited))) }
	switch {
	case estimate.Answered():
		more := int64(estimate.Fits) - int64(promised.Displaces(demand.Pod.Size))
		if estimate.CountsOwnPods {
			room = capacity.Room{Replicas: plus(estimate.Scheduled, more), Basis: capacity.ByEstimator}
			return max(demand.Running, room.Replicas), room
		}
		room = capacity.Room{Replicas: plus(demand.Running, more), Basis: capacity.ByEstimator}
	case c.Summary != nil:
		room = c.Summary.Room(demand.Pod, demand.Running+demand.Vacant, promised)
	default:
		room.Replicas = plus(demand.Running, int64(e.UnreportedRoom))
	}
	// Our own estimator has looked at every node.
	if !estimate.Answered() || estimate.Source != client.SourceQuorum {
		room = c.Nodes.Limit(room, demand.Pod)
	}
	// These sources count the workload's own new pods twice for a while, and the goal's room was reserved.
	return max(demand.Running, demand.Goal, room.Replicas), room
}
