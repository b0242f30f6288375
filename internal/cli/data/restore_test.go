package data

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestARestoreStartsWithTheLastCount(t *testing.T) {
	active, joining := v1alpha1.Member{State: v1alpha1.MemberActive}, v1alpha1.Member{State: v1alpha1.MemberJoining}
	three := &steps.Goal{Counts: model.Counts{"a": 1, "b": 1, "c": 1}}
	for name, c := range map[string]struct {
		members []v1alpha1.Member
		goal    *steps.Goal
	}{
		"at rest":       {[]v1alpha1.Member{active, active, active}, nil},
		"in a failover": {[]v1alpha1.Member{active, active, joining}, three},
		"in a move":     {[]v1alpha1.Member{active, active, active, active}, three},
	} {
		e := &Ensemble{Placement: &v1alpha1.Placement{Members: c.members}, goal: c.goal}
		if got := e.countAfter(&restorePlan{}, RestoreOptions{}); got != 3 {
			t.Errorf("%s: got %d, want 3", name, got)
		}
	}
}

func TestARestoreThatCannotScaleUpSaysHowTo(t *testing.T) {
	e := &Ensemble{
		Fleet:     &Fleet{Hub: &live.Hub{Client: fake.NewFakeClient()}, Tell: func(string) {}},
		Placement: &v1alpha1.Placement{Workload: v1alpha1.Workload{Namespace: "prod", Name: "db"}},
	}
	expect(t, "scaling", "", e.start(t.Context(), 3), "still scaled to zero, so run: kubectl -n prod scale statefulset db --replicas 3")
}
