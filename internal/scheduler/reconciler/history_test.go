package reconciler

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/history"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
)

func (s *scene) setStepsPaused(value string) {
	s.edit("db", func(binding *Binding) {
		metav1.SetMetaDataAnnotation(&binding.ObjectMeta, v1alpha1.AnnotationStepsPaused, value)
	})
}

func (s *scene) history() (lines []string) {
	entries, err := history.Decode(s.workloads["db"].binding.Annotations[history.Annotation])
	s.must(err)
	for _, entry := range entries {
		if entry.Kind == history.KindMember {
			lines = append(lines, fmt.Sprintf("%s %s: %s", entry.Member, entry.State, entry.Cause))
		} else {
			lines = append(lines, strings.TrimSpace(entry.State+" "+string(entry.Reason)))
		}
	}
	return lines
}

func TestTheHistoryOfAPausedFailoverOutlivesRestartsAndTheDocument(t *testing.T) {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c").policy.Annotations[v1alpha1.SettingFailoverAfter] = "1m"
	s.settle()
	s.selectClusters("a", "b", "c", "d")
	s.setStepsPaused("yes")
	s.settle()
	s.setCluster("c", metav1.ConditionFalse)
	s.settle()
	if doc := s.document("db"); doc.NotBefore != nil || !strings.HasSuffix(doc.Message, "cluster c is not ready; its replicas stay") {
		t.Errorf("the document promises %v, and says %q", doc.NotBefore, doc.Message)
	}
	s.now = s.now.Add(time.Hour)
	s.restart()
	s.settle()
	equal(s, "the members", s.members(), "Changing a:db-0 b:db-10 c:db-20")
	s.setStepsPaused(" False")
	s.settle()
	s.edit("db", func(binding *Binding) { delete(binding.Annotations, v1alpha1.AnnotationPlacement) })
	s.restart()
	s.settle()
	equal(s, "the members", s.members(), "Stable a:db-0 b:db-10 d:db-30")

	want := []string{
		"db-0 Active: it is a founder", "db-10 Active: it is a founder", "db-20 Active: it is a founder", "Starting WaitingForDelivery", "Stable",
		"Stable StepsPaused", "Degraded StepsPaused", "Changing StepsPaused",
		"db-20 Leaving: a failover; cluster c is not ready", "Changing WaitingForPods", "db-20 Gone: its step is over",
		"db-30 Joining: a failover", "db-30 Active: its pod is ready", "Stable",
	}
	if diff := cmp.Diff(want, s.history()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// pausedFailover has a failover from c to d that waits for a resume.
func pausedFailover(t *testing.T) *scene {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c").policy.Annotations[v1alpha1.SettingFailoverAfter] = "0s"
	s.settle()
	s.selectClusters("a", "b", "c", "d")
	s.setStepsPaused("true")
	s.setCluster("c", metav1.ConditionFalse)
	s.settle()
	return s
}

func TestAFailoverThatIsNoLongerNeededIsNotResumed(t *testing.T) {
	s := pausedFailover(t)
	equal(s, "the reason", s.document("db").Reason, v1alpha1.ReasonStepsPaused)
	s.setCluster("c", metav1.ConditionTrue)
	s.setStepsPaused("")
	s.settle()
	equal(s, "the members", s.members(), "Stable a:db-0 b:db-10 c:db-20")
}

func TestAPausedMoveLeavesItsRoomToOthers(t *testing.T) {
	s := newScene(t)
	s.create("db", 1, "a")
	s.settle()
	s.setStepsPaused("true")
	s.selectClusters("b")
	s.settle()
	s.create("other", 3, "b")
	s.mustReconcile("other")
	equal(s, "the other's phase", s.document("other").Phase, v1alpha1.PhaseStarting)
}

func TestTheBindingSaysWhichSettingsWereSeen(t *testing.T) {
	s := newScene(t)
	w := s.create("db", 3, "a", "b", "c")
	isSeen := func() bool {
		return w.policy.SeenSettings(w.binding) == w.binding.Annotations[hub.AnnotationSeenSettings]
	}
	s.settle()
	equal(s, "the annotation without settings", w.binding.Annotations[hub.AnnotationSeenSettings], "")
	for _, annotations := range []map[string]string{{v1alpha1.SettingSurvive: "region"}, {v1alpha1.SettingSurvive: "regoin"}, {}} {
		w.policy.Annotations = annotations
		equal(s, fmt.Sprint(annotations, " is seen too soon"), isSeen(), false)
		s.mustReconcile("db")
		equal(s, fmt.Sprint(annotations, " is seen"), isSeen(), true)
	}
}

func (s *scene) scale(replicas int32) {
	s.edit("db", func(binding *Binding) { binding.Spec.Replicas, binding.Generation = replicas, binding.Generation+1 })
}

func TestTheHistoryTellsOfAScaleToZero(t *testing.T) {
	s := newScene(t)
	s.create("db", 3, "a", "b", "c")
	s.settle()
	s.scale(0)
	s.settle()
	lines := s.history()
	equal(s, "the last change", lines[len(lines)-1], "Stable Paused")
}

func TestTheHistoryNamesTheCountAmongTheCauses(t *testing.T) {
	for name, change := range map[string]func(*scene){
		"a count that is taken back": func(s *scene) {
			s.mustReconcile("db")
			s.scale(3)
		},
		"a new count during a failover": func(s *scene) { s.setCluster("c", metav1.ConditionFalse) },
	} {
		s := newScene(t)
		s.create("db", 3, "a", "b", "c").policy.Annotations[v1alpha1.SettingFailoverAfter] = "0s"
		s.settle()
		s.scale(5)
		change(s)
		s.settle()
		steps := slices.DeleteFunc(s.history(), func(line string) bool {
			return !strings.Contains(line, "Joining") && !strings.Contains(line, "Leaving")
		})
		if len(steps) < 2 || slices.ContainsFunc(steps, func(line string) bool { return !strings.Contains(line, "the count") }) {
			t.Errorf("after %s, the steps are %q", name, steps)
		}
	}
}

func TestAWaitingFailoverThatBecomesAMoveIsNoFailover(t *testing.T) {
	s := pausedFailover(t)
	s.setCluster("c", metav1.ConditionTrue)
	s.selectClusters("a", "b", "d")
	s.setStepsPaused("")
	s.settle()
	if lines := strings.Join(s.history(), "\n"); !strings.Contains(lines, "its pod is ready\ndb-20 Leaving: the count, the policy") {
		t.Errorf("the history is\n%s", lines)
	}
}
