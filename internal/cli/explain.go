package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

func (s *session) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "explain [KIND/]NAME",
		Short:             "Say why each cluster was or was not chosen, and what to change",
		Example:           "  kubectl quorum explain sts/zk",
		Args:              oneWorkload,
		ValidArgsFunction: s.completeOneWorkload,
		RunE: func(command *cobra.Command, names []string) error {
			ctx := command.Context()
			h, binding, err := s.connectTo(ctx, names[0], false)
			if err != nil {
				return err
			}
			clusters, err := h.Clusters(ctx)
			if err != nil {
				return err
			}
			enabled, err := plugins()
			if err != nil {
				return err
			}
			report, err := h.Explain(ctx, enabled, binding, clusters)
			if err != nil {
				return err
			}
			return s.print(livePainter(clusters), []view.Report{report})
		},
	}
}

func oneWorkload(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one workload, as NAME or KIND/NAME; `kubectl quorum status` lists them", command.Name())
	}
	return nil
}
