package scheduler

import (
	"maps"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Recall reserves what a binding was promised before a restart. Call it for every binding before the first decision.
func (s *Scheduler) Recall(binding *workv1alpha2.ResourceBinding, now time.Time) {
	if doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement]); err == nil {
		s.ledger.Record(observe.Key(binding), footprintOf(doc, observe.ReplicasOf(binding)), now)
	}
}

// Forget frees what was reserved for a binding that is gone, or no longer ours. The key is its observe.Key.
func (s *Scheduler) Forget(key string) { s.ledger.Forget(key) }

// promisesFor returns the ledger as a workload sees it. One that resumes first takes back the
// room that its pause gave up. Otherwise members without pods would count as running, and their room as free for more.
func promisesFor(subject *observe.Subject, ledger *capacity.Transaction) capacity.View {
	if subject.Stored.Memory.Paused && subject.Spec.Replicas > 0 {
		resumed := *subject.Stored
		resumed.Replicas = subject.Spec.Replicas
		ledger.Record(footprintOf(&resumed, subject.Replicas))
	}
	return ledger.View()
}

// footprintOf depends on nothing but the binding and its document, so that a restart rebuilds the same ledger.
func footprintOf(doc *document.Document, replicas observe.Replicas) capacity.Footprint {
	footprint := capacity.Footprint{Replica: replicas.Size, Wanted: make(map[string]int32, len(doc.Clusters))}
	if doc.Replicas == 0 {
		return footprint
	}
	// Founders that are being stopped may have to start again, and their status trails their pods.
	if doc.Memory.Recalled.IsZero() {
		footprint.Existing = withoutRestarting(replicas.Existing, doc.Memory.Hosts)
	}
	for _, cluster := range doc.Clusters {
		footprint.Wanted[cluster.Name] = cluster.Replicas
	}
	// A goal that is held or waits for the user takes no room until it has begun, and no turn to rebalance.
	if goal := doc.Memory.Goal; goal != nil {
		moving := !doc.IsAtAStandstill()
		footprint.Rebalancing = moving && goal.Cause == steps.CauseRebalance && doc.Mode == v1alpha1.ModeQuorum
		for name, count := range goal.Counts {
			if goal.Begun || moving {
				footprint.Wanted[name] = max(footprint.Wanted[name], count)
			}
		}
	}
	if len(doc.Members) > 0 {
		footprint.Members = map[string]int32{}
		for _, member := range doc.Members {
			footprint.Members[member.Cluster]++
		}
	}
	// At rest they are all equal, and the ledger keeps them for as long as the workload lives.
	for _, counts := range []*map[string]int32{&footprint.Existing, &footprint.Members} {
		if maps.Equal(*counts, footprint.Wanted) {
			*counts = footprint.Wanted
		}
	}
	return footprint
}

// claimedBy is the most that a document gives each cluster, now or as a target.
func claimedBy(doc *document.Document) model.Counts {
	counts := make(model.Counts, len(doc.Clusters))
	for _, cluster := range doc.Clusters {
		counts[cluster.Name] = cluster.Replicas
	}
	if goal := doc.Memory.Goal; goal != nil {
		for name, count := range goal.Counts {
			counts[name] = max(counts[name], count)
		}
	}
	if doc.Target != nil {
		for _, share := range doc.Target.Clusters {
			counts[share.Name] = max(counts[share.Name], share.Replicas)
		}
	}
	return counts
}

// withoutRestarting takes one pod as missing in each cluster that is open to a new template. A summary
// or an estimate from between a pod's deletion and its successor's creation would offer its room to another workload.
func withoutRestarting(existing model.Counts, hosts []steps.Host) model.Counts {
	for i := range hosts {
		if host := &hosts[i]; !host.Updating.IsZero() && existing[host.Name] > 0 {
			existing = existing.Clone()
			existing[host.Name]--
		}
	}
	return existing
}
