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
type Pod struct {
	Cluster, Namespace, Name string
	// StandIn asks for the pod that a restore puts in the member's place.
	StandIn bool
}

// The agent's commands that a container may be running.
const (
	commandSidecar = "run"
	// CommandStandIn only waits.
	CommandStandIn = "idle"
)

func (p Pod) String() string { return p.Name + " in cluster " + p.Cluster }

// Sidecar is the container that runs the agent beside the server, whatever the user has named it.
type Sidecar struct {
	corev1.Container
	// Program is the agent's path in it.
	Program  string
	standsIn bool
}

func (c *Clusters) findSidecar(ctx context.Context, pod Pod) (Sidecar, error) {
	core, err := c.Core(pod.Cluster)
	if err != nil {
		return Sidecar{}, err
	}
	object, err := core.Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) && isAboutPods(status) {
		return Sidecar{}, live.Refusal(fmt.Sprintf("there is no pod %s: see `kubectl quorum status` for what the workload waits for", pod))
	} else if err != nil {
		return Sidecar{}, c.Explain(pod.Cluster, "get pods in the namespace "+pod.Namespace, err)
	}
	return runningSidecar(pod, object)
}

// isAboutPods tells a missing pod from a missing cluster.
func isAboutPods(err *apierrors.StatusError) bool {
	return err.ErrStatus.Details != nil && err.ErrStatus.Details.Kind == "pods"
}

func runningSidecar(pod Pod, object *corev1.Pod) (Sidecar, error) {
	found, ok := SidecarOf(object.Spec)
	switch {
	case !ok:
		return found, live.Refusal(fmt.Sprintf("%s has no container that runs `quorum-agent run`: this command needs the agent", pod))
	case found.standsIn && !pod.StandIn:
		return found, live.Refusal(fmt.Sprintf("%s is the stand-in of a restore, and keeps the member from starting: "+
			"if no restore is running, repeat it with --force, or delete that pod", pod))
	case !found.standsIn && pod.StandIn:
		return found, live.Refusal(fmt.Sprintf("%s has been started meanwhile: scale the workload to zero, and try again", pod))
	}
	why := "the pod is " + string(object.Status.Phase)
	for _, status := range slices.Concat(object.Status.InitContainerStatuses, object.Status.ContainerStatuses) {
		switch {
		case status.Name != found.Name:
		case status.State.Running != nil:
			return found, nil
		case status.State.Waiting != nil:
			why = status.State.Waiting.Reason
		}
	}
	return found, live.Refusal(fmt.Sprintf("the container %s of %s is not running (%s): see `kubectl describe pod %s` there",
		found.Name, pod, why, pod.Name))
}

// SidecarOf finds the sidecar by its command.
func SidecarOf(spec corev1.PodSpec) (Sidecar, bool) {
	for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
		line := slices.Concat(container.Command, container.Args)
		if len(container.Command) == 0 {
			line = slices.Insert(line, 0, imageProgram)
		}
		if len(line) > 1 && path.Base(line[0]) == path.Base(imageProgram) && (line[1] == commandSidecar || line[1] == CommandStandIn) {
			return Sidecar{Container: container, Program: line[0], standsIn: line[1] == CommandStandIn}, true
		}
	}
	return Sidecar{}, false
}
