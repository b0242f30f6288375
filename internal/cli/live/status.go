package live

import (
	"cmp"
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// reasonNotScheduled is for a binding that names our scheduler and has no document.
const reasonNotScheduled v1alpha1.Reason = "NotScheduled"

// fleet is the Clusters by name. It is nil for a user who may not list them.
type fleet map[string]*clusterv1alpha1.Cluster

func (f fleet) isDown(name string) bool {
	return f != nil && (f[name] == nil || !meta.IsStatusConditionTrue(f[name].Status.Conditions, clusterv1alpha1.ClusterConditionReady))
}

// Status reports on workloads, whoever placed them. clusters is nil if they could not be read.
func (h *Hub) Status(bindings []*workv1alpha2.ResourceBinding, clusters []*clusterv1alpha1.Cluster) []view.Report {
	var known fleet
	if clusters != nil {
		known = make(fleet, len(clusters))
	}
	for _, cluster := range clusters {
		known[cluster.Name] = cluster
	}
	reports := make([]view.Report, len(bindings))
	for i, binding := range bindings {
		if h.IsOurs(binding) {
			reports[i] = statusOf(binding, known)
		} else {
			reports[i] = audit(binding, known)
			reports[i].Scheduler = cmp.Or(binding.Spec.SchedulerName, corev1.DefaultSchedulerName)
		}
		if hub.PolicyKey(binding).Name == "" {
			reports[i].Warnings = append(reports[i].Warnings, "no policy claims the workload, so no scheduler acts on it")
		}
	}
	return reports
}

func statusOf(binding *workv1alpha2.ResourceBinding, clusters fleet) view.Report {
	text, scheduled := binding.Annotations[v1alpha1.AnnotationPlacement]
	doc, err := document.Decode(text)
	if err != nil {
		report := audit(binding, clusters)
		report.Phase, report.Reason = v1alpha1.PhaseHeld, v1alpha1.ReasonDamagedDocument
		report.Message = fmt.Sprintf("%v; delete the binding's annotation %s, and it is restored from the recovery copy",
			err, v1alpha1.AnnotationPlacement)
		if !scheduled {
			report.Phase, report.Reason = "", reasonNotScheduled
			report.Message = "the binding has no placement document yet; check that " + binding.Spec.SchedulerName + " runs"
			withFault(&report, binding)
		}
		return report
	}

	// A held document, or one whose scheduler is down, has old counts. Never promise more than Karmada sees now.
	for i := range doc.Clusters {
		cluster := &doc.Clusters[i]
		counted, seen := cluster.Ready, min(readyIn(binding, clusters, cluster.Name), cluster.Replicas)
		switch {
		case len(doc.Members) == 0:
			cluster.Ready = seen
		case clusters.isDown(cluster.Name) && cluster.Down:
			// The scheduler knows of this outage, so any members that it still counts are reported by their peers.
		default:
			cluster.Ready = min(cluster.Ready, seen)
		}
		// A hub that is behind counts voters in clusters that it does not know, so the clusters' sum is no limit.
		if doc.Behind && doc.Voters != nil {
			doc.Voters.Ready = max(0, doc.Voters.Ready-(counted-cluster.Ready))
		}
	}
	report := view.Report{Placement: doc.Public()}
	if doc.Bootstrapped && doc.Replicas > 0 {
		report.Tolerance = new(doc.Tolerance())
	}
	withFault(&report, binding)
	if binding.Spec.SchedulingSuspended() {
		report.Warnings = append(report.Warnings, "scheduling is suspended on the binding, so nothing changes until that is lifted")
	} else if doc.Replicas != binding.Spec.Replicas {
		report.Warnings = append(report.Warnings, fmt.Sprintf(
			"the workload now asks for %d replicas, and the scheduler has yet to see that", binding.Spec.Replicas))
	}
	return report
}

func withFault(report *view.Report, binding *workv1alpha2.ResourceBinding) {
	if fault := faultOf(binding); fault != "" {
		report.Warnings = append(report.Warnings, fault)
	}
}

// faultOf is a failure that the scheduler could put only in the binding's condition, or "".
func faultOf(binding *workv1alpha2.ResourceBinding) string {
	condition := meta.FindStatusCondition(binding.Status.Conditions, workv1alpha2.Scheduled)
	failures := []string{workv1alpha2.BindingReasonSchedulerError, string(v1alpha1.ReasonRefusedByAPIServer)}
	if condition != nil && slices.Contains(failures, condition.Reason) {
		return condition.Reason + ": " + condition.Message
	}
	return ""
}

// readyIn is how many replicas Karmada sees ready in a cluster. One that is down keeps its last status, which proves nothing.
func readyIn(binding *workv1alpha2.ResourceBinding, clusters fleet, name string) int32 {
	i := slices.IndexFunc(binding.Status.AggregatedStatus,
		func(item workv1alpha2.AggregatedStatusItem) bool { return item.ClusterName == name })
	if i < 0 || clusters.isDown(name) {
		return 0
	}
	dispatched := binding.Spec.AssignedReplicasForCluster(name)
	switch status := workload.Status(hub.KindOf(binding), &binding.Status.AggregatedStatus[i], dispatched); {
	case status == nil:
		return 0
	// A kind that stays whole reflects no counts, only its health.
	case status.Healthy && hub.KindOf(binding) == settings.KindCustom && settings.NatureOf(binding.Spec.Resource).RunsOnce():
		return dispatched
	default:
		return max(0, min(status.Ready, dispatched))
	}
}
