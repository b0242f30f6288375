package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// onCrossingFleet is a workload on 3,000 clusters whose providers, regions and racks cross, under a constraint on each.
func onCrossingFleet(t testing.TB, mode v1alpha1.Mode, replicas int32) (*scheduler.Scheduler, scheduler.Input) {
	s, random := newStory(t, replicas), rand.New(rand.NewPCG(1, 1))
	objects := make([]*clusterv1alpha1.Cluster, 3000)
	for i := range objects {
		c := s.clusters["a"].DeepCopy()
		c.Name, c.Labels = fmt.Sprint("c", i), map[string]string{"rack": fmt.Sprint("k", random.IntN(40))}
		c.Spec.Provider, c.Spec.Region = fmt.Sprint("p", random.IntN(5)), fmt.Sprint("r", random.IntN(30))
		c.Spec.Zones = []string{fmt.Sprint("z", random.IntN(3))}
		objects[i] = c
	}
	s.input.Fleet = clusters.NewFleet(objects...)
	s.input.Annotations = map[string]string{v1alpha1.SettingMode: string(mode), v1alpha1.SettingSurvive: "provider, region, label:rack"}
	s.input.Binding.Spec.Placement.SpreadConstraints = []policyv1alpha1.SpreadConstraint{
		{SpreadByField: policyv1alpha1.SpreadByFieldRegion, MinGroups: 3, MaxGroups: 4},
	}
	return s.scheduler, s.input
}

func TestExplainNamesARuleForEveryClusterOfALargeFleet(t *testing.T) {
	decider, input := onCrossingFleet(t, v1alpha1.ModeQuorum, 7)
	input.Explain = true
	decision, err := decider.Decide(t.Context(), input)
	must.Succeed(t, err)
	if len(decision.Verdicts) != 3000 {
		t.Fatalf("%d verdicts, want 3000", len(decision.Verdicts))
	}
	for _, verdict := range decision.Verdicts {
		if verdict.Target == 0 && !strings.Contains(verdict.Why, "(rule") && !strings.Contains(verdict.Why, "would be better") {
			t.Fatalf("the verdict is %+v", verdict)
		}
	}
}

// Compare the lines of one workload: with the explanation, it should cost a small multiple of the decision alone.
func BenchmarkExplain(b *testing.B) {
	for mode, replicas := range map[v1alpha1.Mode]int32{v1alpha1.ModeQuorum: 7, v1alpha1.ModeStateless: 200} {
		for _, explain := range []bool{false, true} {
			b.Run(fmt.Sprintf("%s/explain=%t", mode, explain), func(b *testing.B) {
				decider, input := onCrossingFleet(b, mode, replicas)
				input.Explain = explain
				for b.Loop() {
					_, err := decider.Decide(b.Context(), input)
					must.Succeed(b, err)
				}
			})
		}
	}
}
