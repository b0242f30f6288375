package reconciler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
)

const longestMessage = 4096

// writeStatus tells Karmada's other controllers that the binding has been seen, and how that went.
func (r *Reconciler) writeStatus(ctx context.Context, binding *Binding, decision *scheduler.Decision) error {
	status, doc := statusOf(binding), decision.Document
	switch {
	case decision.Held != nil:
		return r.patchStatus(ctx, binding, status, notScheduled(string(decision.Held.Reason), decision.Held.Message))
	case doc != nil && doc.WaitsForUser() && len(decision.Clusters) == 0:
		return r.patchStatus(ctx, binding, status, notScheduled(string(doc.Reason), doc.Message))
	}
	triggered := binding.Spec.RescheduleTriggeredAt
	if status.ObservedGeneration != binding.Generation || status.LastScheduledTime == nil || status.LastScheduledTime.Before(triggered) {
		now := metav1.NewTime(r.options.Now()).Rfc3339Copy()
		status.LastScheduledTime = &now
		// A rebalancer whose clock is ahead of ours must still find its request answered.
		if now.Before(triggered) {
			status.LastScheduledTime = triggered
		}
	}
	status.ObservedGeneration, status.Term = binding.Generation, decision.Term
	return r.patchStatus(ctx, binding, status, metav1.Condition{
		Type: workv1alpha2.Scheduled, Status: metav1.ConditionTrue,
		Reason: workv1alpha2.BindingReasonSuccess, Message: cmp.Or(decision.Note, "Binding has been scheduled successfully."),
	})
}

// reportFault puts an error on the binding, and returns it so that the binding is retried with back-off.
func (r *Reconciler) reportFault(ctx context.Context, binding *Binding, reason string, fault error) error {
	if ctx.Err() != nil {
		return fault
	}
	err := r.patchStatus(ctx, binding, statusOf(binding), notScheduled(reason, fault.Error()))
	if apierrors.IsNotFound(err) {
		return fault
	}
	return errors.Join(fault, err)
}

func notScheduled(reason, message string) metav1.Condition {
	return metav1.Condition{
		Type: workv1alpha2.Scheduled, Status: metav1.ConditionFalse, Reason: reason, Message: fmt.Sprintf("%.*s", longestMessage, message),
	}
}

func statusOf(binding *Binding) Status {
	status := &binding.Status
	return Status{
		ObservedGeneration: status.SchedulerObservedGeneration, Term: status.SchedulerObservedAffinityName,
		LastScheduledTime: status.LastScheduledTime, Conditions: slices.Clone(status.Conditions),
	}
}

func (r *Reconciler) patchStatus(ctx context.Context, binding *Binding, status Status, condition metav1.Condition) error {
	condition.LastTransitionTime = metav1.NewTime(r.options.Now())
	changed := meta.SetStatusCondition(&status.Conditions, condition)
	if !changed && equality.Semantic.DeepEqual(status, statusOf(binding)) {
		return nil
	}
	stored, err := r.options.Store.PatchStatus(ctx, binding, status)
	if err != nil {
		return err
	}
	r.memory.supersede(binding, stored)
	if changed && condition.Status == metav1.ConditionFalse && !isUsersChoice(v1alpha1.Reason(condition.Reason)) {
		r.options.Listener.Failed(ctx, binding, condition.Message)
	}
	return nil
}

func isUsersChoice(reason v1alpha1.Reason) bool {
	return reason == v1alpha1.ReasonAwaitingApproval || reason == v1alpha1.ReasonStepsPaused
}
