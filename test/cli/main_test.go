// Package cli tests kubectl-quorum on one shared fleet. Tests that keep to their
// own namespace run in parallel; those that stop a cluster or the scheduler do not.
package cli

import (
	"context"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
)

var (
	world     *fleet.Fleet
	scheduler *fleet.Scheduler
)

func TestMain(m *testing.M) {
	fleettest.Main(m, fleet.Options{Clusters: []fleet.ClusterSpec{
		{Name: "a", Region: "east", Zones: []string{"z1"}, Nodes: fleet.Nodes(2, "amd64")},
		{Name: "b", Region: "west", Nodes: fleet.Nodes(2, "amd64")},
		{Name: "c", Region: "north", Nodes: fleet.Nodes(2, "arm64")},
	}}, prepare)
}

func prepare(ctx context.Context, f *fleet.Fleet) error {
	world = f
	estimators, err := world.StartEstimators(ctx)
	if err != nil {
		return err
	}
	// The lease is long, so that a busy machine does not cost the scheduler its life.
	flags := []string{"--leader-elect=true", "--leader-elect-lease-duration=90s", "--leader-elect-renew-deadline=60s"}
	scheduler, err = world.StartScheduler(ctx, "quorum-scheduler", append(flags, estimators.ClientFlags...)...)
	return err
}
