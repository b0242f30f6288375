package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

func (s *session) dataCommands() []*cobra.Command {
	return []*cobra.Command{s.backupCommand(), s.restoreCommand(), s.adoptCommand(), s.recoverCommand(), s.pruneCommand()}
}

func (s *session) openFleet(contexts *memberContexts) (*data.Fleet, error) {
	clusters, err := s.reachClusters(contexts)
	if err != nil {
		return nil, err
	}
	h, err := s.connect(false, false)
	return &data.Fleet{Hub: h, Clusters: clusters, Tell: func(line string) { say(s.ErrOut, "%s", line) }}, err
}

func (s *session) openEnsemble(ctx context.Context, name string, contexts *memberContexts) (*data.Ensemble, error) {
	fleet, err := s.openFleet(contexts)
	if err != nil {
		return nil, err
	}
	return fleet.Open(ctx, name)
}

// interruptible lets a command clean up after the first interrupt. A second one ends it at once.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// A lost terminal is an interrupt too, except under nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func workloadAndFile(command *cobra.Command, args []string) error {
	if len(args) != 2 || args[1] == "" {
		return fmt.Errorf("%s takes a workload and a file, as in: kubectl quorum %[1]s etcd etcd.tar.gz", command.Name())
	}
	return nil
}

func (s *session) completeWorkloadAndFile(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	if len(given) == 1 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return s.completeOneWorkload(command, given, typed)
}

// completeMemberFlag offers the members of the workload that has been typed.
func (s *session) completeMemberFlag(command *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if len(given) > 0 {
		if ensemble, err := s.openEnsemble(command.Context(), given[0], &memberContexts{}); err == nil {
			for _, member := range ensemble.Placement.Members {
				names = append(names, member.Name)
			}
		}
	}
	return offer(names, typed)
}

// printRows prints a table. Its cells may come from pods, so each is made one printable line.
func printRows(out io.Writer, rows [][]string) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			_, _ = io.WriteString(table, view.Printable(strings.Join(strings.Fields(cell), " "))+"\t")
		}
		_, _ = io.WriteString(table, "\n")
	}
	_ = table.Flush() // a builder cannot fail
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(out, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func byteSize(bytes int64) string {
	size, unit := float64(bytes), "B"
	for _, next := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, next
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}
