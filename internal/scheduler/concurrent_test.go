package scheduler_test

import (
	"context"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// interruption is a Score plugin that lets something happen once, after a decision has read the ledger and before it has written it.
type interruption struct{ happen func() }

func (*interruption) Name() string                             { return "Interruption" }
func (*interruption) ScoreExtensions() karmada.ScoreExtensions { return nil }

func (i *interruption) Score(context.Context, *workv1alpha2.ResourceBindingSpec, *clusterv1alpha1.Cluster) (int64, *karmada.Result) {
	if happen := i.happen; happen != nil {
		i.happen = nil
		happen()
	}
	return 0, nil
}

func (s *story) decideAround(other *story) {
	var err error
	s.scheduler.Plugins, err = pluginsWith(&interruption{func() { other.decide() }})
	must.Succeed(s, err)
	s.decide()
}

func TestDecisionsAtTheSameTimeShareNoRoom(t *testing.T) {
	// There is room for 200.
	for replicas, fits := range map[int32]bool{100: true, 101: false} {
		slow := newStory(t, replicas)
		quick := slow.another("quick")
		slow.decideAround(quick)
		if quick.last.Held != nil || (slow.last.Held == nil) != fits {
			t.Errorf("of two workloads of %d, one is held by %v, and the one that it overtook by %v", replicas, quick.last.Held, slow.last.Held)
		}
	}
}

func TestDecisionsAtTheSameTimeShareNoTurnToRebalance(t *testing.T) {
	slow := newStory(t, 3)
	slow.scheduler.MaxRebalances, slow.input.Annotations[v1alpha1.SettingMode] = 1, string(v1alpha1.ModeQuorum)
	quick := slow.another("quick")
	// Each runs in one cluster of two, and is asked to spread.
	for _, s := range []*story{slow, quick} {
		s.input.Binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 3}}
		s.input.Existing.Works = map[string]delivery.Work{"a": {}}
		s.decide()
		s.input.Binding.Spec.RescheduleTriggeredAt = new(metav1.NewTime(s.input.Now))
	}
	slow.decideAround(quick)
	if quick.last.Document.Memory.Goal == nil || slow.last.Document.Memory.Goal != nil {
		t.Errorf("only the first should rebalance:\n%s\n%s", quick.last.Annotation, slow.last.Annotation)
	}
}
