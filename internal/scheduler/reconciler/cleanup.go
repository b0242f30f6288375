package reconciler

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// cleanUp removes our objects once both the binding and its workload are gone.
func (r *Reconciler) cleanUp(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	existing, err := r.options.Store.Leftovers(ctx, key)
	// A generated Work that is terminating needs nothing more of us.
	inForce := func(work delivery.GeneratedWork) bool { return !work.Terminating }
	if err != nil || (existing.Override == nil || existing.Override.Record) && !slices.ContainsFunc(existing.Generated, inForce) {
		return 0, err
	}
	workload := existing.Origins()[0].Workload
	exists, err := r.options.Store.WorkloadExists(ctx, workload)
	switch {
	case apierrors.IsForbidden(err):
		return 0, fmt.Errorf("keeping the ConfigMaps of %s %s, which may still exist; "+
			"give the scheduler a ClusterRole that can get that kind: %w", workload.Kind, workload.Name, err)
	case err != nil:
		return 0, err
	case exists:
		// The workload has lost only its binding. It gets a new one, and with it its members' names back.
		return unsettledRecheck, nil
	}
	return unsettledRecheck, r.deliver(ctx, delivery.CleanUp(&existing))
}
