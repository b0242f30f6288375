// Package e2e tests the scheduler on one shared fleet. Tests that keep to their
// own namespace run in parallel; those that stop a cluster or an estimator do not.
package e2e

import (
	"context"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
)

var (
	world      *fleet.Fleet
	estimators *fleet.Estimators
)

func TestMain(m *testing.M) {
	quotas := []string{"--feature-gates=FederatedQuotaEnforcement=true"}
	// This is Karmada's default, which the fleet lowers.
	defaultBackOff := []string{"--rate-limiter-max-delay=1000s"}
	// No cluster is labelled with an architecture: the estimators say.
	fleettest.Main(m, fleet.Options{
		Descheduler: true, ControllerManagerFlags: append(defaultBackOff, quotas...), WebhookFlags: quotas,
		Clusters: []fleet.ClusterSpec{
			{Name: "a", Region: "east", Nodes: fleet.Nodes(2, "amd64")},
			{Name: "b", Region: "west", Nodes: fleet.Nodes(4, "arm64")},
			{Name: "c", Region: "north", Nodes: append(fleet.Nodes(2, "amd64"), fleet.Nodes(2, "arm64")...)},
			{Name: "d", Region: "south", Nodes: fleet.Nodes(2, "amd64")},
		},
	}, prepare)
}

func prepare(ctx context.Context, f *fleet.Fleet) (err error) {
	world = f
	if estimators, err = world.StartEstimators(ctx); err != nil {
		return err
	}
	_, err = world.StartScheduler(ctx, "quorum-scheduler", estimators.ClientFlags...)
	return err
}
