package reconciler

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

func TestWritesComeInOrder(t *testing.T) {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c")
	equal(s, "the wait while it starts", s.mustReconcile("db"), unsettledRecheck)
	s.wrote("binding, override, ConfigMap a, ConfigMap b, ConfigMap c, status")
	s.settle()
	equal(s, "the members", s.members(), "Stable a:db-0 b:db-10 c:db-20")
	equal(s, "the wait at rest", s.mustReconcile("db"), settledRecheck)
	s.wrote("")
	binding := s.workloads["db"].binding
	equal(s, "the observed generation", binding.Status.SchedulerObservedGeneration, binding.Generation)
}

// A first placement and a move must end the same, whichever one of their writes goes wrong, and in whatever way.
func TestEachWriteMayFail(t *testing.T) {
	for name, c := range map[string]struct {
		err             error
		stored, crashes bool
	}{
		"a conflict":        {err: errConflict},
		"a refusal":         {err: errForbidden},
		"a lost answer":     {err: errTimeout, stored: true},
		"a crash before it": {err: errTimeout, crashes: true},
		"a crash after it":  {err: errTimeout, stored: true, crashes: true},
	} {
		t.Run(name, func(t *testing.T) {
			for failing := 1; ; failing++ {
				s, count, failed := newScene(t), 0, false
				s.intercept = func(description string, write func() error) error {
					defer s.checkNothingIsAheadOfTheBinding("db")
					count++
					if failed && description != "status" {
						t.Errorf("the write %q follows write %d, which failed", description, failing)
					}
					if count != failing {
						return write()
					}
					if failed = true; c.stored {
						s.must(write())
					}
					return c.err
				}
				play := func() {
					for range 20 {
						wait, err := s.reconcile("db")
						if failed && err == nil && wait != conflictRetry {
							t.Errorf("write %d fails, and is not tried again for %s", failing, wait)
						}
						if failed && c.crashes {
							s.restart()
						}
						failed = false
						s.propagate()
					}
				}
				s.create("db", 3, "a", "b", "c")
				play()
				s.selectClusters("a", "b", "d")
				play()
				after := fmt.Sprint("after a failure of write ", failing)
				equal(s, "the members "+after, s.members(), "Stable a:db-0 b:db-10 d:db-30")
				equal(s, "the condition "+after, s.scheduled(), workv1alpha2.BindingReasonSuccess)
				equal(s, "the writes still to make "+after, len(delivery.Plan(s.document("db"), &s.workloads["db"].existing)), 0)
				if count < failing {
					equal(s, "the story has a move's writes", count > 20, true)
					return
				}
			}
		})
	}
}

func (s *scene) checkNothingIsAheadOfTheBinding(name string) {
	for _, origin := range s.workloads[name].existing.Origins() {
		if stored := s.document(name).Memory.Revision; origin.Revision > stored {
			s.Errorf("an object is made from revision %d, and the binding has %d", origin.Revision, stored)
		}
	}
}

// Cluster a has room for one of the two workloads.
func TestReservationFollowsTheWrite(t *testing.T) {
	failing := func(failing string, err error) func(*scene) {
		return func(s *scene) {
			s.intercept = func(description string, write func() error) error {
				if description == failing {
					return err
				}
				return write()
			}
		}
	}
	for name, c := range map[string]struct {
		before, after func(*scene)
		reserved      bool
	}{
		"the placement is stored":    {reserved: true},
		"the API server refuses it":  {before: failing("binding", errForbidden)},
		"its write meets a conflict": {before: failing("binding", errConflict)},
		"only a later write fails":   {before: failing("override", errForbidden), reserved: true},
		"the scheduler restarts":     {after: (*scene).restart, reserved: true},
		"the binding is deleted": {after: func(s *scene) {
			s.workloads["first"].binding = nil
			s.mustReconcile("first")
		}},
		"another scheduler takes it over": {after: func(s *scene) {
			s.edit("first", func(binding *Binding) { binding.Spec.SchedulerName = "other" })
			s.mustReconcile("first")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.create("first", 3, "a")
			s.create("second", 3, "a")
			if c.before != nil {
				c.before(s)
			}
			_, _ = s.reconcile("first")
			if s.intercept = nil; c.after != nil {
				c.after(s)
			}
			s.mustReconcile("second")
			equal(s, "the second workload is held", s.document("second").Phase == v1alpha1.PhaseHeld, c.reserved)
		})
	}
}

