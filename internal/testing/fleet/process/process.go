// Package process runs programs that cannot outlive the program that started them.
//
// Each one shares a process group with a guard: a shell that reads a pipe and
// kills the group when the pipe closes. The kernel closes the pipe however the
// parent ends, SIGKILL included, on Linux and on macOS alike.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	stopGrace = 30 * time.Second
	tailLines = 20
	tailBytes = 8 << 10
)

// Spec says what to run.
type Spec struct {
	// Name identifies the process in errors.
	Name string
	Path string
	Args []string
	// Env is the whole environment; nil inherits the caller's.
	Env []string
	// Dir is the working directory; empty inherits the caller's.
	Dir string
	// LogPath is the file that standard output and error are appended to.
	LogPath string
	// Group is the group id to run under; 0 keeps the caller's.
	Group uint32
}

// Through returns the spec with its program run by a launcher, such as `nsenter --net=FILE`.
func (s Spec) Through(launcher ...string) Spec {
	command := slices.Concat(launcher, []string{s.Path}, s.Args)
	s.Path, s.Args = command[0], command[1:]
	return s
}

// Process is a started program. Its methods speak of its latest run.
type Process struct {
	spec Spec

	mu     sync.Mutex
	latest *run
}

type run struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited closes
}

// Start runs the program. A program that exits is not restarted.
func Start(spec Spec) (*Process, error) {
	first, err := launch(spec)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.Name, err)
	}
	return &Process{spec: spec, latest: first}, nil
}

// Run runs the program to its end, or kills it when ctx ends. The error carries the tail of its log.
func Run(ctx context.Context, spec Spec) error {
	p, err := Start(spec)
	if err != nil {
		return err
	}
	select {
	case <-p.Exited():
		err = p.Err()
	case <-ctx.Done():
		p.Kill()
		err = ctx.Err()
	}
	if err != nil {
		return p.Explain(err)
	}
	return nil
}

func launch(spec Spec) (*run, error) {
	log, err := os.OpenFile(spec.LogPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()

	// The guard starts first, so the program is never without one.
	guard := exec.Command("/bin/sh", "-c", "read -r _; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	killGroup := func() {
		_ = lifeline.Close()
		_ = guard.Wait() // it always dies of its own signal
	}

	cmd := exec.Command(spec.Path, spec.Args...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Env, spec.Dir, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if spec.Group != 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(os.Getuid()), Gid: spec.Group, NoSetGroups: true}
	}
	if err := cmd.Start(); err != nil {
		killGroup()
		return nil, err
	}
	r := &run{cmd: cmd, exited: make(chan struct{})}
	go func() {
		r.err = cmd.Wait()
		killGroup() // the program's children go with it
		close(r.exited)
	}()
	return r, nil
}

func (p *Process) current() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}

// PID returns the process ID.
func (p *Process) PID() int { return p.current().cmd.Process.Pid }

// LogPath returns the file that holds the output of every run.
func (p *Process) LogPath() string { return p.spec.LogPath }

// Exited returns a channel that closes once the program and its children have ended.
func (p *Process) Exited() <-chan struct{} { return p.current().exited }

// Running reports whether the program has yet to end.
func (p *Process) Running() bool {
	select {
	case <-p.Exited():
		return false
	default:
		return true
	}
}

// Err returns how the program ended: nil while it runs or after status 0, or else an *exec.ExitError.
func (p *Process) Err() error {
	r := p.current()
	select {
	case <-r.exited:
		return r.err
	default:
		return nil
	}
}

// Signal sends a signal: SIGSTOP and SIGCONT, for instance, make a program hang and go on.
func (p *Process) Signal(signal os.Signal) error { return p.current().cmd.Process.Signal(signal) }

// Stop sends SIGTERM, waits, and returns how the program ended. After 30 seconds it kills it.
func (p *Process) Stop() error {
	r := p.current()
	_ = r.cmd.Process.Signal(syscall.SIGTERM) // fails only if it has ended
	select {
	case <-r.exited:
	case <-time.After(stopGrace):
		r.kill()
	}
	return r.err
}

// Kill sends SIGKILL and waits.
func (p *Process) Kill() { p.current().kill() }

func (r *run) kill() {
	_ = r.cmd.Process.Kill() // fails only if it has ended
	<-r.exited
}

// Restart kills the program if it still runs, and starts it again as before.
func (p *Process) Restart() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest.kill()
	next, err := launch(p.spec)
	if err != nil {
		return fmt.Errorf("restart %s: %w", p.spec.Name, err)
	}
	p.latest = next
	return nil
}

// Await polls ready until it returns nil. It fails, with the tail of the log, if the program or ctx ends first.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.Exited():
			return p.Explain(errors.Join(errors.New("exited before it was ready"), p.Err()))
		case <-ctx.Done():
			return p.Explain(fmt.Errorf("not ready (%w): %w", err, ctx.Err()))
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// Explain adds the program's name and the tail of its log to err.
func (p *Process) Explain(err error) error {
	return fmt.Errorf("%s: %w\n--- end of %s ---\n%s", p.spec.Name, err, p.spec.LogPath, p.LogTail())
}

// LogTail returns the last lines of the log.
func (p *Process) LogTail() string {
	log, err := os.Open(p.spec.LogPath)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(-tailBytes, io.SeekEnd) // a shorter log is read from its start
	text, err := io.ReadAll(log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
