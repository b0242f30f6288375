package pluginset

import (
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/clusteraffinity"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// affinityFilter is Karmada's ClusterAffinity, which by itself parses the policy's label selector anew for every cluster.
// It hides that plugin's Score, which gives every cluster nothing, and allocates to say so.
type affinityFilter struct{ rememberedFilter }

func newAffinityFilter() *affinityFilter {
	// That the policy does not select a cluster says more than anything else about it.
	return &affinityFilter{rememberedFilter{
		FilterPlugin: &clusteraffinity.ClusterAffinity{},
		priority:     1, plain: "the policy does not select it", fix: "add it to the policy's clusterAffinity",
	}}
}

// parsedAffinity is a placement's clusterAffinity, with the label selector taken out and parsed.
type parsedAffinity struct {
	of       *policyv1alpha1.ClusterAffinity
	selector labels.Selector
	rest     workv1alpha2.ResourceBindingSpec
	// mismatch is Karmada's objection to a cluster with other labels, once it has made one.
	mismatch *framework.Objection
}

func parseAffinity(affinity *policyv1alpha1.ClusterAffinity) *parsedAffinity {
	selector, err := metav1.LabelSelectorAsSelector(affinity.LabelSelector)
	if err != nil {
		selector = labels.Nothing()
	}
	rest := *affinity
	rest.LabelSelector = nil
	return &parsedAffinity{
		of: affinity, selector: selector, rest: workv1alpha2.ResourceBindingSpec{Placement: &policyv1alpha1.Placement{ClusterAffinity: &rest}},
	}
}

func (f *affinityFilter) Object(question *karmada.FilterContext) (*framework.Objection, error) {
	affinity := question.BindingSpec.Placement.ClusterAffinity
	if affinity == nil || affinity.LabelSelector == nil {
		return f.rememberedFilter.Object(question)
	}
	call := callOf(question)
	if call.affinity == nil || call.affinity.of != affinity {
		call.affinity = parseAffinity(affinity)
	}
	parsed := call.affinity
	if parsed.selector.Matches(labels.Set(question.Cluster.Labels)) {
		return f.objection(question, &parsed.rest)
	}
	var err error
	if parsed.mismatch == nil {
		parsed.mismatch, err = f.rememberedFilter.Object(question)
	}
	return parsed.mismatch, err
}
