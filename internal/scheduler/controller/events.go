package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/events"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

const (
	eventStepStarted    = "StepStarted"
	eventMemberStopping = "MemberStopping"
)

// listener implements reconciler.Listener, with events and counters.
type listener struct {
	events  record.EventRecorder
	metrics *instruments
}

func (l *listener) Decided(decision *scheduler.Decision, took time.Duration) {
	l.metrics.observeDecision(decision, took)
}

func (l *listener) Stored(ctx context.Context, before *workv1alpha2.ResourceBinding, decision *scheduler.Decision) {
	doc := decision.Document
	hasReplicas := func(target workv1alpha2.TargetCluster) bool { return target.Replicas > 0 }
	zeroStep := doc != nil && doc.Replicas > 0 && !slices.ContainsFunc(decision.Clusters, hasReplicas)
	if !reconciler.SameClusters(before.Spec.Clusters, decision.Clusters) && !zeroStep {
		message := "Binding has been scheduled successfully. Result: " + describeClusters(decision.Clusters)
		l.emit(ctx, before, corev1.EventTypeNormal, events.EventReasonScheduleBindingSucceed, message)
	}
	if doc == nil {
		return
	}
	for _, step := range stepsBegun(before, decision) {
		l.metrics.steps.WithLabelValues(string(step.Action)).Inc()
		if doc.Mode == v1alpha1.ModeQuorum {
			message := fmt.Sprintf("%s in cluster %s, at epoch %d: %s", step.Action, step.Cluster, doc.Epoch, describeStep(step, decision))
			l.emit(ctx, before, corev1.EventTypeNormal, eventStepStarted, message)
		}
	}
	l.emitTurns(ctx, before, decision)
	previous := decision.Previous
	if doc.Awaiting != "" && (previous == nil || previous.Awaiting != doc.Awaiting) {
		l.emit(ctx, before, corev1.EventTypeNormal, string(v1alpha1.ReasonAwaitingApproval), doc.Message)
	}
	if doc.Reason == v1alpha1.ReasonStepStalled && (previous == nil || previous.Reason != doc.Reason) {
		l.emit(ctx, before, corev1.EventTypeWarning, string(doc.Reason), doc.Message)
	}
}

func (l *listener) emitTurns(ctx context.Context, binding *workv1alpha2.ResourceBinding, decision *scheduler.Decision) {
	if len(decision.Document.Turns) == 0 {
		return
	}
	for _, change := range (history.Update{Before: decision.Basis, After: decision.Document}).Changes() {
		if change.State == history.Stopping {
			l.emit(ctx, binding, corev1.EventTypeNormal, eventMemberStopping,
				fmt.Sprintf("%s in cluster %s: %s", change.Member, change.Cluster, change.Cause))
		}
	}
}

func (l *listener) Failed(ctx context.Context, binding *workv1alpha2.ResourceBinding, message string) {
	l.emit(ctx, binding, corev1.EventTypeWarning, events.EventReasonScheduleBindingFailed, message)
}

// emit records an event on the binding and, since that is where people look, on its workload.
func (l *listener) emit(ctx context.Context, binding *workv1alpha2.ResourceBinding, eventType, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	resource := binding.Spec.Resource
	l.events.Event(hub.AsObject(binding), eventType, reason, message)
	l.events.Event(&corev1.ObjectReference{
		APIVersion: resource.APIVersion, Kind: resource.Kind, Namespace: resource.Namespace, Name: resource.Name, UID: resource.UID,
	}, eventType, reason, message)
}

func describeClusters(clusters []workv1alpha2.TargetCluster) string {
	const most = 25
	var parts []string
	for _, target := range clusters[:min(len(clusters), most)] {
		parts = append(parts, fmt.Sprintf("%s:%d", target.Name, target.Replicas))
	}
	if len(clusters) > most {
		parts = append(parts, "...")
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// describeStep names a step's members and its cause, in the history's words.
func describeStep(step v1alpha1.Step, decision *scheduler.Decision) string {
	state := map[v1alpha1.Action]string{
		v1alpha1.ActionAdd: string(v1alpha1.MemberJoining), v1alpha1.ActionRemove: string(v1alpha1.MemberLeaving),
		v1alpha1.ActionUpdate: history.Updating,
	}[step.Action]
	var members []string
	var cause string
	for _, change := range (history.Update{Before: decision.Basis, After: decision.Document}).Changes() {
		if change.Cluster == step.Cluster && change.State == state {
			members, cause = append(members, change.Member), change.Cause
		}
	}
	return fmt.Sprintf("%s (%s)", strings.Join(members, ", "), cause)
}

// stepsBegun compares a decision with the document before it.
func stepsBegun(before *workv1alpha2.ResourceBinding, decision *scheduler.Decision) []v1alpha1.Step {
	doc, previous := decision.Document, decision.Previous
	if previous == nil || !previous.Bootstrapped {
		return nil
	}
	var steps []v1alpha1.Step
	begin := func(action v1alpha1.Action, cluster string) {
		steps = append(steps, v1alpha1.Step{Action: action, Cluster: cluster})
	}
	if doc.Mode == v1alpha1.ModeStateless {
		after := workv1alpha2.ResourceBindingSpec{Clusters: decision.Clusters}
		for _, target := range decision.Clusters {
			if target.Replicas > before.Spec.AssignedReplicasForCluster(target.Name) {
				begin(v1alpha1.ActionAdd, target.Name)
			}
		}
		for _, target := range before.Spec.Clusters {
			if target.Replicas > after.AssignedReplicasForCluster(target.Name) {
				begin(v1alpha1.ActionRemove, target.Name)
			}
		}
		return steps
	}
	for _, member := range doc.Members {
		switch isNew := !slices.Contains(previous.Members, member); {
		case isNew && member.State == v1alpha1.MemberJoining:
			begin(v1alpha1.ActionAdd, member.Cluster)
		case isNew && member.State == v1alpha1.MemberLeaving:
			begin(v1alpha1.ActionRemove, member.Cluster)
		}
	}
	state := previous.State()
	for _, host := range doc.Memory.Hosts {
		if old := state.Host(host.Name); !host.Updating.IsZero() && old != nil && old.Updating.IsZero() {
			begin(v1alpha1.ActionUpdate, host.Name)
		}
	}
	return steps
}
