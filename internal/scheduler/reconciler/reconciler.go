// Package reconciler takes one binding from what the hub holds to what it should hold: it reads, runs the cycle, writes in a safe
// order, and says when to look again. The controller and the simulator both run it, each with a store and a clock of its own.
package reconciler

import (
	"context"
	"hash/maphash"
	"sync"
	"time"

	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

const (
	// conflictRetry is a fallback: the write that won the conflict also wakes the binding.
	conflictRetry = 250 * time.Millisecond
	// No watch shows a cluster's nodes and pods, so what the estimators see is asked for again after a while.
	unsettledRecheck = 10 * time.Second
	settledRecheck   = 5 * time.Minute
	// restingPace is the least time between two such looks on average, however many bindings there are.
	restingPace = 100 * time.Millisecond
	// pollingPace is the same for the bindings that wait for a silent estimator, each of which asks all its others too.
	pollingPace = 200 * time.Millisecond
	// spreadFrom is the time that one look at each takes at that pace, in the largest estate whose looks may all come together.
	spreadFrom = 10 * time.Second
)

// Options configure a Reconciler. Only Busy may be left out.
type Options struct {
	// SchedulerName selects the bindings.
	SchedulerName string
	Cycle         Cycle
	Store         Store
	Listener      Listener
	Now           func() time.Time
	// Busy reports whether other bindings wait for a decision. What follows from a new one is then written at the next look.
	Busy func() bool
}

// Reconciler is safe for concurrent use, with one call at a time for each binding.
type Reconciler struct {
	options Options
	memory  memory

	startMutex sync.Mutex
	started    bool
	// recalled counts the bindings that there were at the start.
	recalled int
	slots    maphash.Seed
}

// New returns a reconciler that knows nothing yet, as after a restart.
func New(options Options) *Reconciler {
	return &Reconciler{options: options, slots: maphash.MakeSeed(), memory: memory{
		bindings:    map[types.NamespacedName]*remembered{},
		wantingRoom: sets.New[types.NamespacedName](), polling: sets.New[types.NamespacedName](),
	}}
}

// start rebuilds the reservations from the bindings before the first decision, so that none takes room that is promised.
func (r *Reconciler) start(ctx context.Context) error {
	r.startMutex.Lock()
	defer r.startMutex.Unlock()
	if r.started {
		return nil
	}
	r.recalled = 0
	err := r.options.Store.EachBinding(ctx, func(binding *Binding) {
		r.options.Cycle.Recall(binding, r.options.Now())
		r.recalled++
	})
	r.started = err == nil
	return err
}

// Reconcile returns how soon to look at the binding again, or zero for not until something changes.
// An error is a fault to retry with back-off.
func (r *Reconciler) Reconcile(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	wait, err := r.reconcile(ctx, key)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return conflictRetry, nil
	case err != nil:
		return 0, err
	}
	return wait, nil
}

func (r *Reconciler) reconcile(ctx context.Context, key types.NamespacedName) (time.Duration, error) {
	if err := r.start(ctx); err != nil {
		return 0, err
	}
	binding, err := r.options.Store.Binding(ctx, key)
	switch {
	case err != nil:
		return 0, err
	case binding == nil:
		r.forget(key)
		return r.cleanUp(ctx, key)
	case !hub.IsFor(binding, r.options.SchedulerName) || !binding.DeletionTimestamp.IsZero():
		r.forget(key)
		return 0, nil
	case r.memory.isSuperseded(key, binding.ResourceVersion):
		// Our own write has yet to reach the cache, and will wake the binding when it does.
		return conflictRetry, nil
	}
	// Writes are never put off twice in a row, or that could go on for ever.
	mayPutOff := r.options.Busy != nil && !r.memory.setBehind(key, false)
	policy, err := r.options.Store.Policy(ctx, binding)
	switch {
	case err != nil:
		return 0, err
	case policy == nil:
		return r.watchOver(ctx, binding, ReasonNoPolicy)
	case binding.Spec.SchedulingSuspended():
		return r.watchOver(ctx, binding, ReasonSchedulingSuspended)
	// If an edit adds `approval` and moves a cluster, the move must not be seen first.
	case !policy.IsInStep(binding):
		return 0, nil
	}
	return r.schedule(ctx, binding, policy, mayPutOff)
}

