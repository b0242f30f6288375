// Package command is quorum-agent's command line.
package command

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/decide"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/repair"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/sidecar"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/supervisor"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

// New returns the root command, for the given systems.
func New(systems ...driver.System) *cobra.Command {
	root := &cobra.Command{
		Use:   "quorum-agent",
		Short: "Keep a replicated system's member list in step with its placement",
		Long: "Keep a replicated system's member list in step with its placement.\n\n" +
			"A flag that takes a value can also be set in the environment: --tls-dir is " + variable("tls-dir") + ".",
		Version:           version.String(),
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(newInstall(), newInit(systems), newRun(systems), newRecover(systems), newAdopt(systems))
	root.AddCommand(newResolve(), newReplace(systems))
	root.AddCommand(dataCommands(systems)...)
	return root
}

func newInstall() *cobra.Command {
	return &cobra.Command{
		Use:   "install PATH",
		Short: "Copy this program to a volume that the server's container shares",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return supervisor.Install(args[0]) },
	}
}

func newInit(systems []driver.System) *cobra.Command {
	var options supervisor.Options
	cmd := &cobra.Command{
		Use:   "init [flags] -- SERVER [ARGUMENT...]",
		Short: "Configure the server and run it, as the server container's command",
		Args: func(_ *cobra.Command, args []string) error {
			options.Command = args
			if len(args) == 0 {
				return errors.New("name the server's command after --, as in: init -- etcd --config-file=VOLUME/current/etcd.yaml")
			}
			return nil
		},
	}
	cmd.Flags().DurationVar(&options.FoundingGrace, "founding-grace", 30*time.Second,
		"how long a majority of the founders waits for the rest")
	return withConfig(cmd, systems, func(config pod.Config) error { return supervisor.Run(cmd.Context(), config, options) })
}

func newRun(systems []driver.System) *cobra.Command {
	var options sidecar.Options
	var kubeconfig string
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Change the membership, report it and answer the readiness probe, as the sidecar",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&options.HealthAddress, "health-probe-bind-address", ":7791", "where to serve /readyz, /livez and /metrics")
	cmd.Flags().DurationVar(&options.LearnerTimeout, "learner-timeout", decide.DefaultLearnerTimeout,
		"how long a learner may take to catch up while another member waits to join")
	cmd.Flags().StringVar(&kubeconfig, "kubeconfig", os.Getenv("KUBECONFIG"),
		"how to reach the pod's own cluster, if not by its service account")
	return withConfig(cmd, systems, func(config pod.Config) error {
		if options.LearnerTimeout <= 0 {
			return fmt.Errorf("--learner-timeout is %s: it must be above zero", options.LearnerTimeout)
		}
		access, err := clusterAccess(kubeconfig)
		if err == nil {
			options.Cluster, err = dynamic.NewForConfig(access)
		}
		if err != nil {
			return fmt.Errorf("setting up access to the pod's cluster: %w", err)
		}
		return sidecar.Run(cmd.Context(), config, options)
	})
}

func clusterAccess(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		return rest.InClusterConfig()
	}
	return clientcmd.BuildConfigFromFlags("", kubeconfig)
}

func newRecover(systems []driver.System) *cobra.Command {
	var options repair.RecoverOptions
	cmd := &cobra.Command{
		Use:   "recover",
		Short: "Go on from this member's data alone, after the majority is lost for good",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&options.Confirm, "confirm", false, "recover, instead of only checking")
	cmd.Flags().BoolVar(&options.Force, "force", false, "recover even if another member may hold more, or a majority may live")
	cmd.Flags().BoolVar(&options.Abort, "abort", false, "undo a recovery that has not finished")
	cmd.Flags().BoolVar(&options.Verdict, "verdict", false, "only check, and print the result as JSON")
	cmd.MarkFlagsMutuallyExclusive("abort", "confirm", "verdict")
	return withConfig(cmd, systems, func(config pod.Config) error {
		return repair.Recover(cmd.Context(), config, options, cmd.OutOrStdout())
	})
}

func newAdopt(systems []driver.System) *cobra.Command {
	var options repair.AdoptOptions
	cmd := &cobra.Command{
		Use:   "adopt",
		Short: "Accept the data on the volume as this member's",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().StringVar(&options.From, "from", "", "the server's data folder, relative to the volume, if it has no identity")
	cmd.Flags().IntVar(&options.OldVoters, "old-voters", 0, "how many voters that server's ensemble had, if its data records none or too few")
	cmd.Flags().BoolVar(&options.Force, "force", false, "adopt data that may lack acknowledged writes")
	cmd.Flags().BoolVar(&options.Verdict, "verdict", false, "only check, and print the result as JSON")
	return withConfig(cmd, systems, func(config pod.Config) error {
		return repair.Adopt(cmd.Context(), config, options, cmd.OutOrStdout())
	})
}
