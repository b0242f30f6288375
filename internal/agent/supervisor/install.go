package supervisor

import (
	"os"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
)

// Install copies the running program to path, for a container whose image lacks it.
func Install(path string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, program, 0o755)
}
