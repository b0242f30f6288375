package reconciler

import (
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

const listSetting = v1alpha1.SettingPeers + "LIST"

func (s *scene) lists(want string) {
	s.Helper()
	works := s.workloads["db"].existing.Generated
	if len(works) == 0 {
		s.Error("no ConfigMap is delivered")
	}
	for _, work := range works {
		if work.Kind == delivery.PeersWork && !work.Terminating {
			equal(s, "the list in "+work.Cluster, work.PeerLists["LIST"], want)
		}
	}
}

func TestAPeerListFollowsEveryStepOfAMove(t *testing.T) {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c").policy.Annotations[listSetting] = "{name}"
	s.settle()
	s.lists("db-0,db-10,db-20")
	s.selectClusters("a", "b", "d")
	for range 20 {
		s.mustReconcile("db")
		var staying []string
		for _, member := range s.document("db").Members {
			if member.State != v1alpha1.MemberLeaving {
				staying = append(staying, member.Name)
			}
		}
		s.lists(strings.Join(staying, ","))
		s.propagate()
	}
	s.lists("db-0,db-10,db-30")
}

func TestAPeerListOutlastsABadTemplateAndALostDocument(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	w.policy.Annotations[listSetting] = "{name}"
	s.settle()
	epoch := s.document("db").Epoch

	w.policy.Annotations[listSetting] = "{host}"
	s.edit("db", func(binding *Binding) { delete(binding.Annotations, v1alpha1.AnnotationPlacement) })
	w.existing.Generated = nil
	s.restart()
	s.settle()
	equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonInvalidSetting)
	s.lists("db-0,db-10,db-20")

	w.policy.Annotations[listSetting] = "{id}"
	s.settle()
	s.lists("1,11,21")
	equal(s, "the epoch", s.document("db").Epoch, epoch)
}

func TestNoPodStartsOnAnOutdatedTemplate(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	w.policy.Annotations[listSetting] = "{name}"
	s.mustReconcile("db")
	s.propagate()
	started := func() bool { return w.binding.Spec.Clusters[0].Replicas > 0 }

	w.policy.Annotations[listSetting] = "{id}"
	s.mustReconcile("db")
	equal(s, "started with the edit", started(), false)
	s.lists("1,11,21")
	s.mustReconcile("db")
	equal(s, "started after it", started(), true)
}
