package suite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// The values of schedulerName. On the fleet each is also the namespace of that scheduler's workloads.
const (
	ourScheduler     = v1alpha1.SchedulerName
	karmadaScheduler = corev1.DefaultSchedulerName
)

func twoClusters(o Options) fleet.Options {
	options := fleet.Options{Progress: o.Progress}
	for _, name := range []string{"east", "west"} {
		nodes := slices.Repeat([]fleet.NodeSpec{{CPU: "64", Memory: "256Gi"}}, 8)
		options.Clusters = append(options.Clusters, fleet.ClusterSpec{Name: name, Region: name, Nodes: nodes})
	}
	return options
}

// policyFor sends the workloads of a namespace to a scheduler.
func policyFor(namespace, scheduler string, placement *policyv1alpha1.Placement) *policyv1alpha1.PropagationPolicy {
	return &policyv1alpha1.PropagationPolicy{
		TypeMeta: metav1.TypeMeta{APIVersion: policyv1alpha1.GroupVersion.String(), Kind: policyv1alpha1.ResourceKindPropagationPolicy},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: namespace, Annotations: map[string]string{v1alpha1.SettingFailoverAfter: "0s"},
		},
		Spec: policyv1alpha1.PropagationSpec{
			SchedulerName: scheduler, Placement: *placement,
			ResourceSelectors: []policyv1alpha1.ResourceSelector{
				{APIVersion: "apps/v1", Kind: seeded.Deployment}, {APIVersion: "apps/v1", Kind: seeded.Ensemble},
			},
		},
	}
}

// createPolicy gives a scheduler its namespace on the fleet, and a policy in it.
func createPolicy(ctx context.Context, f *fleet.Fleet, scheduler string, placement *policyv1alpha1.Placement) error {
	if err := f.Hub.CreateNamespace(ctx, scheduler); err != nil {
		return err
	}
	return f.Hub.Client.Create(ctx, policyFor(scheduler, scheduler, placement))
}

// arrivals watches objects from now on. The function that it returns waits until
// so many have passed the test, and says when each was first seen to, in order.
func arrivals[T client.Object](
	ctx context.Context, hub client.WithWatch, list client.ObjectList, namespace string, count int, passes func(T) bool,
) func() ([]time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	// Version 0 is whatever the server's cache has, so the watch is live as soon as it is open.
	events, err := hub.Watch(ctx, list, &client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		cancel()
		return func() ([]time.Time, error) { return nil, err }
	}
	var times []time.Time
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		defer events.Stop()
		passed := map[string]bool{}
		for event := range events.ResultChan() {
			object, is := event.Object.(T)
			if is && event.Type != watch.Deleted && !passed[object.GetName()] && passes(object) {
				passed[object.GetName()] = true
				if times = append(times, time.Now()); len(times) == count {
					return
				}
			}
		}
		err = errors.Join(fmt.Errorf("the watch of %T in %q ended after %d of %d awaited changes",
			list, namespace, len(times), count), ctx.Err())
	}()
	return func() ([]time.Time, error) {
		<-done
		return times, err
	}
}

func awaitBindings(
	ctx context.Context, f *fleet.Fleet, namespace string, count int, passes func(*workv1alpha2.ResourceBinding) bool,
) func() ([]time.Time, error) {
	return arrivals(ctx, f.Hub.Client, &workv1alpha2.ResourceBindingList{}, namespace, count, passes)
}
