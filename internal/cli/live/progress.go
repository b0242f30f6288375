package live

import (
	"context"
	"fmt"
	"slices"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// Progress is how far a workload is from Stable at its latest edit.
type Progress struct {
	Report view.Report
	// Lacks is "" once the workload is there.
	Lacks string
	// Held says that the scheduler has the latest settings, and will not act.
	Held bool
	// Refused says that a member refuses its configuration, which may be one that has been corrected since.
	Refused bool
	// Unproven says that a cluster keeps old pods by design, so that Karmada never calls it
	// healthy. For a moment after an edit, its counts can be those of the template before.
	Unproven bool
	// Unchecked is what could not be seen, or "".
	Unchecked string
}

// Progress compares a workload and its policy with what the scheduler and the clusters have made of them.
func (h *Hub) Progress(ctx context.Context, binding *workv1alpha2.ResourceBinding) (*Progress, error) {
	if err := h.requireOurs(binding, "has no phase"); err != nil {
		return nil, err
	}
	policy, err := hub.GetPolicy(ctx, h.Client, binding)
	if err != nil {
		return nil, fmt.Errorf("reading the policy: %w", err)
	}
	resource, object := binding.Spec.Resource, &unstructured.Unstructured{}
	object.SetAPIVersion(resource.APIVersion)
	object.SetKind(resource.Kind)
	if err := h.Client.Get(ctx, client.ObjectKey{Namespace: resource.Namespace, Name: resource.Name}, object); err != nil {
		return nil, fmt.Errorf("reading the workload: %w", err)
	}
	progress := progressOf(h.Status([]*workv1alpha2.ResourceBinding{binding}, nil)[0], binding, policy, object)
	if progress.Lacks != "" || progress.Report.Gate != v1alpha1.GateReported || progress.Report.Replicas == 0 {
		return progress, nil
	}
	err = h.checkConfiguration(ctx, progress, object)
	if apierrors.IsForbidden(err) {
		progress.Unchecked, err = cannotTell+err.Error(), nil
	}
	return progress, err
}

func progressOf(
	report view.Report, binding *workv1alpha2.ResourceBinding, policy *hub.Policy, object *unstructured.Unstructured,
) *Progress {
	p := &Progress{Report: report}
	replicas, hasCount, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
	// Only an interpreter knows what a custom resource's count is.
	isCountOld := hasCount && hub.KindOf(binding) != settings.KindCustom && replicas != int64(binding.Spec.Replicas)
	switch {
	case policy == nil:
		p.Lacks, p.Held = "no policy claims the workload", true
	case binding.Spec.SchedulingSuspended():
		p.Lacks, p.Held = "scheduling is suspended on the binding", true
	case object.GetUID() != binding.Spec.Resource.UID || isCountOld || !policy.IsInStep(binding):
		p.Lacks = "Karmada has yet to copy the latest edit into the binding"
	// The document is then that of the last decision that could be stored.
	case faultOf(binding) != "":
		p.Lacks = "the scheduler fails, and goes on trying: " + faultOf(binding)
	case report.Reason == reasonNotScheduled:
		p.Lacks = report.Message
	case report.Reason != v1alpha1.ReasonDamagedDocument && policy.SeenSettings(binding) != binding.Annotations[hub.AnnotationSeenSettings]:
		p.Lacks = "the scheduler has yet to see the policy's settings"
	case report.Phase != v1alpha1.PhaseStable:
		p.Lacks, p.Held = describePhase(&report), report.Phase == v1alpha1.PhaseHeld
		p.Refused = report.Reason == v1alpha1.ReasonConfigurationRefused
	case binding.Status.SchedulerObservedGeneration != binding.Generation:
		p.Lacks = "the scheduler has yet to see the latest edit"
	default:
		p.checkClusters(binding, object)
	}
	return p
}

func describePhase(report *view.Report) string {
	if report.Reason == "" {
		return string(report.Phase)
	}
	return fmt.Sprintf("%s (%s): %s", report.Phase, report.Reason, report.Message)
}

// checkClusters is needed because the phase stays Stable until a cluster shows a new template.
func (p *Progress) checkClusters(binding *workv1alpha2.ResourceBinding, object *unstructured.Unstructured) {
	kind := hub.KindOf(binding)
	if kind != settings.KindStatefulSet && kind != settings.KindDeployment && kind != settings.KindCustom {
		return
	}
	items := map[string]*workv1alpha2.AggregatedStatusItem{}
	for i := range binding.Status.AggregatedStatus {
		items[binding.Status.AggregatedStatus[i].ClusterName] = &binding.Status.AggregatedStatus[i]
	}
	for _, target := range binding.Spec.Clusters {
		item := items[target.Name]
		if item == nil {
			item = &workv1alpha2.AggregatedStatusItem{}
		}
		status := workload.Status(kind, item, target.Replicas)
		switch {
		case binding.Spec.Replicas == 0 && status != nil && status.Replicas > 0 && p.isReadyHost(target.Name):
			p.Lacks = "cluster " + target.Name + " has yet to stop its pods"
			return
		case target.Replicas == 0:
		// Most custom kinds do not say which edit their status is of.
		case kind == settings.KindCustom && (status == nil || status.TemplateGeneration == 0):
		case status == nil || status.TemplateGeneration < object.GetGeneration():
			p.Lacks = "cluster " + target.Name + " has yet to show the latest edit"
			return
		case status.Healthy && (kind != settings.KindDeployment || status.Replicas == target.Replicas):
		case kind == settings.KindStatefulSet && p.keepsOldPods(target, status.Updated, object):
			p.Unproven = true
		default:
			p.Lacks = "cluster " + target.Name + " has yet to have all its pods ready on the latest template"
			return
		}
	}
}

// isReadyHost is false of a cluster that is down, whose status may never change again. Only an ensemble's document tells.
func (p *Progress) isReadyHost(name string) bool {
	return slices.ContainsFunc(p.Report.Clusters, func(c v1alpha1.Cluster) bool { return c.Name == name && !c.Down })
}

// keepsOldPods reports whether a StatefulSet's update has gone as far as it will.
func (p *Progress) keepsOldPods(target workv1alpha2.TargetCluster, updated int32, object *unstructured.Unstructured) bool {
	template, err := workload.FromObject(settings.KindStatefulSet, object)
	if err != nil {
		return false
	}
	hasVacantPod := len(p.Report.Members) > 0 && len(p.Report.MembersIn(target.Name)) < int(target.Replicas)
	return template.OnDelete || hasVacantPod || template.Partition > 0 && updated >= target.Replicas-template.Partition
}
