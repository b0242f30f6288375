package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// stopTimeout is how long a server gets to hand over and close its files.
const stopTimeout = 20 * time.Second

// server is the running server process.
type server struct {
	process   *os.Process
	terminate context.CancelFunc
	done      chan struct{}
	err       error
	output    *tail
	// hasServed says that this run has taken part in a quorum.
	hasServed bool
}

func startServer(command []string) (*server, error) {
	ctx, terminate := context.WithCancel(context.Background())
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	output := &tail{}
	process.Stdout, process.Stderr = io.MultiWriter(output, os.Stdout), io.MultiWriter(output, os.Stderr)
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) }
	process.WaitDelay = stopTimeout
	if err := process.Start(); err != nil {
		terminate()
		return nil, fmt.Errorf("starting the server: %w", err)
	}
	s := &server{process: process.Process, terminate: terminate, done: make(chan struct{}), output: output}
	go func() {
		defer close(s.done)
		s.err = process.Wait()
	}()
	return s, nil
}

// exited never fires for a nil server.
func (s *server) exited() <-chan struct{} {
	if s == nil {
		return nil
	}
	return s.done
}

// result is for a server that has exited unasked.
func (s *server) result() error {
	if s.err == nil {
		return errors.New("the server has exited")
	}
	return fmt.Errorf("the server has exited: %w", s.err)
}

func (s *server) stop() {
	s.terminate()
	<-s.done
}

func (s *server) kill() {
	_ = s.process.Kill() // fails only if it has exited
	s.stop()
}
