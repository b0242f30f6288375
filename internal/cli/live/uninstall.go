package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

const (
	// revertWindow is how long a scheduler that holds no lease gets to give itself away.
	revertWindow = 2 * time.Second
	stopFirst    = "stop the scheduler, or delete the workload's policy, and run this again"
)

// Release is what Uninstall did for one workload.
type Release struct {
	Workload v1alpha1.Workload `json:"workload"`
	// Changed is false when there was nothing to do, or a refusal.
	Changed bool `json:"changed"`
	// Override names the OverridePolicy that keeps the pods' names, and must stay.
	Override string `json:"override,omitempty"`
	// Clusters is what runs, which another scheduler has to be told to keep.
	Clusters []v1alpha1.Share `json:"clusters,omitempty"`
	// Duplicated says that each of them has the full count.
	Duplicated bool   `json:"duplicated,omitempty"`
	Refusal    string `json:"refusal,omitempty"`

	// contested says that a scheduler, if one runs, would undo the release.
	contested bool
}

// UninstallOptions configure Uninstall.
type UninstallOptions struct {
	// Force releases a workload in the middle of a change.
	Force bool
	// DryRun says that the client writes nothing.
	DryRun bool
	// Lease is the scheduler's, for leader election.
	Lease client.ObjectKey
}

// Uninstall leaves the named workloads, or all, able to live without the scheduler. It restarts no pod.
func (h *Hub) Uninstall(ctx context.Context, names []string, options UninstallOptions) ([]Release, error) {
	bindings, err := h.Workloads(ctx, names...)
	if err != nil {
		return nil, err
	}
	var overrides policyv1alpha1.OverridePolicyList
	if err := h.Client.List(ctx, &overrides, client.InNamespace(h.Namespace), client.HasLabels{delivery.LabelGenerated}); err != nil {
		return nil, fmt.Errorf("listing the OverridePolicies: %w", err)
	}
	ours := map[client.ObjectKey]*policyv1alpha1.OverridePolicy{}
	for i := range overrides.Items {
		// The record of a deleted ensemble holds nothing back.
		override := delivery.ReadOverride(&overrides.Items[i])
		if override != nil && overrides.Items[i].Name == delivery.OverrideName(override.Workload) && !override.Record {
			ours[override.BindingKey()] = &overrides.Items[i]
		}
	}

	releases, running := []Release{}, h.holdsLease(ctx, options.Lease)
	for _, binding := range bindings {
		override := ours[client.ObjectKeyFromObject(binding)]
		delete(ours, client.ObjectKeyFromObject(binding))
		if override == nil && !h.IsOurs(binding) && len(names) == 0 {
			continue
		}
		release, err := h.judge(ctx, binding, running, options.Force)
		if err == nil && override != nil && release.Refusal == "" {
			err = h.release(ctx, override, &release)
		}
		if err != nil {
			return releases, err
		}
		releases = append(releases, release)
	}
	// An override whose binding has gone would keep its finalizer for ever, and with it the namespace.
	for i := range overrides.Items {
		if origin, _ := delivery.ReadOrigin(&overrides.Items[i]); len(names) == 0 && ours[origin.BindingKey()] == &overrides.Items[i] {
			release := Release{Workload: origin.Workload}
			if err := h.release(ctx, &overrides.Items[i], &release); err != nil {
				return releases, err
			}
			releases = append(releases, release)
		}
	}
	if options.DryRun {
		return releases, nil
	}
	return releases, h.confirm(ctx, releases)
}

// holdsLease is false when it cannot tell. confirm catches a scheduler that it misses.
func (h *Hub) holdsLease(ctx context.Context, key client.ObjectKey) bool {
	var lease coordinationv1.Lease
	if h.Client.Get(ctx, key, &lease) != nil || ptr.Deref(lease.Spec.HolderIdentity, "") == "" || lease.Spec.RenewTime == nil {
		return false
	}
	return time.Since(lease.Spec.RenewTime.Time) < time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second
}

// judge decides whether a workload may be released now.
func (h *Hub) judge(ctx context.Context, binding *workv1alpha2.ResourceBinding, schedulerRuns, force bool) (Release, error) {
	running := model.Counts{}
	for _, target := range binding.Spec.Clusters {
		running[target.Name] = target.Replicas
	}
	release := Release{Workload: workloadOf(binding), Clusters: running.Shares()}
	release.Duplicated = len(release.Clusters) > 1 && running.Total() == int32(len(release.Clusters))*binding.Spec.Replicas
	if h.IsOurs(binding) {
		policy, err := hub.GetPolicy(ctx, h.Client, binding)
		if err != nil {
			return release, fmt.Errorf("reading the policy of the binding %s: %w", binding.Name, err)
		}
		release.contested = policy != nil
	}
	if release.contested && schedulerRuns {
		release.Refusal = "the scheduler is running, and would take the workload back; " + stopFirst
	} else if underway := changeUnderway(binding); underway != "" && !force {
		release.Refusal = underway + "; let the scheduler finish, or pass --force"
	}
	return release, nil
}

// changeUnderway says why letting go now could restart or strand a member, or returns "".
func changeUnderway(binding *workv1alpha2.ResourceBinding) string {
	doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if err != nil {
		// Without the document, assume that there is a partition and that none of it is the user's.
		doc = &document.Document{Memory: document.Memory{Override: document.Override{Rolling: true}}}
	}
	for _, member := range doc.Members {
		if member.State != v1alpha1.MemberActive {
			return fmt.Sprintf("member %s in cluster %s is %s", member.Name, member.Cluster, member.State)
		}
	}
	if goal := doc.Memory.Goal; goal != nil && goal.Begun {
		return "a move is half done"
	}
	if !doc.Memory.Override.Rolling || hub.KindOf(binding) != settings.KindStatefulSet {
		return ""
	}
	// The counts of a cluster with a pin may speak of an earlier template.
	if slices.ContainsFunc(doc.Memory.Hosts, func(h steps.Host) bool { return h.Pinned != "" }) {
		return "a cluster is open to a template change, and only the scheduler can finish that"
	}
	for i := range binding.Status.AggregatedStatus {
		item := &binding.Status.AggregatedStatus[i]
		status := workload.Status(settings.KindStatefulSet, item, binding.Spec.AssignedReplicasForCluster(item.ClusterName))
		if status != nil && status.Updated < status.Replicas-doc.Memory.Override.Partition {
			return fmt.Sprintf("a template change has yet to reach the pods in cluster %s, "+
				"and without the partition every cluster would restart its pods at once", item.ClusterName)
		}
	}
	return ""
}

// confirm notices a scheduler that runs without leader election, by its putting things back.
func (h *Hub) confirm(ctx context.Context, releases []Release) error {
	doubtful := func(release Release) bool { return release.contested && release.Changed }
	if !slices.ContainsFunc(releases, doubtful) {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(revertWindow):
	}
	for i, release := range releases {
		if !doubtful(release) {
			continue
		}
		override := &policyv1alpha1.OverridePolicy{}
		key := client.ObjectKey{Namespace: release.Workload.Namespace, Name: delivery.OverrideName(release.Workload)}
		if err := h.Client.Get(ctx, key, override); client.IgnoreNotFound(err) != nil {
			return err
		}
		if lift(override) {
			releases[i].Changed, releases[i].Refusal = false, "the scheduler is running, and took the workload back; "+stopFirst
		}
	}
	return nil
}
