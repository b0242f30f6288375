package realfleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
)

// PowerOff ends a node's kubelet, containerd and pods at a stroke, and unplugs it. Its disks stay.
func (f *Fleet) PowerOff(ctx context.Context, name string) error {
	node := f.infrastructure.node(name)
	// Unplugged first, it closes no connection.
	err := node.host.Unplug(ctx)
	node.boot.Kill()
	return err
}

// PowerOn boots a node again.
func (f *Fleet) PowerOn(ctx context.Context, name string) error {
	node := f.infrastructure.node(name)
	return errors.Join(node.host.Plug(ctx), node.boot.Restart())
}

// Container is the processes of one run of a container.
type Container struct{ cgroup string }

// Container finds a pod's running container.
func (f *Fleet) Container(pod *corev1.Pod, name string) (Container, error) {
	statuses := pod.Status.ContainerStatuses
	i := slices.IndexFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == name && status.State.Running != nil })
	if i < 0 {
		return Container{}, fmt.Errorf("the pod %s runs no container %s", pod.Name, name)
	}
	pods := filepath.Join("/sys/fs/cgroup/memory", pod.Spec.NodeName, "kubepods")
	if pod.Status.QOSClass != corev1.PodQOSGuaranteed {
		pods = filepath.Join(pods, strings.ToLower(string(pod.Status.QOSClass)))
	}
	cgroup := filepath.Join(pods, "pod"+string(pod.UID), strings.TrimPrefix(statuses[i].ContainerID, "containerd://"))
	_, err := os.Stat(cgroup)
	return Container{cgroup: cgroup}, err
}

// Signal signals each of the container's processes, of which there are none once it has ended.
func (c Container) Signal(signal syscall.Signal) error {
	ids, err := os.ReadFile(filepath.Join(c.cgroup, "cgroup.procs"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for field := range strings.FieldsSeq(string(ids)) {
		id, parseErr := strconv.Atoi(field)
		if parseErr != nil || id <= 0 {
			return fmt.Errorf("%s lists the process %q", c.cgroup, field)
		}
		if err := syscall.Kill(id, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return err
}