func (r *Reconciler) schedule(ctx context.Context, binding *Binding, policy *hub.Policy, mayPutOff bool) (time.Duration, error) {
	input, err := r.read(ctx, binding, policy)
	if err != nil {
		return 0, err
	}
	if !r.hearReports(&input) {
		return r.awaitReports(binding), nil
	}
	// The document is about to be made from a recovery copy, if there is one: its own, or that of a deleted workload.
	if binding.Annotations[v1alpha1.AnnotationPlacement] == "" {
		if err := r.deliver(ctx, delivery.Seize(&input.Existing, binding.ResourceVersion)); err != nil {
			return 0, err
		}
	}
	decision, err := r.options.Cycle.Decide(ctx, input)
	r.options.Listener.Decided(decision, r.options.Now().Sub(input.Now))
	if err != nil {
		return 0, r.reportFault(ctx, binding, workv1alpha2.BindingReasonSchedulerError, err)
	}

	// The binding is written first and is the only truth. All else is derived from it, so a crash here loses nothing.
	hurried := mayPutOff && r.options.Busy()
	r.memory.setBehind(keyOf(binding), hurried)
	stored, err := r.writeDecision(ctx, binding, policy, decision)
	if err != nil {
		r.memory.setBehind(keyOf(binding), false)
		decision.Reservation.Rollback()
		return 0, err
	}
	decision.Reservation.Commit()
	r.noteSilentClusters(keyOf(binding), decision.Document)
	summary := summarize(decision)
	// A hold that comes before the members are looked at leaves the document's counts as they were, and sees no alarm.
	if decision.Held != nil && summary.Mode == v1alpha1.ModeQuorum && summary.Serving {
		if assessed, _ := scheduler.Assess(input); assessed != nil && decision.Document.Epoch == assessed.Epoch {
			summary.refresh(assessed)
		}
	}
	summary.Behind, summary.Timed, summary.Polling = hurried && stored != binding, !decision.Wake.IsZero(), decision.MetSilence
	r.memory.setSummary(keyOf(binding), summary)
	if summary.Behind {
		return conflictRetry, nil
	}

	if decision.Document != nil {
		if err := r.deliver(ctx, delivery.Plan(decision.Document, &input.Existing)); err != nil {
			return 0, err
		}
	}
	if err := r.writeStatus(ctx, stored, decision); err != nil {
		return 0, err
	}
	nextRetry, err := r.retryWorks(ctx, &input, summary.Mode == v1alpha1.ModeQuorum)
	return r.nextLook(keyOf(binding), summary, deadline.Earliest(decision.Wake, nextRetry)), err
}

func (r *Reconciler) read(ctx context.Context, binding *Binding, policy *hub.Policy) (scheduler.Input, error) {
	store := r.options.Store
	input := scheduler.Input{Binding: binding, Annotations: policy.Annotations, Hub: store, Now: r.options.Now()}
	_, polling := r.memory.count()
	input.SilencePatience = time.Duration(polling) * pollingPace
	var err error
	if input.Fleet, err = store.Fleet(ctx); err != nil {
		return input, err
	}
	if input.Existing, err = store.Existing(ctx, binding, policy); err != nil {
		return input, err
	}
	input.Existing.Gone = input.Fleet.IsGone
	input.Hosting, err = store.Hosting(ctx, binding)
	return input, err
}

// deliver stops at the first failure, since a later write may rely on an earlier one.
func (r *Reconciler) deliver(ctx context.Context, writes []delivery.Write) error {
	for _, write := range writes {
		if err := r.options.Store.Deliver(ctx, write); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reconciler) nextLook(key types.NamespacedName, summary Summary, wake time.Time) time.Duration {
	wait := unsettledRecheck
	if summary.Settled {
		wait = r.restOf(key)
	}
	if wake.IsZero() {
		return wait
	}
	// A wait of zero would mean never.
	return min(wait, max(time.Millisecond, wake.Sub(r.options.Now())))
}

// restOf is how long a settled binding is left alone. In a large estate each has a time of its own within the period, or all that
// were looked at together, as at a start, would fall due together ever after.
func (r *Reconciler) restOf(key types.NamespacedName) time.Duration {
	known, _ := r.memory.count()
	period := time.Duration(max(known, r.recalled)) * restingPace
	if period <= spreadFrom {
		return settledRecheck
	}
	period = max(period, settledRecheck).Truncate(time.Minute)
	slot := time.Duration(maphash.Comparable(r.slots, key) % uint64(period))
	return period - (time.Duration(r.options.Now().UnixNano())-slot)%period
}

func (r *Reconciler) forget(key types.NamespacedName) {
	r.memory.forget(key)
	r.options.Cycle.Forget(key.String())
}

func keyOf(binding *Binding) types.NamespacedName {
	return types.NamespacedName{Namespace: binding.Namespace, Name: binding.Name}
}
