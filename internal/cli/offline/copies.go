package offline

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// hosting is scheduler.Input's Hosting.
func (p *planner) hosting(s *subject) (clusters []string) {
	if s.kind() != settings.KindOther {
		return nil
	}
	for _, other := range p.subjects {
		if other.policy != s.policy || other.kind() == settings.KindOther {
			continue
		}
		if clusters == nil {
			clusters = []string{}
		}
		for _, target := range other.binding.Spec.Clusters {
			clusters = append(clusters, target.Name)
		}
	}
	return clusters
}

// isConstrainedAlone reports whether a resource that runs nothing is placed by spread constraints, having no workload to follow.
func (p *planner) isConstrainedAlone(s *subject) bool {
	return len(s.binding.Spec.Placement.SpreadConstraints) > 0 && p.hosting(s) == nil
}

// reportOfCopies is for a resource that runs nothing, and so has no document.
func (p *planner) reportOfCopies(s *subject, decision *scheduler.Decision) view.Report {
	resource := s.binding.Spec.Resource
	report := view.Report{Placement: v1alpha1.Placement{
		APIVersion: v1alpha1.APIVersion, WithoutReplicas: true, Phase: v1alpha1.PhaseStable,
		Workload: v1alpha1.Workload{APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name},
		Clusters: []v1alpha1.Cluster{}, Survives: []v1alpha1.Level{}, Warnings: slices.Concat(s.policy.warnings, s.warnings),
	}}
	for _, target := range decision.Clusters {
		c := p.fleet.Get(target.Name)
		report.Clusters = append(report.Clusters, v1alpha1.Cluster{Name: target.Name, Down: c == nil || !c.Ready})
	}
	if decision.Note != "" {
		report.Warnings = append(report.Warnings, decision.Note)
	}
	if held := decision.Held; held != nil {
		report.Phase, report.Reason, report.Message = v1alpha1.PhaseHeld, held.Reason, held.Message
	}
	return report
}
