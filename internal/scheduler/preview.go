package scheduler

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// NewPreview returns a scheduler that decides as `plan` does: every finite wait is over, every
// replica in a ready cluster is ready, what runs is already ours, and no step is taken.
func NewPreview(options Options) *Scheduler {
	nodes, _ := options.Estimator.(binder)
	return newIn(preview{nodes: nodes}, options)
}

// preview is the world as files describe it. They say nothing of time, of statuses or of what was delivered, so it fills those in.
type preview struct {
	// nodes is nil if the estimator cannot add pods.
	nodes binder
}

// binder is an estimator that answers from files, and can add pods to them.
type binder interface {
	Bind(cluster string, q client.Query, pods int32, preferredArchitecture string) int32
}

func (preview) observation(seen *observe.Observation) *observe.Observation {
	altered := *seen
	altered.Clock = seen.Clock.AfterEveryWait()
	// What is to be explained is the preview's target, and not one that the files happen to hold.
	altered.PublishedTarget = nil
	return &altered
}

func (preview) estimates(known *estimates.Estimates) *estimates.Estimates {
	altered := *known
	// A Cluster that was written by hand has no resource summary, and is not meant to be full.
	altered.UnreportedRoom = capacity.Unlimited
	// The workload's replicas are taken to run, though the files may not hold their pods.
	altered.Answers = slices.Clone(known.Answers)
	for i := range altered.Answers {
		if estimate := &altered.Answers[i]; estimate.Scheduled == 0 {
			estimate.CountsOwnPods = false
		}
	}
	return &altered
}

func (preview) position(seen *observe.Observation, known *estimates.Estimates) (position, *framework.Refusal) {
	state, rules, observed := seen.Stored.State(), seen.StepRules(), seen.StepObservation(known.Stranded)
	inFiles := observed.Cluster
	observed.Cluster = func(name string) steps.Cluster {
		cluster, count := inFiles(name), seen.Dispatched[name]
		cluster.Delivered, cluster.Status = true, &steps.Status{Replicas: count, Ready: count, Updated: count, Healthy: true}
		return cluster
	}
	if seen.RunsWithoutMembers() {
		var refusal *framework.Refusal
		if state, refusal = steps.Presume(state, rules, observed); refusal != nil {
			return nil, refusal
		}
	}
	if seen.RunsStateless() {
		state.Bootstrapped = true
	}
	observed.Recorded, observed.Reports = true, presumedReports(seen, &state)
	return forecast{steps.Assume(state, rules, observed)}, nil
}

// presumedReports is what an ensemble would report if exactly the members in ready clusters were up.
func presumedReports(seen *observe.Observation, state *steps.State) []steps.Report {
	report := steps.Report{Epoch: state.Epoch, Heartbeat: seen.Now, QuorumRead: true}
	for _, member := range state.Members {
		if member.State == v1alpha1.MemberJoining {
			continue
		}
		report.Voters = append(report.Voters, member.ID)
		if c := seen.Fleet.Get(member.Cluster); c != nil && c.Ready && seen.Dispatched[member.Cluster] > 0 {
			report.Cluster, report.Reachable = member.Cluster, append(report.Reachable, member.ID)
		}
	}
	if len(report.Reachable) < model.Majority(len(report.Voters)) {
		return nil
	}
	return []steps.Report{report}
}

// forecast is a position from which the steps are listed, and none is taken.
type forecast struct{ *steps.Position }

func (f forecast) Advance(order steps.Order) steps.Outcome {
	outcome := f.Forecast(order)
	// Files do not say when a member went down, and the same files must give the same plan.
	for i := range outcome.Unready {
		outcome.Unready[i].Since = nil
	}
	return outcome
}

// AllReady ends the wait for every member to be ready, which would hide the rebalance that follows it.
func (forecast) AllReady() bool { return true }

// footprint counts every target as taken, and what runs as seen by every source.
func (p preview) footprint(subject *observe.Subject, doc *document.Document, known *estimates.Estimates) capacity.Footprint {
	footprint := footprintOf(doc, subject.Replicas)
	if doc.Target != nil {
		for _, share := range doc.Target.Clusters {
			footprint.Wanted[share.Name] = max(footprint.Wanted[share.Name], share.Replicas)
		}
	}
	footprint.Existing = subject.Dispatched.Clone()
	// New pods go on nodes where they can. A reservation has a wide margin, which in a preview would never expire.
	for i := range known.Answers {
		estimate := &known.Answers[i]
		if p.nodes == nil || !estimate.Answered() {
			continue
		}
		name := estimate.Cluster
		if estimate.Scheduled > 0 {
			footprint.Existing[name] = estimate.Scheduled
		}
		if more := footprint.Wanted[name] - footprint.Existing[name]; more > 0 {
			footprint.Existing[name] += p.nodes.Bind(name, known.Query, more, subject.Settings.PreferArch)
		}
	}
	return footprint
}
