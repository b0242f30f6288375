package chart

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/program"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func manifestsIn(folder string) map[string]string {
	files := map[string]string{}
	for _, path := range must.Value(filepath.Glob(filepath.Join(folder, "*.yaml"))) {
		files[filepath.Base(path)] = string(must.Value(os.ReadFile(path)))
	}
	return files
}

func TestExamplesAreThoseOfTheChart(t *testing.T) {
	// Go's test cache sees only the files that the test itself reads.
	must.Succeed(t, os.CopyFS(t.TempDir(), os.DirFS(chart)))
	must.Succeed(t, os.CopyFS(t.TempDir(), os.DirFS(root+"/tools/examples")))

	tool, err := program.Current.Command(t.Context(), "./tools/examples")
	must.Succeed(t, err)
	fresh := t.TempDir()
	if out, err := exec.CommandContext(t.Context(), tool, "-to", fresh).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, system := range systems() {
		if diff := cmp.Diff(manifestsIn(filepath.Join(root, "deploy/examples", system)), manifestsIn(filepath.Join(fresh, system))); diff != "" {
			t.Errorf("deploy/examples/%s differs from the chart: edit the chart, and run `go run ./tools/examples`\n%s", system, diff)
		}
	}
}
