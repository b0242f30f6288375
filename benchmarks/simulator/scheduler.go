package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

func (w *world) key() types.NamespacedName {
	return types.NamespacedName{Namespace: w.namespace(), Name: workloadName}
}

// ourScheduler stands in for the controller: it has the caches and the queue, and runs the real reconciler.
type ourScheduler struct {
	*world
	setup   setup
	queue   loop
	cache   view
	watches watches
	options scheduler.Options

	// process is nil from a crash until the restart.
	process *process
	run     reconciliation

	// alarm is when the reconciler has asked to be run again.
	alarm instant
	// Until these times, writes meet conflicts and the process crashes or freezes between them.
	conflictsUntil, crashesUntil instant
	// started is when the latest process did.
	started instant
}

// process is what a crash loses. It is the reconciler's cycle, so that it sees every decision.
type process struct {
	*scheduler.Scheduler
	// store is that of the workload whose turn it is.
	store      store
	reconciler *reconciler.Reconciler
}

// reconciliation is what has happened in the reconciler's current run.
type reconciliation struct {
	decision *scheduler.Decision
	// heard is when the reconciler took each cluster's report to be written.
	heard      map[string]time.Time
	conflicted bool
	// stopped says that the process has crashed or frozen, with the unsent writes still to make.
	stopped bool
	unsent  []write
}

func (s *ourScheduler) install() {
	// A prompt scheduler sees every passing state. A busy one costs less to simulate.
	lag := pick(s.clock, 50*time.Millisecond, 4*time.Second, 8*time.Second, 8*time.Second, 8*time.Second)
	s.queue = s.newLoop("our queue", lag, s.reconcile)
	s.options = scheduler.Options{Plugins: s.setup.plugins}
	if s.world != s.first() {
		s.options = s.first().scheduler.options
	} else if s.chance(20) {
		s.note("every cluster has an estimator")
		s.options.Estimator = estimators{s.world}
	}
	s.watch()
	s.restart()
}

func (s *ourScheduler) poke() { s.queue.poke() }

func (s *ourScheduler) restart() {
	p := &process{Scheduler: scheduler.New(s.options)}
	p.reconciler = reconciler.New(reconciler.Options{
		SchedulerName: v1alpha1.SchedulerName, Cycle: p, Store: &p.store, Listener: reconciler.NoListener{}, Now: s.time,
	})
	for _, w := range s.worlds {
		w.scheduler.process, w.scheduler.started, w.scheduler.alarm = p, s.now, forever
		w.scheduler.poke()
	}
}

func (s *ourScheduler) reconcile() {
	if s.process == nil {
		return
	}
	s.run, s.process.store = reconciliation{}, store{ourScheduler: s}
	wait, err := s.process.reconciler.Reconcile(context.Background(), s.key())
	switch {
	case s.run.stopped:
		s.crash(s.run.unsent)
	case err != nil:
		s.object(ruleConverges, "the reconciler fails: %v", err)
	case wait == 0:
		s.alarm = forever
	case s.run.conflicted || s.run.decision == nil:
		// The history must not end with writes still to make, or while the reconciler waits for a heartbeat.
		s.after(wait, s.poke)
		if s.run.conflicted && s.now < s.calm {
			s.retries++
		}
	default:
		s.alarm = s.now + wait
	}
}

func (s *ourScheduler) wantsRoom() bool {
	return s.process != nil && s.process.reconciler.Summary(s.key()).WantsRoom
}

// Decide runs the real cycle, through the test's defect if there is one.
func (p *process) Decide(_ context.Context, input scheduler.Input) (*scheduler.Decision, error) {
	s := p.store.ourScheduler
	var decision *scheduler.Decision
	if s.setup.intercept != nil {
		decision = s.setup.intercept(input, p.decide)
	} else {
		decision = p.decide(input)
	}
	if s.violation != nil {
		return nil, errors.New(s.violation.detail)
	}
	s.digest = sha256.Sum256(fmt.Append(s.digest[:], decision.Annotation, decision.Clusters, decision.Wake.UnixNano(), decision.WantsRoom))
	s.run.decision, s.run.heard = decision, input.Existing.Heard
	return decision, nil
}

func (p *process) decide(input scheduler.Input) *scheduler.Decision {
	s := p.store.ourScheduler
	s.decisions++
	decision, err := p.Scheduler.Decide(context.Background(), input)
	switch {
	case err != nil:
		s.object(ruleConverges, "the cycle fails: %v", err)
	case decision.Document == nil:
		s.object(ruleConverges, "the scheduler cannot read its own document: %s", decision.Held.Message)
	}
	return decision
}

func (s *ourScheduler) stopFor(downtime time.Duration) {
	for _, w := range s.worlds {
		w.scheduler.process, w.scheduler.alarm = nil, forever
	}
	s.after(downtime, s.restart)
}

// crash replaces the process. The old one may only be frozen, and then makes the rest of its writes late.
func (s *ourScheduler) crash(rest []write) {
	s.note("the scheduler stops with %d writes left", len(rest))
	s.stopFor(s.between(time.Second, 15*time.Second))
	if s.chance(40) {
		s.after(s.between(time.Second, time.Minute), func() {
			s.note("a replaced scheduler goes on writing")
			for _, write := range rest {
				if !write() {
					return
				}
			}
		})
	}
}

func describe(decision *scheduler.Decision) string {
	doc := decision.Document
	var text strings.Builder
	fmt.Fprintf(&text, "epoch %d, %s, clusters %v, members", doc.Epoch, doc.Phase, decision.Clusters)
	for _, member := range doc.Members {
		fmt.Fprintf(&text, " %s:%d", member.Cluster, member.ID)
		if member.State != v1alpha1.MemberActive {
			fmt.Fprintf(&text, "(%s)", member.State)
		}
	}
	for _, host := range doc.Memory.Hosts {
		if !host.Updating.IsZero() {
			fmt.Fprintf(&text, ", updating %s", host.Name)
		}
	}
	if doc.Target != nil {
		fmt.Fprintf(&text, ", target %v", doc.Target.Clusters)
	}
	if doc.Reason != "" {
		fmt.Fprintf(&text, "; %s: %s", doc.Reason, doc.Message)
	}
	return text.String()
}

// describeStatuses gives each cluster's generations, and then its replicas, and those that are ready, updated and current.
func describeStatuses(b binding) string {
	var text strings.Builder
	statuses := observe.ReplicasOf(b.ResourceBinding).Statuses
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		if s := statuses[name]; s != nil {
			fmt.Fprintf(&text, " %s(%d.%d %d/%d/%d/%d)", name, s.Generation, s.TemplateGeneration, s.Replicas, s.Ready, s.Updated, s.Current)
		}
	}
	return text.String()
}
