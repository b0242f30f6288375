package candidates

import (
	"cmp"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
)

// reservationPatience is how long an ensemble waits for others' reservations
// to turn into pods, sooner than take a placement that survives less.
const reservationPatience = time.Minute

// limits gives each cluster its bounds. Its fields are what is the same for every cluster.
type limits struct {
	*Sources
	jobHasStarted bool
	// shrinks says that more replicas run than the workload has.
	shrinks bool
	// needsNodeCheck says that the pods are pinned to a node, and more than one cluster might have it.
	needsNodeCheck bool
	mostPerCluster int32
	// goal is where a change that has begun is going, or nil.
	goal model.Counts
}

func newLimits(from *Sources, running model.Counts) limits {
	seen := from.Seen
	return limits{
		Sources: from, jobHasStarted: seen.JobHasStarted(), shrinks: running.Total() > seen.Spec.Replicas,
		needsNodeCheck: seen.Template.Pinned() && countSelected(seen.Spec.Placement, seen.Fleet) > 1,
		mostPerCluster: seen.Settings.MostPerCluster(seen.Spec.Replicas), goal: BegunCounts(from.Position.Goal()),
	}
}

// verdict is what the policy makes of a cluster: why it may gain no replica, and why it may keep none. Either can be nil.
type verdict struct{ refusal, eviction *model.Cause }

// loss is a cluster's replicas that are to be replaced, or else when they will be.
type loss struct {
	replicas int32
	due      time.Time
}

// of gives a cluster its bounds. The first case that applies decides.
func (l *limits) of(c *Candidate, v verdict) (Bounds, loss) {
	var bounds Bounds
	var lost loss
	switch {
	case l.Seen.IsSuspended(c.Name):
		exactly := Bound{c.Running, suspended}
		return Bounds{Min: exactly, Max: exactly, Capacity: c.Running}, loss{}
	case l.jobHasStarted && c.Running > 0:
		bounds = l.ofStartedJob(c, v)
		if v.eviction.Is(model.CauseNoWeight) {
			lost = l.lossByEviction(c)
		}
	case v.eviction != nil:
		bounds, lost = upTo(0, v.eviction), l.lossByEviction(c)
	case v.refusal != nil:
		bounds, lost = l.afterFailures(c, upTo(c.Running, v.refusal))
	default:
		bounds, lost = l.afterFailures(c, l.ofAdmitted(c, l.needsNodeCheck))
	}
	// A copy is whole or not there at all.
	if l.Seen.Settings.Duplicated && bounds.Max.Replicas > 0 {
		bounds.Max.Replicas = l.Seen.Spec.Replicas
	}
	// Under a division by room it is the weight, and a cluster that has not been asked gets none for what it merely may have.
	if !c.passedOver || l.Seen.Settings.Division == framework.DivideEvenly {
		bounds.Capacity = max(bounds.Capacity, bounds.Max.Replicas)
	}
	return bounds, lost
}

// ofStartedJob keeps a Job's replicas where they are, whatever has become of the cluster or the policy.
func (l *limits) ofStartedJob(c *Candidate, v verdict) Bounds {
	bounds := upTo(c.Running, cmp.Or(v.eviction, v.refusal))
	if bounds.Max.Cause == nil {
		bounds = l.ofAdmitted(c, false)
	}
	if !l.shrinks || l.Seen.Settings.Duplicated {
		bounds.Min = Bound{c.Running, jobStartedHere}
	}
	return bounds
}

// lossByEviction ends the wait for a cluster that is down, once it is taken out of the policy.
func (l *limits) lossByEviction(c *Candidate) loss {
	if c.Running == 0 {
		return loss{}
	}
	return loss{replicas: l.Position.Down(c.Name)}
}

// ofAdmitted bounds a cluster that the filters let gain replicas.
func (l *limits) ofAdmitted(c *Candidate, needsNodeCheck bool) Bounds {
	if until, barred := l.Position.BarredUntil(c.Name); barred {
		return upTo(c.Running, failedJoin(until))
	}
	switch {
	case l.jobHasStarted && c.Running == 0:
		return upTo(0, jobStartedElsewhere)
	case needsNodeCheck && !l.checksNode(c.Estimate):
		return upTo(c.Running, pinned)
	case c.Estimate != nil && c.Estimate.MissingObject != nil:
		return upTo(c.Running, c.Estimate.MissingObject)
	case l.Seen.Settings.Duplicated:
		// As in Karmada, a copy goes whether or not it fits.
		measured := l.byRoom(c)
		return Bounds{Max: Bound{Replicas: l.Seen.Spec.Replicas}, Capacity: measured.Capacity, Room: measured.Room}
	default:
		return l.byRoom(c)
	}
}

