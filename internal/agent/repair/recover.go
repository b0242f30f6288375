package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/peers"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// RecoverOptions are Recover's own.
type RecoverOptions struct {
	// Confirm makes the recovery happen. Without it, Recover only tells whether it would.
	Confirm bool
	// Force recovers from this member though another may hold more, or a majority may live.
	Force bool
	// Abort undoes a recovery that has not finished.
	Abort bool
	// Verdict only checks, and prints a state.Verdict.
	Verdict bool
}

// Recover makes this member the whole ensemble, after the majority is lost for good.
func Recover(ctx context.Context, config pod.Config, options RecoverOptions, out io.Writer) error {
	p, err := pod.Open(config)
	if err != nil {
		return err
	}
	known, err := p.Look()
	if err != nil {
		return err
	}
	if options.Abort {
		return abort(ctx, p, known, out)
	}
	recovery, err := prepareRecovery(ctx, p, known)
	if options.Verdict {
		return printVerdict(ctx, config, "", err, recovery.Check, out)
	} else if err != nil {
		return err
	}
	if known.Self != nil {
		for _, member := range known.Placement.Members {
			_, _ = fmt.Fprintf(out, "%s in %s: %s\n", member.Name, member.Cluster, describe(recovery.Answers[member.ID]))
		}
	}
	if err := recovery.Check(options.Force); err != nil {
		return err
	}
	if !options.Confirm {
		_, err := fmt.Fprintf(out, "%s can be recovered from. Writes that it has not seen will be lost.\n"+
			"Make sure that the members that do not answer are stopped, then repeat with --confirm.\n", p.Name)
		return err
	}

	recovered, err := ask(ctx, p, known, recovery.NewRequest(time.Now()))
	if err != nil {
		return err
	}
	if !recovered {
		return fmt.Errorf("nothing was recovered, and the data is as it was: %s", cmp.Or(p.Volume.RecoveryOutcome(), seeLog))
	}
	if err := awaitQuorum(ctx, p, *known.Self); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "The ensemble is recovered from member %d. The others join it by themselves.\n", known.Self.ID)
	return err
}

func prepareRecovery(ctx context.Context, p *pod.Pod, known decide.Local) (recovery decide.Recovery, err error) {
	recovery = decide.Recovery{Local: known, Former: p.FormerPlacement()}
	recovery.HasData, err = p.Driver(known.Address()).HasData()
	if err = errors.Join(err, known.ForeignData()); err == nil && known.Self != nil {
		question := peers.Question{From: known.Address(), Epoch: known.Placement.Epoch, WithPosition: true}
		recovery.Answers = p.Peers.AskAll(ctx, known.Placement.Members, question)
	}
	return recovery, err
}

const seeLog = "see the server container's log"

func abort(ctx context.Context, p *pod.Pod, known decide.Local, out io.Writer) error {
	if !known.RecoveryRequested && !known.Identity.Recovering {
		return fmt.Errorf("no recovery is under way on %s", p.Name)
	}
	recovered, err := ask(ctx, p, known, state.RecoveryRequest{At: time.Now(), Abort: true})
	if err != nil {
		return err
	}
	if recovered {
		return errors.New("too late: the recovery has finished")
	}
	_, err = fmt.Fprintln(out, "The recovery is aborted.")
	return err
}

// ask leaves a request for the supervisor, and waits until no recovery is asked for or under way.
func ask(ctx context.Context, p *pod.Pod, known decide.Local, request state.RecoveryRequest) (recovered bool, err error) {
	if err := errors.Join(p.Volume.SetRecoveryOutcome(""), p.Volume.RequestRecovery(request)); err != nil {
		return false, fmt.Errorf("writing to the volume: %w", err)
	}
	for pod.Sleep(ctx, p.Interval) {
		contents, err := p.Volume.Read()
		if err != nil {
			return false, err
		}
		last := contents.Identity.Recovery
		if last.Count > known.Identity.Recovery.Count && last.From == known.Identity.ID {
			return true, nil
		}
		if !contents.RecoveryRequested && !contents.Identity.Recovering {
			return false, nil
		}
	}
	return false, fmt.Errorf("interrupted, but the request stands: %s, or run `%s --abort`", seeLog, known.Command("recover"))
}

func awaitQuorum(ctx context.Context, p *pod.Pod, self v1alpha1.Member) error {
	for ok := true; ok; ok = pod.Sleep(ctx, p.Interval) {
		answers := p.Peers.AskAll(ctx, []v1alpha1.Member{self}, peers.Question{From: self.Address})
		if own := answers[self.ID].Status; own != nil && own.Votes() {
			return nil
		}
	}
	return errors.New("interrupted: the ensemble is recovered, and its server has yet to start: " + seeLog)
}

func describe(reply state.Answer) string {
	switch {
	case reply.Status == nil:
		return fmt.Sprintf("no answer (%v)", reply.Err)
	case reply.View != nil:
		return "has a quorum"
	case reply.Identity.ID == 0 || reply.Identity.Waiting:
		return "empty"
	case reply.Position == nil:
		return "position unknown"
	case reply.Term != 0:
		return fmt.Sprintf("term %d, position %d", reply.Term, *reply.Position)
	}
	return fmt.Sprintf("position %d", *reply.Position)
}
