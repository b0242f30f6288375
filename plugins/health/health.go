// Package health keeps new replicas out of clusters that are down or draining, which no filter of Karmada's does.
package health

import (
	"context"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Name is the plugin's name in --plugins.
const Name = "Health"

const taintFix = "remove the taint, or add it to the policy's clusterTolerations"

type plugin struct{}

var (
	_ framework.ObjectingFilter  = plugin{}
	_ framework.PluginWithTraits = plugin{}
)

// New returns the plugin.
func New() (karmada.Plugin, error) { return plugin{}, nil }

func (plugin) Name() string { return Name }

func (plugin) Traits() framework.Traits {
	return framework.Traits{FilterStage: framework.FilterRemembered}
}

func (p plugin) Filter(
	ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, status *workv1alpha2.ResourceBindingStatus, c *clusterv1alpha1.Cluster,
) *karmada.Result {
	return framework.FilterResult(p.Object(&karmada.FilterContext{Context: ctx, BindingSpec: spec, BindingStatus: status, Cluster: c}))
}

// Object lets a cluster that is merely not ready keep its replicas: failover-after decides when they are lost.
func (plugin) Object(question *karmada.FilterContext) (*framework.Objection, error) {
	spec, cluster := question.BindingSpec, question.Cluster
	if !cluster.DeletionTimestamp.IsZero() {
		return &framework.Objection{Reason: "it is being deleted"}, nil
	}
	holds := spec.TargetContains(cluster.Name)
	if !holds && !meta.IsStatusConditionTrue(cluster.Status.Conditions, clusterv1alpha1.ClusterConditionReady) {
		return &framework.Objection{Reason: "it is not ready", Fix: "bring it back; `kubectl describe cluster` has Karmada's reason"}, nil
	}
	var tolerations []corev1.Toleration
	if spec.Placement != nil {
		tolerations = spec.Placement.ClusterTolerations
	}
	for _, taint := range cluster.Spec.Taints {
		if taint.Effect != corev1.TaintEffectNoExecute || settings.IsOutageTaint(taint) {
			continue
		}
		grace, tolerated := settings.Tolerated(&taint, tolerations)
		switch {
		case tolerated && grace == settings.Never:
		case tolerated && holds && (taint.TimeAdded == nil || !isPast(question.Context, taint.TimeAdded.Add(grace))):
		default:
			return &framework.Objection{Reason: "it has the taint " + taint.ToString(), Fix: taintFix}, nil
		}
	}
	return nil, nil
}

func isPast(ctx context.Context, deadline time.Time) bool {
	if workload := framework.WorkloadFrom(ctx); workload != nil {
		return workload.Fleet.IsPast(deadline)
	}
	return !time.Now().Before(deadline)
}
