// Package install tests the charts, the install page and the monitoring files.
package install

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

const (
	root = "../.."
	// patience only bounds a failing test.
	patience = 4 * time.Minute
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	must.Succeed(t, err)
	return string(text)
}

// attempt runs a pinned program from the repository's root, with no cluster and none of the user's settings.
func attempt(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	path, err := fleet.Program(t.Context(), program)
	must.Succeed(t, err)
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Dir, cmd.Env = root, []string{"HOME=" + t.TempDir()}
	output, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(output)), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := attempt(t, program, args...)
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return output
}
