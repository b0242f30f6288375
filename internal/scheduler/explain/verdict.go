// Package explain says what a decision made of each cluster, and what would change that.
package explain

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// The sources of room for a cluster whose estimator gave no answer.
const (
	SourceSummary = "resourceSummary"
	SourceNodes   = "nodeSummary"
)

// Verdict is what a decision made of one cluster.
type Verdict struct {
	Cluster string `json:"cluster"`
	// Running is the replicas that it has, Target those that it should have, and Max the most that it could.
	Running int32 `json:"held"`
	Target  int32 `json:"target"`
	Max     int32 `json:"max"`
	// Room is how many replicas fit, whatever the workload's count. It is nil if the cluster does not say, or that never mattered.
	Room *int32 `json:"room,omitempty"`
	// RoomOrMore says that counting stopped at Room.
	RoomOrMore bool `json:"roomOrMore,omitempty"`
	// Source is where its room was learned, or "" if that never mattered. Basis is what decided it, if no estimator did.
	Source        string   `json:"source,omitempty"`
	Basis         string   `json:"basis,omitempty"`
	Architectures []string `json:"architectures,omitempty"`
	Score         int64    `json:"score"`
	// Refusal says why it may gain no replica, or is "".
	Refusal string `json:"refusal,omitempty"`
	// Why accounts for Target, and Fix says what would give the cluster replicas, if anything should.
	Why string `json:"why"`
	Fix string `json:"fix,omitempty"`
}

// Verdicts returns a verdict on every cluster of the fleet.
func Verdicts(
	seen *observe.Observation, known *estimates.Estimates, sets *candidates.Sets, chosen *target.Target, assigner framework.AssignPlugin,
) ([]Verdict, error) {
	all, err := sets.All()
	if err != nil {
		return nil, err
	}
	inUse, running := chosen.Candidates, model.Counts{}
	for i := range inUse.All {
		if c := &inUse.All[i]; c.Running > 0 {
			running[c.Name] = c.Running
		}
	}
	placer := target.NewPlacer(seen, assigner, running)
	defer placer.Close()
	reasons := reasons{
		seen: seen, set: inUse, placer: placer, running: running, target: targetToExplain(seen, chosen), lacksOnlyRoom: chosen.LacksOnlyRoom,
	}

	verdicts := make([]Verdict, len(seen.Fleet.All()))
	for i, cluster := range seen.Fleet.All() {
		name, set := cluster.Name, candidates.Judging(i, inUse, all)
		verdict := Verdict{
			Cluster: name, Running: running[name], Target: reasons.target[name], Architectures: known.Of(name).ArchitecturesOf(cluster),
		}
		if refusal := set.Refusal(i); refusal != nil {
			verdict.Refusal = refusal.Text
		}
		if c := set.Find(name); c != nil {
			verdict.Max, verdict.Score = min(c.Max.Replicas, seen.Spec.Replicas), c.Score
			verdict.describeRoom(c, known.Query.Limit)
			if verdict.Source == "" && cluster.Summary != nil && set.Term.Refusal(i) == nil {
				verdict.Source = SourceSummary
			}
		}
		verdict.Why, verdict.Fix = reasons.of(i, set)
		verdicts[i] = verdict
	}
	return verdicts, nil
}

// describeRoom says how many replicas fit in a cluster, and how that is known. countLimit is where estimators stop counting, or zero.
func (v *Verdict) describeRoom(c *candidates.Candidate, countLimit int32) {
	switch basis := c.Room.Basis; {
	case basis == capacity.ByOnePerNode || basis == capacity.ByNoReadyNode:
		v.Source = SourceNodes
	case c.Estimate.Answered():
		v.Source = string(c.Estimate.Source)
		v.RoomOrMore = basis == capacity.ByEstimator && countLimit > 0 && c.Estimate.Fits >= countLimit
	}
	v.Basis = c.Room.Basis.String()
	switch {
	case c.Room.Basis == capacity.Unreported:
	// Other workloads' reservations are taken off even an unlimited count.
	case c.Room.Replicas > capacity.Unlimited/2:
		v.Room, v.RoomOrMore = new(v.Max), true
	default:
		v.Room = new(c.Room.Replicas)
	}
}

// targetToExplain prefers what the scheduler chose, since it has plugins and reservations that the caller may lack.
func targetToExplain(seen *observe.Observation, chosen *target.Target) model.Counts {
	if seen.PublishedTarget == nil {
		return chosen.Counts
	}
	counts := model.Counts{}
	for _, share := range seen.PublishedTarget.Clusters {
		counts[share.Name] = share.Replicas
	}
	return counts
}
