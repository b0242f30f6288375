package suite

import (
	"cmp"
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

// outageClusters is the size of the fleet.
const outageClusters = 100

// recovery is what one scheduler made of one outage.
type recovery struct {
	// decided is the time until every decision was stored, and done until the last write. returned is that, once the cluster was back.
	decided, done, returned time.Duration
	heap                    int64
	// touched is the bindings that the cluster had, and writesAtRest the writes before it failed.
	touched, writesAtRest int
}

func (r recovery) each() float64 { return r.decided.Seconds() / float64(r.touched) }

func outage(ctx context.Context, o Options) ([]report.Row, error) {
	var ours, karmada [2]recovery
	for i, bindings := range o.Bindings {
		var err error
		if ours[i], karmada[i], err = compareOutage(ctx, o, bindings); err != nil {
			return nil, err
		}
	}
	size := fmt.Sprintf("%s bindings, %s touched, until ", thousands(o.Bindings[1]), thousands(ours[1].touched))
	decided := timeRow(size+"every decision is stored", ours[1].decided, karmada[1].decided).Better(5)
	decided.Headline = fmt.Sprintf("A cluster's outage among %s bindings", thousands(o.Bindings[1]))
	done, heap := timeRow("until every write is done", ours[1].done, karmada[1].done), memoryRow("live heap", ours[1].heap, karmada[1].heap)
	heap.Headline = "Memory for those bindings"
	rows := []report.Row{
		decided, done, timeRow("the cluster's return, until every write is done", ours[1].returned, karmada[1].returned).AtMost(done.Ours),
		heap.Better(1),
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
	e, err := newEstate(ctx, rand.New(rand.NewPCG(o.Seed, 1)), outageClusters, bindings, hub)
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
	if err := e.offerTo(c, hub); err != nil {
		return r, err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithTimeout(ctx, patience)
	defer stop()
	e.bareHeap = cmp.Or(e.bareHeap, measure.LiveHeap()-hub.Bytes())
	if err := e.bringToRest(ctx, o, &running, hub, c); err != nil {
		return r, err
	}
	rest, random := startJournal(hub, o.Clock), rand.New(rand.NewPCG(o.Seed, 2))
	if err := e.beat(random, hub); err != nil {
		return r, err
	}
	time.Sleep(o.Rest)
	r.heap = measure.LiveHeap() - hub.Bytes() - e.bareHeap
	r.writesAtRest, _ = rest.counts()

	var evicted []client.Object
	var touched []string
	for _, binding := range e.bindings {
		if !binding.Spec.TargetContains(lost.Name) {
			continue
		}
		binding, adoptErr := c.adopt(binding)
		err, touched = errors.Join(err, adoptErr), append(touched, binding.Name)
		if binding = c.evict(binding, lost.Name); binding != nil {
			evicted = append(evicted, binding)
		}
	}
	if r.touched = len(touched); err != nil {
		return r, err
	}

	outage := startJournal(hub, o.Clock)
	err = hub.Put(append([]client.Object{seeded.Failed(lost)}, evicted...)...)
	if err = errors.Join(err, outage.end(ctx, hub, r.touched, o.Rest)); err != nil {
		return r, err
	}
	for _, name := range touched {
		if err := checkMoved(c, outage.first[name].binding, lost.Name); err != nil {
			return r, fmt.Errorf("the first patch of %s: %w", name, err)
		}
		r.decided = max(r.decided, outage.first[name].at)
	}

	back := startJournal(hub, o.Clock)
	err = errors.Join(hub.Put(seeded.Returned(lost)), back.end(ctx, hub, 0, o.Rest))
	r.done, r.returned = outage.last, back.last
	return r, err
}

// bringToRest starts a scheduler, and waits for what its first look at the bindings has to write.
func (e *estate) bringToRest(ctx context.Context, o Options, running *sync.WaitGroup, hub *memoryhub.Hub, c contender) error {
	if err := c.start(ctx, running, hub, e); err != nil {
		return err
	}
	return startJournal(hub, o.Clock).end(ctx, hub, 0, o.Rest)
}

// checkMoved makes sure that a patch was a whole decision, which leaves out the lost cluster.
func checkMoved(c contender, patched []byte, lost string) error {
	var binding workv1alpha2.ResourceBinding
	if err := json.Unmarshal(patched, &binding); err != nil {
		return err
	}
	target := workv1alpha2.ResourceBindingSpec{Clusters: c.target(&binding)}
	if target.TargetContains(lost) || util.GetSumOfReplicas(target.Clusters) != binding.Spec.Replicas {
		return fmt.Errorf("its target is %v", target.Clusters)
	}
	return nil
}

// beat gives every cluster a status update.
func (e *estate) beat(random *rand.Rand, hub *memoryhub.Hub) error {
	updates := make([]client.Object, len(e.clusters))
	for i, cluster := range e.clusters {
		updates[i] = seeded.Heartbeat(random, cluster)
	}
	return hub.Put(updates...)
}
