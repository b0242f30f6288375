package reconciler

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// Summary is how a binding stands, reduced to what tells which events matter to the binding, and to its metrics.
// No decision depends on it.
type Summary struct {
	// Settled says that only a change can move the binding.
	Settled bool
	// WantsRoom says that more room in some cluster could change the decision.
	WantsRoom bool
	// Delivering says that the binding has an override or Works of ours, and so depends on what Karmada's Works show.
	Delivering bool
	// Behind says that a decision is stored, or is being, and that its other writes are put off until the next look.
	Behind bool
	// Timed says that the decision waits for a deadline, such as that of a failover.
	Timed bool
	// Polling says that it is looked at again and again, until an estimator answers.
	Polling bool

	// The rest is zero for a resource without replicas.
	Workload v1alpha1.Workload
	Mode     v1alpha1.Mode
	Phase    v1alpha1.Phase
	Reason   v1alpha1.Reason
	Survives []v1alpha1.Level
	// Serving says that the workload has started and is not paused, so that Tolerance means something.
	Serving   bool
	Tolerance int32
	// CertificateExpires is nil if no report has told.
	CertificateExpires *time.Time
}

func summarize(decision *scheduler.Decision) Summary {
	doc := decision.Document
	if doc == nil {
		summary := Summary{Settled: decision.Held == nil, WantsRoom: decision.WantsRoom}
		if decision.Held != nil && decision.Held.Reason == v1alpha1.ReasonDamagedDocument {
			summary.Phase, summary.Reason = v1alpha1.PhaseHeld, decision.Held.Reason
		}
		return summary
	}
	summary := summarizeDocument(doc)
	summary.Settled, summary.WantsRoom = doc.Phase == v1alpha1.PhaseStable && !decision.WantsRoom, decision.WantsRoom
	return summary
}

// refresh takes from an assessment what the alerts go by.
func (s *Summary) refresh(assessed *document.Document) {
	s.Tolerance = assessed.Tolerance()
	switch assessed.Reason {
	case v1alpha1.ReasonSplitEnsemble, v1alpha1.ReasonCorruptData, v1alpha1.ReasonOutOfSpace:
		s.Reason = assessed.Reason
	default:
	}
}

// summarizeStored takes the binding's document at its word.
func summarizeStored(binding *Binding) Summary {
	doc, err := document.Decode(binding.Annotations[v1alpha1.AnnotationPlacement])
	if err != nil {
		return Summary{Delivering: true}
	}
	return summarizeDocument(doc)
}

func summarizeDocument(doc *document.Document) Summary {
	return Summary{
		Delivering: doc.Mode == v1alpha1.ModeQuorum || doc.Memory.Override != document.Override{},
		Workload:   doc.Workload, Mode: doc.Mode, Phase: doc.Phase, Reason: doc.Reason, Survives: doc.Survives,
		Serving: doc.Bootstrapped && doc.Replicas > 0, Tolerance: doc.Tolerance(), CertificateExpires: doc.CertificateExpires,
	}
}

// Summary returns the zero value for a binding that has not been decided.
func (r *Reconciler) Summary(key types.NamespacedName) Summary {
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	if binding := r.memory.bindings[key]; binding != nil {
		return binding.summary
	}
	return Summary{}
}

// WantingRoom lists the bindings whose summaries have WantsRoom.
func (r *Reconciler) WantingRoom() []types.NamespacedName {
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	return r.memory.wantingRoom.UnsortedList()
}

// Summaries is an iterator over every binding's summary. The loop's body must not call the reconciler.
func (r *Reconciler) Summaries(yield func(types.NamespacedName, *Summary) bool) {
	r.memory.mutex.Lock()
	defer r.memory.mutex.Unlock()
	for key, binding := range r.memory.bindings {
		if !yield(key, &binding.summary) {
			return
		}
	}
}
