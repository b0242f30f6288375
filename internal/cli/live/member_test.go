package live

import (
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func TestWhatKeepsAMemberFromBeingReplaced(t *testing.T) {
	for want, edit := range map[string]func(l *Located, isReported *bool){
		"<nil>":                    func(*Located, *bool) {},
		"upgrade the Membership":   func(_ *Located, isReported *bool) { *isReported = false },
		"its cluster is not ready": func(l *Located, _ *bool) { l.Report.Clusters[0].Down = true },
		"no member to spare":       func(l *Located, _ *bool) { *l.Report.Tolerance = 0 },
		"the steps are paused":     func(l *Located, _ *bool) { l.stepsPaused = true },
	} {
		located, isReported := &Located{Member: v1alpha1.Member{Cluster: "a", State: v1alpha1.MemberActive}}, true
		located.Report.Gate, located.Report.Tolerance = v1alpha1.GateReported, new(int32(1))
		located.Report.Clusters = []v1alpha1.Cluster{{Name: "a"}}
		edit(located, &isReported)
		if got := fmt.Sprint(located.checkReplaceable(isReported)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
