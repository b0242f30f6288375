package framework

import (
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
)

// PluginWithTraits is a Filter or Score plugin that says how it is to be run. The built-in plugins use nothing else.
type PluginWithTraits interface {
	// Traits is called once, at start-up.
	Traits() Traits
}

// Traits says how a plugin is to be run. A plugin that declares none has the zero value.
type Traits struct {
	FilterStage FilterStage
	// FilterPriority orders the filters of one stage: the highest first, and then by name. The first refusal is the one reported.
	FilterPriority int
	// Filters, if set, says whether the filter can refuse any cluster to a workload. If not, the filter is not asked.
	// It must be nil under FilterRemembered, whose verdicts are shared between workloads.
	Filters func(*Workload) bool

	// Scores, if set, says whether the plugin gives any cluster a score for a workload. If not, it is not asked.
	Scores func(*Workload) bool
	// ScoresOnlyHolders says that every cluster outside spec.Clusters scores zero, and need not be asked about.
	ScoresOnlyHolders bool
}

// FilterStage is when a filter runs. Remembered filters run first, and a cluster that one filter refuses is shown to no later one.
type FilterStage int

// The stages.
const (
	// FilterBeforeEstimators runs at every decision, and spares the clusters that it refuses the estimators' question.
	FilterBeforeEstimators FilterStage = iota
	// FilterRemembered lets the scheduler keep the filter's word on whether a cluster may gain replicas, and use it for
	// every binding with the same placement and kind. For that question the filter must read nothing but:
	//   - the spec's Placement, the APIVersion and Kind of its Resource, and the clusters in its GracefulEvictionTasks;
	//   - the status's SchedulerObservedAffinityName;
	//   - the Cluster's name, labels, spec, deletion timestamp, Ready condition and API enablements;
	//   - Fleet.IsPast.
	FilterRemembered
	// FilterAfterEstimators runs at every decision, once Workload.Estimate has the estimators' answers.
	FilterAfterEstimators
)

// ObjectingFilter is a filter whose refusals can carry advice, which `explain` shows.
// The scheduler calls Object in place of Filter, with the same two questions.
type ObjectingFilter interface {
	karmada.FilterPlugin
	// Object returns nil to let the cluster pass, and an error when it cannot tell.
	Object(question *karmada.FilterContext) (*Objection, error)
}

// Objection is a filter's refusal of a cluster.
type Objection struct {
	// Reason appears in the binding's message, after the plugin's name.
	Reason string
	// Plain, if set, takes the place of the plugin's name and Reason in an explanation.
	Plain string
	// Fix says what would let the cluster pass, if anything should.
	Fix string
}

// FilterResult turns what Object returns into what Filter must, so that one can be written in terms of the other.
func FilterResult(objection *Objection, err error) *karmada.Result {
	switch {
	case err != nil:
		return karmada.AsResult(err)
	case objection != nil:
		return karmada.NewResult(karmada.Unschedulable, objection.Reason)
	default:
		return nil
	}
}
