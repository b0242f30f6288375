package real_test

import (
	"context"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

var hubSpared = fault{name: "hub spared", begin: func(victim, *testing.T) func() { return func() {} }}

// hubFaults touch no member, so they can go with any other fault.
var hubFaults = []fault{
	{name: "hub cut off", begin: func(v victim, t *testing.T) func() { return v.cut(t, v.Links.Around(realfleet.HubSite)...) }},
	{name: "hub stopped", begin: victim.stopHub},
	{name: "schedulers killed", begin: victim.killSchedulers},
}

func (v victim) stopHub(t *testing.T) func() {
	v.Hub.Stop()
	return func() { must.Succeed(t, v.Hub.Start(t.Context())) }
}

func (v victim) killSchedulers(t *testing.T) func() {
	const name = "quorum-scheduler"
	// An earlier outage of the hub may have left a pod waiting out its back-off.
	must.Eventually(t, patience, func(ctx context.Context) error {
		var pods corev1.PodList
		err := v.Cluster(realfleet.HostCluster).Client.List(ctx, &pods, client.MatchingLabels{"app.kubernetes.io/name": name})
		if err != nil {
			return err
		}
		containers := make([]realfleet.Container, len(pods.Items))
		for i, pod := range pods.Items {
			if containers[i], err = v.Container(&pod, name); err != nil {
				return err
			}
		}
		if len(containers) == 0 {
			t.Fatal("the scheduler has no pods")
		}
		for _, container := range containers {
			must.Succeed(t, container.Signal(syscall.SIGKILL))
		}
		return nil
	})
	return func() {}
}
