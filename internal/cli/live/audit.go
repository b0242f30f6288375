package live

import (
	"cmp"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// AuditedLevels are the levels that count under the default settings.
var AuditedLevels = []v1alpha1.Level{v1alpha1.LevelRegion, v1alpha1.LevelZone, v1alpha1.LevelCluster}

// audit judges spec.clusters by the rules that hold for our own placements, under the default settings.
func audit(binding *workv1alpha2.ResourceBinding, known fleet) view.Report {
	spec := &binding.Spec
	report := view.Report{Placement: v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, Workload: workloadOf(binding), Replicas: spec.Replicas,
		Mode: v1alpha1.ModeStateless, MinAvailable: 1, Clusters: []v1alpha1.Cluster{}, Survives: []v1alpha1.Level{},
	}}
	if hub.KindOf(binding) == settings.KindUncounted {
		return auditCopies(report, spec)
	}
	var sites []topology.Site
	var total, ready int32
	byName := func(a, b workv1alpha2.TargetCluster) int { return cmp.Compare(a.Name, b.Name) }
	for _, target := range slices.SortedFunc(slices.Values(spec.Clusters), byName) {
		if target.Replicas <= 0 {
			continue
		}
		site := topology.Site{Name: target.Name, Replicas: target.Replicas}
		share := v1alpha1.Cluster{Name: target.Name, Replicas: target.Replicas, Ready: readyIn(binding, known, target.Name)}
		if cluster := known[target.Name]; cluster != nil {
			site.Location = new(clusters.LocationOf(cluster))
			share.Provider, share.Region, share.Zones = site.Location.Provider, site.Location.Region, site.Location.Zones
		}
		sites, report.Clusters = append(sites, site), append(report.Clusters, share)
		total, ready = total+share.Replicas, ready+share.Ready
	}
	if total == 0 {
		if condition := meta.FindStatusCondition(binding.Status.Conditions, workv1alpha2.Scheduled); condition != nil && spec.Replicas > 0 {
			report.Phase, report.Reason, report.Message = v1alpha1.PhaseHeld, v1alpha1.Reason(condition.Reason), condition.Message
		}
		return report
	}

	kind := hub.KindOf(binding)
	isEnsemble := kind == settings.KindStatefulSet || kind == settings.KindCustom && settings.NatureOf(spec.Resource) == ""
	duplicated := len(sites) > 1 && total > spec.Replicas && spec.Placement != nil &&
		spec.Placement.ReplicaSchedulingType() == policyv1alpha1.ReplicaSchedulingTypeDuplicated
	if isEnsemble && duplicated {
		warning := fmt.Sprintf("every cluster runs all %d replicas, so these are %d separate ensembles, and each is lost with its cluster",
			spec.Replicas, len(sites))
		report.Warnings = append(report.Warnings, warning)
	} else if isEnsemble {
		report.Mode, report.Quorum, report.MinAvailable = v1alpha1.ModeQuorum, model.Majority(total), model.Majority(total)
	}
	report.Phase, report.Bootstrapped, report.Tolerance = v1alpha1.PhaseStable, true, new(ready-report.MinAvailable)
	if ready < total {
		report.Phase = v1alpha1.PhaseDegraded
	}
	if isEnsemble && duplicated {
		report.Tolerance = nil
		return report
	}
	report.Survives = topology.Survives(AuditedLevels, sites, report.MinAvailable)
	if risk := topology.Risk(AuditedLevels, sites, report.MinAvailable); risk != "" {
		report.Warnings = append(report.Warnings, risk)
	}
	return report
}

// auditCopies lists where a workload without replicas runs.
func auditCopies(report view.Report, spec *workv1alpha2.ResourceBindingSpec) view.Report {
	report.WithoutReplicas, report.MinAvailable = true, 0
	for _, target := range spec.Clusters {
		report.Phase, report.Clusters = v1alpha1.PhaseStable, append(report.Clusters, v1alpha1.Cluster{Name: target.Name})
	}
	slices.SortFunc(report.Clusters, func(a, b v1alpha1.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	if len(spec.Clusters) > 1 && settings.NatureOf(spec.Resource).RunsOnce() {
		report.Warnings = []string{fmt.Sprintf("the %s runs in full in each of %d clusters", spec.Resource.Kind, len(spec.Clusters))}
	}
	return report
}
