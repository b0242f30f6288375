package ensemble_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// pluginResult is how one run of kubectl-quorum ended.
type pluginResult struct {
	stdout, stderr string
	code           int
}

// pluginCommand is the real kubectl-quorum, as the hub's administrator. Each cluster is a context too, under its own name.
func (h *harness) pluginCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	path, err := fleet.Command(t.Context(), "./cmd/kubectl-quorum")
	must.Succeed(t, err)
	kubeconfigs := []string{h.Fleet.Hub.Kubeconfig}
	for _, cluster := range h.Fleet.Clusters {
		kubeconfigs = append(kubeconfigs, cluster.Kubeconfig)
	}
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, path, args...)
	command.Env = []string{"HOME=" + h.Fleet.Dir, "KUBECONFIG=" + strings.Join(kubeconfigs, string(os.PathListSeparator))}
	return command
}

func (h *harness) runPlugin(t *testing.T, args ...string) pluginResult {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := h.pluginCommand(t, args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		if _, exited := errors.AsType[*exec.ExitError](err); !exited {
			t.Fatal(err)
		}
	}
	return pluginResult{stdout: stdout.String(), stderr: stderr.String(), code: command.ProcessState.ExitCode()}
}

// quorum runs `kubectl quorum`, which must succeed, and returns its standard output.
func (h *harness) quorum(t *testing.T, args ...string) string {
	t.Helper()
	result := h.runPlugin(t, args...)
	if result.code != 0 {
		t.Fatalf("kubectl quorum %s exits with %d:\n%s%s", strings.Join(args, " "), result.code, result.stdout, result.stderr)
	}
	return result.stdout
}

// quorumRefuses runs `kubectl quorum`, which must fail and give that cause.
func (h *harness) quorumRefuses(t *testing.T, cause string, args ...string) {
	t.Helper()
	if result := h.runPlugin(t, args...); result.code == 0 || !strings.Contains(result.stderr, cause) {
		t.Fatalf("kubectl quorum %s exits with %d, and should refuse with %q:\n%s%s",
			strings.Join(args, " "), result.code, cause, result.stdout, result.stderr)
	}
}
