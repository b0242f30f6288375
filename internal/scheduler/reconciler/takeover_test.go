package reconciler

import (
	"testing"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestFirstPlacementThatMayOverwrite(t *testing.T) {
	for name, c := range map[string]struct {
		policy     policyv1alpha1.ConflictResolution
		annotation string
		mode       v1alpha1.Mode
		running    []workv1alpha2.TargetCluster
		held       bool
	}{
		"by the policy":                      {policy: policyv1alpha1.ConflictOverwrite, held: true},
		"by the workload's annotation":       {policy: policyv1alpha1.ConflictAbort, annotation: "overwrite", held: true},
		"the annotation forbids it":          {policy: policyv1alpha1.ConflictOverwrite, annotation: "abort"},
		"no cluster enters without replicas": {policy: policyv1alpha1.ConflictOverwrite, mode: v1alpha1.ModeStateless},
		"another scheduler has taken it over": {
			policy: policyv1alpha1.ConflictOverwrite, running: []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			w := s.create("db", 3, "a")
			w.conflictResolution, w.binding.Spec.ConflictResolution, w.binding.Spec.Clusters = c.annotation, c.policy, c.running
			if c.mode != "" {
				w.policy.Annotations[v1alpha1.SettingMode] = string(c.mode)
			}
			s.propagate()
			s.settle()
			equal(s, "it is held", s.scheduled() == string(v1alpha1.ReasonCannotAdopt), c.held)
			equal(s, "it has a Work", len(w.binding.Spec.Clusters) > 0, !c.held)
		})
	}
}

// Karmada 1.14.0 and older give each cluster the whole count, unless the policy divides it.
func TestWorkWithTheWholeCountHolds(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	for range 5 {
		s.mustReconcile("db")
		s.propagate()
		for cluster, work := range w.existing.Works {
			work.Replicas = 3
			w.existing.Works[cluster] = work
		}
	}
	equal(s, "the condition", s.scheduled(), string(v1alpha1.ReasonCountNotApplied))
	s.settle()
	equal(s, "the members once the counts are right", s.members(), "Stable a:db-0 b:db-10 c:db-20")
}
