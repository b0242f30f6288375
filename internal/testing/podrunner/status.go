package podrunner

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const hostIP = "127.0.0.1"

// now is in whole seconds, as the API server stores it, so that an unchanged status compares equal.
func now() metav1.Time { return metav1.Now().Rfc3339Copy() }

// reportStatus writes the status if it has changed. The next tick repeats a write that failed.
func (p *pod) reportStatus(ctx context.Context) {
	current := p.latest()
	if current == nil {
		return
	}
	updated := *current
	updated.Status = *current.Status.DeepCopy()
	p.machines.locked(func() { p.fillStatus(&updated.Status) })
	if equality.Semantic.DeepEqual(current.Status, updated.Status) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := p.machines.cluster.Clientset.CoreV1().Pods(current.Namespace).UpdateStatus(ctx, &updated, metav1.UpdateOptions{})
	if apierrors.IsInvalid(err) {
		p.containers[0].note("status refused: %v", err)
	}
}

func (p *pod) fillStatus(status *corev1.PodStatus) {
	status.Phase = p.phase()
	status.StartTime = &p.created
	status.HostIP, status.HostIPs = hostIP, []corev1.HostIP{{IP: hostIP}}
	if p.mounted {
		status.PodIP, status.PodIPs = p.address, []corev1.PodIP{{IP: p.address}}
	}
	status.InitContainerStatuses, status.ContainerStatuses = statuses(p.inits), statuses(p.containers)

	ready := p.initialized && !slices.ContainsFunc(p.all(), func(c *container) bool { return !c.ready() })
	setCondition(status, corev1.PodInitialized, p.initialized)
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready)
}

func (p *pod) phase() corev1.PodPhase {
	failed := slices.ContainsFunc(p.all(), func(c *container) bool { return c.role != sidecarRole && c.finished && !c.succeeded() })
	finished := !slices.ContainsFunc(p.containers, func(c *container) bool { return !c.finished })
	started := slices.ContainsFunc(p.containers, func(c *container) bool { return c.starts > 0 })
	switch {
	case failed && (finished || !started):
		return corev1.PodFailed
	case finished:
		return corev1.PodSucceeded
	case started:
		return corev1.PodRunning
	}
	return corev1.PodPending
}

func (c *container) ready() bool {
	if c.role == initRole {
		return c.succeeded()
	}
	return c.run != nil && c.run.ready
}

func statuses(containers []*container) []corev1.ContainerStatus {
	var all []corev1.ContainerStatus
	for _, c := range containers {
		status := corev1.ContainerStatus{
			Name: c.spec.Name, Image: c.spec.Image, Ready: c.ready(),
			RestartCount: max(0, c.starts-1), Started: ptr.To(c.run != nil && c.run.started),
		}
		switch {
		case c.finished:
			status.State.Terminated = c.lastExit
		case c.run != nil:
			status.State.Running = &corev1.ContainerStateRunning{StartedAt: c.run.since}
			status.LastTerminationState.Terminated = c.lastExit
		default:
			status.State.Waiting = ptr.To(c.waiting)
			status.LastTerminationState.Terminated = c.lastExit
		}
		all = append(all, status)
	}
	return all
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now()}
	if holds {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
	} else if status.Conditions[i].Status != condition.Status {
		status.Conditions[i] = condition
	}
}
