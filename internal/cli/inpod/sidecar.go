package inpod

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

// imageProgram is the entrypoint of the agent's image.
const imageProgram = "/quorum-agent"

// Pod names a member's pod.
type Pod struct{ Cluster, Namespace, Name string }

func (p Pod) String() string { return p.Name + " in cluster " + p.Cluster }

// sidecar is the container that runs `quorum-agent run`, whatever the user has named it.
type sidecar struct{ container, program string }

func (c *Clusters) findSidecar(ctx context.Context, pod Pod) (sidecar, error) {
	core, err := c.Core(pod.Cluster)
	if err != nil {
		return sidecar{}, err
	}
	object, err := core.Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && isAboutPods(status) {
		return sidecar{}, live.Refusal(fmt.Sprintf("there is no pod %s: see `kubectl quorum status` for what the workload waits for", pod))
	} else if err != nil {
		return sidecar{}, c.Explain(pod.Cluster, "get pods in the namespace "+pod.Namespace, err)
	}
	return runningSidecar(pod, object)
}

// isAboutPods tells a missing pod from a missing cluster.
func isAboutPods(err *apierrors.StatusError) bool {
	return err.ErrStatus.Details != nil && err.ErrStatus.Details.Kind == "pods"
}

func runningSidecar(pod Pod, object *corev1.Pod) (sidecar, error) {
	found, ok := sidecarOf(object.Spec)
	if !ok {
		return found, live.Refusal(fmt.Sprintf("%s has no container that runs `quorum-agent run`: this command needs the agent", pod))
	}
	why := "the pod is " + string(object.Status.Phase)
	for _, status := range slices.Concat(object.Status.InitContainerStatuses, object.Status.ContainerStatuses) {
		switch {
		case status.Name != found.container:
		case status.State.Running != nil:
			return found, nil
		case status.State.Waiting != nil:
			why = status.State.Waiting.Reason
		}
	}
	return found, live.Refusal(fmt.Sprintf("the container %s of %s is not running (%s): see `kubectl describe pod %s` there",
		found.container, pod, why, pod.Name))
}

func sidecarOf(spec corev1.PodSpec) (sidecar, bool) {
	for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
		line := slices.Concat(container.Command, container.Args)
		if len(container.Command) == 0 {
			line = slices.Insert(line, 0, imageProgram)
		}
		if len(line) > 1 && path.Base(line[0]) == path.Base(imageProgram) && line[1] == "run" {
			return sidecar{container: container.Name, program: line[0]}, true
		}
	}
	return sidecar{}, false
}
