// Package deciders puts our cycle and Karmada's scheduling algorithm behind one interface, without an API server.
package deciders

import (
	"context"
	"fmt"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	clusterlister "github.com/karmada-io/karmada/pkg/generated/listers/cluster/v1alpha1"
	karmadacache "github.com/karmada-io/karmada/pkg/scheduler/cache"
	"github.com/karmada-io/karmada/pkg/scheduler/core"
	karmadaplugins "github.com/karmada-io/karmada/pkg/scheduler/framework/plugins"
	"k8s.io/client-go/tools/cache"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// Decider places new workloads. It changes none of the objects that it is given.
type Decider interface {
	// Load replaces all Clusters, and Update one of them.
	Load(clusters []*clusterv1alpha1.Cluster) error
	Update(cluster *clusterv1alpha1.Cluster) error
	// Decide returns an error for a workload that it does not place.
	Decide(ctx context.Context, binding *workv1alpha2.ResourceBinding) ([]workv1alpha2.TargetCluster, error)
	// Forget says that a binding is gone.
	Forget(binding *workv1alpha2.ResourceBinding)
}

// Pair is both schedulers.
type Pair struct{ Ours, Karmada Decider }

// New returns both schedulers with their default plugins, and no clusters.
func New() (Pair, error) {
	scheduler, err := NewCycle()
	if err != nil {
		return Pair{}, err
	}
	clusters, bindings := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	cache := karmadacache.NewCache(clusterlister.NewClusterLister(clusters), bindings, 0)
	algorithm, err := core.NewGenericScheduler(cache, karmadaplugins.NewInTreeRegistry())
	return Pair{Ours: &ours{scheduler: scheduler}, Karmada: &karmada{algorithm, clusters}}, err
}

// NewCycle returns the cycle as quorum-scheduler runs it without flags.
func NewCycle() (*scheduler.Scheduler, error) {
	plugins, err := pluginset.New([]string{"*"}, nil)
	if err != nil {
		return nil, err
	}
	// No seeded Cluster names an estimator, so the client never connects and need not be closed.
	estimators, err := estimator.New(estimator.Options{Timeout: time.Second}, nil, nil)
	return scheduler.New(scheduler.Options{Plugins: plugins, Estimator: estimators}), err
}

type ours struct {
	scheduler *scheduler.Scheduler
	fleet     *clusters.Fleet
	// settings are the annotations of every policy.
	settings map[string]string
}

// WithSettings returns our side as it decides for policies that have some annotations.
func (p Pair) WithSettings(annotations map[string]string) Decider {
	return &ours{scheduler: p.Ours.(*ours).scheduler, settings: annotations}
}

// secondWorker decides with the scheduler of another, and starts from that one's view of the Clusters.
type secondWorker struct {
	ours
	first *ours
}

// SecondWorker returns our side once more, to be loaded after the first and used at the same time.
func (p Pair) SecondWorker() Decider {
	first := p.Ours.(*ours)
	return &secondWorker{ours{scheduler: first.scheduler}, first}
}

func (w *secondWorker) Load([]*clusterv1alpha1.Cluster) error {
	w.fleet = w.first.fleet
	return nil
}

// UseEstimator has our side ask other estimators.
func (p Pair) UseEstimator(estimators estimator.Estimator) {
	p.Ours.(*ours).scheduler.Estimator = estimators
}

func (o *ours) Load(objects []*clusterv1alpha1.Cluster) error {
	o.fleet = clusters.NewFleet(objects...)
	return nil
}

func (o *ours) Update(cluster *clusterv1alpha1.Cluster) error {
	o.fleet, _ = o.fleet.With(cluster)
	return nil
}

// Decide returns the target: an ensemble's first step dispatches no replicas yet.
func (o *ours) Decide(ctx context.Context, binding *workv1alpha2.ResourceBinding) ([]workv1alpha2.TargetCluster, error) {
	decision, err := o.scheduler.Decide(ctx, scheduler.Input{
		Binding: binding, Annotations: o.settings, Fleet: o.fleet, Hub: seeded.Hub{}, Now: time.Now(),
	})
	if err != nil {
		return nil, err
	}
	if decision.Held != nil {
		return nil, fmt.Errorf("%s is held: %w", binding.Name, decision.Held)
	}
	target := make([]workv1alpha2.TargetCluster, len(decision.Document.Target.Clusters))
	for i, share := range decision.Document.Target.Clusters {
		target[i] = workv1alpha2.TargetCluster{Name: share.Name, Replicas: share.Replicas}
	}
	return target, nil
}

func (o *ours) Forget(binding *workv1alpha2.ResourceBinding) {
	o.scheduler.Forget(observe.Key(binding))
}

type karmada struct {
	algorithm core.ScheduleAlgorithm
	clusters  cache.Indexer
}

func (k *karmada) Load(clusters []*clusterv1alpha1.Cluster) error {
	objects := make([]any, len(clusters))
	for i, cluster := range clusters {
		objects[i] = cluster
	}
	return k.clusters.Replace(objects, "")
}

func (k *karmada) Update(cluster *clusterv1alpha1.Cluster) error { return k.clusters.Update(cluster) }

func (k *karmada) Decide(ctx context.Context, binding *workv1alpha2.ResourceBinding) ([]workv1alpha2.TargetCluster, error) {
	result, err := k.algorithm.Schedule(ctx, &binding.Spec, &binding.Status, &core.ScheduleAlgorithmOption{})
	return result.SuggestedClusters, err
}

func (*karmada) Forget(*workv1alpha2.ResourceBinding) {}
