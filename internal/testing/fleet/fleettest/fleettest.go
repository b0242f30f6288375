// Package fleettest ties a local fleet to one test, or to all the tests of a package.
package fleettest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"

	"k8s.io/klog/v2"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// Kubernetes' clients would complain at length of the clusters that tests stop.
var silenceClients = sync.OnceFunc(func() { klog.SetSlogLogger(slog.New(slog.DiscardHandler)) })

// Main is the TestMain of a package whose tests share a fleet. It starts the fleet, calls prepare,
// runs the tests and exits. The fleet's logs are kept if $FLEET_DIR names a new or empty folder.
func Main(m *testing.M, options fleet.Options, prepare func(context.Context, *fleet.Fleet) error) {
	code, err := run(m, options, prepare)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M, options fleet.Options, prepare func(context.Context, *fleet.Fleet) error) (code int, err error) {
	silenceClients()
	ctx := context.Background()
	options.Dir = os.Getenv("FLEET_DIR")
	f, err := fleet.Start(ctx, options)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	if err := prepare(ctx, f); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// Start starts a fleet that ends with the test. The fleet's logs are kept if the test fails, or under $FLEET_DIR.
func Start(t *testing.T, options fleet.Options) *fleet.Fleet {
	t.Helper()
	silenceClients()
	options.Dir, options.Progress = Dir(t), t.Output()
	f, err := fleet.Start(t.Context(), options)
	must.Succeed(t, err)
	t.Cleanup(func() { must.Succeed(t, f.Close()) })
	return f
}

// Dir makes a folder for a fleet, which is removed after the test unless that fails or $FLEET_DIR is set.
func Dir(t *testing.T) string {
	t.Helper()
	kept := os.Getenv("FLEET_DIR")
	if kept != "" {
		must.Succeed(t, os.MkdirAll(kept, 0o700))
	}
	dir, err := os.MkdirTemp(kept, "fleet-")
	must.Succeed(t, err)
	t.Cleanup(func() {
		if t.Failed() || kept != "" {
			t.Logf("the fleet's logs are in %s/logs", dir)
			return
		}
		must.Succeed(t, os.RemoveAll(dir))
	})
	return dir
}
