package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha1 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

var hubKinds = map[schema.GroupVersionKind]meta.RESTScope{
	schema.GroupVersion(clusterv1alpha1.GroupVersion).WithKind("Cluster"):                 meta.RESTScopeRoot,
	schema.GroupVersion(policyv1alpha1.GroupVersion).WithKind("ClusterPropagationPolicy"): meta.RESTScopeRoot,
	schema.GroupVersion(workv1alpha2.GroupVersion).WithKind("ClusterResourceBinding"):     meta.RESTScopeRoot,
	schema.GroupVersion(policyv1alpha1.GroupVersion).WithKind("PropagationPolicy"):        meta.RESTScopeNamespace,
	schema.GroupVersion(policyv1alpha1.GroupVersion).WithKind("OverridePolicy"):           meta.RESTScopeNamespace,
	schema.GroupVersion(workv1alpha2.GroupVersion).WithKind("ResourceBinding"):            meta.RESTScopeNamespace,
	schema.GroupVersion(workv1alpha1.GroupVersion).WithKind("Work"):                       meta.RESTScopeNamespace,
	appsv1.SchemeGroupVersion.WithKind("Deployment"):                                      meta.RESTScopeNamespace,
	appsv1.SchemeGroupVersion.WithKind("StatefulSet"):                                     meta.RESTScopeNamespace,
	corev1.SchemeGroupVersion.WithKind("ConfigMap"):                                       meta.RESTScopeNamespace,
}

// mostHeap keeps a scheduler under 500 MB, since Go lets the heap double between collections.
const mostHeap = 250

// recovery is what one scheduler made of one outage.
type recovery struct {
	took time.Duration
	heap int64
	// touched is the bindings that the cluster had, and writesAtRest the writes before it failed.
	touched, writesAtRest int
}

func (r recovery) each() float64 { return r.took.Seconds() / float64(r.touched) }

func outage(ctx context.Context, o Options) ([]report.Row, error) {
	var rows []report.Row
	var ours, karmada [2]recovery
	for i, bindings := range o.Bindings {
		var err error
		if ours[i], karmada[i], err = compareOutage(ctx, o, bindings); err != nil {
			return nil, err
		}
		size := thousands(bindings) + " bindings, "
		took := timeRow(fmt.Sprintf("%s%s touched", size, thousands(ours[i].touched)), ours[i].took, karmada[i].took).Under(5000)
		if i > 0 {
			took.Headline = fmt.Sprintf("A cluster's outage among %s bindings", thousands(bindings))
		}
		rows = append(rows, took, memoryRow(size+"live heap", ours[i].heap, karmada[i].heap).Under(mostHeap))
	}
	growth := fmt.Sprintf("time for each binding touched, %s over %s", thousands(o.Bindings[1]), thousands(o.Bindings[0]))
	return append(rows,
		report.Row{
			Case: growth, Unit: report.Times, Ours: ours[1].each() / ours[0].each(), Karmada: karmada[1].each() / karmada[0].each(),
		}.AtMost(1.5),
		report.Row{
			Case: "writes at rest", Unit: report.Writes, Ours: float64(ours[1].writesAtRest), Karmada: float64(karmada[1].writesAtRest),
		}.AtMost(0),
	), nil
}

func compareOutage(ctx context.Context, o Options, bindings int) (ours, karmada recovery, err error) {
	o.say("placing %s workloads", thousands(bindings))
	hub := memoryhub.New(hubKinds)
	defer hub.Close()
	e, err := newEstate(ctx, rand.New(rand.NewPCG(o.Seed, 1)), bindings, hub)
	if err != nil {
		return ours, karmada, err
	}
	// Karmada's scheduler changes only bindings, which are put back for ours.
	o.say("starting %s", karmadaScheduler)
	if karmada, err = e.fail(ctx, o, hub, karmadaController{}); err != nil {
		return ours, karmada, fmt.Errorf("%s: %w", karmadaScheduler, err)
	}
	o.say("starting %s", ourScheduler)
	if ours, err = e.fail(ctx, o, hub, ourController{}); err != nil {
		err = fmt.Errorf("%s: %w", ourScheduler, err)
	}
	return ours, karmada, err
}

