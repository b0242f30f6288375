package command

import (
	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/repair"
)

// dataCommands are the halves of kubectl-quorum's commands that run in a pod.
func dataCommands(systems []driver.System) []*cobra.Command {
	return []*cobra.Command{newInspect(systems), newBackup(systems), newIdle(), newSurvey(systems), newRestore(systems), newPrune(systems)}
}

func newInspect(systems []driver.System) *cobra.Command {
	cmd := &cobra.Command{Use: "inspect", Short: "Print where this member stands, as JSON", Args: cobra.NoArgs}
	contents := cmd.Flags().Bool("contents", false, "also tell whether the ensemble is empty")
	return withConfig(cmd, systems, func(config pod.Config) error {
		return repair.Inspect(cmd.Context(), config, *contents, cmd.OutOrStdout())
	})
}

func newBackup(systems []driver.System) *cobra.Command {
	cmd := &cobra.Command{Use: "backup", Short: "Write a backup of the ensemble to standard output", Args: cobra.NoArgs}
	return withConfig(cmd, systems, func(config pod.Config) error { return repair.Backup(cmd.Context(), config, cmd.OutOrStdout()) })
}

func newIdle() *cobra.Command {
	return &cobra.Command{
		Use: "idle", Short: "Do nothing until stopped, in a pod that mounts a stopped member's volume", Args: cobra.NoArgs, Hidden: true,
		Run: func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}
}

func newSurvey(systems []driver.System) *cobra.Command {
	cmd := &cobra.Command{Use: "survey", Short: "Print what a restore must know of a stopped member", Args: cobra.NoArgs, Hidden: true}
	return withConfig(cmd, systems, func(config pod.Config) error { return repair.Survey(cmd.Context(), config, cmd.OutOrStdout()) })
}

func newRestore(systems []driver.System) *cobra.Command {
	var options repair.RestoreOptions
	cmd := &cobra.Command{
		Use: "restore", Short: "Do one stopped member's part of `kubectl quorum restore`", Args: cobra.NoArgs, Hidden: true,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.EnsembleID, "ensemble-id", "", "the ensembleID of the hub's placement")
	flags.Int64Var(&options.Epoch, "epoch", 0, "its epoch")
	flags.Int32Var(&options.Recovery.From, "into", 0, "the id of the member that reads the backup from standard input")
	flags.Int32Var(&options.Recovery.Count, "recovery", 0, "a count of recoveries above that of every volume")
	flags.Uint64Var(&options.Above, "above", 0, "the highest revision or epoch on any volume")
	// Required flags must be on the command line, so no variable of a ConfigMap can stand for one.
	for _, name := range []string{"ensemble-id", "epoch", "into", "recovery", "above"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return withConfig(cmd, systems, func(config pod.Config) error {
		return repair.Restore(cmd.Context(), config, options, cmd.InOrStdin(), cmd.OutOrStdout())
	})
}

func newPrune(systems []driver.System) *cobra.Command {
	cmd := &cobra.Command{Use: "prune [FOLDER...]", Short: "Delete the named data that was set aside, and list the rest as JSON"}
	force := cmd.Flags().Bool("force", false, "delete even the newest copy")
	return withConfig(cmd, systems, func(config pod.Config) error {
		return repair.Prune(cmd.Context(), config, cmd.Flags().Args(), *force, cmd.OutOrStdout())
	})
}
