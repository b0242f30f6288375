// Package sandbox runs a program as root in namespaces and cgroups of its own, with no route out.
// Its processes, mounts, devices and cgroups vanish when it ends, or when the caller does, SIGKILL included.
package sandbox

import (
	"context"
	"crypto/rand"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

const (
	// madeNamespace is the variable in which init.sh names the network namespace that was made for it.
	madeNamespace = "SANDBOX_NETWORK_NAMESPACE"
	// cgroupPrefix begins the name of a sandbox's cgroup. janitor.sh removes no other.
	cgroupPrefix = "quorum-sandbox-"
)

var (
	//go:embed init.sh
	initScript string
	//go:embed janitor.sh
	janitorScript string
)

// Inside reports whether this process is in a sandbox.
func Inside() bool {
	namespace, err := os.Readlink("/proc/self/ns/net")
	return err == nil && namespace == os.Getenv(madeNamespace)
}

// Run runs a command to its end in a new sandbox, where /run, /var/lib and /var/tmp are empty and in memory.
func Run(ctx context.Context, output io.Writer, command ...string) error {
	if os.Geteuid() != 0 {
		return errors.New("the real fleet needs root")
	}
	group, err := planCgroup(cgroupPrefix + rand.Text())
	if err != nil {
		return err
	}
	// The kernel closes the pipe however this process ends. The sandbox and its janitor both wait for that.
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _, _ = watched.Close(), lifeline.Close() }()
	start := func(output io.Writer, command ...string) (*exec.Cmd, error) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{watched}
		// In a group of its own, Ctrl-C does not reach the janitor.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd, cmd.Start()
	}

	var complaint strings.Builder
	janitor, err := start(&complaint, slices.Concat([]string{"sh", "-uc", janitorScript, "janitor", cgroupPrefix}, group)...)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })()
	if err = group.create(); err == nil {
		var sandbox *exec.Cmd
		launcher := append(group.launcher(), "unshare", "--net", "sh", "-euc", initScript, "init")
		sandbox, err = start(output, append(launcher, command...)...)
		if err == nil {
			err = sandbox.Wait()
		}
	}
	_ = lifeline.Close()
	if leftovers := janitor.Wait(); leftovers != nil {
		return errors.Join(err, fmt.Errorf("remove the sandbox's cgroups: %w: %s", leftovers, &complaint))
	}
	return err
}

// Machine returns a launcher that gives a program, inside a sandbox, its own processes, mounts, host name and cgroup tree.
// The program is process 1 there, so all the others end with it.
func Machine(name string) ([]string, error) {
	if !Inside() {
		return nil, errors.New("a machine can be made only inside a sandbox")
	}
	group, err := planCgroup(name)
	if err != nil {
		return nil, err
	}
	return group.launcher(), group.create()
}
