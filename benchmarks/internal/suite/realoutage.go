package suite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/report"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// realOutage times an outage on a real API server, with both schedulers at their default flags.
func realOutage(ctx context.Context, o Options) (_ []report.Row, err error) {
	// The fleet lifts Karmada's limit, and these put its defaults back.
	f, karmada, err := startWithoutControllers(ctx, o, "--kube-api-qps=40", "--kube-api-burst=60")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	lost, survivor := f.Clusters[0].Name, f.Clusters[1].Name

	running, err := settleBacklog(ctx, o, f)
	if err != nil {
		return nil, err
	}
	o.say("%s: failing %s", ourScheduler, lost)
	awaitOurs, began := awaitMoves(ctx, f, ourScheduler, o.Touched, survivor), time.Now()
	if err := editStatus(ctx, f, lost, func(c *clusterv1alpha1.Cluster) { c.Status = seeded.Failed(c).Status }); err != nil {
		return nil, err
	}
	ours, err := awaitOurs(began)
	if running.Kill(); err != nil {
		return nil, err
	}

	o.say("%s: %d evicted Deployments", karmadaScheduler, o.Touched)
	if err := errors.Join(deleteBindings(ctx, f, ourScheduler), createEvicted(ctx, o, f, lost, survivor)); err != nil {
		return nil, err
	}
	awaitKarmada := awaitMoves(ctx, f, karmadaScheduler, o.Touched, survivor)
	if _, err := karmada.start(); err != nil {
		return nil, err
	}
	theirs, err := awaitKarmada(time.Time{})
	size := thousands(o.Touched) + " Deployments, until "
	return []report.Row{
		timeRow(size+"every decision is stored", ours.decided, theirs.decided), timeRow(size+"every status is", ours.done, theirs.done),
	}, err
}

// settleBacklog has our scheduler place Deployments, and see their pods ready.
func settleBacklog(ctx context.Context, o Options, f *fleet.Fleet) (*fleet.Process, error) {
	o.say("%s: placing %d Deployments", ourScheduler, o.Touched)
	if err := createBacklog(ctx, f, ourScheduler, ourScheduler, o.Touched, unedited); err != nil {
		return nil, err
	}
	running, err := ourDrainer(ctx, f).start()
	if err != nil {
		return nil, err
	}
	var list workv1alpha2.ResourceBindingList
	_, err = awaitBindings(ctx, f, ourScheduler, o.Touched, isScheduled)()
	if err = errors.Join(err, f.Hub.Client.List(ctx, &list, client.InNamespace(ourScheduler))); err != nil {
		return nil, err
	}
	err = inParallel(len(list.Items), func(i int) error {
		binding := list.Items[i].DeepCopy()
		reflectStatus(binding)
		return f.Hub.Client.Status().Patch(ctx, binding, client.MergeFrom(&list.Items[i]))
	})
	if err == nil {
		_, err = awaitBindings(ctx, f, ourScheduler, o.Touched, func(binding *workv1alpha2.ResourceBinding) bool {
			return strings.Contains(binding.Annotations[v1alpha1.AnnotationPlacement], fmt.Sprintf(`"phase":%q`, v1alpha1.PhaseStable))
		})()
	}
	time.Sleep(o.Rest)
	return running, err
}

// createEvicted makes Karmada's bindings as its taint manager leaves them.
func createEvicted(ctx context.Context, o Options, f *fleet.Fleet, lost, survivor string) error {
	return createBacklog(ctx, f, karmadaScheduler, karmadaScheduler, o.Touched, func(binding *workv1alpha2.ResourceBinding) error {
		binding.Spec.Clusters = []workv1alpha2.TargetCluster{{Name: lost, Replicas: 1}, {Name: survivor, Replicas: 1}}
		adopted, err := karmadaController{}.adopt(binding)
		*binding = *karmadaController{}.evict(adopted, lost)
		return err
	})
}

// awaitMoves watches bindings move to the survivor. The function that it returns counts from a time, or else from the first move.
func awaitMoves(ctx context.Context, f *fleet.Fleet, namespace string, count int, survivor string) func(time.Time) (recovery, error) {
	var moves []time.Time
	seen := map[string]bool{}
	// One watch serves both figures, since each costs the API server as much as a scheduler's does.
	await := awaitBindings(ctx, f, namespace, count, func(binding *workv1alpha2.ResourceBinding) bool {
		moved := binding.Spec.AssignedReplicasForCluster(survivor) == backlogReplicas
		if moved && !seen[binding.Name] {
			seen[binding.Name], moves = true, append(moves, time.Now())
		}
		return moved && binding.Status.SchedulerObservedGeneration == binding.Generation
	})
	return func(began time.Time) (recovery, error) {
		done, err := await()
		if err != nil {
			return recovery{}, err
		}
		if began.IsZero() {
			began = moves[0]
		}
		return recovery{decided: moves[count-1].Sub(began), done: done[count-1].Sub(began)}, nil
	}
}
