// Package compose writes down what was decided: the placement document and spec.clusters.
package compose

import (
	"fmt"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/estimates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Draft is a decision whose document has yet to be sealed.
type Draft struct {
	// Document is nil for a resource that runs nothing, and when the stored one is damaged.
	Document *document.Document
	Clusters []workv1alpha2.TargetCluster
	// Term is the affinity term in use.
	Term string
	// Held is why the scheduler will not act, or nil.
	Held *framework.Refusal
	// Note is a warning about a resource that has no document to carry it, or "".
	Note string
	// WantsRoom says that more room in some cluster could change the decision.
	WantsRoom bool
	// Leader is the member that a report names, or zero.
	Leader int32

	// unchanged marks a draft from Hold, which nothing smaller could replace.
	unchanged bool
}

// Hold leaves everything as it is, and says why. It is the draft of every decision that stops before a step can be planned.
func Hold(subject *observe.Subject, known *estimates.Estimates, refusal *framework.Refusal) Draft {
	draft := Draft{Clusters: subject.Spec.Clusters, Held: refusal, unchanged: true}
	if subject.Stored == nil {
		draft.Term = subject.Binding.Status.SchedulerObservedAffinityName
		return draft
	}
	doc := *subject.Stored
	doc.Phase, doc.Reason, doc.Message = v1alpha1.PhaseHeld, refusal.Reason, refusal.Message
	doc.Target, doc.Steps, doc.NotBefore, doc.Awaiting = nil, nil, nil, ""
	// No report is read here, so the voters that the document lacks no longer count.
	doc.Replicas, doc.Behind = subject.Spec.Replicas, false
	doc.Memory.Progress = steps.Halt(doc.State(), subject.Replicas.Statuses, subject.IsSuspended, subject.Now).Progress
	if s := subject.Settings; s != nil && s.Kind == settings.KindUncounted {
		doc.WithoutReplicas, doc.Clusters = true, describeCopies(subject.Fleet, subject.Dispatched)
	} else if len(doc.Members) == 0 {
		doc.Clusters = describeClusters(subject.Fleet, known, &steps.Outcome{Counts: subject.Dispatched})
	}
	if doc.Survives == nil {
		doc.Survives = []v1alpha1.Level{}
	}
	if subject.Settings != nil && subject.Previous == nil && len(doc.Members) == 0 {
		describeSettings(&doc, subject)
	}
	draft.Document, draft.Term = &doc, doc.Memory.Term
	return draft
}

// Seal encodes the document, under a new revision if it has changed. It refuses a placement that would not fit in the binding.
func (d *Draft) Seal(subject *observe.Subject) (annotation string, refusal *framework.Refusal) {
	doc := d.Document
	if doc == nil {
		return "", nil
	}
	annotation = encode(doc, subject)
	if len(annotation) <= document.MaxSize || d.unchanged {
		return annotation, nil
	}
	clusters := len(doc.Clusters)
	if doc.Target != nil {
		clusters = max(clusters, len(doc.Target.Clusters))
	}
	return "", &framework.Refusal{Reason: v1alpha1.ReasonLimitExceeded, Message: fmt.Sprintf(
		"a placement over %d clusters does not fit in an annotation; select fewer clusters, or add a spread constraint with maxGroups",
		clusters)}
}

func encode(doc *document.Document, subject *observe.Subject) string {
	doc.Memory.Revision = subject.Stored.Memory.Revision
	// Most changes show without an encoding.
	if old := subject.Previous; old != nil && old.Epoch == doc.Epoch && old.Phase == doc.Phase && old.Message == doc.Message {
		if annotation := doc.Encode(); annotation == subject.Binding.Annotations[v1alpha1.AnnotationPlacement] {
			return annotation
		}
	}
	doc.Memory.Revision++
	return doc.Encode()
}

func targetClusters(counts model.Counts) []workv1alpha2.TargetCluster {
	if len(counts) == 0 {
		return nil
	}
	clusters := make([]workv1alpha2.TargetCluster, 0, len(counts))
	for _, name := range counts.Names() {
		clusters = append(clusters, workv1alpha2.TargetCluster{Name: name, Replicas: counts[name]})
	}
	return clusters
}
