package sandbox

import (
	"context"
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// Test runs the body of a top-level test in a sandbox of its own. Nothing can be downloaded there, so prepare runs first, outside.
//
// A running Go program cannot change its namespaces. So the test's program starts again in the new ones, with this test alone.
func Test(t *testing.T, prepare func(context.Context) error, body func()) {
	t.Helper()
	if Inside() {
		body()
		return
	}
	must.Succeed(t, prepare(t.Context()))
	command := []string{must.Value(os.Executable()), "-test.v", "-test.run=^" + regexp.QuoteMeta(t.Name()) + "$"}
	flag.Visit(func(given *flag.Flag) {
		// Without -parallel, subtests that must overlap would queue on a machine with one core.
		if !strings.HasPrefix(given.Name, "test.") || given.Name == "test.parallel" {
			command = append(command, "-"+given.Name+"="+given.Value.String())
		}
	})
	must.Succeed(t, Run(t.Context(), t.Output(), command...))
}
