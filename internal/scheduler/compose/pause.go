package compose

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

const stepsArePaused = "no new step begins, not even a failover, until you run `kubectl quorum resume`"

// describePause makes the pause the reason, so that it is not forgotten. A reason that an alert goes by comes first.
func describePause(doc *document.Document) {
	doc.NotBefore = nil
	switch {
	case doc.Phase == v1alpha1.PhaseHeld, doc.Reason == v1alpha1.ReasonOutOfSpace, doc.Reason == v1alpha1.ReasonStepStalled,
		doc.Reason == v1alpha1.ReasonPaused:
		doc.Warnings = append(doc.Warnings, "steps are paused: "+stepsArePaused)
	// These messages give a time that no longer holds.
	case doc.Message == "" || doc.Phase == v1alpha1.PhaseStable:
		doc.Reason, doc.Message = v1alpha1.ReasonStepsPaused, stepsArePaused
	default:
		doc.Reason, doc.Message = v1alpha1.ReasonStepsPaused, stepsArePaused+"; "+doc.Message
	}
}
