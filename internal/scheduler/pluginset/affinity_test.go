package pluginset

import (
	"context"
	"reflect"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestAParsedAffinityAgreesWithKarmada(t *testing.T) {
	filter := newAffinityFilter()
	production := &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "production"}}
	question := &karmada.FilterContext{Context: context.WithValue(t.Context(), callKey{}, &Call{})}
	for name, affinity := range map[string]*policyv1alpha1.ClusterAffinity{
		"labels":            {LabelSelector: production},
		"an empty selector": {LabelSelector: &metav1.LabelSelector{}},
		"a bad selector":    {LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"not a key": ""}}},
		"labels and names":  {LabelSelector: production, ClusterNames: []string{"b", "c"}},
		"an exclusion":      {LabelSelector: production, ExcludeClusters: []string{"a"}},
	} {
		question.BindingSpec = &workv1alpha2.ResourceBindingSpec{Placement: &policyv1alpha1.Placement{ClusterAffinity: affinity}}
		for cluster, tier := range map[string]string{"a": "production", "b": "production", "c": "staging", "d": ""} {
			question.Cluster = &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: cluster, Labels: map[string]string{"tier": tier}}}
			got, err := filter.Object(question)
			must.Succeed(t, err)
			if want, _ := filter.rememberedFilter.Object(question); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: the objection to %s is %v, and Karmada's %v", name, cluster, got, want)
			}
		}
	}
}
