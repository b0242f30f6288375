package decide

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestCheckRecovery(t *testing.T) {
	// Each case starts from member 1 of five, which has voted, and is the only survivor.
	type edit = func(*Recovery)
	at := func(id int32, position uint64) edit {
		return func(r *Recovery) {
			r.Answers[id] = idle(id)
			r.Answers[id].Position = &position
		}
	}
	peer := func(id int32, reply state.Answer) edit { return func(r *Recovery) { r.Answers[id] = reply } }
	begun := func(r *Recovery) { r.Answers[2].Identity.Recovering = true }
	learner := func(r *Recovery) { r.ApplicationID = "" }
	sign := func(r *Recovery) { r.Answers[1].SignOfMajority = "the hub says so" }
	laterTerm := func(id int32) edit { return func(r *Recovery) { r.Answers[id].Term = 2 } }
	unable := func(r *Recovery) { r.Limits.CannotRecover = true }
	leaving := func(r *Recovery) { r.Self.State = v1alpha1.MemberLeaving }
	adopted := func(r *Recovery) { r.Identity.AwaitsQuorum, r.Former = true, placementOf(1, 11) }
	for name, test := range map[string]struct {
		edits     []edit
		want      string
		forceable bool
	}{
		"the only survivor":         {[]edit{peer(2, waiting(2))}, "<nil>", true},
		"level with the other":      {[]edit{at(2, 7)}, "<nil>", true},
		"behind the other":          {[]edit{at(2, 8)}, "db-1 in c0 holds more", true},
		"ahead, in an earlier term": {[]edit{at(2, 6), laterTerm(2)}, "db-1 in c0 holds more", true},
		"behind, in a later term":   {[]edit{at(2, 8), laterTerm(1)}, "<nil>", true},
		"a system that cannot":      {[]edit{unable}, "cannot go on from one member", false},
		"no way to compare":         {[]edit{peer(2, idle(2))}, "cannot tell", true},
		"a majority answers":        {[]edit{at(2, 7), at(3, 7)}, "should return by itself", true},
		"the hub sees a majority":   {[]edit{sign}, "the hub says so", true},
		"every doubt is told":       {[]edit{at(2, 8), sign}, "recover there\na majority may be serving", true},
		"adopted data may be old":   {[]edit{adopted}, "in the claims of db-10 in cluster c1\n", true},
		"a leaver's too":            {[]edit{leaving}, "db-0 is leaving", true},
		"a quorum exists":           {[]edit{peer(2, following(2, viewOf(2)))}, "nothing to recover", false},
		"another is recovering":     {[]edit{at(2, 1), begun}, "already begun on db-1", false},
		"the sidecar is stopped":    {[]edit{peer(1, silent())}, "sidecar must run", false},
		"a learner":                 {[]edit{learner}, "db-0 is a learner", false},
	} {
		r := Recovery{Local: healthy(1, 2, 3, 4, 5).known(), HasData: true, Answers: state.Answers{}}
		r.Used, r.ApplicationID, r.Cluster = true, "app", "c0"
		for _, edit := range append([]edit{at(1, 7)}, test.edits...) {
			edit(&r)
		}
		if got := fmt.Sprint(r.Check(false)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		if got := r.Check(true); (got == nil) != test.forceable {
			t.Errorf("%s, with force: got %v", name, got)
		}
	}
}

func TestSignOfMajority(t *testing.T) {
	report := &v1alpha1.MembershipStatus{QuorumRead: true, HeartbeatTime: metav1.NewTime(epoch)}
	for name, test := range map[string]struct {
		delivered v1alpha1.Placement
		age       time.Duration
		want      bool
	}{
		"a fresh report":                {v1alpha1.Placement{Phase: v1alpha1.PhaseHeld}, time.Second, true},
		"an old one":                    {v1alpha1.Placement{Phase: v1alpha1.PhaseHeld}, v1alpha1.ReportLifetime, false},
		"a hub that sees a majority":    {v1alpha1.Placement{Phase: v1alpha1.PhaseDegraded}, time.Hour, true},
		"even while it holds":           {v1alpha1.Placement{Phase: v1alpha1.PhaseHeld, HeldWithMajority: true}, time.Hour, true},
		"a hub that has yet to see any": {v1alpha1.Placement{Phase: v1alpha1.PhaseStarting}, time.Hour, false},
	} {
		if got := SignOfMajority(&test.delivered, report, epoch.Add(test.age)); (got != "") != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
