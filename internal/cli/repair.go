package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
)

func (s *session) adoptCommand() *cobra.Command {
	var options data.AdoptOptions
	var dry dryRun
	command := &cobra.Command{
		Use:               "adopt [KIND/]NAME",
		Short:             "Keep the data that the members found on their volumes",
		Example:           "  kubectl quorum adopt etcd",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
	}
	contexts, flags := s.addMemberContexts(command), command.Flags()
	flags.StringSliceVar(&options.Members, "member", nil, "Adopt only this member's data. Repeat it for more")
	flags.StringVar(&options.From, "from", "", "The data folder of a server without an agent, relative to each volume")
	flags.IntVar(&options.OldVoters, "old-voters", 0, "How many voters that server's ensemble had, if its data records none or too few")
	flags.BoolVar(&options.Force, "force", false, "Adopt data that may lack acknowledged writes")
	utilruntime.Must(command.RegisterFlagCompletionFunc("member", s.completeMemberFlag))
	dry.addTo(flags)
	command.RunE = func(command *cobra.Command, names []string) error {
		ensemble, err := s.openEnsemble(command.Context(), names[0], contexts)
		if err != nil {
			return err
		}
		options.DryRun = bool(dry)
		standings, err := ensemble.Adopt(command.Context(), options)
		conclusion := "No volume holds data that awaits adoption."
		if chosen := chosenOf(standings); chosen != "" {
			conclusion = fmt.Sprintf("Adopted the data of %s%s. `kubectl quorum wait %s` returns when it serves.", chosen, dry.suffix(), names[0])
		}
		return s.printStandings(standings, "adopted", conclusion, err)
	}
	return command
}

func (s *session) recoverCommand() *cobra.Command {
	var options data.RecoverOptions
	var confirm bool
	var dry dryRun
	command := &cobra.Command{
		Use:   "recover [KIND/]NAME",
		Short: "Go on from the survivor that holds most, after the majority is lost for good",
		Long: "Go on from the survivor that holds most, after the majority is lost for good. Writes that it has not seen are lost.\n" +
			"Without --confirm it only shows every member's position, and which one it would choose.",
		Example: "  kubectl quorum recover etcd\n" +
			"  kubectl quorum recover etcd --confirm",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
	}
	contexts, flags := s.addMemberContexts(command), command.Flags()
	flags.BoolVar(&confirm, "confirm", false, "Recover, instead of only checking")
	flags.StringVar(&options.Member, "member", "", "The survivor to recover from (default: the one that holds most)")
	flags.BoolVar(&options.Force, "force", false, "Recover even if another member may hold more, or a majority may live")
	flags.BoolVar(&options.Abort, "abort", false, "Undo a recovery that has not finished")
	command.MarkFlagsMutuallyExclusive("abort", "confirm")
	utilruntime.Must(command.RegisterFlagCompletionFunc("member", s.completeMemberFlag))
	dry.addTo(flags)
	command.RunE = func(command *cobra.Command, names []string) error {
		ensemble, err := s.openEnsemble(command.Context(), names[0], contexts)
		if err != nil {
			return err
		}
		options.Act = (confirm || options.Abort) && !bool(dry)
		standings, err := ensemble.Recover(command.Context(), options)
		switch chosen := chosenOf(standings); {
		case options.Abort:
			return s.printStandings(standings, "aborted", fmt.Sprintf("Aborted the recovery on %s%s.", chosen, dry.suffix()), err)
		case options.Act:
			return s.printStandings(standings, "recovered",
				fmt.Sprintf("Recovered from %s. The others join it by themselves. Restart the clients.", chosen), err)
		default:
			return s.printStandings(standings, "", fmt.Sprintf("%s can be recovered from. Writes that it has not seen will be lost.\n"+
				"Make sure that the members that do not answer are stopped, then repeat with --confirm.", chosen), err)
		}
	}
	return command
}

func chosenOf(standings []data.Standing) string {
	var names []string
	for _, standing := range standings {
		if standing.Chosen {
			names = append(names, standing.Member)
		}
	}
	return strings.Join(names, ", ")
}

// printStandings prints the table even after a failure, which it explains. The conclusion is for success alone.
func (s *session) printStandings(standings []data.Standing, done, conclusion string, failure error) error {
	if standings == nil {
		return failure
	}
	if s.format != formatDrawing {
		return errors.Join(failure, encode(s.Out, s.format, standings))
	}
	rows := [][]string{{"MEMBER", "CLUSTER", "DATA", "POSITION", "NOTE"}}
	var problems []string
	for _, standing := range standings {
		var note string
		switch {
		case standing.Done:
			note = done
		case standing.Chosen:
			note = "chosen"
		case standing.Problem != "":
			// A problem is too long for a cell, and the members of one cluster often share it.
			if !slices.Contains(problems, standing.Problem) {
				problems = append(problems, standing.Problem)
			}
			note = fmt.Sprintf("see (%d)", slices.Index(problems, standing.Problem)+1)
		}
		rows = append(rows, []string{standing.Member, standing.Cluster, string(standing.Data), cmp.Or(positionOf(standing), "-"), note})
	}
	if err := printRows(s.Out, rows); err != nil {
		return errors.Join(failure, err)
	}
	for i, problem := range problems {
		say(s.Out, "(%d) %s", i+1, strings.ReplaceAll(problem, "\n", " "))
	}
	if failure == nil {
		for line := range strings.SplitSeq(conclusion, "\n") {
			say(s.Out, "%s", line)
		}
	}
	return failure
}

// positionOf writes a position as the system's own tools do.
func positionOf(standing data.Standing) string {
	switch {
	case standing.Position == nil:
		return ""
	case standing.Term != 0:
		return fmt.Sprintf("%d in term %d", *standing.Position, standing.Term)
	case standing.System == "zookeeper":
		return fmt.Sprintf("%#x", *standing.Position)
	}
	return fmt.Sprint(*standing.Position)
}
