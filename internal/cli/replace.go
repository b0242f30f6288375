package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

// replacement is what `replace -o json` prints.
type replacement struct {
	Member  string `json:"member"`
	Cluster string `json:"cluster"`
	// Result is Possible after a dry run, and else Replaced or Withdrawn.
	Result string `json:"result"`
}

func (s *session) replaceCommand() *cobra.Command {
	var (
		cluster string
		abort   bool
		timeout time.Duration
		dry     dryRun
	)
	command := &cobra.Command{
		Use:   "replace MEMBER",
		Short: "Have a member leave, set its data aside, and join anew in the same pod",
		Long: "Have a member leave, set its data aside, and join anew in the same pod. MEMBER is its pod's name.\n" +
			"The data is set aside only once the others have removed the member, and the volume needs room for a second copy.",
		Example:           "  kubectl quorum replace etcd-10",
		Args:              oneMember,
		ValidArgsFunction: s.completeMembers,
	}
	contexts := s.addMemberContexts(command)
	command.RunE = func(command *cobra.Command, names []string) error {
		if timeout <= 0 {
			return errors.New("--timeout must be more than zero")
		}
		ctx, cancel := context.WithTimeout(command.Context(), timeout)
		defer cancel()
		clusters, err := s.reachClusters(contexts)
		if err != nil {
			return err
		}
		h, err := s.connect(false, false)
		if err != nil {
			return err
		}
		found, err := h.FindMember(ctx, names[0], cluster)
		if err != nil {
			return err
		}
		r := replacer{session: s, hub: h, clusters: clusters, Located: found}
		result, words, err := r.run(ctx, abort, bool(dry))
		if err != nil {
			return err
		}
		if s.format != formatDrawing {
			return encode(s.Out, s.format, replacement{Member: found.Member.Name, Cluster: found.Member.Cluster, Result: result})
		}
		say(s.Out, "%s %s%s.", r.pod(), words, dry.suffix())
		return nil
	}
	flags := command.Flags()
	flags.StringVar(&cluster, "in", "", "The member's cluster, if two clusters have a pod of that name")
	flags.BoolVar(&abort, "abort", false, "Withdraw a request that still waits for its turn")
	flags.DurationVar(&timeout, "timeout", 30*time.Minute, "How long to wait")
	dry.addTo(flags)
	return command
}

func oneMember(_ *cobra.Command, names []string) error {
	if len(names) != 1 {
		return errors.New("name one member by its pod, as in: replace etcd-10")
	}
	return nil
}

type replacer struct {
	*session
	*live.Located
	hub      *live.Hub
	clusters *inpod.Clusters
}

func (r replacer) pod() inpod.Pod {
	return inpod.Pod{Cluster: r.Member.Cluster, Namespace: r.Report.Workload.Namespace, Name: r.Member.Name}
}

func (r replacer) ask(ctx context.Context, flags ...string) (state.Replacement, error) {
	return inpod.Ask[state.Replacement](ctx, r.clusters, r.pod(), nil, append([]string{"replace"}, flags...)...)
}

func (r replacer) run(ctx context.Context, abort, dry bool) (result, words string, err error) {
	// A request that stands is waited for, so that the command can be run again.
	wish, err := r.ask(ctx, "--dry-run")
	switch {
	case err != nil:
		return "", "", err
	case abort && wish.Ticket == "":
		return "", "", live.Refusal(fmt.Sprintf("%s has no request to withdraw; one whose data is set aside joins anew by itself", r.pod()))
	case abort && wish.Unasked:
		return "", "", live.Refusal(fmt.Sprintf("%s cannot open its data, and would ask again: "+
			"to keep it from its turn, run `kubectl quorum pause %s`", r.pod(), r.Report.Workload.Name))
	case abort && dry:
		return "Possible", "has a request to withdraw", nil
	case abort:
		_, err = r.ask(ctx, "--abort")
		if words = "no longer asks to be replaced"; r.Report.TurnOf(r.Member.ID).Ticket == wish.Ticket {
			words += "; its turn had begun, so if the others have removed it, it joins anew all the same"
		}
		return "Withdrawn", words, err
	case wish.Ticket == "":
		err = r.hub.CheckReplaceable(ctx, r.Located)
	}
	if err != nil || dry {
		return "Possible", "can be replaced", err
	}
	if wish, err = r.ask(ctx); err != nil {
		return "", "", err
	}
	return "Replaced", "has joined anew, and its old data is set aside on its volume", r.await(ctx, wish)
}

// await outlasts a pod or a hub that cannot be reached. The request goes with the data, and the turn ends once the member votes again.
func (r replacer) await(ctx context.Context, wish state.Replacement) error {
	var told string
	for isGone, hadTurn := false, false; ; {
		var lacks string
		if !isGone {
			standing, err := r.ask(ctx, "--dry-run")
			isGone = err == nil && standing.Ticket != wish.Ticket
		}
		switch report, err := r.look(ctx); {
		case err != nil:
			lacks = err.Error()
		case !slices.ContainsFunc(report.Members, func(m v1alpha1.Member) bool { return m.ID == r.Member.ID && m.Since == r.Member.Since }):
			return live.Refusal(fmt.Sprintf("%s is no longer a member: see `kubectl quorum history`", r.pod()))
		case report.TurnOf(r.Member.ID).Ticket == wish.Ticket:
			hadTurn, lacks = true, report.Message
		case isGone && hadTurn:
			return nil
		case isGone:
			return live.Refusal(fmt.Sprintf("the request to replace %s is gone, and no turn was seen: see `kubectl quorum history`", r.pod()))
		default:
			lacks = report.Message
		}
		if lacks != told && lacks != "" && ctx.Err() == nil {
			told = lacks
			say(r.ErrOut, "%s %s", time.Now().Format(time.TimeOnly), told)
		}
		select {
		case <-ctx.Done():
			return live.Refusal(fmt.Sprintf("stopped waiting for %s, and the request stands: repeat the command to wait on, "+
				"or add --abort to withdraw it. %s", r.pod(), told))
		case <-time.After(waitInterval):
		}
	}
}

func (r replacer) look(ctx context.Context) (*view.Report, error) {
	bindings, err := r.hub.Workloads(ctx, "statefulset/"+r.Report.Workload.Name)
	if err != nil {
		return nil, err
	}
	return &r.hub.Status(bindings, nil)[0], nil
}

func (s *session) completeMembers(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if h, err := s.connect(false, false); err == nil && len(given) == 0 {
		bindings, _ := h.Workloads(command.Context())
		for _, report := range h.Status(bindings, nil) {
			for _, member := range report.Members {
				names = append(names, member.Name)
			}
		}
	}
	return offer(names, typed)
}
