package command

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/repair"
)

func newReplace(systems []driver.System) *cobra.Command {
	var options repair.ReplaceOptions
	cmd := &cobra.Command{
		Use:   "replace",
		Short: "Ask for this member to leave and join anew, as `kubectl quorum replace` does",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "only print the request that stands, if any")
	cmd.Flags().BoolVar(&options.Abort, "abort", false, "withdraw the request")
	return withConfig(cmd, systems, func(config pod.Config) error {
		wish, err := repair.Replace(config, options)
		if err != nil {
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(wish)
	})
}
