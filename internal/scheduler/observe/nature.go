package observe

import (
	"context"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Kept is a way of running that a new workload of the kind would not get. Ending it would rename pods, or stop work.
type Kept int

// The ways in which a workload is kept.
const (
	KeptNothing Kept = iota
	// KeptMembers runs as an ensemble, and its kind has no members.
	KeptMembers
	// KeptLocalOrdinals counts from zero in each cluster, and its kind can have unique ordinals.
	KeptLocalOrdinals
	// KeptDivided runs in several clusters, and its kind should stay whole.
	KeptDivided
)

// readSettings parses the policy by the nature of the kind, unless the workload already runs as any custom resource would.
func (s *Subject) readSettings(kind settings.Kind) {
	s.Settings, s.invalid = settings.Parse(kind, s.Annotations, s.Spec)
	if s.Stored == nil {
		return
	}
	nature, hasMembers := settings.NatureOf(s.Spec.Resource), len(s.Stored.Members) > 0
	isCustom := kind == settings.KindCustom || kind == settings.KindUncounted
	switch {
	case hasMembers && isCustom && nature != "":
		if s.Settings == nil || s.Settings.Nature != "" {
			s.Kept = KeptMembers
		}
		s.Settings, s.invalid = settings.ParseAs(settings.KindCustom, "", s.Annotations, s.Spec)
	case hasMembers && nature == settings.NatureEnsemble && s.Spec.Resource.APIVersion != "apps/v1" && !s.Stored.Memory.Override.Ordinals:
		s.Kept = KeptLocalOrdinals
		s.Settings, s.invalid = settings.ParseAs(settings.KindCustom, "", s.Annotations, s.Spec)
	case nature != "" && s.Spec.Resource.APIVersion != "apps/v1" && s.continuesAsCustom():
	case s.invalid == nil && kind == settings.KindCustom && s.Settings.Nature.RunsOnce():
		s.keepWhole()
	}
}

// continuesAsCustom lets a move finish under the settings that it began with, if those took the kind for any custom one.
func (s *Subject) continuesAsCustom() bool {
	goal := s.Stored.Memory.Goal
	if goal == nil || !goal.Begun {
		return false
	}
	custom, refusal := settings.ParseAs(settings.KindCustom, "", s.Annotations, s.Spec)
	if refusal != nil || custom.Digest(settings.Hash(s.Spec.Placement)) != goal.Policy {
		return false
	}
	s.Settings, s.invalid = custom, nil
	return true
}

// keepWhole confines the workload to one cluster, unless its policy asks for copies or it is divided already.
func (s *Subject) keepWhole() {
	switch {
	case s.Settings.Duplicated:
	case s.isDivided():
		s.Kept = KeptDivided
	default:
		s.Settings.KeepWhole()
	}
}

// isDivided reports whether several clusters have a share each. Full copies are no shares, nor are the two ends of a move.
func (s *Subject) isDivided() bool {
	if goal := s.Stored.Memory.Goal; goal != nil && len(goal.Counts) == 1 {
		return false
	}
	var clusters, shares int
	for _, count := range s.Dispatched {
		if count > 0 {
			clusters++
		}
		if count > 0 && count < s.Spec.Replicas {
			shares++
		}
	}
	return clusters > 1 && shares > 0
}

// checkDivisible keeps whole what cannot be divided, and refuses a policy that needs it to be.
func (s *Subject) checkDivisible(ctx context.Context, hub Hub) error {
	switch policy := s.Settings; {
	case policy.Duplicated || policy.Whole:
		return nil
	case policy.Kind == settings.KindJob && !confinesToOneCluster(policy):
		job, err := hub.Template(ctx, policy.Kind, s.Spec.Resource)
		// Each cluster would count its share of the indexes from zero.
		if err == nil && job.Indexed {
			s.keepWhole()
		}
		return err
	case policy.Kind != settings.KindCustom:
		return nil
	}
	if divisible, err := hub.Divisible(ctx, s.Spec.Resource); divisible || err != nil {
		return err
	}
	affinity := s.Spec.Placement.ClusterAffinity
	if (confinesToOneCluster(s.Settings) || affinity != nil && len(affinity.ClusterNames) == 1) && len(s.Stored.Members) == 0 {
		// Without the hook, a member cannot be added or removed by itself.
		if whole, refusal := settings.ParseAs(settings.KindCustom, settings.NatureWhole, s.Annotations, s.Spec); refusal == nil {
			whole.KeepWhole()
			s.Settings = whole
			return nil
		}
	}
	return refusal(v1alpha1.ReasonUnsupportedKind, "Karmada has no ReviseReplica hook for %s, so every cluster would get the full count; "+
		"add replicaRevision to its ResourceInterpreterCustomization, or keep it in one cluster with a spread constraint of maxGroups 1",
		s.Spec.Resource.Kind)
}

func confinesToOneCluster(s *settings.Settings) bool {
	return slices.ContainsFunc(s.Groups, func(g framework.GroupLimit) bool { return g.Level == v1alpha1.LevelCluster && g.Max == 1 })
}
