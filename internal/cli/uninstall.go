package cli

import (
	"errors"
	"strings"

	"github.com/karmada-io/karmada/pkg/util/names"
	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

func (s *session) uninstallCommand() *cobra.Command {
	var options live.UninstallOptions
	var allNamespaces bool
	var dry dryRun
	command := &cobra.Command{
		Use:   "uninstall [[KIND/]NAME...]",
		Short: "Let workloads live without the scheduler, with every pod running",
		Long: "Uninstall lifts the update partition and releases the scheduler's finalizers. It keeps the ordinals,\n" +
			"the ConfigMaps, the placement document and its recovery copy, and restarts no pod.\n\n" +
			"First stop the scheduler, or delete the workloads' policies. Without names or -n, it covers every namespace.",
		Example: "  kubectl quorum uninstall sts/zk\n" +
			"  kubectl quorum uninstall --dry-run",
		ValidArgsFunction: s.completeWorkloads,
		RunE: func(command *cobra.Command, workloads []string) error {
			h, err := s.connect(allNamespaces || len(workloads) == 0 && *s.config.Namespace == "", bool(dry))
			if err != nil {
				return err
			}
			options.DryRun, options.Lease.Name = bool(dry), s.schedulerName
			releases, err := h.Uninstall(command.Context(), workloads, options)
			if err != nil && len(releases) == 0 {
				return err
			}
			if len(releases) == 0 {
				say(s.ErrOut, "Nothing in %s is %s's.", h.Where(), h.SchedulerName)
			}
			var refused int32
			for _, release := range releases {
				if release.Refusal != "" {
					refused++
				}
				if s.format == formatDrawing {
					s.describeRelease(release, dry)
				}
			}
			if s.format != formatDrawing {
				err = errors.Join(err, encode(s.Out, s.format, releases))
			}
			if err == nil && refused > 0 {
				return live.Refusal(view.Count(refused, "workload") + " could not be released")
			}
			return err
		},
	}
	flags := command.Flags()
	flags.BoolVarP(&allNamespaces, "all-namespaces", "A", false, "Look for the workloads in every namespace")
	flags.BoolVar(&options.Force, "force", false, "Release a workload in the middle of a change, though its pods may then restart")
	flags.StringVar(&options.Lease.Namespace, "leader-elect-resource-namespace", names.NamespaceKarmadaSystem,
		"Where the scheduler's lease is, which tells whether it runs")
	dry.addTo(flags)
	return command
}

func (s *session) describeRelease(release live.Release, dry dryRun) {
	name := view.Name(release.Workload)
	switch {
	case release.Refusal != "":
		say(s.Out, "%s: not released: %s", name, release.Refusal)
		return
	case release.Changed:
		say(s.Out, "%s: released%s", name, dry.suffix())
	default:
		say(s.Out, "%s: nothing to release", name)
	}
	if len(release.Clusters) == 0 {
		return
	}
	if release.Override != "" {
		say(s.Out, "  Keep the OverridePolicy %s: the pods restart without it.", release.Override)
	}
	say(s.Out, "  Karmada's own scheduler leaves the replicas where they are under this placement:")
	for line := range strings.Lines(release.Placement()) {
		say(s.Out, "    %s", strings.TrimSuffix(line, "\n"))
	}
}
