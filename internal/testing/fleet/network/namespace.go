package network

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
)

const (
	ownNamespace = "/proc/self/ns/net"
	// madeNamespace is the variable in which Isolate names the namespace that it made.
	madeNamespace = "FLEET_NETWORK_NAMESPACE"
)

// Isolate runs a program to its end in a new network namespace, which has loopback and nothing else.
// The namespace and its rules vanish with the last of its processes.
func Isolate(ctx context.Context, program process.Spec) error {
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return fmt.Errorf("cutting links needs Linux, with util-linux: %w", err)
	}
	flags := []string{"--net"}
	if os.Geteuid() != 0 {
		if _, err := exec.LookPath("newgidmap"); err != nil {
			return fmt.Errorf("cutting links needs root, or the package uidmap and a range for you in /etc/subgid: %w", err)
		}
		// The endpoints' groups come from the user's subordinate ids.
		flags = append(flags, "--user", "--map-root-user", "--map-groups=auto")
	}
	enter := fmt.Sprintf(`%s link set lo up && %s=$(readlink %s) exec "$@"`, systemProgram("ip"), madeNamespace, ownNamespace)
	program.Args = slices.Concat(flags, []string{"sh", "-c", enter, "sh", program.Path}, program.Args)
	program.Path = unshare
	return process.Run(ctx, program)
}

// Isolated reports whether this process is in a namespace that Isolate made.
func Isolated() bool {
	namespace, err := os.Readlink(ownNamespace)
	return err == nil && namespace == os.Getenv(madeNamespace)
}
