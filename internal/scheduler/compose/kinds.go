package compose

import (
	"fmt"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// switchRemembered is how long the warning of a switch outlasts the decision that shrank the workload.
const switchRemembered = time.Hour

func neverMoves(seen *observe.Observation) string {
	return "a " + seen.Spec.Resource.Kind + " never moves once it has started"
}

func excluded(seen *observe.Observation, cluster string, cause *model.Cause) string {
	return fmt.Sprintf("the policy now excludes cluster %s (%s), but %s; let it finish, or create it again",
		cluster, cause.Text, neverMoves(seen))
}

// warnOfKind says where a placement is at odds with the nature of the workload.
func (s Stages) warnOfKind() (warnings []string) {
	seen, kind := s.Seen, s.Seen.Spec.Resource.Kind
	switch seen.Kept {
	case observe.KeptMembers:
		nature := "Stateless"
		if settings.NatureOf(seen.Spec.Resource).RunsOnce() {
			nature = "kept whole in one cluster, since each cluster would do all of its work"
		}
		warnings = append(warnings,
			fmt.Sprintf("the %s stays in Quorum mode, as it was first placed; one that is created anew is %s", kind, nature))
	case observe.KeptLocalOrdinals:
		warnings = append(warnings, "the pods keep the names that they were first given, from -0 in each cluster; "+
			"one that is created anew gets unique ordinals, and takes a new template one cluster at a time")
	case observe.KeptDivided:
		warnings = append(warnings, fmt.Sprintf("the %s stays divided as it was first placed, so its clusters repeat each other's work; "+
			"one that is created anew stays whole in one cluster", kind))
	case observe.KeptNothing:
	}
	if seen.Settings.Whole && s.Target.Counts != nil && len(s.Target.Counts) == 1 {
		for _, share := range seen.Dispatched.Shares() {
			if s.Target.Counts[share.Name] == 0 && !seen.Settings.NeverMoves() {
				warnings = append(warnings, fmt.Sprintf("the %s stops in cluster %s only once it is healthy in cluster %s, "+
					"and runs twice until then", kind, share.Name, s.Target.Counts.Names()[0]))
			}
		}
	}
	if !seen.JobHasStarted() {
		return warnings
	}
	for _, share := range s.Outcome.Counts.Shares() {
		c := s.Target.Candidates.Find(share.Name)
		if c != nil && c.Eviction != nil && len(warnings) < model.MaxListed {
			warnings = append(warnings, excluded(seen, c.Name, c.Eviction))
		}
	}
	return warnings
}

// noteSwitch remembers that another scheduler had given several clusters the full count, under a policy that says nothing of dividing.
func noteSwitch(seen *observe.Observation) document.Switch {
	if seen.Spec.Placement.ReplicaScheduling != nil || seen.Settings.Mode != v1alpha1.ModeStateless {
		return document.Switch{}
	}
	noted := seen.Stored.Memory.Switch
	if seen.Stored.Epoch > 0 {
		if seen.Now.Sub(noted.At) > switchRemembered {
			return document.Switch{}
		}
		return noted
	}
	each := seen.Spec.Replicas
	if len(seen.Dispatched) < 2 || each == 0 {
		return document.Switch{}
	}
	for _, count := range seen.Dispatched {
		if count != each {
			return document.Switch{}
		}
	}
	if noted.At.IsZero() {
		noted.At = seen.Now.UTC().Truncate(time.Second)
	}
	return document.Switch{At: noted.At, Clusters: int32(len(seen.Dispatched)), Replicas: each}
}

func warnOfSwitch(s *settings.Settings, noted document.Switch) []string {
	if noted.Clusters == 0 {
		return nil
	}
	total := noted.Clusters * noted.Replicas
	warning := fmt.Sprintf("%d pods become %d: without replicaScheduling, Karmada's scheduler runs the full count in each of %d clusters, "+
		"and this one runs it once in all; to keep %[1]d, set replicaSchedulingType to Duplicated", total, noted.Replicas, noted.Clusters)
	if !s.Whole && !s.NeverMoves() && s.Kind != settings.KindPod {
		warning += fmt.Sprint(", or replicas to ", total)
	}
	return []string{warning}
}
