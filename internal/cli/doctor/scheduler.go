package doctor

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clockSlack is how far the user's clock may be ahead of the scheduler's.
const clockSlack = 30 * time.Second

func (e *examination) checkScheduler(ctx context.Context) []Finding {
	key := client.ObjectKey{Namespace: e.HubNamespace, Name: e.Hub.SchedulerName}
	object, lease := "Lease "+key.String(), &coordinationv1.Lease{}
	const elsewhere = "if it runs under another name or namespace, give --scheduler-name or --leader-elect-resource-namespace"
	switch err := e.Hub.Client.Get(ctx, key, lease); {
	case apierrors.IsNotFound(err) && (len(e.documents) > 0 || e.bindingsErr != nil):
		return one(Unchecked, object, "there is no such lease, as under --leader-elect=false, so nothing shows whether the scheduler runs",
			"look at the scheduler's /readyz; "+elsewhere)
	case apierrors.IsNotFound(err):
		return one(Failed, object, "there is no such lease, and no workload has been placed", "start the scheduler; "+elsewhere)
	case err != nil:
		return unread(object, err)
	}
	const fix = "read the log of the scheduler's pods in the host cluster"
	holder := ptr.Deref(lease.Spec.HolderIdentity, "")
	if holder == "" || lease.Spec.RenewTime == nil {
		return one(Failed, object, "no scheduler holds it, so no lost member is replaced", fix)
	}
	age := e.Now.Sub(lease.Spec.RenewTime.Time)
	if age > time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0))*time.Second+clockSlack {
		return one(Failed, object, fmt.Sprintf("%s last renewed it %s ago, so no lost member is replaced", holder, age.Round(time.Second)), fix)
	}
	return one(Passed, object, holder+" leads", "")
}
