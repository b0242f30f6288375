package pluginset

import (
	"context"
	"time"

	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// Members counts the members of other ensembles in a cluster.
type Members interface {
	OtherMembers(cluster string) int32
}

// Call is the plugins at work on one binding. It answers their questions, and notes the deadlines that they ask about.
type Call struct {
	set      *Set
	ctx      context.Context
	workload framework.Workload
	fleet    pluginFleet

	// question is reused for every cluster, and refusal is the chain's answer to it.
	cluster  *clusters.Cluster
	question karmada.FilterContext
	refusal  *model.Cause
	// causes lets the many clusters that are refused in the same words share one Cause.
	causes map[namedObjection]*model.Cause
	// affinity is nil until a filter has parsed one.
	affinity *parsedAffinity
	// timed has the stages that have had a question go through Karmada's runtime.
	timed [len(filterStages)]bool
}

type callKey struct{}

func callOf(question *karmada.FilterContext) *Call { return question.Context.Value(callKey{}).(*Call) }

// Call prepares to run the plugins. The estimates are empty until the estimators have been asked.
func (s *Set) Call(ctx context.Context, seen *observe.Observation, known *estimates.Estimates, members Members) *Call {
	call := &Call{set: s, fleet: pluginFleet{Members: members, seen: seen, estimates: known}}
	call.workload = framework.Workload{
		Mode: seen.Settings.Mode, Annotations: seen.Annotations, Fleet: &call.fleet,
		Architectures: seen.Architecture.Allowed, Unconfined: seen.Architecture.Unconfined, PreferredArchitecture: seen.Settings.PreferArch,
	}
	call.ctx = framework.WithWorkload(context.WithValue(ctx, callKey{}, call), &call.workload)
	return call
}

// Wake is the first deadline that a plugin has asked about and that is still to come, or zero.
func (c *Call) Wake() time.Time { return c.fleet.wake }

// ClockReadings counts the plugins' questions about a deadline still to come. A verdict that took one may change with time.
func (c *Call) ClockReadings() int { return c.fleet.readings }

// pluginFleet is the framework.Fleet of one Call.
type pluginFleet struct {
	Members
	seen      *observe.Observation
	estimates *estimates.Estimates
	wake      time.Time
	readings  int
}

var _ framework.FleetWithEstimates = (*pluginFleet)(nil)

func (f *pluginFleet) Architectures(name string) []string {
	if c := f.seen.Fleet.Get(name); c != nil {
		return f.estimates.Of(name).ArchitecturesOf(c)
	}
	return nil
}

func (f *pluginFleet) Estimate(name string) (framework.Estimate, bool) {
	e := f.estimates.Of(name)
	if e == nil {
		return framework.Estimate{}, false
	}
	return framework.Estimate{
		Source: string(e.Source), Silent: e.IsSilent(), Fits: e.Fits, FitsByArchitecture: e.FitsByArchitecture, Scheduled: e.Scheduled,
	}, true
}

func (f *pluginFleet) IsPast(at time.Time) bool {
	if f.seen.Clock.IsPast(at) {
		return true
	}
	f.wake = deadline.Earliest(f.wake, at)
	f.readings++
	return false
}
