// Package architecture keeps replicas on the processor architectures that they can run on.
package architecture

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Name is the plugin's name in --plugins.
const Name = "Architecture"

type plugin struct{}

var (
	_ framework.ObjectingFilter  = plugin{}
	_ framework.PluginWithTraits = plugin{}
	_ karmada.ScorePlugin        = plugin{}
)

// New returns the plugin.
func New() (karmada.Plugin, error) { return plugin{}, nil }

func (plugin) Name() string { return Name }

// Traits puts the filter after the estimators, which know a cluster's architectures better than its label does.
func (plugin) Traits() framework.Traits {
	return framework.Traits{
		FilterStage: framework.FilterAfterEstimators,
		Filters:     func(workload *framework.Workload) bool { return workload.Architectures != nil },
		Scores:      func(workload *framework.Workload) bool { return workload.PreferredArchitecture != "" },
	}
}

func (p plugin) Filter(
	ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, status *workv1alpha2.ResourceBindingStatus, c *clusterv1alpha1.Cluster,
) *karmada.Result {
	return framework.FilterResult(p.Object(&karmada.FilterContext{Context: ctx, BindingSpec: spec, BindingStatus: status, Cluster: c}))
}

// Object refuses a cluster without an allowed architecture. Doubt blocks new replicas, and never evicts.
func (plugin) Object(question *karmada.FilterContext) (*framework.Objection, error) {
	workload := framework.WorkloadFrom(question.Context)
	if workload == nil || workload.Architectures == nil {
		return nil, nil
	}
	has, allowed := workload.Fleet.Architectures(question.Cluster.Name), 0
	for _, architecture := range has {
		if slices.Contains(workload.Architectures, architecture) {
			allowed++
		}
	}
	switch {
	case len(has) > 0 && allowed == 0:
		return &framework.Objection{
			Reason: fmt.Sprintf("it has %s nodes, and the pods need %s",
				strings.Join(has, " and "), strings.Join(workload.Architectures, " or ")),
			Fix: "allow its architecture in " + v1alpha1.SettingArch + " and the pods' selector",
		}, nil
	case question.BindingSpec.TargetContains(question.Cluster.Name):
		return nil, nil
	case len(has) == 0:
		return &framework.Objection{
			Reason: "its architecture is unknown; run an estimator for it, or label the Cluster with kubernetes.io/arch",
		}, nil
	case workload.Unconfined && allowed < len(has):
		return &framework.Objection{Reason: "it has other architectures too; give the pod a kubernetes.io/arch selector of its own"}, nil
	}
	return nil, nil
}

// Score prefers a cluster that has the preferred architecture, and most of all one that has nothing else.
func (plugin) Score(ctx context.Context, _ *workv1alpha2.ResourceBindingSpec, c *clusterv1alpha1.Cluster) (int64, *karmada.Result) {
	workload := framework.WorkloadFrom(ctx)
	if workload == nil || workload.PreferredArchitecture == "" {
		return karmada.MinClusterScore, nil
	}
	has := workload.Fleet.Architectures(c.Name)
	if !slices.Contains(has, workload.PreferredArchitecture) {
		return karmada.MinClusterScore, nil
	}
	return karmada.MaxClusterScore / int64(len(has)), nil
}

func (plugin) ScoreExtensions() karmada.ScoreExtensions { return nil }
