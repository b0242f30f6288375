package podrunner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
)

// tick is how often each loop compares what runs with what should. It reads memory only.
const tick = 100 * time.Millisecond

// Machines are the nodes and disks of one cluster.
type Machines struct {
	fleet   *fleet.Fleet
	cluster *fleet.Cluster
	objects objects
	options Options

	// mu guards the state of the machines, their pods and the containers. It is never held across a request.
	mu         sync.Mutex
	poweredOff bool
	held       func(pod string) bool
	pods       map[types.NamespacedName]*pod
	// claimOwners holds, by folder, the claim whose data is in it.
	claimOwners map[string]types.UID
}

func newMachines(f *fleet.Fleet, cluster *fleet.Cluster, objects objects, options Options) *Machines {
	return &Machines{
		fleet: f, cluster: cluster, objects: objects, options: options,
		pods: map[types.NamespacedName]*pod{}, claimOwners: map[string]types.UID{},
	}
}

// run gives each pod a worker. A pod waits for the worker of an earlier one with its name, whose address it takes.
func (m *Machines) run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		m.mu.Lock()
		defer m.mu.Unlock()
		all, _ := m.objects.pods.List(labels.Everything()) // a cache cannot fail
		for _, object := range all {
			name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
			if m.pods[name] != nil || !m.runs(object) {
				continue
			}
			p := newPod(m, object)
			m.pods[name] = p
			workers.Go(func() {
				p.run(ctx)
				m.locked(func() { delete(m.pods, name) })
			})
		}
	}, tick)
}

func (m *Machines) runs(object *corev1.Pod) bool {
	return object.Spec.NodeName != "" && slices.ContainsFunc(object.Spec.Containers, func(c corev1.Container) bool {
		_, known := m.options.Images[repository(c.Image)]
		return known
	})
}

func (m *Machines) locked(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

// PowerOff kills every pod's processes, and starts and removes no pod until PowerOn. Volumes stay.
// The control plane runs on, and sees the pods unready, unless the test stops that too.
func (m *Machines) PowerOff() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.poweredOff = true
	for _, p := range m.pods {
		p.reboot()
	}
}

// PowerOn starts the pods again, from their first init container, as after a node's reboot.
func (m *Machines) PowerOn() { m.locked(func() { m.poweredOff = false }) }

// RebootPod kills one pod's processes. It starts again from its first init container, with its volumes.
func (m *Machines) RebootPod(namespace, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pod(namespace, name)
	if err == nil {
		p.reboot()
	}
	return err
}

// Container returns the running process of a container. If the test kills it, the runner starts a new one.
func (m *Machines) Container(namespace, pod, name string) (*fleet.Process, error) {
	run, err := m.running(namespace, pod, name)
	if err != nil {
		return nil, err
	}
	return run.process, nil
}

// Exec runs a command as `kubectl exec` would in a running container, and returns its standard output and error.
func (m *Machines) Exec(ctx context.Context, namespace, pod, container string, command ...string) (string, error) {
	run, err := m.running(namespace, pod, container)
	if err != nil {
		return "", err
	}
	return run.sandbox.exec(ctx, command)
}

// LogPath returns the file with the output of all of a container's runs.
func (m *Machines) LogPath(namespace, pod, container string) string {
	return m.fleet.LogPath(m.cluster.Name + "-" + namespace + "-" + pod + "-" + container)
}

// ClaimDir returns the folder behind a PersistentVolumeClaim. It outlives pods, but a re-created claim finds it empty.
func (m *Machines) ClaimDir(namespace, claim string) string {
	return filepath.Join(m.cluster.Dir, "claims", namespace, claim)
}

// WipeClaim loses a claim's data, as a replaced disk would. Pods that mount it are rebooted around that.
func (m *Machines) WipeClaim(namespace, claim string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	dir := m.ClaimDir(namespace, claim)
	if _, used := m.claimOwners[dir]; !used {
		return fmt.Errorf("no pod in %s has mounted the claim %s/%s", m.cluster.Name, namespace, claim)
	}
	for _, p := range m.pods {
		if slices.ContainsFunc(p.object.Spec.Volumes, func(v corev1.Volume) bool { return p.volumeDir(v) == dir }) {
			p.reboot()
		}
	}
	return emptyFolder(dir)
}

func emptyFolder(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

func (m *Machines) pod(namespace, name string) (*pod, error) {
	p := m.pods[types.NamespacedName{Namespace: namespace, Name: name}]
	if p == nil {
		return nil, fmt.Errorf("%s runs no pod %s/%s", m.cluster.Name, namespace, name)
	}
	return p, nil
}

func (m *Machines) running(namespace, pod, name string) (*containerRun, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, err := m.pod(namespace, pod)
	if err != nil {
		return nil, err
	}
	for _, c := range p.all() {
		if c.spec.Name == name && c.run != nil && c.run.process.Running() {
			return c.run, nil
		}
	}
	return nil, fmt.Errorf("pod %s/%s in %s has no running container %s", namespace, pod, m.cluster.Name, name)
}
