package health

import (
	"testing"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

var now = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

type stoppedClock struct{ framework.Fleet }

func (stoppedClock) IsPast(deadline time.Time) bool { return !now.Before(deadline) }

func newCluster(ready metav1.ConditionStatus, taints ...corev1.Taint) *clusterv1alpha1.Cluster {
	cluster := &clusterv1alpha1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: clusterv1alpha1.ClusterSpec{Taints: taints}}
	if ready != "" {
		cluster.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: ready}}
	}
	return cluster
}

// taint was added a minute ago.
func taint(key string, effect corev1.TaintEffect) corev1.Taint {
	return corev1.Taint{Key: key, Effect: effect, TimeAdded: &metav1.Time{Time: now.Add(-time.Minute)}}
}

func tolerating(seconds *int64) *policyv1alpha1.Placement {
	return &policyv1alpha1.Placement{
		ClusterTolerations: []corev1.Toleration{{Key: "work", Operator: corev1.TolerationOpExists, TolerationSeconds: seconds}},
	}
}

func TestFilter(t *testing.T) {
	const up, down, evict = metav1.ConditionTrue, metav1.ConditionFalse, corev1.TaintEffectNoExecute
	deleting := newCluster(up)
	deleting.DeletionTimestamp = &metav1.Time{Time: now}
	draining := newCluster(up, taint("work", evict))
	for name, c := range map[string]struct {
		cluster      *clusterv1alpha1.Cluster
		placement    *policyv1alpha1.Placement
		gains, keeps bool
	}{
		"ready":                           {newCluster(up), nil, true, true},
		"not ready":                       {newCluster(down), nil, false, true},
		"never heard of":                  {newCluster(""), nil, false, true},
		"being deleted":                   {deleting, nil, false, false},
		"NoSchedule is Karmada's to test": {newCluster(up, taint("work", corev1.TaintEffectNoSchedule)), nil, true, true},
		"outage taints drain nothing": {
			newCluster(down, taint(clusterv1alpha1.TaintClusterNotReady, evict),
				taint(clusterv1alpha1.TaintClusterUnreachable, evict)), nil, false, true,
		},
		"NoExecute":               {draining, nil, false, false},
		"tolerated for ever":      {draining, tolerating(nil), true, true},
		"tolerated a little more": {draining, tolerating(new(int64(61))), false, true},
		"tolerated no longer":     {draining, tolerating(new(int64(60))), false, false},
		"tolerated, from no time": {newCluster(up, corev1.Taint{Key: "work", Effect: evict}), tolerating(new(int64(1))), false, true},
		"one of two is tolerated": {newCluster(up, taint("work", evict), taint("other", evict)), tolerating(nil), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := framework.WithWorkload(t.Context(), &framework.Workload{Fleet: stoppedClock{}})
			spec := &workv1alpha2.ResourceBindingSpec{Placement: c.placement}
			gain := plugin{}.Filter(ctx, spec, nil, c.cluster)
			spec.Clusters = []workv1alpha2.TargetCluster{{Name: "a", Replicas: 1}}
			keep := plugin{}.Filter(ctx, spec, nil, c.cluster)
			if gain.IsSuccess() != c.gains || keep.IsSuccess() != c.keeps {
				t.Errorf("asked to gain: %v; asked to keep: %v", gain, keep)
			}
		})
	}
}

func TestUsesTheRealClockUnderAnotherScheduler(t *testing.T) {
	spec := &workv1alpha2.ResourceBindingSpec{Placement: tolerating(new(int64(3600))), Clusters: []workv1alpha2.TargetCluster{{Name: "a"}}}
	result := (plugin{}).Filter(t.Context(), spec, nil, newCluster(metav1.ConditionTrue, taint("work", corev1.TaintEffectNoExecute)))
	if result.IsSuccess() {
		t.Error("a taint from 2020 is still tolerated")
	}
}
