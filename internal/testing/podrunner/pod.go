package podrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
)

const requestTimeout = 10 * time.Second

// pod is one pod, from its binding to its removal.
type pod struct {
	machines *Machines
	address  string
	group    uint32
	// dir is the same for each pod of this name, as mount paths would be.
	dir     string
	created metav1.Time

	// object is the latest version seen.
	object            *corev1.Pod
	inits, containers []*container
	kubeconfig, token string
	// projected holds what was last written to each volume that the API fills.
	projected   map[string]payload
	mounted     bool
	initialized bool
}

func newPod(m *Machines, object *corev1.Pod) *pod {
	p := &pod{
		machines: m, object: object, address: m.options.Address(object.Name), created: now(),
		dir: filepath.Join(m.cluster.Dir, "pods", object.Namespace, object.Name), projected: map[string]payload{},
	}
	for _, spec := range object.Spec.InitContainers {
		role := initRole
		if ptr.Deref(spec.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways {
			role = sidecarRole
		}
		p.inits = append(p.inits, newContainer(p, spec, role))
	}
	for _, spec := range object.Spec.Containers {
		p.containers = append(p.containers, newContainer(p, spec, mainRole))
	}
	return p
}

func (p *pod) all() []*container { return slices.Concat(p.inits, p.containers) }

// run returns once the pod is gone or ctx ends, and leaves no process.
func (p *pod) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() { wait.UntilWithContext(ctx, p.reportStatus, tick) })
	defer reporter.Wait()
	defer cancel()
	defer p.machines.locked(p.reboot)

	_ = wait.PollUntilContextCancel(ctx, tick, true, func(ctx context.Context) (bool, error) {
		if latest := p.latest(); latest == nil || latest.DeletionTimestamp != nil {
			return p.remove(ctx), nil
		}
		err := p.signIn(ctx)
		p.machines.locked(func() { p.step(ctx, err) })
		return false, nil
	})
}

// latest returns the pod as the API server last showed it, or nil if it is gone. It takes the lock.
func (p *pod) latest() *corev1.Pod {
	p.machines.mu.Lock()
	defer p.machines.mu.Unlock()
	object, err := p.machines.objects.pods.Pods(p.object.Namespace).Get(p.object.Name)
	if err != nil || object.UID != p.object.UID {
		return nil
	}
	p.object = object
	return object
}

// signIn gets the service account's token, once.
func (p *pod) signIn(ctx context.Context) error {
	object := p.latest()
	if p.kubeconfig != "" || object == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	path, err := p.machines.cluster.KubeconfigForServiceAccount(ctx, object.Namespace, cmp.Or(object.Spec.ServiceAccountName, "default"))
	if err != nil {
		return err
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err != nil {
		return err
	}
	p.kubeconfig, p.token = path, config.BearerToken
	return nil
}

// step starts whatever should run and does not.
func (p *pod) step(ctx context.Context, signInErr error) {
	for _, c := range p.all() {
		c.noticeExit()
	}
	if p.machines.poweredOff {
		return
	}
	if phase := p.phase(); phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		for _, c := range p.inits {
			c.kill()
		}
		return
	}
	err := signInErr
	if err == nil {
		err = p.prepare(ctx)
	}
	// Once mounted, a volume keeps its last contents when its source goes.
	if p.mounted = p.mounted || err == nil; !p.mounted {
		for _, c := range p.all() {
			c.wait("ContainerCreating", err.Error())
		}
		return
	}
	for _, c := range p.inits {
		c.ensureRunning(ctx)
		if !p.initialized && !c.letsNextStart() {
			return
		}
	}
	p.initialized = true
	for _, c := range p.containers {
		c.ensureRunning(ctx)
	}
}

func (p *pod) prepare(ctx context.Context) error {
	ip, err := netip.ParseAddr(p.address)
	if err != nil || !ip.IsLoopback() {
		return fmt.Errorf("the address %q is not on loopback: check Options.Address", p.address)
	}
	if held := p.machines.held; !p.mounted && held != nil && held(p.object.Name) {
		return errors.New("the test holds this pod")
	}
	links, endpoint := p.machines.fleet.Network, network.Endpoint(p.address)
	if p.group, err = links.Group(ctx, endpoint); err != nil {
		return err
	}
	links.Listens(endpoint, netip.AddrPortFrom(ip, 0))
	return p.syncVolumes()
}

// reboot kills every container, so that the pod starts again from its first init container.
func (p *pod) reboot() {
	for _, c := range p.all() {
		if c.run != nil {
			_ = c.run.process.Signal(os.Kill) // all at once, so that none sees another die
		}
	}
	for _, c := range p.all() {
		c.reset()
	}
	p.initialized = false
}

// remove stops the containers and then deletes the pod. It reports whether the pod is gone.
func (p *pod) remove(ctx context.Context) bool {
	var poweredOff bool
	p.machines.locked(func() { poweredOff = p.machines.poweredOff })
	if poweredOff {
		return false
	}
	p.terminate(ctx)
	object := p.latest()
	if object == nil {
		return os.RemoveAll(p.dir) == nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The next tick sees whether this worked.
	_ = p.machines.cluster.Clientset.CoreV1().Pods(object.Namespace).Delete(ctx, object.Name, metav1.DeleteOptions{
		GracePeriodSeconds: ptr.To[int64](0), Preconditions: metav1.NewUIDPreconditions(string(object.UID)),
	})
	return false
}

// terminate stops the containers together, and then the sidecars, last first, all within the grace period.
func (p *pod) terminate(ctx context.Context) {
	var grace int64
	if object := p.latest(); object != nil {
		grace = ptr.Deref(object.DeletionGracePeriodSeconds, 0)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(grace)*time.Second)
	defer cancel()
	var stopping sync.WaitGroup
	for _, c := range p.containers {
		stopping.Go(func() { c.terminate(ctx) })
	}
	stopping.Wait()
	for _, c := range slices.Backward(p.inits) {
		c.terminate(ctx)
	}
}
