package real_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/realfleet"
)

// ensembles are the two examples, which go through each fault together.
type ensembles struct {
	*site
	story           *testing.T
	etcd, zooKeeper *example
	lost            network.Endpoint
}

// together runs a check for each example at once, so that neither's time includes the other's.
func (e *ensembles) together(t *testing.T, check func(*testing.T, *example)) {
	passed := t.Run("both", func(t *testing.T) {
		for _, example := range []*example{e.etcd, e.zooKeeper} {
			t.Run(example.Name, func(t *testing.T) {
				t.Parallel()
				check(t, example)
			})
		}
	})
	if !passed {
		t.FailNow()
	}
}

// otherThan returns a region's cluster that is not the named one.
func (e *ensembles) otherThan(name string) *fleet.Cluster {
	return e.Regions[slices.IndexFunc(e.Regions, func(cluster *fleet.Cluster) bool { return cluster.Name != name })]
}

func (e *ensembles) startEtcd(t *testing.T) {
	began := time.Now()
	must.Succeed(t, e.ResolveThrough(t.Context(), e.Regions[0]))
	e.shell(t, commands(t, recipesPage, "With nothing but Karmada"))
	e.etcd = e.startWriting(t, e.story, ensemble.Etcd)
	e.etcd.settle(t, began, "2/2/1")
	if address := e.etcd.placement.Members[0].Address; !strings.HasSuffix(address, ".svc.cluster.local") {
		t.Errorf("the address %s is not from a cluster's own DNS", address)
	}
}

func (e *ensembles) startZooKeeper(t *testing.T) {
	must.Succeed(t, e.ServeClusterSet(e.story.Context(), func(err error) { e.story.Log("the broker will try again:", err) }))
	must.Succeed(t, e.ResolveThrough(t.Context(), e.Regions[0]))
	began := time.Now()
	readme := commands(t, "deploy/examples/zookeeper/README.md", "ZooKeeper across three regions")
	e.shell(t, strings.Replace(readme, "CLUSTER...", "east west "+pullRegion, 1))
	e.zooKeeper = e.startWriting(t, e.story, ensemble.ZooKeeper)
	e.zooKeeper.settle(t, began, "2/2/1")
	if address := e.zooKeeper.placement.Members[0].Address; !strings.HasSuffix(address, ".svc.clusterset.local") {
		t.Errorf("the address %s is not the default one", address)
	}
}

// loseRegion drops every packet to and from the region of etcd's leader. Everything there goes on running.
func (e *ensembles) loseRegion(t *testing.T) {
	var leader v1alpha1.Member
	must.Eventually(t, patience, func(ctx context.Context) (err error) {
		leader, err = e.etcd.Leader(ctx, e.etcd.placement.Members)
		return err
	})
	e.lost = network.Endpoint(leader.Cluster)
	must.Succeed(t, e.ResolveThrough(t.Context(), e.otherThan(leader.Cluster)))
	for _, example := range []*example{e.etcd, e.zooKeeper} {
		// The defaults would add a quarter of an hour of plain waiting.
		must.Succeed(t, example.Set(t.Context(), v1alpha1.SettingFailoverAfter, "1m"))
		must.Succeed(t, example.Set(t.Context(), v1alpha1.SettingRebalanceAfter, "20s"))
		t.Logf("%s has %d members in %s", example.Name, len(example.placement.MembersIn(leader.Cluster)), e.lost)
	}
	began := time.Now()
	must.Succeed(t, e.Links.Cut(t.Context(), e.Links.Around(e.lost)...))
	e.together(t, func(t *testing.T, example *example) {
		example.settle(t, began, "3/2")
		if left := example.placement.MembersIn(leader.Cluster); len(left) > 0 {
			t.Errorf("the lost region still has %v", left)
		}
	})
}

func (e *ensembles) regainRegion(t *testing.T) {
	began := time.Now()
	must.Succeed(t, e.Links.Heal(t.Context(), e.Links.Around(e.lost)...))
	e.together(t, func(t *testing.T, example *example) { example.settle(t, began, "2/2/1") })
}

// replacePodWithoutHub shows what the recipes say: the new pod's address reaches the other clusters only through the hub.
func (e *ensembles) replacePodWithoutHub(t *testing.T) {
	const region = "west"
	cluster := e.Cluster(region)
	must.Succeed(t, e.ResolveThrough(t.Context(), e.otherThan(region)))
	must.Succeed(t, e.etcd.Set(t.Context(), v1alpha1.SettingFailoverAfter, "never"))
	must.Succeed(t, e.zooKeeper.Set(t.Context(), v1alpha1.SettingFailoverAfter, "never"))
	began := time.Now()
	must.Succeed(t, e.Links.Cut(t.Context(), e.Links.Around(realfleet.HubSite)...))

	member := e.etcd.placement.MembersIn(region)[0]
	key := client.ObjectKey{Namespace: ensemble.Namespace, Name: member.Name}
	var old, pod corev1.Pod
	must.Succeed(t, cluster.Client.Get(t.Context(), key, &old))
	must.Succeed(t, cluster.Client.Delete(t.Context(), &old))
	must.Await(t, patience, "the new pod to serve", func(ctx context.Context) error {
		if err := cluster.Client.Get(ctx, key, &pod); err != nil {
			return err
		}
		ready := slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
			return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
		})
		if pod.UID == old.UID || !ready {
			return fmt.Errorf("%s is the old pod, or is not ready: %v", pod.Name, pod.Status.Conditions)
		}
		return nil
	})
	t.Logf("%s was ready again after %s", member.Name, time.Since(began).Round(time.Second))
	awaitAddress(t, member.Address, old.Status.PodIP)

	must.Succeed(t, e.Links.Heal(t.Context(), e.Links.Around(realfleet.HubSite)...))
	awaitAddress(t, member.Address, pod.Status.PodIP)
	e.together(t, func(t *testing.T, example *example) { example.settle(t, began, "2/2/1") })
}

func awaitAddress(t *testing.T, name, ip string) {
	t.Helper()
	must.Eventually(t, patience, func(ctx context.Context) error {
		found, err := net.DefaultResolver.LookupHost(ctx, name)
		if err == nil && !slices.Equal(found, []string{ip}) {
			return fmt.Errorf("%s is at %v, not %s", name, found, ip)
		}
		return err
	})
}
