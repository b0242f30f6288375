package real_test

import (
	"context"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// ensembles are those that have been started. They go through each fault together.
type ensembles struct {
	*site
	story *testing.T
	all   []*example
	// etcd and zooKeeper are the examples among them, if any.
	etcd, zooKeeper *example
	lost            network.Endpoint
}

var failoverAfter = flag.String("failover-after", "1m", "the setting of that name, whose default is 5m")

// setWaits shortens the policies' waits, whose defaults would add a quarter of an hour to each loss.
func (e *ensembles) setWaits(t *testing.T, failoverAfter string) {
	for _, example := range e.all {
		must.Succeed(t, example.Set(t.Context(), v1alpha1.SettingFailoverAfter, failoverAfter))
		must.Succeed(t, example.Set(t.Context(), v1alpha1.SettingRebalanceAfter, "20s"))
	}
}

// together runs a check for each example at once, so that no time includes another's.
func (e *ensembles) together(t *testing.T, check func(*testing.T, *example)) {
	passed := t.Run("all", func(t *testing.T) {
		for _, example := range e.all {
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

// otherThan returns a region's cluster that is none of the named ones.
func (e *ensembles) otherThan(names ...string) *fleet.Cluster {
	return e.Regions[slices.IndexFunc(e.Regions, func(cluster *fleet.Cluster) bool { return !slices.Contains(names, cluster.Name) })]
}

func (e *ensembles) startEtcd(t *testing.T) { e.foundEtcd(t, "2/2/1") }

func (e *ensembles) foundEtcd(t *testing.T, shape string) {
	began := time.Now()
	must.Succeed(t, e.ResolveThrough(t.Context(), e.Regions[0]))
	e.shell(t, commands(t, recipesPage, "With nothing but Karmada"))
	e.etcd = e.startWriting(t, e.story, ensemble.Etcd)
	e.all = append(e.all, e.etcd)
	e.etcd.settle(t, began, shape)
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
	e.all = append(e.all, e.zooKeeper)
	e.zooKeeper.settle(t, began, "2/2/1")
	if address := e.zooKeeper.placement.Members[0].Address; !strings.HasSuffix(address, ".svc.clusterset.local") {
		t.Errorf("the address %s is not the default one", address)
	}
}

// loseRegion drops every packet to and from the region of the first ensemble's leader. Everything there goes on running.
func (e *ensembles) loseRegion(t *testing.T) {
	var leader v1alpha1.Member
	must.Eventually(t, patience, func(ctx context.Context) (err error) {
		leader, err = e.all[0].Leader(ctx, e.all[0].placement.Members)
		return err
	})
	e.lost = network.Endpoint(leader.Cluster)
	must.Succeed(t, e.ResolveThrough(t.Context(), e.otherThan(leader.Cluster)))
	e.setWaits(t, *failoverAfter)
	for _, example := range e.all {
		t.Logf("%s is lost, with %d of the members of %s", e.lost, len(example.placement.MembersIn(leader.Cluster)), example.Name)
	}
	began := time.Now()
	must.Succeed(t, e.Links.Cut(t.Context(), e.Links.Around(e.lost)...))
	e.together(t, func(t *testing.T, example *example) {
		example.settle(t, began, "3/2")
		if left := example.placement.MembersIn(leader.Cluster); len(left) > 0 {
			t.Errorf("the lost region still has %v", left)
		}
	})
	var cluster clusterv1alpha1.Cluster
	must.Succeed(t, e.Hub.Client.Get(t.Context(), client.ObjectKey{Name: leader.Cluster}, &cluster))
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady); ready.Status != "True" {
		t.Logf("Karmada called %s not ready after %s", e.lost, ready.LastTransitionTime.Sub(began).Round(time.Second))
	}
}

func (e *ensembles) checkHistory(t *testing.T) {
	for _, example := range e.all {
		if calls := example.writer.Calls(); example.Linearizable {
			must.Succeed(t, ensemble.CheckLinearizable(calls))
			t.Logf("that of %s has %d calls", example.Name, len(calls))
		}
	}
}

func (e *ensembles) regainRegion(t *testing.T) {
	began := time.Now()
	must.Succeed(t, e.Links.Heal(t.Context(), e.Links.Around(e.lost)...))
	e.together(t, func(t *testing.T, example *example) { example.settle(t, began, "2/2/1") })
}

func (e *ensembles) podOf(t *testing.T, member v1alpha1.Member) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	must.Succeed(t, e.Cluster(member.Cluster).Client.Get(t.Context(), podKey(member), &pod))
	return &pod
}

func podKey(member v1alpha1.Member) client.ObjectKey {
	return client.ObjectKey{Namespace: ensemble.Namespace, Name: member.Name}
}
