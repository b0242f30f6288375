package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/durable"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// tools are the programs that the user's shell needs.
type tools struct {
	kubectl string
	// bin holds kubectl-quorum.
	bin string
}

// build makes every program first, so that no later step stalls in silence.
func build(ctx context.Context, options fleet.Options) (tools, error) {
	pinned, err := program.Pinned(ctx, options.Progress, append(options.Programs(), "kubectl")...)
	if err != nil {
		return tools{}, err
	}
	root, err := program.Root()
	if err != nil {
		return tools{}, err
	}
	built := tools{kubectl: pinned["kubectl"], bin: filepath.Join(root, "bin")}

	say("Building quorum-scheduler, quorum-agent and kubectl-quorum")
	done := make(chan error, 1)
	go func() { done <- buildCommands(ctx, built.bin) }()
	for began := time.Now(); ; {
		select {
		case err := <-done:
			return built, err
		case <-time.After(30 * time.Second):
			say("still building after %s", time.Since(began).Round(time.Second))
		}
	}
}

func buildCommands(ctx context.Context, bin string) error {
	for _, pkg := range []string{"./cmd/quorum-scheduler", "./cmd/quorum-agent"} {
		if _, err := fleet.Command(ctx, pkg); err != nil {
			return err
		}
	}
	path, err := fleet.Command(ctx, "./cmd/kubectl-quorum")
	if err != nil {
		return err
	}
	plugin, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(bin, filepath.Base(path)), plugin, 0o755)
}
