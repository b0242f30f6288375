package compose

import (
	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/zonesets"
)

// describedClusters is how many clusters a document describes beyond their counts, to stay small.
const describedClusters = 100

// Stages has what each stage of the cycle returned.
type Stages struct {
	Seen      *observe.Observation
	Estimates *estimates.Estimates
	Position  candidates.Position
	Target    *target.Target
	Outcome   *steps.Outcome
	Zones     zonesets.Record
}

// Placement is the draft of a decision that went through every stage.
func Placement(from Stages) Draft {
	seen, outcome, state := from.Seen, from.Outcome, &from.Outcome.State
	doc := &document.Document{
		Placement: v1alpha1.Placement{
			APIVersion: v1alpha1.APIVersion, Workload: seen.Stored.Workload, EnsembleID: state.EnsembleID, Epoch: state.Epoch,
			Phase: outcome.Phase, Bootstrapped: state.Bootstrapped, InheritsClaims: state.InheritsClaims,
			Members: state.Members, Turns: state.Turns, Voters: outcome.Voters, Behind: outcome.Behind, Unready: outcome.Unready,
			Clusters: describeClusters(seen.Fleet, from.Estimates, outcome), Survives: seen.Survives(outcome.Counts),
			Steps: outcome.Steps, Awaiting: outcome.Awaiting, Reason: outcome.Reason, Message: outcome.Message,
		},
		Memory: document.Memory{
			Progress: state.Progress, Term: from.Target.Candidates.Term.Name, BetterSince: from.Target.BetterSince,
			Answered: seen.Stored.Memory.Answered, Override: seen.Override, Estimates: from.describeEstimates(), Switch: noteSwitch(seen),
			Zones: from.Zones.Memory, Peers: seen.Peers,
		},
	}
	if triggered := seen.Spec.RescheduleTriggeredAt; triggered != nil && from.Target.AnswersRebalancer(seen, state.Goal) {
		doc.Memory.Answered = triggered.UTC()
	}
	doc.Memory.Pins = pinsOf(&doc.Memory, seen)
	describeSettings(doc, seen.Subject)
	describeLeaders(doc, seen)
	// An expired certificate stops the reports, and must not silence its own alert.
	if expires := outcome.CertificateExpires; !expires.IsZero() {
		doc.CertificateExpires = &expires
	} else if doc.Gate == v1alpha1.GateReported && outcome.Leader == 0 {
		doc.CertificateExpires = seen.Stored.CertificateExpires
	}
	if counts := from.Target.Counts; counts != nil {
		doc.Target = &v1alpha1.Target{Clusters: counts.Shares(), Survives: doc.Survives}
		if !counts.Equal(outcome.Counts) {
			doc.Target.Survives = seen.Survives(counts)
		}
		describeWrites(doc.Target, seen, counts)
	}
	if len(outcome.Counts) <= describedClusters {
		doc.ZoneSets = from.Zones.Now
	}
	if doc.Target != nil && len(doc.Target.Clusters) <= describedClusters {
		doc.Target.ZoneSets = from.Zones.Target
	}
	from.describeWait(doc)
	from.describeRefusal(doc)
	doc.Warnings = from.warnings(doc)
	if observe.StepsPaused(seen.Binding) {
		describePause(doc)
	}

	draft := Draft{
		Document: doc, Clusters: targetClusters(outcome.Dispatch), Term: doc.Memory.Term, WantsRoom: from.wantsRoom(doc), Leader: outcome.Leader,
	}
	if doc.Phase == v1alpha1.PhaseHeld {
		draft.Held = &framework.Refusal{Reason: doc.Reason, Message: doc.Message}
	}
	return draft
}

func describeSettings(doc *document.Document, subject *observe.Subject) {
	s, replicas := subject.Settings, subject.Spec.Replicas
	doc.Mode, doc.Replicas, doc.MinAvailable = s.Mode, replicas, s.MinAvailableOf(replicas)
	if s.NeverMoves() && s.Kind.HasReplicas() {
		doc.MinAvailable = max(doc.MinAvailable, s.Needed(replicas))
	}
	if s.Mode == v1alpha1.ModeQuorum {
		doc.Gate, doc.Quorum = s.Gate, model.Majority(replicas)
	}
	if s.GuardsDrains {
		doc.Drains = v1alpha1.DrainsGuarded
	}
}

func describeClusters(fleet *clusters.Fleet, known *estimates.Estimates, outcome *steps.Outcome) []v1alpha1.Cluster {
	all := make([]v1alpha1.Cluster, 0, len(outcome.Counts))
	for _, share := range outcome.Counts.Shares() {
		described := v1alpha1.Cluster{Name: share.Name, Replicas: share.Replicas, Ready: outcome.Ready[share.Name]}
		if c := fleet.Get(share.Name); c != nil && len(outcome.Counts) <= describedClusters {
			described.ClusterID, described.Architectures = c.ID(), known.Of(c.Name).ArchitecturesOf(c)
			described.Provider, described.Region, described.Zones = c.Location.Provider, c.Location.Region, c.Location.Zones
		}
		if len(outcome.State.Members) > 0 {
			if host := outcome.State.Host(share.Name); host != nil {
				described.ClusterID, described.OrdinalStart = host.ClusterID, host.OrdinalStart
			}
			c := fleet.Get(share.Name)
			described.Down = c == nil || !c.Ready
		}
		all = append(all, described)
	}
	return all
}

// describeEstimates keeps enough of the first answers for `explain` to replay them.
func (s Stages) describeEstimates() []document.Estimate {
	var all []document.Estimate
	enough := s.enough()
	for i := range s.Estimates.Answers[:min(len(s.Estimates.Answers), model.MaxClusters)] {
		e := &s.Estimates.Answers[i]
		described := document.Estimate{Cluster: e.Cluster, Source: string(e.Source), Architectures: e.Architectures, Silent: e.IsSilent()}
		if c := s.Target.Candidates.Find(e.Cluster); c != nil && e.Answered() {
			demand := estimates.Demand{Pod: &s.Seen.Replicas.Pod, Running: c.Running, Goal: candidates.BegunCounts(s.Outcome.State.Goal)[c.Name]}
			total, _ := s.Estimates.Capacity(c.Cluster, e, demand, capacity.Resources{})
			described.Capacity = min(total, enough, max(c.Running, topology.RoomInZones(c.Location.Spread)))
		}
		if e.MissingObject != nil {
			described.Capacity, described.Limit = min(described.Capacity, s.Seen.Dispatched[e.Cluster]), e.MissingObject.Text
		} else if described.Capacity < enough && e.Source == client.SourceQuorum {
			described.Limit = e.Limit()
		}
		all = append(all, described)
	}
	return all
}

// enough is the most replicas that the workload could use in one cluster.
func (s Stages) enough() int32 {
	replicas := s.Seen.Spec.Replicas
	return min(replicas, s.Seen.Settings.MostPerCluster(replicas))
}

// wantsRoom reports whether room, and not the policy, may be what keeps the workload from a safer placement.
func (s Stages) wantsRoom(doc *document.Document) bool {
	if s.Target.Infeasible {
		return true
	}
	// No room makes a Job survive an outage.
	policy := s.Seen.Settings
	if doc.Target == nil || policy.NeverMoves() && !policy.Duplicated || len(doc.Target.Survives) == len(policy.Levels) {
		return false
	}
	enough := s.enough()
	return s.Target.Candidates.Any(func(c *candidates.Candidate) bool { return c.Max.Replicas < enough })
}
