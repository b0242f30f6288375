package fleettest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/network"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/process"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// InOwnNetwork runs the body of a top-level test in a network namespace of its own, where the body may start
// a fleet with CuttableLinks. Nothing can be downloaded there, so prepare runs first, outside.
//
// A running Go program cannot change its namespace. So the test's program starts again in the new one, with this test alone.
func InOwnNetwork(t *testing.T, prepare func() error, body func()) {
	t.Helper()
	if network.Isolated() {
		body()
		return
	}
	must.Succeed(t, prepare())
	self := process.Spec{
		Name: t.Name(), Path: must.Value(os.Executable()), LogPath: filepath.Join(t.TempDir(), "test.log"),
		Args: []string{"-test.v", "-test.run=^" + regexp.QuoteMeta(t.Name()) + "$"},
	}
	if deadline, set := t.Deadline(); set {
		// The inner test times out first, so that its log says where.
		self.Args = append(self.Args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	err := network.Isolate(t.Context(), self)
	log, _ := os.ReadFile(self.LogPath) // there is none if nothing started, and err says why
	t.Logf("in its own network:\n%s", log)
	if strings.Contains(string(log), "--- FAIL: "+t.Name()+" ") {
		t.FailNow() // err would only repeat the end of the log
	}
	must.Succeed(t, err)
	if !strings.Contains(string(log), "--- PASS: "+t.Name()+" ") {
		t.Fatal("the test did not run in its own network")
	}
}
