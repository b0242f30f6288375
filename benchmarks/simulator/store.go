package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	hubreader "github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/reconciler"
)

var errConflict = apierrors.NewConflict(schema.GroupResource{}, workloadName, errors.New("the object has changed"))

// store implements reconciler.Store. It reads the scheduler's lagging caches, and writes to the hub through conflicts and crashes.
type store struct {
	*ourScheduler
	templates
}

// write reports whether the hub accepted it.
type write func() bool

func (s store) EachBinding(_ context.Context, visit func(*reconciler.Binding)) error {
	for _, w := range s.worlds {
		if cached := w.scheduler.cache.binding; !cached.deleted {
			visit(cached.ResourceBinding)
		}
	}
	return nil
}

func (s store) Binding(context.Context, types.NamespacedName) (*reconciler.Binding, error) {
	if s.cache.binding.deleted {
		return nil, nil
	}
	return s.cache.binding.ResourceBinding, nil
}

func (s store) Policy(context.Context, *reconciler.Binding) (*hubreader.Policy, error) {
	policy := s.cache.policy
	return &hubreader.Policy{Annotations: policy.annotations, Spec: &policyv1alpha1.PropagationSpec{Placement: *policy.placement}}, nil
}

func (s store) Fleet(context.Context) (*clusters.Fleet, error) {
	return s.first().scheduler.cache.fleet, nil
}

func (store) Hosting(context.Context, *reconciler.Binding) ([]string, error) { return nil, nil }

func (s store) WorkloadExists(_ context.Context, workload v1alpha1.Workload) (bool, error) {
	return !s.hub.binding.deleted && workload.UID == string(s.hub.binding.Spec.Resource.UID), nil
}

func (s store) Existing(ctx context.Context, _ *reconciler.Binding, _ *hubreader.Policy) (delivery.Existing, error) {
	return s.Leftovers(ctx, s.key())
}

func (s store) Leftovers(context.Context, types.NamespacedName) (delivery.Existing, error) {
	existing := delivery.Existing{Override: s.cache.override, Works: map[string]delivery.Work{}}
	for _, c := range s.clusters {
		space := s.cache.spaces[c.index]
		if w := space.work; w != nil {
			existing.Works[c.name] = delivery.Work{
				Name: workloadName, Terminating: w.terminating, Replicas: w.replicas, OrdinalStart: w.rule.OrdinalStart, Rule: w.rule,
			}
		}
		for _, stored := range []*generatedWork{space.peers, space.report} {
			if stored != nil {
				existing.Generated = append(existing.Generated, s.read(stored))
			}
		}
	}
	return existing, nil
}

// read returns a cached Work with the latest of its report's heartbeats, by the reporter's clock.
func (s *ourScheduler) read(stored *generatedWork) delivery.GeneratedWork {
	read := stored.GeneratedWork
	if r := stored.report; r != nil {
		read.Report = r.at(s.now)
	}
	return read
}

// send makes a write, unless it meets a conflict or the process stops first. A process
// that has stopped is told that its writes succeed, and they are kept in case it wakes.
func (s store) send(write write) error {
	run := &s.run
	run.stopped = run.stopped || s.now < s.crashesUntil && s.chance(20)
	switch {
	case run.stopped:
		run.unsent = append(run.unsent, write)
	case s.now < s.conflictsUntil && s.chance(30) || !write():
		run.conflicted = true
		return errConflict
	}
	return nil
}

func (s store) PatchBinding(_ context.Context, read *reconciler.Binding, patch reconciler.BindingPatch) (*reconciler.Binding, error) {
	decision, knew := s.run.decision, s.referee.knowledgeOf(&s.cache, s.run.heard)
	return s.patch(read, func() { s.writeBinding(patch, decision, knew) })
}

