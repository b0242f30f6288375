// Package agent builds quorum-agent's command line around your own drivers.
//
//	func main() {
//		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
//		err := agent.NewCommand(mySystem).ExecuteContext(ctx)
//		stop()
//		if err != nil {
//			os.Exit(1)
//		}
//	}
package agent

import (
	"github.com/spf13/cobra"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/command"
)

// NewCommand returns the agent's root command, whose --system chooses among the given systems.
// The end of the command's context stops the server in good order.
func NewCommand(systems ...driver.System) *cobra.Command { return command.New(systems...) }
