package pluginset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	"github.com/karmada-io/karmada/pkg/scheduler/framework/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// Question is the binding as the filters are to see it.
type Question struct {
	Spec   *workv1alpha2.ResourceBindingSpec
	Status *workv1alpha2.ResourceBindingStatus
}

// HasFilters reports whether any filter of a stage can refuse a cluster to this workload.
func (c *Call) HasFilters(stage framework.FilterStage) bool {
	return slices.ContainsFunc(c.set.stages[stage].filters, func(f filter) bool { return f.appliesTo(&c.workload) })
}

// Filter returns the first refusal of a cluster in one stage, or nil. A plugin that fails is an error, never a refusal.
func (c *Call) Filter(stage framework.FilterStage, question Question, cluster *clusters.Cluster) (*model.Cause, error) {
	chain := &c.set.stages[stage]
	if chain.runner == nil {
		return nil, nil
	}
	c.cluster = cluster
	c.question = karmada.FilterContext{Context: c.ctx, BindingSpec: question.Spec, BindingStatus: question.Status, Cluster: cluster.Object}
	var result *karmada.Result
	// The runtime's metrics cost more than the filters, so they get one cluster as a sample.
	if c.timed[stage] {
		result = chain.ask(c, &c.question)
	} else {
		result, c.timed[stage] = chain.runner.RunFilterPlugins(&c.question), true
	}
	switch result.Code() {
	case karmada.Success:
		return nil, nil
	case karmada.Unschedulable:
		return c.refusal, nil
	default:
		return nil, fmt.Errorf("filtering cluster %s: %w", cluster.Name, result.AsError())
	}
}

// FilterInEveryStage is Filter for all the stages in turn.
func (c *Call) FilterInEveryStage(question Question, cluster *clusters.Cluster) (*model.Cause, error) {
	for _, stage := range filterStages {
		if refusal, err := c.Filter(stage, question, cluster); refusal != nil || err != nil {
			return refusal, err
		}
	}
	return nil, nil
}

type filter struct {
	name   string
	traits framework.Traits
	object func(*karmada.FilterContext) (*framework.Objection, error)
}

func (f *filter) appliesTo(workload *framework.Workload) bool {
	return f.traits.Filters == nil || f.traits.Filters(workload)
}

// objectionsOf picks the richest of the ways in which a filter can be asked.
func objectionsOf(plugin karmada.FilterPlugin) func(*karmada.FilterContext) (*framework.Objection, error) {
	if objecting, is := plugin.(framework.ObjectingFilter); is {
		return objecting.Object
	}
	if withContext, is := plugin.(karmada.FilterPluginWithContext); is {
		return func(q *karmada.FilterContext) (*framework.Objection, error) {
			return objectionIn(withContext.FilterWithContext(q))
		}
	}
	return func(q *karmada.FilterContext) (*framework.Objection, error) {
		return objectionIn(plugin.Filter(q.Context, q.BindingSpec, q.BindingStatus, q.Cluster))
	}
}

func objectionIn(result *karmada.Result) (*framework.Objection, error) {
	switch result.Code() {
	case karmada.Success:
		return nil, nil
	case karmada.Unschedulable:
		return &framework.Objection{Reason: strings.Join(result.Reasons(), ", ")}, nil
	default:
		return nil, errors.New(strings.Join(result.Reasons(), ", "))
	}
}

// stage is the filters of one framework.FilterStage. To Karmada's runtime, which keeps Karmada's metrics,
// they are one plugin: it would take them in map order, and so give another reason for the same refusal each time.
type stage struct {
	filters []filter
	// runner is nil if there are no filters.
	runner karmada.Framework
}

var _ karmada.FilterPluginWithContext = (*stage)(nil)

func (s *stage) start() (err error) {
	if len(s.filters) > 0 {
		s.runner, err = runtime.NewFramework(runtime.Registry{s.Name(): func() (karmada.Plugin, error) { return s, nil }})
	}
	return err
}

func (*stage) Name() string { return "Chain" }

func (s *stage) Filter(
	ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, status *workv1alpha2.ResourceBindingStatus, c *clusterv1alpha1.Cluster,
) *karmada.Result {
	return s.FilterWithContext(&karmada.FilterContext{Context: ctx, BindingSpec: spec, BindingStatus: status, Cluster: c})
}

// refused says that the Call has the cause, which Karmada's Result has no room for.
var refused = karmada.NewResult(karmada.Unschedulable)

func (s *stage) FilterWithContext(question *karmada.FilterContext) *karmada.Result {
	return s.ask(callOf(question), question)
}

func (s *stage) ask(call *Call, question *karmada.FilterContext) *karmada.Result {
	for i := range s.filters {
		f := &s.filters[i]
		if !f.appliesTo(&call.workload) {
			continue
		}
		objection, err := f.object(question)
		if err != nil {
			// Not wrapped, or a *framework.Refusal in it would pass for the scheduler's own.
			return karmada.NewResult(karmada.Error, f.name+": "+err.Error())
		}
		if objection != nil {
			call.refusal = call.causeOf(namedObjection{f.name, *objection})
			return refused
		}
	}
	return nil
}

type namedObjection struct {
	plugin string
	framework.Objection
}

func (c *Call) causeOf(objection namedObjection) *model.Cause {
	if cause := c.causes[objection]; cause != nil {
		return cause
	}
	if c.causes == nil {
		c.causes = map[namedObjection]*model.Cause{}
	}
	cause := &model.Cause{
		Kind: model.CauseFilter, Text: objection.plugin + ": " + objection.Reason, Plain: objection.Plain, Fix: objection.Fix,
	}
	c.causes[objection] = cause
	return cause
}
