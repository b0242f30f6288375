package reconciler

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

const afterTheMove = "Stable b:db-10 c:db-20 d:db-30"

// newDeletedScene has an ensemble that lost its founder in cluster a to a move, and was then deleted.
func newDeletedScene(t *testing.T, cleanUp bool) (s *scene, ensembleID string) {
	s = newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.settle()
	s.selectClusters("b", "c", "d")
	s.settle()
	equal(s, "the members", s.members(), afterTheMove)
	ensembleID = s.document("db").EnsembleID
	w.binding, w.deleted, w.existing.Works = nil, true, nil
	if cleanUp {
		s.mustReconcile("db")
		equal(s, "the wait once only the record is left", s.mustReconcile("db"), 0)
		equal(s, "the override is a record", w.existing.Override.Record, true)
		s.restart()
	}
	return s, ensembleID
}

func TestRecreatedWorkloadReturnsToItsLastMembers(t *testing.T) {
	for name, cleanUp := range map[string]bool{"from the record": true, "before the scheduler has seen the deletion": false} {
		t.Run(name, func(t *testing.T) {
			s, before := newDeletedScene(t, cleanUp)
			s.create("db", 3, "a", "b", "c", "d")
			s.settle()
			equal(s, "the members", s.members(), afterTheMove)
			equal(s, "the ensemble is a new one", s.document("db").EnsembleID != before, true)

			s.selectClusters("a", "b", "c")
			s.settle()
			equal(s, "the members once cluster a is used again", s.members(), "Stable b:db-10 c:db-20 a:db-40")
		})
	}
}

func TestRecreatedWorkload(t *testing.T) {
	startEmpty := func(s *scene) { s.workloads["db"].existing.Override.StartEmpty = true }
	for name, c := range map[string]struct {
		replicas int32
		clusters string
		edit     func(*scene)
		// founders is the first document with members, or else words from the hold.
		founders, hold string
	}{
		"with another count": {replicas: 1, clusters: "a b c d", founders: "b:db-10 c:db-20 d:db-30"},
		"while a cluster is down": {replicas: 3, clusters: "a b c d", founders: "b:db-10 c:db-20 d:db-30", edit: func(s *scene) {
			s.setCluster("d", metav1.ConditionFalse)
		}},
		"with one cluster gone": {replicas: 3, clusters: "a b c", founders: "b:db-10 c:db-20 d:db-30", edit: func(s *scene) {
			s.fleet = s.fleet.Without("d")
		}},
		"with two clusters gone": {replicas: 3, clusters: "a b", hold: "cluster d, and that cluster is gone", edit: func(s *scene) {
			s.fleet = s.fleet.Without("c").Without("d")
		}},
		"under a policy that leaves one out": {replicas: 3, clusters: "a b c", hold: "cluster d, and the policy does not let it"},
		"to start empty":                     {replicas: 3, clusters: "a b c", edit: startEmpty, founders: "a:db-40 b:db-50 c:db-60"},
		"with a damaged record": {replicas: 3, clusters: "b c d", hold: "is damaged", edit: func(s *scene) {
			s.workloads["db"].existing.Override.Recovery = "{"
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := newDeletedScene(t, true)
			w := s.create("db", c.replicas, strings.Fields(c.clusters)...)
			if c.edit != nil {
				c.edit(s)
			}
			s.mustReconcile("db")
			s.mustReconcile("db")
			equal(s, "the founders", strings.Join(strings.Fields(s.members())[1:], " "), c.founders)
			if c.hold != "" {
				equal(s, "the hold in "+s.document("db").Message, strings.Contains(s.document("db").Message, c.hold), true)
				equal(s, "the record stays", w.existing.Override.Record, true)
			} else {
				equal(s, "the wish to start empty outlives the start", w.existing.Override.StartEmpty, false)
			}
		})
	}
}

func TestRecreatedWorkloadNeedsAMajorityWithOrWithoutItsLeaver(t *testing.T) {
	// The last of the clusters has the leaver.
	for _, c := range []struct {
		clusters, gone string
		returns        bool
	}{
		{"a b", "b", true},
		{"a b", "a", false},
		{"a b c", "a", true},
		{"a b c d", "a d", true},
		{"a b c d", "a b", false},
	} {
		t.Run(c.clusters+" without "+c.gone, func(t *testing.T) {
			s, clusters := newScene(t), strings.Fields(c.clusters)
			leaver := len(clusters) - 1
			w := s.create("db", int32(len(clusters)), clusters...)
			s.settle()
			last := s.document("db")
			last.Epoch++
			last.Members[leaver].State = v1alpha1.MemberLeaving
			last.Memory.Underway = []steps.Transition{{Member: last.Members[leaver].ID, Epoch: last.Epoch, Since: s.now}}
			w.existing.Override.Recovery, w.existing.Works = last.Recovery(), nil
			for name := range strings.FieldsSeq(c.gone) {
				s.fleet = s.fleet.Without(name)
			}
			s.create("db", int32(leaver), clusters...)
			s.mustReconcile("db")
			s.mustReconcile("db")
			equal(s, "whether it is held", s.document("db").Reason == v1alpha1.ReasonCannotReturn, !c.returns)
			if c.returns {
				equal(s, "the founders", len(s.document("db").Members), len(clusters))
			}
		})
	}
}

func TestRecreatedWorkloadNeedsTheClusterOfASoleKeptLeaver(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 1, "a")
	s.settle()
	last := s.document("db")
	last.Epoch += 2
	last.Members[0].State = v1alpha1.MemberJoining
	last.Memory.Underway = []steps.Transition{{Member: last.Members[0].ID, Epoch: last.Epoch, Since: s.now}}
	w.existing.Override.Recovery, w.existing.Works, s.fleet = last.Recovery(), nil, s.fleet.Without("a")
	s.create("db", 1, "b", "c")
	s.mustReconcile("db")
	equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonCannotReturn)
}

func TestRecreatedFoundersAreNotExchanged(t *testing.T) {
	s, _ := newDeletedScene(t, true)
	s.create("db", 3, "b", "c", "d")
	s.mustReconcile("db")
	s.selectClusters("a")
	for range 10 {
		s.mustReconcile("db")
		s.now = s.now.Add(time.Minute)
	}
	equal(s, "the members", s.members(), "Starting b:db-10 c:db-20 d:db-30")
}

func TestJoinerOfADeletedEnsembleIsNoFounder(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c", "d")
	s.settle()
	before := s.members()
	s.scaleToFour()
	s.mustReconcile("db")
	joins := func(member v1alpha1.Member) bool { return member.State == v1alpha1.MemberJoining }
	equal(s, "a member joins", slices.ContainsFunc(s.document("db").Members, joins), true)
	w.existing.Works = nil
	s.create("db", 3, "a", "b", "c", "d")
	s.settle()
	equal(s, "the members", s.members(), before)
}

// Karmada's cache may yet show the override between the two, so the second rule must not look like the first.
func TestBlocksOfDismissedFoundersStaySpentWhenTheWorkloadIsDeleted(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	s.mustReconcile("db")
	s.edit("db", func(binding *Binding) { binding.Spec.Replicas = 1 })
	s.selectClusters("d")
	for range 10 {
		if s.mustReconcile("db"); len(s.document("db").Members) == 0 {
			break
		}
	}
	s.selectClusters("nowhere")
	s.mustReconcile("db")
	equal(s, "the hosts", len(s.document("db").Memory.Hosts), 0)
	w.existing.Generated = nil
	s.create("db", 1, "b")
	s.settle()
	equal(s, "the members", s.members(), "Stable b:db-30")
}
