package pluginset

import (
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	karmadaplugins "github.com/karmada-io/karmada/pkg/scheduler/framework/plugins"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/apienablement"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/clusteraffinity"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/clustereviction"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/clusterlocality"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/spreadconstraint"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/plugins/tainttoleration"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/plugins/architecture"
	"github.com/quorum-scheduler/quorum-scheduler/plugins/health"
	"github.com/quorum-scheduler/quorum-scheduler/plugins/quorum"
)

// builtIn registers our plugins and Karmada's. Karmada's cannot declare traits, so adapters do that for them.
func builtIn() runtime.Registry {
	registry := karmadaplugins.NewInTreeRegistry()
	registry[quorum.Name], registry[architecture.Name], registry[health.Name] = quorum.New, architecture.New, health.New

	registry[clusteraffinity.Name] = func() (karmada.Plugin, error) { return newAffinityFilter(), nil }
	registry[apienablement.Name] = func() (karmada.Plugin, error) { return newAPIFilter(), nil }
	registry[clustereviction.Name] = rememberedFilter{
		plain: "Karmada is evicting the workload from it", fix: "wait for the binding's gracefulEvictionTasks to end",
	}.around(clustereviction.New)
	registry[spreadconstraint.Name] = rememberedFilter{
		fix: "give the Cluster the field that the policy spreads by",
	}.around(spreadconstraint.New)
	registry[tainttoleration.Name] = rememberedFilter{
		fix: "remove the taint, or add it to the policy's clusterTolerations",
	}.around(tainttoleration.New)
	registry[clusterlocality.Name] = func() (karmada.Plugin, error) { return holdersScorer{&clusterlocality.ClusterLocality{}}, nil }
	return registry
}

// rememberedFilter adapts a filter of Karmada's whose verdicts may be remembered, and whose refusals all have one fix.
type rememberedFilter struct {
	karmada.FilterPlugin
	priority   int
	plain, fix string
}

func (f rememberedFilter) around(build runtime.PluginFactory) runtime.PluginFactory {
	return func() (karmada.Plugin, error) {
		plugin, err := build()
		if err != nil {
			return nil, err
		}
		f.FilterPlugin = plugin.(karmada.FilterPlugin)
		return &f, nil
	}
}

func (f *rememberedFilter) Traits() framework.Traits {
	return framework.Traits{FilterStage: framework.FilterRemembered, FilterPriority: f.priority}
}

func (f *rememberedFilter) Object(question *karmada.FilterContext) (*framework.Objection, error) {
	return f.objection(question, question.BindingSpec)
}

func (f *rememberedFilter) objection(q *karmada.FilterContext, spec *workv1alpha2.ResourceBindingSpec) (*framework.Objection, error) {
	objection, err := objectionIn(f.Filter(q.Context, spec, q.BindingStatus, q.Cluster))
	if objection != nil {
		objection.Plain, objection.Fix = f.plain, f.fix
	}
	return objection, err
}

// apiFilter is Karmada's APIEnablement, which by itself searches each cluster's APIs even for the commonest kinds.
type apiFilter struct{ rememberedFilter }

func newAPIFilter() *apiFilter {
	return &apiFilter{rememberedFilter{
		FilterPlugin: &apienablement.APIEnablement{}, plain: "it does not serve the workload's kind", fix: "install the kind's CRD in it",
	}}
}

func (f *apiFilter) Object(question *karmada.FilterContext) (*framework.Objection, error) {
	if resource := &question.BindingSpec.Resource; callOf(question).cluster.IsKnownToServe(resource.APIVersion, resource.Kind) {
		return nil, nil
	}
	return f.rememberedFilter.Object(question)
}

// holdersScorer adapts a Score plugin of Karmada's that gives nothing to a cluster without replicas.
type holdersScorer struct{ karmada.ScorePlugin }

func (holdersScorer) Traits() framework.Traits { return framework.Traits{ScoresOnlyHolders: true} }
