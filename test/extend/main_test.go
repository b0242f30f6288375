// Package extend tests, on one fleet, what other people build on the scheduler: an operator and a plugin.
package extend

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/fleettest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// patience only bounds a failing test.
const patience = 5 * time.Minute

var (
	world *fleet.Fleet
	// wholeFleet is held for reading by tests that need every cluster, and for writing while one is stopped.
	wholeFleet sync.RWMutex
)

func TestMain(m *testing.M) {
	cluster := func(name, region, price string) fleet.ClusterSpec {
		return fleet.ClusterSpec{
			Name: name, Region: region, Labels: map[string]string{"example.com/price": price}, Nodes: fleet.Nodes(1, "amd64"),
		}
	}
	fleettest.Main(m, fleet.Options{
		NoDefaultScheduler: true,
		Clusters:           []fleet.ClusterSpec{cluster("a", "east", "90"), cluster("b", "west", "40"), cluster("c", "north", "10")},
	}, prepare)
}

func prepare(ctx context.Context, f *fleet.Fleet) error {
	world = f
	_, err := world.StartScheduler(ctx, "quorum-scheduler")
	return err
}

func apply(t *testing.T, manifests string) {
	t.Helper()
	must.Succeed(t, world.Hub.Apply(t.Context(), []byte(manifests)))
}

func patch(t *testing.T, object client.Object, merge string) {
	t.Helper()
	must.Succeed(t, world.Hub.Client.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(merge))))
}

func inDefault(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: "default", Name: name}
}

// placed is a binding's document, with its spec.clusters written as "a2 b1".
type placed struct {
	*v1alpha1.Placement
	dispatched string
}

// await returns the first state of a binding that is wanted.
func await(t *testing.T, binding client.ObjectKey, what string, wanted func(placed) bool) (p placed) {
	t.Helper()
	must.Await(t, patience, what, func(ctx context.Context) (err error) {
		stored := &workv1alpha2.ResourceBinding{}
		var object client.Object = stored
		if binding.Namespace == "" {
			object = (*workv1alpha2.ClusterResourceBinding)(stored)
		}
		if err := world.Hub.Client.Get(ctx, binding, object); err != nil {
			return err
		}
		text := stored.Annotations[v1alpha1.AnnotationPlacement]
		if p.Placement, err = v1alpha1.ParsePlacement([]byte(text)); err != nil {
			return fmt.Errorf("%w; the conditions are %v", err, stored.Status.Conditions)
		}
		var shares []string
		for _, target := range stored.Spec.Clusters {
			shares = append(shares, fmt.Sprint(target.Name, target.Replicas))
		}
		slices.Sort(shares)
		if p.dispatched = strings.Join(shares, " "); !wanted(p) {
			return fmt.Errorf("it is at %q with %s", p.dispatched, text)
		}
		return nil
	})
	return p
}

func awaitStable(t *testing.T, binding client.ObjectKey, dispatched string) {
	t.Helper()
	await(t, binding, binding.Name+" to be stable at "+dispatched, func(p placed) bool {
		return p.Phase == v1alpha1.PhaseStable && p.dispatched == dispatched
	})
}
