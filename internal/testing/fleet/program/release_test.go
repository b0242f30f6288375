package program

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestACloneWithoutTheCommitIsToldWhatToDo(t *testing.T) {
	repository := t.TempDir()
	must.Succeed(t, exec.CommandContext(t.Context(), "git", "init", "--quiet", repository).Run())
	err := First.export(t.Context(), repository, filepath.Join(t.TempDir(), "source"))
	if err == nil || !strings.Contains(err.Error(), "commit cd87e2f") || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("got %v, want the commit and the fix", err)
	}
}
