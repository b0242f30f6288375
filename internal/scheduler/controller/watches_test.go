package controller

import (
	"slices"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// selecting returns a binding whose policy names some clusters, and which runs in the first.
func selecting(name string, clusters ...string) *workv1alpha2.ResourceBinding {
	return &workv1alpha2.ResourceBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec: workv1alpha2.ResourceBindingSpec{
			SchedulerName: v1alpha1.SchedulerName, Clusters: []workv1alpha2.TargetCluster{{Name: clusters[0]}},
			Placement: &policyv1alpha1.Placement{ClusterAffinity: &policyv1alpha1.ClusterAffinity{ClusterNames: clusters}},
		},
	}
}

func clusterA(ready metav1.ConditionStatus, region string) *clusterv1alpha1.Cluster {
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: clusterv1alpha1.ClusterSpec{Region: region}}
	cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: ready}}
	return cluster
}

func TestAClusterWakesTheBindingsThatItCanMatterTo(t *testing.T) {
	up, down := clusterA(metav1.ConditionTrue, "east"), clusterA(metav1.ConditionFalse, "east")
	for name, test := range map[string]struct {
		before, after *clusterv1alpha1.Cluster
		woken         string
	}{
		"a heartbeat":  {up, up, ""},
		"an outage":    {up, down, "in-it"},
		"a return":     {down, up, "in-it may-gain"},
		"a new region": {up, clusterA(metav1.ConditionTrue, "west"), "elsewhere in-it may-gain"},
	} {
		t.Run(name, func(t *testing.T) {
			cache := mirror.NewUnconnected(v1alpha1.SchedulerName)
			bindings := []any{selecting("in-it", "a", "b"), selecting("may-gain", "b", "a"), selecting("elsewhere", "b")}
			must.Succeed(t, cache.Bindings.Namespaced.Replace(bindings, ""))
			must.Succeed(t, cache.Clusters.Add(test.before))
			q := priorityqueue.New[reconcile.Request](t.Name())
			defer q.ShutDown()
			c := &controller{cache: cache, queue: q, reconciler: reconciler.New(reconciler.Options{}), store: &store{}}
			cache.Clusters.Watch(c.clusterChanged)
			c.store.fleet.current(cache)
			must.Succeed(t, cache.Clusters.Update(test.after))
			var woken []string
			for range q.Len() {
				request, _ := q.Get()
				woken = append(woken, request.Name)
			}
			if slices.Sort(woken); strings.Join(woken, " ") != test.woken {
				t.Errorf("it wakes %q, want %q", woken, test.woken)
			}
		})
	}
}