func TestFaultsAreReportedOnce(t *testing.T) {
	for reason, fault := range map[string]func(*scene){
		string(v1alpha1.ReasonRefusedByAPIServer): func(s *scene) {
			s.intercept = func(description string, write func() error) error {
				if description == "binding" {
					return errForbidden
				}
				return write()
			}
		},
		workv1alpha2.BindingReasonSchedulerError: func(s *scene) { s.workloads["db"].unreadable = errForbidden },
	} {
		t.Run(reason, func(t *testing.T) {
			s := newScene(t)
			s.create("db", 3, "a", "b", "c")
			fault(s)
			for range 2 {
				_, err := s.reconcile("db")
				equal(s, "the fault is returned", errors.Is(err, errForbidden), true)
			}
			equal(s, "the condition", s.scheduled(), reason)
			equal(s, "the events", len(s.failures), 1)
			equal(s, "the event gives the cause", strings.Contains(strings.Join(s.failures, ""), "over quota"), true)
		})
	}
}

func TestBindingsThatAreLeftAlone(t *testing.T) {
	inBinding := func(change func(*Binding)) func(*scene) { return func(s *scene) { s.edit("db", change) } }
	for name, c := range map[string]struct {
		edit   func(*scene)
		writes bool
	}{
		"none of these":       {func(*scene) {}, true},
		"another scheduler's": {inBinding(func(b *Binding) { b.Spec.SchedulerName = "other" }), false},
		"being deleted":       {inBinding(func(b *Binding) { b.DeletionTimestamp = ptr.To(metav1.Unix(1, 0)) }), false},
		"suspended":           {inBinding(func(b *Binding) { b.Spec.Suspension = &workv1alpha2.Suspension{Scheduling: ptr.To(true)} }), false},
		"without a policy":    {func(s *scene) { s.workloads["db"].policy = nil }, false},
		"behind its policy":   {func(s *scene) { s.workloads["db"].policy.Spec = selecting("d") }, false},
		"behind a lazy policy": {func(s *scene) {
			policy := s.workloads["db"].policy
			policy.Spec = selecting("d")
			policy.Spec.ActivationPreference = policyv1alpha1.LazyActivation
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.create("db", 3, "a", "b", "c")
			c.edit(s)
			s.mustReconcile("db")
			equal(s, "it is written", len(s.writes) > 0, c.writes)
		})
	}
}

func TestSupersededReadIsNotDecided(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	var replaced []*Binding
	s.intercept = func(description string, write func() error) error {
		if description == "binding" || description == "status" {
			replaced = append(replaced, w.binding)
		}
		return write()
	}
	s.mustReconcile("db")
	equal(s, "the writes to the binding", len(replaced), 2)
	for _, stale := range replaced {
		w.binding = stale
		equal(s, "the wait", s.mustReconcile("db"), conflictRetry)
		s.wrote("")
	}
}

func TestNextLookComesAtADeadline(t *testing.T) {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c", "d").policy.Annotations[v1alpha1.SettingFailoverAfter] = "4s"
	s.settle()
	s.setCluster(s.document("db").Members[0].Cluster, metav1.ConditionFalse)
	equal(s, "the wait", s.mustReconcile("db"), 4*time.Second)
}

