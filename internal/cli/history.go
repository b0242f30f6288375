package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
)

func (s *session) historyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "history [KIND/]NAME",
		Short:             "List the latest changes of phase, member and leader, with their causes",
		Example:           "  kubectl quorum history sts/zk",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
		RunE: func(command *cobra.Command, names []string) error {
			h, binding, err := s.connectTo(command.Context(), names[0], false)
			if err != nil {
				return err
			}
			entries, err := history.Decode(binding.Annotations[history.Annotation])
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", names[0], err)
			case s.format != formatDrawing:
				return encode(s.Out, s.format, entries)
			case len(entries) == 0:
				say(s.ErrOut, "%s has recorded no change of %s.", h.SchedulerName, names[0])
				return nil
			}
			return printHistory(s.Out, entries)
		},
	}
}

func printHistory(out io.Writer, entries []history.Entry) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = io.WriteString(table, "TIME\tEPOCH\tCHANGE\tCAUSE\n")
	for _, entry := range entries {
		change := fmt.Sprintf("%s in %s is %s", entry.Member, entry.Cluster, entry.State)
		switch {
		case entry.Kind == history.KindLeader:
			change = fmt.Sprintf("%s in %s leads", entry.Member, entry.Cluster)
		case entry.Kind == history.KindPhase && entry.Reason != "":
			change = fmt.Sprintf("%s (%s)", entry.State, entry.Reason)
		case entry.Kind == history.KindPhase:
			change = entry.State
		}
		cells := []string{entry.Time.Format(time.RFC3339), fmt.Sprint(entry.Epoch), view.Printable(change), view.Printable(entry.Cause)}
		_, _ = io.WriteString(table, strings.TrimRight(strings.Join(cells, "\t"), " ")+"\n")
	}
	return table.Flush()
}
