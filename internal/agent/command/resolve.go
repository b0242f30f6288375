package command

import (
	"encoding/json"
	"net"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/lookup"
)

func newResolve() *cobra.Command {
	return &cobra.Command{
		Use:   "resolve NAME...",
		Short: "Print, as JSON, what host names resolve to in this pod",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(lookup.All(cmd.Context(), net.DefaultResolver, names))
		},
	}
}
