package images

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"runtime"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
)

// ours are the Dockerfile's targets.
var ours = []string{"quorum-scheduler", "quorum-estimator", "quorum-agent"}

// buildOurs builds the Dockerfile as it is. Only its first image is replaced, by one with this machine's Go and Go's caches.
func (s Store) buildOurs(ctx context.Context) error {
	root, err := program.Root()
	if err != nil {
		return err
	}
	settings, err := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		return fmt.Errorf("go env: %w", err)
	}
	var folders struct{ GOROOT, GOMODCACHE, GOCACHE string }
	if err := json.Unmarshal(settings, &folders); err != nil {
		return err
	}
	const certificates = "/etc/ssl/certs/ca-certificates.crt"
	// The Dockerfile mounts an empty cache over the usual path.
	const buildCache = "/build-cache"
	builder := standIn{
		name:    "builder",
		files:   map[string]string{"/bin/sh": "/bin/sh", "/bin/bash": "/bin/bash", "/usr/bin/env": "/usr/bin/env", certificates: certificates},
		folders: []string{"/tmp"},
		instructions: []string{
			fmt.Sprintf("ENV PATH=%s/bin:/bin GOMODCACHE=%s GOCACHE=%s GOPROXY=off", folders.GOROOT, folders.GOMODCACHE, buildCache),
		},
	}
	if err := s.assemble(ctx, builder); err != nil {
		return err
	}
	// With their sources at the same paths as outside, the packages that are already compiled stay valid.
	flags := []string{
		"--layers", "--from=localhost/builder", fmt.Sprintf("--volume=%[1]s:%[1]s:ro", folders.GOROOT),
		fmt.Sprintf("--volume=%[1]s:%[1]s:ro", folders.GOMODCACHE), "--volume=" + folders.GOCACHE + ":" + buildCache,
		"--build-arg=TARGETOS=linux", "--build-arg=TARGETARCH=" + runtime.GOARCH,
	}
	for _, target := range ours {
		if err := s.build(ctx, slices.Concat(flags, []string{"--target", target, "--tag", target, root})...); err != nil {
			return err
		}
		if err := s.publish(ctx, target); err != nil {
			return err
		}
	}
	return nil
}
