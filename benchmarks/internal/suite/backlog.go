package suite

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

const backlogReplicas = 2

// startWithoutControllers starts a fleet in which nothing but a scheduler works on bindings, and none runs yet.
func startWithoutControllers(ctx context.Context, o Options, karmadaFlags ...string) (*fleet.Fleet, drainer, error) {
	options := twoClusters(o)
	options.DefaultSchedulerFlags = karmadaFlags
	// The summaries will stay as they are, so they must have room for all.
	for i := range options.Clusters {
		options.Clusters[i].Nodes = slices.Repeat(options.Clusters[i].Nodes, 5)
	}
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return nil, drainer{}, err
	}
	f.Hub.Component("karmada-controller-manager").Kill()
	for _, cluster := range f.Clusters {
		cluster.Stop()
		// With resource models, Karmada takes longer to count a cluster's room than for all else together.
		err = errors.Join(err, editStatus(ctx, f, cluster.Name, func(c *clusterv1alpha1.Cluster) {
			c.Status.ResourceSummary.AllocatableModelings = nil
		}))
	}
	if err != nil {
		return nil, drainer{}, errors.Join(err, f.Close())
	}
	karmada := f.Hub.Component("karmada-scheduler")
	karmada.Kill()
	return f, drainer{karmadaScheduler, func() (*fleet.Process, error) { return karmada, karmada.Restart() }}, nil
}

func editStatus(ctx context.Context, f *fleet.Fleet, name string, edit func(*clusterv1alpha1.Cluster)) error {
	cluster := &clusterv1alpha1.Cluster{}
	if err := f.Hub.Client.Get(ctx, client.ObjectKey{Name: name}, cluster); err != nil {
		return err
	}
	edit(cluster)
	return f.Hub.Client.Status().Update(ctx, cluster)
}

func ourDrainer(ctx context.Context, f *fleet.Fleet, flags ...string) drainer {
	return drainer{ourScheduler, func() (*fleet.Process, error) {
		started, err := f.StartScheduler(ctx, ourScheduler, flags...)
		if err != nil {
			return nil, err
		}
		return started.Process, nil
	}}
}

// createBacklog makes Deployments in a new namespace, with the bindings that Karmada would make, as edit leaves them.
func createBacklog(
	ctx context.Context, f *fleet.Fleet, namespace, scheduler string, count int, edit func(*workv1alpha2.ResourceBinding) error,
) error {
	policy := policyFor(namespace, scheduler, seeded.EqualWeights())
	if err := errors.Join(f.Hub.CreateNamespace(ctx, namespace), f.Hub.Client.Create(ctx, policy)); err != nil {
		return err
	}
	return inParallel(count, func(i int) error {
		w := seeded.Workload{Kind: seeded.Deployment, Namespace: namespace, Name: fmt.Sprint("app-", i), Replicas: backlogReplicas}
		deployment, binding := w.Object(), w.Binding(rand.New(rand.NewPCG(uint64(i), 1)), policy.Name, policy.Spec.Placement.DeepCopy())
		if err := f.Hub.Client.Create(ctx, deployment); err != nil {
			return err
		}
		binding.UID, binding.OwnerReferences, binding.Finalizers = "", nil, nil
		binding.Spec.SchedulerName, binding.Spec.Resource.UID = scheduler, deployment.GetUID()
		binding.Labels[policyv1alpha1.PropagationPolicyPermanentIDLabel] = policy.Labels[policyv1alpha1.PropagationPolicyPermanentIDLabel]
		return errors.Join(edit(binding), f.Hub.Client.Create(ctx, binding))
	})
}

func unedited(*workv1alpha2.ResourceBinding) error { return nil }

func deleteBindings(ctx context.Context, f *fleet.Fleet, namespace string) error {
	return f.Hub.Client.DeleteAllOf(ctx, &workv1alpha2.ResourceBinding{}, client.InNamespace(namespace))
}

func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

func isPlaced(binding *workv1alpha2.ResourceBinding) bool {
	return util.GetSumOfReplicas(binding.Spec.Clusters) == binding.Spec.Replicas
}
