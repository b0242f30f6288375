package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

const (
	waitInterval = time.Second
	// waitGrace outlasts what passes by itself: a binding that Karmada has yet to make, or a hold for an election.
	waitGrace = 15 * time.Second
	// mountGrace outlasts the time that a kubelet takes to mount a corrected ConfigMap.
	mountGrace = 2 * time.Minute
)

func (s *session) waitCommand() *cobra.Command {
	var timeout time.Duration
	command := &cobra.Command{
		Use:   "wait [KIND/]NAME",
		Short: "Wait until a workload is Stable at its latest edit",
		Long: "Wait until a workload is Stable at the latest edit of it, its policy and its members' configuration.\n" +
			"It fails on a hold or a time-out.\n" +
			"Use it in place of `kubectl rollout status`, which never returns for an ensemble on the hub.",
		Example:           "  kubectl quorum wait sts/zk --timeout 20m",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
		RunE: func(command *cobra.Command, names []string) error {
			if timeout <= 0 {
				return errors.New("--timeout must be more than zero")
			}
			h, err := s.connect(false, false)
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(command.Context(), timeout)
			defer cancel()
			report, err := s.wait(ctx, names[0], func(ctx context.Context) (*live.Progress, error) {
				bindings, err := h.Workloads(ctx, names...)
				if err != nil {
					return nil, err
				}
				return h.Progress(ctx, bindings[0])
			})
			switch {
			case report != nil && s.format != formatDrawing:
				err = errors.Join(err, encode(s.Out, s.format, []view.Report{*report}))
			case err == nil:
				say(s.Out, "%s is Stable at its latest edit.", report.Name())
			}
			return err
		},
	}
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Minute, "How long to wait")
	return command
}

// wait returns the last report that it saw, or nil. Once it has seen one, it outlasts a hub that cannot be read.
func (s *session) wait(ctx context.Context, name string, look func(context.Context) (*live.Progress, error)) (*view.Report, error) {
	var report *view.Report
	var told string
	var failing, held, refused, unproven spell
	for {
		lookCtx, cancel := context.WithTimeout(ctx, lookTimeout)
		progress, err := look(lookCtx)
		cancel()
		if err == nil {
			report = &progress.Report
		} else {
			progress = &live.Progress{Lacks: err.Error()}
		}
		// The binding may be about to be made, or to be handed to our scheduler.
		mayPass := errors.As(err, new(live.NoBinding)) || errors.As(err, new(live.Refusal))
		isFailing, isHeld := failing.outlasts(mayPass, waitGrace), held.outlasts(progress.Held, waitGrace)
		isHeld = refused.outlasts(progress.Refused, mountGrace) || isHeld
		isSettled := unproven.outlasts(progress.Lacks == "", waitGrace)
		switch {
		case isFailing || err != nil && report == nil && (!mayPass || ctx.Err() != nil):
			return report, err
		case isHeld:
			return report, live.Refusal(fmt.Sprintf("%s will not become Stable as things stand: %s", name, progress.Lacks))
		case progress.Lacks == "" && (!progress.Unproven || isSettled):
			if progress.Unchecked != "" {
				say(s.ErrOut, "warning: %s", progress.Unchecked)
			}
			return report, nil
		case progress.Lacks != told && progress.Lacks != "" && ctx.Err() == nil:
			told = progress.Lacks
			say(s.ErrOut, "%s %s", time.Now().Format(time.TimeOnly), told)
		}
		select {
		case <-ctx.Done():
			if report == nil {
				return nil, err
			}
			return report, live.Refusal(fmt.Sprintf("stopped waiting for %s, and whatever is under way goes on: %s", name, told))
		case <-time.After(waitInterval):
		}
	}
}

// spell is since when something has held at every look.
type spell struct{ since time.Time }

func (s *spell) outlasts(holds bool, length time.Duration) bool {
	if !holds {
		s.since = time.Time{}
	} else if s.since.IsZero() {
		s.since = time.Now()
	}
	return holds && time.Since(s.since) >= length
}
