package podrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

const (
	firstBackOff = 250 * time.Millisecond
	lastBackOff  = 4 * time.Second
	// A run this long was healthy, so the back-off starts over.
	healthyRun = 10 * time.Second
)

type role int

const (
	initRole role = iota
	sidecarRole
	mainRole
)

// container is one container of a pod, across its restarts.
type container struct {
	pod     *pod
	spec    corev1.Container
	role    role
	logPath string

	run       *containerRun // nil unless running
	starts    int32
	lastExit  *corev1.ContainerStateTerminated
	finished  bool // it has ended and is not to be restarted
	waiting   corev1.ContainerStateWaiting
	backOff   time.Duration
	notBefore time.Time
}

// containerRun is one start of a container.
type containerRun struct {
	process    *process.Process
	sandbox    *sandbox
	since      metav1.Time
	stopProbes context.CancelFunc
	// started and ready are what the probes last said.
	started, ready bool
}

func newContainer(p *pod, spec corev1.Container, role role) *container {
	return &container{
		pod: p, spec: spec, role: role, logPath: p.machines.LogPath(p.object.Namespace, p.object.Name, spec.Name),
		waiting: corev1.ContainerStateWaiting{Reason: "PodInitializing"},
	}
}

func (c *container) succeeded() bool { return c.finished && c.lastExit.ExitCode == 0 }

func (c *container) letsNextStart() bool {
	if c.role == sidecarRole {
		return c.run != nil && c.run.started
	}
	return c.succeeded()
}

func (c *container) ensureRunning(ctx context.Context) {
	if c.run != nil || c.finished || time.Now().Before(c.notBefore) {
		return
	}
	if err := c.start(ctx); err != nil {
		c.wait("CreateContainerError", err.Error())
		c.delayNextStart()
	}
}

func (c *container) start(ctx context.Context) error {
	box, err := c.newSandbox()
	if err != nil {
		return err
	}
	spec, err := box.spec(box.command, c.logPath)
	if err != nil {
		return err
	}
	started, err := process.Start(spec)
	if err != nil {
		return err
	}
	c.note("started as process %d", started.PID())
	ctx, cancel := context.WithCancel(ctx)
	run := &containerRun{process: started, sandbox: box, since: now(), stopProbes: cancel}
	c.run = run
	c.starts++
	if c.role != initRole {
		go c.probe(ctx, run)
	}
	return nil
}

// noticeExit records the end of a run, and decides on a restart.
func (c *container) noticeExit() {
	run := c.run
	if run == nil || run.process.Running() {
		return
	}
	run.stopProbes()
	c.run = nil
	code := exitCode(run.process.Err())
	c.lastExit = &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Completed", StartedAt: run.since, FinishedAt: now()}
	if code != 0 {
		c.lastExit.Reason = "Error"
	}
	c.note("exited with status %d", code)

	policy := c.pod.object.Spec.RestartPolicy
	switch {
	case c.role == sidecarRole:
		c.finished = false
	case code == 0:
		c.finished = c.role == initRole || policy != corev1.RestartPolicyAlways
	default:
		c.finished = policy == corev1.RestartPolicyNever
	}
	if time.Since(run.since.Time) > healthyRun {
		c.backOff = 0
	}
	c.delayNextStart()
	c.waiting = corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
}

func (c *container) delayNextStart() {
	c.backOff = min(max(2*c.backOff, firstBackOff), lastBackOff)
	c.notBefore = time.Now().Add(c.backOff)
}

// exitCode follows the shell, and container runtimes: 128 plus the number of a fatal signal.
func exitCode(err error) int32 {
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !failed {
		return 0
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int32(status.Signal())
	}
	return int32(exit.ExitCode())
}

func (c *container) kill() {
	if c.run != nil {
		c.run.process.Kill()
		c.noticeExit()
	}
}

// reset kills the container. In a pod that always restarts, even a finished init container then runs again.
func (c *container) reset() {
	c.kill()
	c.backOff, c.notBefore = 0, time.Time{}
	c.waiting = corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	if c.pod.object.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		c.finished = false
	}
}

// terminate runs the preStop hook, sends SIGTERM, and kills what is left when ctx ends. It takes the lock.
func (c *container) terminate(ctx context.Context) {
	var run *containerRun
	c.pod.machines.locked(func() { run = c.run })
	if run == nil {
		return
	}
	run.stopProbes()
	if hooks := c.spec.Lifecycle; hooks != nil && hooks.PreStop != nil {
		if err := c.runHook(ctx, run, hooks.PreStop); err != nil {
			c.note("preStop hook failed: %v", err)
		}
	}
	_ = run.process.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-run.process.Exited():
	case <-ctx.Done():
	}
	c.pod.machines.locked(c.kill)
}

func (c *container) wait(reason, message string) {
	if c.waiting.Message != message {
		c.note("waiting: %s", message)
	}
	c.waiting = corev1.ContainerStateWaiting{Reason: reason, Message: message}
}

// note adds a line of the runner's own to the container's log.
func (c *container) note(format string, args ...any) {
	log, err := os.OpenFile(c.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	_, _ = fmt.Fprintf(log, "%s [pod runner] %s\n", time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
	_ = log.Close()
}
