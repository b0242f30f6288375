// Package supervisor runs a member's server, and stops it when its data no longer belongs to the ensemble.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
)

// Options are the supervisor's own.
type Options struct {
	// Command starts the server in the foreground.
	Command []string
	// FoundingGrace is how long a majority of the founders waits for the rest.
	FoundingGrace time.Duration
}

// Run configures the server and runs it, until ctx ends or the server does.
//
// It is the server container's command, and no init container, because a
// container restarts alone: every start must be checked, and a member that was
// removed must be able to join anew without its pod being deleted.
func Run(ctx context.Context, config pod.Config, options Options) error {
	p, err := pod.Open(config)
	if err != nil {
		return err
	}
	if err := p.Volume.FinishRestore(time.Now()); err != nil {
		return fmt.Errorf("bringing back the data from before a recovery: %w", err)
	}
	s := &supervisor{Pod: p, options: options, changedAt: time.Now(), waiting: pod.Notice{Log: p.Log, Level: slog.LevelInfo}}
	s.refusal, s.unwritten = pod.Notice{Log: p.Log, Level: slog.LevelWarn}, pod.Notice{Log: p.Log, Level: slog.LevelWarn}
	s.finishing = s.waiting
	defer s.stop()
	for {
		now, err := s.situation(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err == nil {
			err = s.round(ctx, now)
		} else if s.server != nil {
			// A server that runs is not stopped for want of information.
			s.waiting.Set(err.Error())
			err = nil
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-s.server.exited():
			if err := s.afterExit(now); err != nil {
				return err
			}
		case <-time.After(s.Interval):
		}
	}
}

type supervisor struct {
	*pod.Pod
	options Options
	// server is nil while none runs.
	server              *server
	changedAt, listedAt time.Time
	waiting             pod.Notice
	reconnection        decide.Reconnection
	// unfinished is the server's start, until the driver's AfterStart has succeeded.
	unfinished *driver.Start
	finishing  pod.Notice

	configuration decide.Configuration
	// loaded is what the server last started from, and checked the last that has passed the check.
	loaded, checked    files
	refusal, unwritten pod.Notice
	// resumed says that the last start was on data from an earlier one.
	resumed bool
	// damaged counts the starts in a row that have failed on the data. The next waits until retryAt.
	damaged int
	retryAt time.Time
}

func (s *supervisor) round(ctx context.Context, now decide.Situation) error {
	writeErr := s.noteService(now)
	// The pod can go before the sidecar's next round, and its volume would then not know that it is retired.
	if now.Leaving() {
		writeErr = errors.Join(writeErr, s.SavePlacement())
	}
	if err := s.carryOut(now, now.Decide()); err != nil {
		return err
	}
	s.finishStart(ctx, now)
	// A full volume must not stop a server that runs.
	if err := errors.Join(writeErr, s.followConfiguration(now)); err != nil {
		s.unwritten.Set("cannot write to the volume: " + err.Error())
	}
	return nil
}

func (s *supervisor) situation(ctx context.Context) (decide.Situation, error) {
	known, err := s.Look()
	if err != nil {
		return decide.Situation{}, err
	}
	now := decide.Situation{Local: known, Running: s.server != nil, ChangedAt: s.changedAt}
	if now.HasData, err = s.Driver(known.Address()).HasData(); err != nil {
		return now, fmt.Errorf("reading the server's data: %w", err)
	}
	if known.Placement == nil {
		return now, nil
	}

	// The id 0 stands for this pod's sidecar when the placement does not list it.
	members, ownID := known.ToAsk(), int32(0)
	if known.Self != nil {
		ownID = known.Self.ID
	} else if known.Address() != "" {
		members = append(members, v1alpha1.Member{Address: known.Address()})
	}
	now.Answers = s.Peers.AskAll(ctx, members, peers.Question{From: known.Address(), Epoch: known.ConfirmedEpoch()})
	now.Own, now.Now = now.Answers[ownID].Status, time.Now()
	if s.Placements.Learn(known, now.Own, now.Answers, now.Now) {
		// Other members may have to be asked.
		return s.situation(ctx)
	}

	if known.Self == nil || s.listedAt.IsZero() {
		s.listedAt = time.Now()
	}
	now.GraceOver = time.Since(s.listedAt) >= s.options.FoundingGrace
	return now, nil
}

func (s *supervisor) carryOut(now decide.Situation, next decide.Decision) error {
	if next.Action == decide.Refuse {
		return errors.New(next.Why)
	}
	s.waiting.Set(next.Why)
	switch next.Action {
	case decide.Keep:
		if s.System.KeepsSilentConnections && s.reconnection.NeedsRestart(now) {
			s.Log.Info("restarting the server for new connections: a majority answers again after a partition, and has no quorum")
			// It has nothing to hand over, and would wait for its clients' requests to time out.
			s.server.kill()
			s.server = nil
		} else if s.configuration.MustRestart(now) {
			s.Log.Info("restarting the server in its turn, for new settings or certificates")
			s.stop()
		}
		return nil
	case decide.Start:
		if next.Start.Mode == driver.Resume && time.Now().Before(s.retryAt) {
			return nil
		}
	case decide.Wait:
		s.stop()
		return nil
	case decide.Relabel:
		return s.Volume.SetIdentity(next.Identity)
	case decide.CancelRecovery:
		return s.cancelRecovery(next.Why)
	}

	s.stop()
	defer func() { s.changedAt = time.Now() }()
	switch {
	case next.Action == decide.UndoRecovery:
		return s.undoRecovery(next.Why)
	case next.Action == decide.FinishRecovery:
		return s.finishRecovery(now, next)
	case next.BeginsRecovery(now):
		if err := s.Volume.BackUp(time.Now()); err != nil {
			return s.cancelRecovery(fmt.Sprintf("not recovering: the volume needs room for a copy of the data: %v", err))
		}
	}
	if next.SetsDataAside(now) {
		path, err := s.Volume.SetAside(time.Now())
		if err != nil {
			return fmt.Errorf("setting the old data aside: %w", err)
		}
		s.Log.Info("set the old data aside", "path", path)
		s.configuration.NoteSetAside()
		s.damaged = 0
	}
	if next.Identity != now.Identity || next.SetsDataAside(now) {
		if err := s.Volume.SetIdentity(next.Identity); err != nil {
			return fmt.Errorf("writing the volume's identity: %w", err)
		}
	}
	if next.Action == decide.AskToJoin {
		return nil
	}
	if err := s.configure(now.Address(), func(server driver.Driver) error { return server.Configure(next.Start) }); err != nil {
		return fmt.Errorf("configuring %s: %w", s.System.Name, err)
	}
	s.resumed = next.Start.Mode == driver.Resume
	return s.start(next.Start)
}

func (s *supervisor) start(start driver.Start) (err error) {
	s.reconnection, s.unfinished = decide.Reconnection{}, &start
	s.server, err = startServer(s.options.Command)
	return err
}

// afterStartTimeout keeps a server that hangs from holding up the supervisor's rounds.
const afterStartTimeout = 10 * time.Second

// finishStart calls the driver's hook, unless that has succeeded since the server started.
func (s *supervisor) finishStart(ctx context.Context, now decide.Situation) {
	if s.server == nil || s.unfinished == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, afterStartTimeout)
	defer cancel()
	server := s.Driver(now.Address())
	defer server.Close()
	s.unfinished.Founding = s.unfinished.Founding && now.Placement != nil && !now.Placement.Bootstrapped
	if err := server.AfterStart(ctx, *s.unfinished); err != nil {
		s.finishing.Set("the server's start is not finished: " + err.Error())
		return
	}
	s.unfinished = nil
	s.finishing.Set("")
}

func (s *supervisor) stop() {
	if s.server != nil {
		s.server.stop()
		s.server = nil
	}
}