// checksNode reports whether an answer takes account of the node that the pods are pinned to. Karmada's ignores nodeName.
func (l *limits) checksNode(estimate *estimates.Estimate) bool {
	return estimate.Answered() && (estimate.Source == client.SourceQuorum || l.Seen.Template.Pod.Spec.NodeName == "")
}

// byRoom bounds a cluster by the best source that it has, less what is promised to replicas that the source has yet to see.
func (l *limits) byRoom(c *Candidate) Bounds {
	source, counted := capacity.FromSummary, c.Running
	if c.Estimate.Answered() {
		source = capacity.FromEstimator
		// Our estimator knows which of the workload's own replicas it has seen.
		if c.Estimate.Source == client.SourceQuorum {
			counted = 0
		}
	}
	promised, lastPromise := l.Ledger.Promised(c.Name, source, counted)
	demand := estimates.Demand{Pod: &l.Seen.Replicas.Pod, Running: c.Running, Goal: l.goal[c.Name], Vacant: l.Position.Vacant(c.Name)}
	total, fits := l.Estimates.Capacity(c.Cluster, c.Estimate, demand, promised)
	inZones := max(c.Running, topology.RoomInZones(c.Location.Spread))
	if inZones < total {
		total, fits = inZones, capacity.Room{Replicas: inZones, Basis: capacity.ByZones}
	}
	// A summary can understate room, and the estimator is asked before any is used.
	if c.passedOver {
		// It mostly overstates it, and would then outweigh every cluster that has answered, round after round.
		if least := l.Estimates.LeastRoom; least > 0 && l.Seen.Settings.Division != framework.DivideEvenly {
			total = min(total, least/2)
		}
		return Bounds{Max: Bound{min(inZones, l.mostPerCluster), room}, Capacity: total, Room: fits}
	}
	most := min(total, l.mostPerCluster)

	bounds := Bounds{Max: Bound{most, room}, Capacity: total, Room: fits}
	if c.Autoscaled || l.Seen.Settings.Room == v1alpha1.RoomPreferred {
		bounds.MaxIfGrown = min(l.mostPerCluster, inZones)
	}
	if c.Estimate.IsSilent() {
		bounds.Max, bounds.MaxBySummary = Bound{c.Running, silentEstimator}, most
		return bounds
	}
	if promised.Pods > 0 && l.Seen.Settings.Mode == v1alpha1.ModeQuorum && !l.Seen.Clock.IsPast(lastPromise.Add(reservationPatience)) {
		unreserved, _ := l.Estimates.Capacity(c.Cluster, c.Estimate, demand, capacity.Resources{})
		unreserved = min(unreserved, l.mostPerCluster, inZones)
		if unreserved > most {
			bounds.MaxUnreserved = unreserved
		}
	}
	return bounds
}

// afterFailures keeps the replicas that are down until failover-after, and then gives them up.
// A cluster that is not ready keeps its count for as long, even if none of its replicas is down.
func (l *limits) afterFailures(c *Candidate, bounds Bounds) (Bounds, loss) {
	if c.Running == 0 || bounds.Max.Replicas == 0 {
		return bounds, loss{}
	}
	down, since := l.Position.Down(c.Name), l.Position.DownSince(c.Name)
	if c.Ready && down == 0 {
		return bounds, loss{}
	}
	// Replicas that a ready cluster cannot schedule are down only once they have had their wait.
	if c.Ready && since.IsZero() {
		bounds.Max, bounds.MaxUnreserved, bounds.Stuck = Bound{c.Running - down, unschedulable}, 0, down
		return bounds, loss{replicas: down}
	}

	cause := bounds.Max.Cause
	switch {
	case c.Ready:
		cause, bounds.MaxUnreserved = unreachableMember, 0
	// Only without the Health plugin is a cluster that is not ready admitted.
	case cause == nil || cause.Is(model.CauseRoom):
		cause = notReady
	}
	var over bool
	var due time.Time
	if down > 0 {
		over, due = l.Seen.Clock.Wait(since, l.Seen.Settings.FailoverAfter)
	}
	if !over {
		bounds.Min, bounds.Max = Bound{c.Running, awaitingFailover}, Bound{c.Running, cause}
		return bounds, loss{due: due}
	}
	left := c.Running - down
	if c.Ready && left > 0 {
		bounds.MaxBesideLost = bounds.Max.Replicas
	}
	bounds.Min, bounds.Max, bounds.Stuck = Bound{min(left, l.Seen.Spec.Replicas), stillReachable}, Bound{left, cause}, down
	return bounds, loss{replicas: down}
}