// busiest is the cluster that the most bindings have replicas in.
func (e *estate) busiest() *clusterv1alpha1.Cluster {
	bindings := map[string]int{}
	for _, binding := range e.bindings {
		for _, target := range binding.Spec.Clusters {
			bindings[target.Name]++
		}
	}
	return slices.MaxFunc(e.clusters, func(a, b *clusterv1alpha1.Cluster) int { return bindings[a.Name] - bindings[b.Name] })
}

// fail starts a scheduler on the estate, and fails the busiest cluster.
func (e *estate) fail(ctx context.Context, o Options, hub *memoryhub.Hub, c contender) (r recovery, err error) {
	lost := e.busiest()
	for _, cluster := range e.clusters {
		err = errors.Join(err, hub.Put(cluster))
	}
	for _, policy := range e.policies {
		err = errors.Join(err, hub.Put(policy))
	}
	var evicted []client.Object
	touched := map[string]bool{}
	for _, binding := range e.bindings {
		binding, adoptErr := c.adopt(binding)
		if err = errors.Join(err, adoptErr, hub.Put(binding)); !binding.Spec.TargetContains(lost.Name) {
			continue
		}
		touched[binding.Name] = true
		if binding = c.evict(binding, lost.Name); binding != nil {
			evicted = append(evicted, binding)
		}
	}
	if r.touched = len(touched); err != nil {
		return r, err
	}

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	before := measure.LiveHeap()
	if err := c.start(ctx, &running, hub, e); err != nil {
		return r, err
	}
	writes, random := hub.Writes(), rand.New(rand.NewPCG(o.Seed, 2))
	if err := e.beat(random, hub); err != nil {
		return r, err
	}
	time.Sleep(o.Rest)
	r.heap, r.writesAtRest = measure.LiveHeap()-before, hub.Writes()-writes

	decided := awaitPatches(hub, r.touched, func(binding *workv1alpha2.ResourceBinding) bool {
		target := workv1alpha2.ResourceBindingSpec{Clusters: c.target(binding)}
		return touched[binding.Name] && !target.TargetContains(lost.Name) && util.GetSumOfReplicas(target.Clusters) == binding.Spec.Replicas
	})
	began := o.Clock()
	if err := hub.Put(append([]client.Object{seeded.Failed(lost)}, evicted...)...); err != nil {
		return r, err
	}
	err = decided(ctx)
	r.took = o.Clock() - began
	return r, err
}

// beat gives every cluster a status update.
func (e *estate) beat(random *rand.Rand, hub *memoryhub.Hub) error {
	updates := make([]client.Object, len(e.clusters))
	for i, cluster := range e.clusters {
		updates[i] = seeded.Heartbeat(random, cluster)
	}
	return hub.Put(updates...)
}

// awaitPatches returns a function that waits until a patch has left each of so many bindings passing the test.
func awaitPatches(hub *memoryhub.Hub, count int, passes func(*workv1alpha2.ResourceBinding) bool) func(context.Context) error {
	passed, done := map[string]bool{}, make(chan struct{})
	hub.OnPatch(func(key client.ObjectKey, object []byte) {
		var binding workv1alpha2.ResourceBinding
		if !passed[key.Name] && json.Unmarshal(object, &binding) == nil && passes(&binding) {
			if passed[key.Name] = true; len(passed) == count {
				close(done)
			}
		}
	})
	return func(ctx context.Context) error {
		select {
		case <-done:
			hub.OnPatch(nil)
			return nil
		case <-ctx.Done():
			hub.OnPatch(nil)
			return fmt.Errorf("%d of %d bindings were patched: %w", len(passed), count, ctx.Err())
		}
	}
}
