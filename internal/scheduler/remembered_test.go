package scheduler_test

import (
	"context"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// unlessClosed is a remembered filter that notes which clusters it is asked about.
type unlessClosed struct{ asked []string }

func (*unlessClosed) Name() string { return "UnlessClosed" }

func (*unlessClosed) Traits() framework.Traits {
	return framework.Traits{FilterStage: framework.FilterRemembered, FilterPriority: 2}
}

func (f *unlessClosed) Filter(
	_ context.Context, _ *workv1alpha2.ResourceBindingSpec, _ *workv1alpha2.ResourceBindingStatus, c *clusterv1alpha1.Cluster,
) *karmada.Result {
	if f.asked = append(f.asked, c.Name); c.Labels["closed"] != "" {
		return karmada.NewResult(karmada.Unschedulable, "it is closed")
	}
	return nil
}

func TestOnlyAChangedClusterIsFilteredAgain(t *testing.T) {
	s, filter := newStory(t, 6), &unlessClosed{}
	s.runs(filter)
	for _, step := range []struct {
		name          string
		change        func()
		asked, placed string
	}{
		{"the start", func() {}, "a b", "a3 b3"},
		{"a heartbeat", func() { s.editCluster("a", func(c *clusterv1alpha1.Cluster) { c.ResourceVersion = "2" }) }, "", "a3 b3"},
		{"a label", func() {
			s.editCluster("b", func(c *clusterv1alpha1.Cluster) { c.Labels = map[string]string{"closed": "yes"} })
		}, "b", "a6"},
		{"a new cluster between the two", func() {
			s.clusters["aa"] = s.clusters["a"]
			s.editCluster("aa", func(c *clusterv1alpha1.Cluster) { c.Name, c.Spec.Region = "aa", "aa" })
		}, "aa", "a3 aa3"},
		{"a taint", func() { s.taint("a", "drain", corev1.TaintEffectNoSchedule) }, "a", "aa6"},
		{"a deletion", func() { s.input.Fleet = s.input.Fleet.Without("a") }, "", "aa6"},
	} {
		step.change()
		filter.asked = nil
		s.another(step.name).after(0, step.placed)
		if asked := strings.Join(filter.asked, " "); asked != step.asked {
			t.Errorf("after %s the filter is asked about %q, want %q", step.name, asked, step.asked)
		}
	}
}