func (s store) PatchStatus(_ context.Context, read *reconciler.Binding, status reconciler.Status) (*reconciler.Binding, error) {
	return s.patch(read, func() {
		s.hub.editBinding(func(b *binding) {
			b.Status.SchedulerObservedGeneration, b.Status.SchedulerObservedAffinityName = status.ObservedGeneration, status.Term
			b.Status.LastScheduledTime, b.Status.Conditions = status.LastScheduledTime, status.Conditions
		})
	})
}

// patch changes the binding if it is still as it was read.
func (s store) patch(read *reconciler.Binding, change func()) (*reconciler.Binding, error) {
	// A write that has yet to be sent has no answer, so the write after it is locked to a version that never comes.
	stored := &reconciler.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: read.Namespace, Name: read.Name, ResourceVersion: "unsent"}}
	err := s.send(func() bool {
		if s.hub.binding.ResourceVersion != read.ResourceVersion {
			return false
		}
		change()
		stored = s.hub.binding.ResourceBinding
		return true
	})
	return stored, err
}

func (s store) Deliver(_ context.Context, planned delivery.Write) error {
	if planned.Override != nil {
		return s.send(func() bool { return s.writeOverride(planned) })
	}
	var placement *v1alpha1.Placement
	if !planned.Delete {
		placement = &s.run.decision.Document.Placement
	}
	return s.send(func() bool { return s.writeWork(planned, placement) })
}

// RetryWork has nothing to hasten, since the model's Karmada never backs off. It is a write like any other, though.
func (s store) RetryWork(context.Context, types.NamespacedName) error {
	return s.send(func() bool { return true })
}

func (s store) writeBinding(patch reconciler.BindingPatch, decision *scheduler.Decision, knew *knowledge) {
	h := &s.hub
	if s.tracing {
		s.note("we write %s", describe(decision))
		s.note("      on the statuses%s", describeStatuses(s.cache.binding))
	}
	s.referee.deciding(decision, knew)
	h.document = decision.Document
	h.editBinding(func(b *binding) {
		b.Annotations = maps.Clone(b.Annotations)
		maps.Copy(b.Annotations, patch.Annotations)
		if patch.Spec != nil {
			b.Spec.Clusters = patch.Spec.Clusters
		}
	})
	s.ensemble.refresh()
	if s.onDecision != nil {
		s.onDecision(h.document)
	}
	if strings.Contains(h.document.Message, adviceToDelete) {
		for _, c := range s.clusters {
			c.helpStuckPods()
		}
	}
	if awaiting := h.document.Awaiting; awaiting != "" {
		s.after(s.between(time.Second, 20*time.Second), func() { s.approve(awaiting) })
	}
}

func (s store) writeOverride(planned delivery.Write) bool {
	h, version := &s.hub, ""
	if h.override != nil {
		version = h.override.Version
	}
	if version != planned.Override.Version {
		return false
	}
	if planned.Delete {
		h.setOverride(nil)
		return true
	}
	// An update that changes nothing leaves the version as it is.
	if planned.Seize != "" && planned.Seize == h.seized {
		return true
	}
	h.seized = cmp.Or(planned.Seize, h.seized)
	next := *planned.Override
	next.Version = strconv.Itoa(h.nextVersion())
	h.setOverride(&next)
	return true
}

func (s store) writeWork(planned delivery.Write, placement *v1alpha1.Placement) bool {
	c, kind := s.cluster(planned.Work.Cluster), planned.Work.Kind
	stored, next := *s.hub.spaces[c.index].generated(kind), generatedWork{GeneratedWork: *planned.Work, placement: placement}
	switch {
	case stored == nil && planned.Work.Version != "":
		return planned.Delete
	case stored == nil:
	case stored.Version != planned.Work.Version:
		return false
	case planned.AskReceipt:
		next = *stored
		next.Receipt = delivery.Receipt{Asked: stored.Epoch}
	default:
		next.Applied, next.Receipt, next.report, next.Terminating = stored.Applied, stored.Receipt, stored.report, planned.Delete
	}
	s.hub.setGenerated(c, kind, &next)
	c.generatedSync.poke()
	return true
}
