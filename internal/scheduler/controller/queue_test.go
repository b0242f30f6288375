package controller

import (
	"errors"
	"slices"
	"testing"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func TestSchedulePriorityComesBeforeUrgency(t *testing.T) {
	q := priorityqueue.New[reconcile.Request](t.Name())
	defer q.ShutDown()
	arrivals := []struct {
		name     string
		priority int32
		how      urgency
	}{{"low prompt", -1, prompt}, {"routine", 0, routine}, {"prompt", 0, prompt}, {"high routine", 1, routine}}
	for _, arrival := range arrivals {
		cache := mirror.NewUnconnected(v1alpha1.SchedulerName)
		binding := selecting(arrival.name, "a")
		binding.Spec.SchedulePriority = &workv1alpha2.SchedulePriority{Priority: arrival.priority}
		must.Succeed(t, cache.Bindings.Namespaced.Add(binding))
		enqueue(q, cache.Bindings.Ours()[0], arrival.how)
	}
	// Len takes in what was added, which Get alone may not have seen yet.
	var order []string
	for range q.Len() {
		request, _ := q.Get()
		order = append(order, request.Name)
	}
	if want := []string{"high routine", "prompt", "routine", "low prompt"}; !slices.Equal(order, want) {
		t.Errorf("got %q, want %q", order, want)
	}
}

func TestTheUrgencyOfTheNextLook(t *testing.T) {
	const unchanged urgency = -1
	for name, c := range map[string]struct {
		summary reconciler.Summary
		wait    time.Duration
		err     error
		want    urgency
	}{
		"at rest":                     {reconciler.Summary{Settled: true}, time.Minute, nil, routine},
		"a conflict":                  {reconciler.Summary{Settled: true}, time.Second / 4, nil, unchanged},
		"a fault":                     {reconciler.Summary{Settled: true}, 0, errors.ErrUnsupported, unchanged},
		"a wait for failover":         {reconciler.Summary{Phase: v1alpha1.PhaseDegraded, Timed: true}, time.Minute, nil, prompt},
		"a hold":                      {reconciler.Summary{Phase: v1alpha1.PhaseHeld, Timed: true}, time.Minute, nil, routine},
		"a lack of room":              {reconciler.Summary{WantsRoom: true}, time.Minute, nil, routine},
		"a status that is put off":    {reconciler.Summary{Behind: true}, time.Second / 4, nil, reporting},
		"a ConfigMap that is put off": {reconciler.Summary{Behind: true, Delivering: true}, time.Second / 4, nil, delivering},
	} {
		got, changes := nextUrgency(&c.summary, c.wait, c.err)
		if !changes {
			got = unchanged
		}
		if got != c.want {
			t.Errorf("after %s it is %d, want %d", name, got, c.want)
		}
	}
}
