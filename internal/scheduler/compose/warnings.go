package compose

import (
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// warnings lists all of a document's, the gravest first.
func (s Stages) warnings(doc *document.Document) []string {
	counts, survives := s.Outcome.Counts, doc.Survives
	if doc.Target != nil {
		counts, survives = s.Target.Counts, doc.Target.Survives
	}
	ofClusters := slices.Concat(warnOfUnknownNames(s.Seen), warnOfOldKubernetes(s.Seen, s.Target.Candidates.Term))
	return slices.Concat(
		warnOfSurvival(s.Seen, counts, survives),
		s.Zones.Warnings,
		s.warnOfRoom(counts),
		warnOfSwitch(s.Seen.Settings, doc.Memory.Switch),
		s.warnOfKind(),
		s.warnOfManifest(doc, counts),
		warnOfEnsemble(s.Seen, counts),
		warnOfRoundTrips(s.Seen, s.Target.Candidates),
		warnOfLeaders(s.Seen, counts),
		warnOfBounds(s.Seen),
		warnOfEmptyLevels(s.Seen, s.Target.Candidates),
		warnOfQuotas(s.Seen),
		ofClusters,
		warnOfUnschedulablePods(s.Estimates, model.MaxListed-len(ofClusters)),
		warnOfEstimators(s.Estimates),
		s.Target.Warnings,
		s.Outcome.Warnings,
		warnOfDelivery(s.Seen),
	)
}

// warnOfSurvival says what a placement does not protect against.
func warnOfSurvival(seen *observe.Observation, counts model.Counts, survives []v1alpha1.Level) []string {
	if len(survives) == len(seen.Settings.Levels) || counts.Total() == 0 {
		return nil
	}
	return []string{topology.Risk(seen.Settings.Levels, seen.Fleet.Sites(counts), seen.Settings.Needed(counts.Total()))}
}

// warnOfEnsemble says what in an ensemble's manifest looks unfit for its placement.
func warnOfEnsemble(seen *observe.Observation, counts model.Counts) (warnings []string) {
	if seen.Settings.Mode != v1alpha1.ModeQuorum {
		return nil
	}
	if replicas := seen.Spec.Replicas; replicas > 0 && replicas%2 == 0 {
		warnings = append(warnings, fmt.Sprintf("%d is an even count, and tolerates no more failures than %d", replicas, replicas-1))
	}
	if seen.Settings.Kind != settings.KindStatefulSet || len(counts) < 2 {
		return warnings
	}
	if !seen.Template.Parallel {
		warnings = append(warnings, "podManagementPolicy is OrderedReady, which stalls if a pod needs a quorum to be ready; Parallel does not")
	}
	return warnings
}

// warnOfUnknownNames lists the names in the policy that match no cluster.
func warnOfUnknownNames(seen *observe.Observation) []string {
	var unknown []string
	check := func(names []string) {
		for _, name := range names {
			if seen.Fleet.Get(name) == nil {
				unknown = append(unknown, name)
			}
		}
	}
	checkAffinity := func(affinity *policyv1alpha1.ClusterAffinity) {
		if affinity != nil {
			check(affinity.ClusterNames)
			check(affinity.ExcludeClusters)
		}
	}
	placement := seen.Spec.Placement
	checkAffinity(placement.ClusterAffinity)
	for i := range placement.ClusterAffinities {
		checkAffinity(&placement.ClusterAffinities[i].ClusterAffinity)
	}
	for i := range seen.Settings.Weights {
		checkAffinity(&seen.Settings.Weights[i].TargetCluster)
	}
	check(seen.Settings.StartOrder)
	if len(unknown) == 0 {
		return nil
	}
	slices.Sort(unknown)
	return []string{"no cluster is named " + model.ListSome(slices.Compact(unknown), " or ")}
}

// warnOfOldKubernetes names the clusters that only their version keeps out.
func warnOfOldKubernetes(seen *observe.Observation, term *candidates.Term) (warnings []string) {
	if !seen.Override.Ordinals {
		return nil
	}
	for i := range seen.Fleet.All() {
		if refusal := term.Refusal(i); refusal.Is(model.CauseOldKubernetes) && len(warnings) < model.MaxListed {
			warnings = append(warnings, refusal.Text)
		}
	}
	return warnings
}

// warnOfUnschedulablePods names a pod in each of the first few clusters that have one which cannot be moved yet.
func warnOfUnschedulablePods(known *estimates.Estimates, few int) (warnings []string) {
	for i := range known.Answers {
		e := &known.Answers[i]
		if len(warnings) < few && int(known.Stranded[e.Cluster]) < len(e.Unschedulable) {
			warnings = append(warnings, fmt.Sprintf(
				"pod %s in cluster %s is unschedulable; it moves only after %s, and in Quorum mode only as its cluster's highest ordinal",
				e.Unschedulable[0].Name, e.Cluster, v1alpha1.SettingFailoverAfter))
		}
	}
	return warnings
}

// warnOfEstimators says what the estimators could not tell.
func warnOfEstimators(known *estimates.Estimates) (warnings []string) {
	var silent, notModelled []string
	for i := range known.Answers {
		e := &known.Answers[i]
		if e.IsSilent() {
			silent = append(silent, e.Cluster)
		}
		notModelled = append(notModelled, e.NotModelled...)
	}
	if len(silent) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"no answer from the estimator of %s: such a cluster keeps its replicas, and is the last choice for more",
			model.ListSome(silent, " or ")))
	}
	if len(notModelled) > 0 {
		slices.Sort(notModelled)
		warnings = append(warnings, "the estimators do not model "+model.ListSome(slices.Compact(notModelled), " or "))
	}
	return warnings
}

// warnOfDelivery says what keeps our objects from the clusters that are there to take them.
func warnOfDelivery(seen *observe.Observation) []string {
	warnings := slices.Clone(seen.Delivery.Warnings)
	for _, failure := range seen.Delivery.Failures {
		if c := seen.Fleet.Get(failure.Cluster); c != nil && c.Ready {
			warnings = append(warnings, failure.Message)
		}
	}
	return warnings
}
