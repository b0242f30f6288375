package candidates

import (
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/utils/lru"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// rememberedPolicies bounds the filter verdicts that are kept between decisions.
const rememberedPolicies = 1024

// Term is one of the policy's affinity terms, with the filters' verdicts under it.
type Term struct {
	Name string
	// affinity is nil for the term of a policy that has none.
	affinity *policyv1alpha1.ClusterAffinity
	verdicts
	// mayGain and mayKeep are the two questions that filters are asked.
	mayGain, mayKeep pluginset.Question
}

// verdicts has an entry for every cluster of a fleet, by its index. Many decisions share it, so it is never changed.
type verdicts struct {
	shape *clusters.Shape
	// refusals says why a cluster may gain no replica, and is nil for one that may.
	refusals []*model.Cause
	// weights are the static weights, if the policy has any.
	weights []int64
}

// Refusal says why the filters let the cluster at an index of the fleet gain no replica, or is nil.
func (t *Term) Refusal(index int) *model.Cause { return t.refusals[index] }

// AdmitsAny reports whether some cluster may gain replicas.
func (t *Term) AdmitsAny() bool { return slices.Contains(t.refusals, nil) }

// Eviction says why the filters do not let a cluster keep the replicas that it has, or returns nil.
func (t *Term) Eviction(plugins *pluginset.Call, c *clusters.Cluster) (*model.Cause, error) {
	return plugins.FilterInEveryStage(t.mayKeep, c)
}

// Terms are in the policy's order. A policy without affinity terms has one, without a name.
type Terms []Term

// Admit reports whether the cluster at an index of the fleet may gain replicas under some term.
func (terms Terms) Admit(index int) bool {
	for i := range terms {
		if terms[i].refusals[index] == nil {
			return true
		}
	}
	return false
}

// Narrow returns the terms with the clusters that have passed so far put through one more stage of filters.
func (terms Terms) Narrow(plugins *pluginset.Call, stage framework.FilterStage, fleet *clusters.Fleet) (Terms, error) {
	if !plugins.HasFilters(stage) {
		return terms, nil
	}
	narrowed := slices.Clone(terms)
	for t := range narrowed {
		term := &narrowed[t]
		term.refusals = slices.Clone(term.refusals)
		for i, c := range fleet.All() {
			if term.refusals[i] != nil {
				continue
			}
			refusal, err := plugins.Filter(stage, term.mayGain, c)
			if err != nil {
				return nil, err
			}
			term.refusals[i] = refusal
		}
	}
	return narrowed, nil
}

// Filter runs the filters that come before the estimators, and remembers the verdicts that it may. It is safe for concurrent use.
type Filter struct{ remembered *lru.Cache }

// NewFilter returns a filter that remembers nothing yet.
func NewFilter() *Filter { return &Filter{remembered: lru.New(rememberedPolicies)} }

// verdictsKey has all that a remembered verdict depends on, besides the fleet.
type verdictsKey struct {
	placement, term, apiVersion, kind, evicted string
	ordinals, weighted                         bool
}

// Terms asks, under every affinity term, which clusters may gain replicas.
func (f *Filter) Terms(plugins *pluginset.Call, seen *observe.Observation) (Terms, error) {
	empty, holding := *seen.Spec, *seen.Spec
	empty.Clusters, holding.Clusters = nil, holders(seen)

	affinities := seen.Spec.Placement.ClusterAffinities
	if seen.Spec.Placement.ClusterAffinity != nil {
		affinities = nil
	}
	terms := make(Terms, max(1, len(affinities)))
	for i := range terms {
		term := &terms[i]
		if len(affinities) > 0 {
			term.Name, term.affinity = affinities[i].AffinityName, &affinities[i].ClusterAffinity
		}
		status := &workv1alpha2.ResourceBindingStatus{SchedulerObservedAffinityName: term.Name}
		term.mayGain, term.mayKeep = pluginset.Question{Spec: &empty, Status: status}, pluginset.Question{Spec: &holding, Status: status}
		var err error
		if term.verdicts, err = f.verdictsUnder(term, plugins, seen); err != nil {
			return nil, err
		}
	}
	return terms.Narrow(plugins, framework.FilterBeforeEstimators, seen.Fleet)
}

// holders lists the clusters that have replicas or members, or a copy of a resource without any.
func holders(seen *observe.Observation) []workv1alpha2.TargetCluster {
	var names []string
	for name, count := range seen.Dispatched {
		if count > 0 || !seen.HasReplicas() {
			names = append(names, name)
		}
	}
	if seen.HasReplicas() {
		for _, member := range slices.Concat(seen.Stored.Members, seen.ReturningMembers()) {
			names = append(names, member.Cluster)
		}
	}
	slices.Sort(names)
	var holders []workv1alpha2.TargetCluster
	for _, name := range slices.Compact(names) {
		holders = append(holders, workv1alpha2.TargetCluster{Name: name, Replicas: seen.Dispatched[name]})
	}
	return holders
}

// verdictsUnder runs the remembered filters, on the clusters that they have not seen in this shape under this policy.
func (f *Filter) verdictsUnder(term *Term, plugins *pluginset.Call, seen *observe.Observation) (verdicts, error) {
	key := verdictsKey{
		placement: seen.PlacementDigest, term: term.Name, apiVersion: seen.Spec.Resource.APIVersion, kind: seen.Spec.Resource.Kind,
		ordinals: seen.Override.Ordinals, weighted: len(seen.Settings.Weights) > 0,
	}
	for _, task := range seen.Spec.GracefulEvictionTasks {
		key.evicted += task.FromCluster + ","
	}
	var old verdicts
	if remembered, found := f.remembered.Get(key); found {
		old = remembered.(verdicts)
	}
	if old.shape == seen.Fleet.Shape() {
		return old, nil
	}

	all, readings := seen.Fleet.All(), plugins.ClockReadings()
	fresh := verdicts{shape: seen.Fleet.Shape(), refusals: make([]*model.Cause, len(all))}
	if key.weighted {
		fresh.weights = make([]int64, len(all))
	}
	for i, c := range all {
		if place, same := old.shape.Find(c, i); same {
			fresh.refusals[i] = old.refusals[place]
			if key.weighted {
				fresh.weights[i] = old.weights[place]
			}
			continue
		}
		refusal, err := plugins.Filter(framework.FilterRemembered, term.mayGain, c)
		if err != nil {
			return verdicts{}, err
		}
		if refusal == nil && key.ordinals {
			refusal = c.LacksOrdinals
		}
		fresh.refusals[i] = refusal
		if key.weighted {
			fresh.weights[i] = highestWeight(seen.Settings.Weights, c)
		}
	}
	// A verdict that waits for a deadline would outlive it.
	if plugins.ClockReadings() == readings {
		f.remembered.Add(key, fresh)
	}
	return fresh, nil
}

func highestWeight(weights []policyv1alpha1.StaticClusterWeight, c *clusters.Cluster) int64 {
	var highest int64
	for i := range weights {
		if weights[i].Weight > highest && util.ClusterMatches(c.Object, weights[i].TargetCluster) {
			highest = weights[i].Weight
		}
	}
	return highest
}

func countSelected(placement *policyv1alpha1.Placement, fleet *clusters.Fleet) (count int) {
	for _, c := range fleet.All() {
		if c.IsSelectedBy(placement) {
			count++
		}
	}
	return count
}
