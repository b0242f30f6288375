// Command quorum-estimator tells schedulers how many more of a pod one cluster can run.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/component-base/logs"
	logsv1 "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register" // --logging-format=json

	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
	"github.com/quorum-scheduler/quorum-scheduler/internal/version"
)

func main() {
	var options server.Options
	logging := logsv1.NewLoggingConfiguration()
	command := &cobra.Command{
		Use:          "quorum-estimator --cluster-name NAME",
		Short:        "Serve capacity estimates for one Karmada cluster",
		Version:      version.String(),
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := logsv1.ValidateAndApply(logging, nil); err != nil {
				return err
			}
			return server.Run(command.Context(), options)
		},
	}
	options.AddFlags(command.Flags())
	logsv1.AddFlags(logging, command.Flags())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command.ExecuteContext(ctx)
	stop()
	logs.FlushLogs()
	if err != nil {
		os.Exit(1)
	}
}
