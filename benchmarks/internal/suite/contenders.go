package suite

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmadaclient "github.com/karmada-io/karmada/pkg/generated/clientset/versioned"
	"github.com/karmada-io/karmada/pkg/scheduler"
	"github.com/karmada-io/karmada/pkg/util"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/memoryhub"
	estimator "github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/controller"
)

// contender is a whole scheduler, with its watches, queue and writes, that runs in this process.
type contender interface {
	// adopt returns a binding of the estate as this scheduler would have left it.
	adopt(binding *workv1alpha2.ResourceBinding) (*workv1alpha2.ResourceBinding, error)
	// start returns once the scheduler has looked at every binding. It runs in the group until ctx ends.
	start(ctx context.Context, running *sync.WaitGroup, hub *memoryhub.Hub, e *estate) error
	// evict returns a binding as Karmada's controllers change it when a cluster fails, or nil if they do not.
	evict(binding *workv1alpha2.ResourceBinding, cluster string) *workv1alpha2.ResourceBinding
	// target reads where a binding's replicas are to be.
	target(binding *workv1alpha2.ResourceBinding) []workv1alpha2.TargetCluster
}

func withApplied(binding *workv1alpha2.ResourceBinding, applied policyv1alpha1.Placement) (*workv1alpha2.ResourceBinding, error) {
	text, err := json.Marshal(applied)
	binding = binding.DeepCopy()
	binding.Annotations[util.PolicyPlacementAnnotation] = string(text)
	return binding, err
}

// ourController asks no estimators unless it is given some.
type ourController struct{ estimators estimator.Estimator }

// ourWorkers is the default of --concurrent-binding-syncs.
const ourWorkers = 16

func (ourController) adopt(binding *workv1alpha2.ResourceBinding) (*workv1alpha2.ResourceBinding, error) {
	applied := *binding.Spec.Placement
	applied.ClusterTolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}
	applied.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType: policyv1alpha1.ReplicaSchedulingTypeDivided,
	}
	return withApplied(binding, applied)
}

func (c ourController) start(ctx context.Context, running *sync.WaitGroup, hub *memoryhub.Hub, e *estate) error {
	options := controller.ManagerOptions(ourScheduler)
	options.Metrics.BindAddress, options.Controller.SkipNameValidation = "0", new(true)
	mgr, managerErr := manager.New(hub.Config(), options)
	cycle, cycleErr := deciders.NewCycle()
	if err := errors.Join(managerErr, cycleErr); err != nil {
		return err
	}
	if c.estimators != nil {
		cycle.Estimator = c.estimators
	}
	// The global registry takes the controller's metrics only once, and would keep it alive.
	registry, global := prometheus.NewRegistry(), metrics.Registry
	metrics.Registry = registry
	err := controller.Add(mgr, controller.Options{SchedulerName: ourScheduler, Workers: ourWorkers, Scheduler: cycle})
	if metrics.Registry = global; err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	running.Go(func() { fail(mgr.Start(ctx)) })
	return errors.Join(awaitStable(ctx, registry, len(e.bindings)), context.Cause(ctx))
}

func awaitStable(ctx context.Context, registry prometheus.Gatherer, workloads int) error {
	for {
		err := allStable(registry, workloads)
		if err == nil || ctx.Err() != nil {
			return err
		}
		// Gathering takes time in proportion to the workloads, and it is the scheduler's time.
		time.Sleep(50*time.Millisecond + time.Duration(workloads)*100*time.Microsecond)
	}
}

func allStable(registry prometheus.Gatherer, workloads int) error {
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	stable := 0
	for _, family := range families {
		if family.GetName() != "quorum_scheduler_workloads" {
			continue
		}
		for _, metric := range family.GetMetric() {
			for _, label := range metric.GetLabel() {
				if label.GetValue() == string(v1alpha1.PhaseStable) {
					stable += int(metric.GetGauge().GetValue())
				}
			}
		}
	}
	if stable < workloads {
		return fmt.Errorf("%d of %d workloads are stable", stable, workloads)
	}
	return nil
}

func (ourController) evict(*workv1alpha2.ResourceBinding, string) *workv1alpha2.ResourceBinding {
	return nil
}

func (ourController) target(binding *workv1alpha2.ResourceBinding) (target []workv1alpha2.TargetCluster) {
	placement, err := v1alpha1.ParsePlacement([]byte(binding.Annotations[v1alpha1.AnnotationPlacement]))
	if err == nil && placement.Target != nil {
		for _, share := range placement.Target.Clusters {
			target = append(target, workv1alpha2.TargetCluster{Name: share.Name, Replicas: share.Replicas})
		}
	}
	return target
}

type karmadaController struct{}

func (karmadaController) adopt(binding *workv1alpha2.ResourceBinding) (*workv1alpha2.ResourceBinding, error) {
	binding, err := withApplied(binding, *binding.Spec.Placement)
	delete(binding.Annotations, v1alpha1.AnnotationPlacement)
	binding.Spec.SchedulerName = karmadaScheduler
	return binding, err
}

func (k karmadaController) start(ctx context.Context, running *sync.WaitGroup, hub *memoryhub.Hub, e *estate) error {
	karmada, karmadaErr := karmadaclient.NewForConfig(hub.Config())
	kube, kubeErr := kubernetes.NewForConfig(hub.Config())
	if err := errors.Join(karmadaErr, kubeErr); err != nil {
		return err
	}
	s, err := scheduler.NewScheduler(nil, karmada, kube, scheduler.WithSchedulerName(karmadaScheduler),
		scheduler.WithEnableSchedulerPlugin([]string{"*"}))
	if err != nil {
		return err
	}
	running.Go(func() { s.Run(ctx) })
	return k.awaitStart(ctx, hub, e)
}

func (k karmadaController) awaitStart(ctx context.Context, hub *memoryhub.Hub, e *estate) error {
	// Its one queue is in order of arrival. The first probe may come among the initial bindings, and the second comes after them.
	probe, err := k.adopt(e.bindings[0])
	if err != nil {
		return err
	}
	for range 2 {
		patches := startJournal(hub, measure.Wall)
		probe.Generation++
		if err := hub.Put(probe); err != nil {
			return err
		}
		if err := patches.end(ctx, hub, 1, 100*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// evict is the work of Karmada's taint manager, which is not charged to its scheduler.
func (karmadaController) evict(binding *workv1alpha2.ResourceBinding, cluster string) *workv1alpha2.ResourceBinding {
	binding.Spec.GracefulEvictCluster(cluster, workv1alpha2.NewTaskOptions(
		workv1alpha2.WithPurgeMode(policyv1alpha1.PurgeModeGracefully),
		workv1alpha2.WithProducer(workv1alpha2.EvictionProducerTaintManager),
		workv1alpha2.WithReason(workv1alpha2.EvictionReasonTaintUntolerated)))
	binding.Generation += 3 // past the probes' too
	return binding
}

func (karmadaController) target(binding *workv1alpha2.ResourceBinding) []workv1alpha2.TargetCluster {
	return binding.Spec.Clusters
}
