package compose

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// Copies is the draft for a resource without replicas. Only one that runs something gets a document.
func Copies(seen *observe.Observation, copies target.Copies) Draft {
	if copies.Refusal != nil {
		return Hold(seen.Subject, &estimates.Estimates{}, copies.Refusal)
	}
	paused := seen.Stored != nil && observe.StepsPaused(seen.Binding)
	if paused && !maps.Equal(seen.Dispatched, copies.Clusters) {
		return Hold(seen.Subject, &estimates.Estimates{}, &framework.Refusal{Reason: v1alpha1.ReasonStepsPaused, Message: stepsArePaused})
	}
	draft := Draft{Clusters: targetClusters(copies.Clusters), Term: copies.Term}
	warnings := slices.Concat(warnOfCopies(seen, copies), warnOfRefusedWorks(seen))
	if seen.Stored == nil {
		draft.Note = strings.Join(warnings, ". ")
		return draft
	}
	doc := &document.Document{Memory: document.Memory{Term: copies.Term}, Placement: v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, Workload: seen.Stored.Workload, EnsembleID: seen.Stored.EnsembleID, Epoch: seen.Stored.Epoch,
		Phase: v1alpha1.PhaseStable, Mode: v1alpha1.ModeStateless, WithoutReplicas: true, Survives: []v1alpha1.Level{},
		Clusters: describeCopies(seen.Fleet, copies.Clusters), Target: &v1alpha1.Target{Survives: []v1alpha1.Level{}},
		Warnings: slices.Concat(warnings, warnOfUnknownNames(seen)),
	}}
	for _, name := range copies.Clusters.Names() {
		doc.Target.Clusters = append(doc.Target.Clusters, v1alpha1.Share{Name: name})
	}
	describeTrouble(doc, seen, copies.Wake)
	describeChange(doc, seen.Dispatched, copies.Clusters)
	if paused {
		describePause(doc)
	}
	draft.Document = doc
	return draft
}

func describeCopies(fleet *clusters.Fleet, copies model.Counts) []v1alpha1.Cluster {
	all := make([]v1alpha1.Cluster, 0, len(copies))
	for _, name := range copies.Names() {
		c := fleet.Get(name)
		described := v1alpha1.Cluster{Name: name, Down: c == nil || !c.Ready}
		if c != nil && len(copies) <= describedClusters {
			described.Provider, described.Region, described.Zones = c.Location.Provider, c.Location.Region, c.Location.Zones
		}
		all = append(all, described)
	}
	return all
}

// describeTrouble names the first copy that is known not to run.
func describeTrouble(doc *document.Document, seen *observe.Observation, failover time.Time) {
	if refused := warnOfRefusedWorks(seen); len(refused) > 0 {
		doc.Phase, doc.Reason, doc.Message = v1alpha1.PhaseDegraded, v1alpha1.ReasonReplicaNotReady, refused[0]
	}
	down := slices.IndexFunc(doc.Clusters, func(c v1alpha1.Cluster) bool { return c.Down })
	if down < 0 {
		return
	}
	outlook := "its copy stays"
	switch s := seen.Settings; {
	case s.NeverMoves():
		outlook = neverMoves(seen)
	case !failover.IsZero():
		doc.NotBefore = new(failover.UTC())
		outlook = fmt.Sprintf("its copy is given up at %s, by %s", doc.NotBefore.Format(time.RFC3339), v1alpha1.SettingFailoverAfter)
	case s.Nature.RunsOnce() && s.FailoverAfter == settings.Never:
		outlook += ", since it may still run there; set " + v1alpha1.SettingFailoverAfter + " if it may run twice"
	}
	doc.Phase, doc.Reason = v1alpha1.PhaseDegraded, v1alpha1.ReasonClusterNotReady
	doc.Message = fmt.Sprintf("cluster %s is not ready; %s", doc.Clusters[down].Name, outlook)
}

// describeChange lists what this decision changes. Copies have no gate, so the next decision finds the change done.
func describeChange(doc *document.Document, before, after model.Counts) {
	if maps.Equal(before, after) {
		return
	}
	doc.Epoch++
	if len(before) == 0 {
		doc.Phase = v1alpha1.PhaseStarting
		return
	}
	list := func(action v1alpha1.Action, in, notIn model.Counts) {
		for _, name := range in.Names() {
			if _, listed := notIn[name]; !listed {
				doc.Phase, doc.Steps = v1alpha1.PhaseChanging, append(doc.Steps, v1alpha1.Step{Action: action, Cluster: name})
			}
		}
	}
	list(v1alpha1.ActionAdd, after, before)
	list(v1alpha1.ActionRemove, before, after)
}

func warnOfCopies(seen *observe.Observation, copies target.Copies) (warnings []string) {
	s, kind := seen.Settings, seen.Spec.Resource.Kind
	for _, name := range slices.Sorted(maps.Keys(copies.Excluded)) {
		warnings = append(warnings, excluded(seen, name, copies.Excluded[name]))
	}
	const remove = "take the clusters that should not have it out of clusterAffinity, or let a WorkloadRebalancer choose"
	repeats := s.Nature.RunsOnce() && !s.Duplicated && len(copies.Clusters) > 1
	if !repeats && !copies.Surplus {
		return warnings
	}
	where := model.ListSome(copies.Clusters.Names(), ", ")
	switch {
	case !repeats:
		return append(warnings, fmt.Sprintf("the %s keeps its copies in %s, which the spread constraints do not allow; %s", kind, where, remove))
	case s.NeverMoves():
		return append(warnings, fmt.Sprintf("the %s runs in full in each of %s, and none of those runs is stopped; "+
			"if that is meant, say replicaSchedulingType: Duplicated", kind, where))
	case copies.Surplus || len(s.Groups) == 0:
		return append(warnings, fmt.Sprintf("the %s runs in full in each of %s, and keeps those copies; to run it once, %s", kind, where, remove))
	default:
		return append(warnings, fmt.Sprintf("the %s runs in full in each of %s; to run it once, set minGroups and maxGroups to 1, "+
			"and if the copies are meant, say replicaSchedulingType: Duplicated", kind, where))
	}
}