func TestCleanUp(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*fakeWorkload)
		writes string
		fails  bool
	}{
		"the workload and its Works are gone": {
			edit: func(w *fakeWorkload) { w.deleted, w.existing.Works = true, nil }, writes: "delete ConfigMap a, override",
		},
		"a Work could still be rebuilt": {edit: func(w *fakeWorkload) { w.deleted = true }},
		"only the binding is gone":      {edit: func(w *fakeWorkload) { w.existing.Works = nil }},
		"the workload's kind is not ours to read": {
			edit: func(w *fakeWorkload) { w.deleted, w.existing.Works, w.unreadable = true, nil, errForbidden }, fails: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			w := s.create("db", 1, "a")
			s.settle()
			w.binding = nil
			c.edit(w)
			wait, err := s.reconcile("db")
			s.wrote(c.writes)
			equal(s, "it fails", err != nil, c.fails)
			equal(s, "it looks again", wait > 0, !c.fails)
			equal(s, "the phase in its summary", s.reconciler.Summary(keyFor("db")).Phase, "")
		})
	}
}

func TestADeletedDocumentIsNotRestoredFromAnOldCache(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	old := new(*w.existing.Override)
	s.edit("db", func(binding *Binding) { binding.Spec.Replicas = 2 })
	s.mustReconcile("db")
	epoch := s.document("db").Epoch
	equal(s, "a member has been told to leave", epoch > old.Epoch, true)

	w.cachedOverride = old
	s.edit("db", func(binding *Binding) {
		binding.Spec.Replicas = 3
		delete(binding.Annotations, v1alpha1.AnnotationPlacement)
	})
	equal(s, "the wait for the cache", s.mustReconcile("db"), conflictRetry)
	s.wrote("seize override")
	w.cachedOverride = nil
	s.mustReconcile("db")
	equal(s, "the restored epoch", s.document("db").Epoch, epoch)
}

func TestAReplacedSchedulerCannotDeliverADeletedDocument(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	s.edit("db", func(binding *Binding) { binding.Spec.Replicas = 2 })
	var late func() error
	s.intercept = func(description string, write func() error) error {
		if description != "override" {
			return write()
		}
		late = write
		return errConflict
	}
	s.mustReconcile("db")

	s.restart()
	s.edit("db", func(binding *Binding) {
		binding.Spec.Replicas = 3
		delete(binding.Annotations, v1alpha1.AnnotationPlacement)
	})
	frozen := late
	s.mustReconcile("db")
	equal(s, "whether the late write is refused", frozen() != nil, true)
	equal(s, "the epoch of the recovery copy", w.existing.Override.Epoch, s.document("db").Epoch)
}

func TestAnObjectOfALaterRevisionStopsNoDeliveryOnARestoredHub(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	w.existing.Generated[0].Revision += 10
	w.existing.Generated = w.existing.Generated[:2]
	s.edit("db", func(binding *Binding) {
		binding.Spec.Suspension = &workv1alpha2.Suspension{}
		binding.Spec.Suspension.Dispatching = new(true)
	})
	s.settle()
	equal(s, "the Works", len(w.existing.Generated), 3)
}

func TestATypoInASettingClosesAnOpenCluster(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	s.edit("db", func(binding *Binding) {
		for i := range binding.Status.AggregatedStatus {
			status := binding.Status.AggregatedStatus[i].Status
			status.Raw = []byte(strings.NewReplacer(`"resourceTemplateGeneration":1`, `"resourceTemplateGeneration":2`,
				`"updatedReplicas":1`, `"updatedReplicas":0,"currentReplicas":1`).Replace(string(status.Raw)))
		}
	})
	isOpen := func() bool { return w.existing.Override.Rules["a"].Partition < delivery.BlockingPartition }
	s.mustReconcile("db")
	equal(s, "whether the template may reach cluster a", isOpen(), true)

	w.policy.Annotations[v1alpha1.SettingSurvive] = "regoin"
	s.mustReconcile("db")
	equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonInvalidSetting)
	equal(s, "whether it may during the hold", isOpen(), false)
}
