package cli

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

// runs looks once, so that a wait which returned too soon shows.
func (s *scene) runs(image string, clusters ...string) {
	s.Helper()
	pods := s.pods()
	for i, pod := range pods {
		if len(pods) != len(clusters) || !strings.HasPrefix(pod, clusters[i]+"/") || !strings.HasSuffix(pod, " "+image+" <nil>") {
			s.Fatalf("want %s in %v, and the pods are %q", image, clusters, pods)
		}
	}
	if len(pods) == 0 {
		s.Fatal("there is no pod")
	}
}

func TestWaitPauseAndHistory(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	const wait = "wait zk --timeout 3m"
	s.applySet(3, "zk:1", "")
	s.applyPolicy(ours, anywhere)
	s.expect(0, wait, "is Stable at its latest edit")
	s.runs("zk:1", "a", "b", "c")
	s.applySet(3, "zk:2", "")
	s.expect(0, wait+" -o json", `"phase": "Stable"`)
	s.runs("zk:2", "a", "b", "c")
	s.applyPolicy(ours, anywhere, "survive: regoin")
	s.expect(1, wait, "will not become Stable", "InvalidSetting")
	s.applyPolicy(ours, anywhere)
	s.expect(0, wait)

	s.expect(0, "pause zk --dry-run", "(dry run)")
	s.expect(0, "resume zk", "were not paused")
	s.expect(0, "pause zk", "No member is replaced")
	pods := s.pods()
	s.applySet(4, "zk:3", "")
	s.await("the steps to wait", func(r view.Report) bool { return r.Reason == v1alpha1.ReasonStepsPaused && len(r.Steps) == 4 })
	s.expect(1, "wait zk --timeout 5s", "stopped waiting", "kubectl quorum resume")
	if now := s.pods(); !slices.Equal(now, pods) {
		t.Fatalf("the pods were %q, and are %q", pods, now)
	}
	s.expect(0, "resume zk", "Steps that were waiting: 4")
	s.expect(0, wait)
	if pods := s.pods(); len(pods) != 4 || strings.Contains(strings.Join(pods, " "), "zk:2") {
		t.Errorf("the pods are %q", pods)
	}

	t.Log(s.expect(0, "history zk", "zk-20 in c is Updating", "Held (InvalidSetting)", "Changing (StepsPaused)", "the count goes from 3 to 4"))
	s.expect(0, "history zk -o json", `"state": "Joining"`)
	s.eventually("an event with the member and the cause", func() error {
		if events := s.kubectl("get", "events"); !strings.Contains(events, ": zk-20 (the pod template has changed)") {
			return fmt.Errorf("the events are %s", events)
		}
		return nil
	})
}
