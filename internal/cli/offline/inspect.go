package offline

import (
	"context"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/compose"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

var _ observe.Inspector = (*planner)(nil)

// Supply implements observe.Inspector. An object that the files lack may be in other files, and is not warned of.
func (p *planner) Supply(ctx context.Context, binding *workv1alpha2.ResourceBinding, need workload.Need) observe.Supply {
	reference := workv1alpha2.ObjectReference{APIVersion: "v1", Kind: need.Kind, Namespace: binding.Namespace, Name: need.Name}
	if p.find(reference) == nil {
		return observe.Supply{}
	}
	own := p.subjectOf(reference)
	if own == nil {
		return observe.Supply{Unsent: true}
	}
	if own.policy == p.subjectOf(binding.Spec.Resource).policy || own.runsSomething() {
		return observe.Supply{}
	}
	var supply observe.Supply
	if decision, err := p.decide(ctx, own); err == nil {
		for _, target := range decision.Clusters {
			supply.Only = append(supply.Only, target.Name)
		}
	}
	return supply
}

// subjectOf returns nil for a resource that no policy selects.
func (p *planner) subjectOf(resource workv1alpha2.ObjectReference) *subject {
	wanted := identityOfReference(resource)
	if i := slices.IndexFunc(p.subjects, func(s *subject) bool { return identityOfReference(s.binding.Spec.Resource) == wanted }); i >= 0 {
		return p.subjects[i]
	}
	return nil
}

// CountLimits implements observe.Inspector.
func (p *planner) CountLimits(_ context.Context, resource workv1alpha2.ObjectReference) workload.CountLimits {
	kind := schema.FromAPIVersionAndKind(resource.APIVersion, resource.Kind)
	for _, object := range p.resources {
		if object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		if name, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind"); group == kind.Group && name == kind.Kind {
			return workload.LimitsOf(object.Unstructured, kind.Version)
		}
	}
	return workload.CountLimits{}
}

// Quotas implements observe.Inspector.
func (p *planner) Quotas(_ context.Context, namespace string) []policyv1alpha1.FederatedResourceQuota {
	return slices.DeleteFunc(slices.Clone(p.quotas), func(q policyv1alpha1.FederatedResourceQuota) bool { return q.Namespace != namespace })
}

// warnOfSurroundings has what the scheduler learns only from Works, or cannot learn from one binding.
func (p *planner) warnOfSurroundings(s *subject, report *view.Report) []string {
	if report.WithoutReplicas {
		return nil
	}
	return slices.Concat(p.warnOfCountOverrides(s, report), p.warnOfIdleGate(s), warnOfAdoption(s, report))
}

// warnOfAdoption is for an ensemble that Karmada's scheduler has copied into several clusters.
// The steps of a plan take the copies for this scheduler's own members, which the scheduler itself would not.
func warnOfAdoption(s *subject, report *view.Report) []string {
	spec := &s.binding.Spec
	_, isOurs := s.binding.Annotations[v1alpha1.AnnotationPlacement]
	isShare := func(target workv1alpha2.TargetCluster) bool { return target.Replicas != spec.Replicas }
	isCopied := len(spec.Clusters) > 1 && spec.Replicas > 0 && !slices.ContainsFunc(spec.Clusters, isShare)
	if isOurs || !isCopied || report.Mode != v1alpha1.ModeQuorum {
		return nil
	}
	return []string{fmt.Sprintf("each of %d clusters runs the full count; if another scheduler placed them, this one takes no step "+
		"and holds as %s: set replicaSchedulingType to Duplicated if they are separate ensembles, or replicas to %d if they are one",
		len(spec.Clusters), v1alpha1.ReasonCannotAdopt, len(spec.Clusters)*int(spec.Replicas))}
}

func (p *planner) warnOfCountOverrides(s *subject, report *view.Report) (warnings []string) {
	if report.Target == nil {
		return nil
	}
	resource := p.find(s.binding.Spec.Resource).Unstructured
	for _, override := range p.overrides {
		selectors := override.Spec.ResourceSelectors
		if override.Namespace != "" && override.Namespace != resource.GetNamespace() ||
			len(selectors) > 0 && !util.ResourceMatchSelectors(resource, selectors...) {
			continue
		}
		var clusters []string
		for _, share := range report.Target.Clusters {
			if p.setsCountIn(&override.Spec, share.Name) {
				clusters = append(clusters, share.Name)
			}
		}
		if len(clusters) == 0 {
			continue
		}
		name := "the OverridePolicy " + override.Name
		if override.Namespace == "" {
			name = "the ClusterOverridePolicy " + override.Name
		}
		warning := compose.CountOverrideWarning(name, clusters)
		if s.kind() == settings.KindStatefulSet && report.Mode == v1alpha1.ModeQuorum {
			warning += "; until then the scheduler holds the StatefulSet as " + string(v1alpha1.ReasonOverrideConflict)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func (p *planner) setsCountIn(spec *policyv1alpha1.OverrideSpec, name string) bool {
	rules := spec.OverrideRules
	if len(rules) == 0 {
		//nolint:staticcheck // Karmada still applies these.
		rules = []policyv1alpha1.RuleWithCluster{{TargetCluster: spec.TargetCluster, Overriders: spec.Overriders}}
	}
	cluster := p.fleet.Get(name)
	return cluster != nil && slices.ContainsFunc(rules, func(rule policyv1alpha1.RuleWithCluster) bool {
		return delivery.SetsCount(rule.Overriders) && (rule.TargetCluster == nil || util.ClusterMatches(cluster.Object, *rule.TargetCluster))
	})
}

// warnOfIdleGate is for a policy with gate Reported that selects no ensemble. One that does may share the gate with its other workloads.
func (p *planner) warnOfIdleGate(s *subject) []string {
	reported := func(other *subject) (gate, members bool) {
		parsed, refusal := settings.Parse(other.kind(), other.policy.Annotations, &other.binding.Spec)
		return refusal == nil && parsed.Gate == v1alpha1.GateReported, refusal == nil && parsed.Mode == v1alpha1.ModeQuorum
	}
	if gate, members := reported(s); !gate || members || s.kind() == settings.KindCustom {
		return nil
	}
	for _, other := range p.subjects {
		if other.policy != s.policy {
			continue
		}
		if _, members := reported(other); members {
			return nil
		}
	}
	return []string{compose.NoMembersWarning(s.binding.Spec.Resource.Kind)}
}
