package observe

import (
	"slices"
	"strings"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// StepRules is what package steps must know of the settings and the manifest.
func (o *Observation) StepRules() steps.Rules {
	self := o.Stored.Workload
	rules := o.Settings.StepRules(o.Spec.Replicas)
	rules.AwaitsOverride = o.Override != document.Override{}
	rules.Rolling, rules.Partition = o.Override.Rolling, o.Override.Partition
	rules.Template = o.TemplateDigest()

	naming := &rules.Naming
	naming.Workload, naming.Namespace, naming.Service = self.Name, delivery.Namespace(self), o.service()
	naming.LocalOrdinals, naming.FirstOrdinal = !o.Override.Ordinals, o.Template.FirstOrdinal
	for _, claim := range o.Template.Claims {
		naming.Claims = append(naming.Claims, claim.Name)
	}
	return rules
}

// StepObservation is what package steps must know of the clusters. stranded counts the replicas that stay unschedulable.
func (o *Observation) StepObservation(stranded model.Counts) steps.Observation {
	// What was delivered is the stored override and the stored lists. New ones have yet to arrive.
	isStored := o.Override == o.Stored.Memory.Override && o.Peers.Equal(o.Stored.Memory.Peers)
	inCluster := func(name string) steps.Cluster {
		work, hasWork := o.Existing.Works[name]
		seen := steps.Cluster{
			ID: name, Suspended: o.IsSuspended(name), HasWork: hasWork, OrdinalStart: work.OrdinalStart,
			HasPeers: o.Existing.HasPeers(name), WorkHasMore: o.Override.Ordinals && work.Replicas > o.Dispatched[name],
			Status: o.statusIn(name), Stranded: stranded[name], Delivered: o.Delivery.Delivered[name] && isStored,
			AwaitsReceipt: slices.Contains(o.Delivery.AwaitsReceipt, name), TemplateOverridden: work.TemplateOverridden,
			PatchesPods: o.Stored.Memory.PodsIn(name) != document.Pods{},
		}
		if c := o.Fleet.Get(name); c != nil {
			seen.ID, seen.Location, seen.Ready, seen.ReadyChanged = c.ID(), &c.Location, c.Ready, c.ReadyChanged
		}
		return seen
	}
	scheduled := meta.FindStatusCondition(o.Binding.Status.Conditions, workv1alpha2.Scheduled)
	return steps.Observation{
		Now: o.Now, Dispatched: o.Dispatched, Cluster: inCluster, Reports: o.Delivery.Reports,
		Recorded: o.Delivery.Recorded, Conflict: o.Delivery.Conflict, Approved: o.Binding.Annotations[v1alpha1.AnnotationApproved],
		Refused: scheduled != nil && scheduled.Reason == string(v1alpha1.ReasonRefusedByAPIServer), StepsPaused: StepsPaused(o.Binding),
	}
}

// StepsPaused reports whether the user has paused a workload's steps. A value that is in doubt pauses them.
func StepsPaused(binding *workv1alpha2.ResourceBinding) bool {
	value := strings.TrimSpace(binding.Annotations[v1alpha1.AnnotationStepsPaused])
	return value != "" && !strings.EqualFold(value, "false")
}

// RunsWithoutMembers reports whether an ensemble has replicas that no document names, as when another scheduler placed it.
func (o *Observation) RunsWithoutMembers() bool {
	return o.Settings.Mode == v1alpha1.ModeQuorum && len(o.Stored.Members) == 0 && o.Dispatched.Total() > 0
}

// RunsStateless reports whether a Stateless workload has replicas.
func (o *Observation) RunsStateless() bool {
	return o.Settings.Mode == v1alpha1.ModeStateless && o.Dispatched.Total() > 0
}
