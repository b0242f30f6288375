package conformance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// server is one member's volume, its process and its sidecar's driver.
type server struct {
	driver.Options
	subject *Subject
	id      int32
	log     string
	driver  driver.Driver
	// view is the last one observed.
	view *driver.View

	process *process.Process
	// finished says that AfterStart has succeeded since the last start, and stopFinishing ends the attempts.
	finished      atomic.Bool
	stopFinishing func()
}

// newServer has an empty volume.
func (e *ensemble) newServer(t *testing.T, id int32) *server {
	volume := e.suite.TempDir()
	s := &server{Options: e.shared, subject: &e.Subject, id: id, log: filepath.Join(volume, "log")}
	s.ConfigDir = filepath.Join(volume, "current")
	s.DataDir = filepath.Join(s.ConfigDir, "data")
	must.Succeed(t, os.Mkdir(s.ConfigDir, 0o700))
	e.giveAddress(s, int(id))
	e.suite.Cleanup(s.kill)
	return s
}

func (e *ensemble) giveAddress(s *server, last int) {
	s.Address = fmt.Sprint(e.subnet, last)
	s.driver = e.System.New(s.Options)
}

func (e *ensemble) complete(s *server, start driver.Start) driver.Start {
	start.ID, start.Token, start.Generation = s.id, "conformance", e.generation
	return start
}

func (e *ensemble) start(t *testing.T, s *server, start driver.Start) {
	start = e.complete(s, start)
	must.Succeed(t, e.System.New(s.Options).Configure(start))
	s.launch(t, start)
}

func (e *ensemble) resume(t *testing.T, s *server) {
	s.awaitData(t)
	e.start(t, s, driver.Start{Mode: driver.Resume, Servers: e.listed()})
}

func (s *server) launch(t *testing.T, start driver.Start) {
	command := s.subject.Command(s.Options)
	var err error
	s.process, err = process.Start(process.Spec{
		Name: fmt.Sprint("member ", s.id), Path: command[0], Args: command[1:], Env: append(os.Environ(), s.subject.Env...),
		Dir: filepath.Dir(s.log), LogPath: s.log,
	})
	must.Succeed(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	var finishing sync.WaitGroup
	s.finished.Store(false)
	s.stopFinishing = func() {
		cancel()
		finishing.Wait()
	}
	finishing.Go(func() {
		for ; ctx.Err() == nil && !s.finished.Load(); time.Sleep(250 * time.Millisecond) {
			s.finished.Store(s.afterStart(ctx, start) == nil)
		}
	})
}

func (s *server) afterStart(ctx context.Context, start driver.Start) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	own := s.subject.System.New(s.Options)
	defer own.Close()
	return own.AfterStart(ctx, start)
}

func (s *server) runs() bool { return s.process != nil && s.process.Running() }

func (s *server) stop() {
	_ = s.process.Stop() // some servers end by the signal
	s.kill()
}

func (s *server) kill() {
	if s.process != nil {
		s.stopFinishing()
		s.process.Kill()
	}
	s.driver.Close()
}

func (s *server) awaitData(t *testing.T) {
	must.Eventually(t, patience, func(context.Context) error {
		if hasData, err := s.driver.HasData(); err != nil || hasData {
			return err
		}
		return errors.New("HasData is false of a server that has run")
	})
}

func (s *server) observe(ctx context.Context) (driver.Observation, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	seen, err := s.driver.Observe(ctx)
	s.view = seen.View
	return seen, err
}

// entryIn is zero if the view, which may be nil, has no entry at the server's address.
func (s *server) entryIn(view *driver.View) driver.Server {
	if view != nil {
		if i := slices.IndexFunc(view.Servers, func(entry driver.Server) bool { return entry.Address == s.Address }); i >= 0 {
			return view.Servers[i]
		}
	}
	return driver.Server{}
}
