package reconciler

import (
	"context"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

// Reasons that only a Summary has, since the bindings that they apply to are not written.
const (
	ReasonNoPolicy            v1alpha1.Reason = "NoPolicy"
	ReasonSchedulingSuspended v1alpha1.Reason = "SchedulingSuspended"
)

// watchOver keeps the summary of a binding true while the scheduler may not act on it. It writes nothing.
func (r *Reconciler) watchOver(ctx context.Context, binding *Binding, why v1alpha1.Reason) (time.Duration, error) {
	if binding.Annotations[v1alpha1.AnnotationPlacement] == "" {
		r.memory.setSummary(keyOf(binding), Summary{Settled: true})
		return 0, nil
	}
	input, err := r.read(ctx, binding, &hub.Policy{})
	if err != nil {
		return 0, err
	}
	if !r.hearReports(&input) {
		return r.awaitReports(binding), nil
	}
	doc, wake := scheduler.Assess(input)
	if doc == nil {
		r.memory.setSummary(keyOf(binding), Summary{Settled: true, Phase: v1alpha1.PhaseHeld, Reason: v1alpha1.ReasonDamagedDocument})
		return 0, nil
	}
	summary := summarizeDocument(doc)
	// A heartbeat is news to an ensemble whose last report has expired.
	summary.Settled = doc.Mode != v1alpha1.ModeQuorum || doc.Phase == v1alpha1.PhaseStable
	// A lost majority, a split or an alarm matters more than why nothing is done about it.
	if doc.Phase != v1alpha1.PhaseHeld && doc.Reason != v1alpha1.ReasonOutOfSpace || len(doc.Members) == 0 {
		summary.Reason = why
	}
	summary.Phase = v1alpha1.PhaseHeld
	r.memory.setSummary(keyOf(binding), summary)
	return r.nextLook(keyOf(binding), summary, wake), nil
}
