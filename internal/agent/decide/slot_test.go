package decide

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

func atRest(ids ...int32) Ensemble {
	e := healthy(ids...)
	e.Placement.Phase = v1alpha1.PhaseStable
	return e
}

func TestOnlyAnEnsembleAtRestTakesTurns(t *testing.T) {
	delivered := func(known *Local) *v1alpha1.Placement {
		known.Delivered = new(*known.Delivered)
		return known.Delivered
	}
	for name, test := range map[string]struct {
		edit  func(Ensemble, *Local)
		rests bool
	}{
		"nothing is amiss":                  {func(Ensemble, *Local) {}, true},
		"every link is known to be up":      {func(e Ensemble, _ *Local) { e.cut(11).cut(21) }, true},
		"a version has a risk":              {func(e Ensemble, _ *Local) { e.Answers[11].Risk = "upgrade" }, true},
		"an agent is silent":                {func(e Ensemble, _ *Local) { e.answering(11, silent()) }, false},
		"a server is down":                  {func(e Ensemble, _ *Local) { e.answering(11, idle(11)) }, false},
		"a server is of another founding":   {func(e Ensemble, _ *Local) { e.Answers[11].Identity.Recovery.From = 11 }, false},
		"a server has a fault":              {func(e Ensemble, _ *Local) { e.Answers[11].Fault = "disk" }, false},
		"a link between others is down":     {func(e Ensemble, _ *Local) { e.cut(11, 21) }, false},
		"an alarm":                          {func(e Ensemble, _ *Local) { e.alarmed(21, v1alpha1.AlarmNoSpace) }, false},
		"a refusal":                         {func(e Ensemble, _ *Local) { e.Answers[21].Trouble = "no" }, false},
		"a member leaves":                   {func(e Ensemble, _ *Local) { e.leaves(21) }, false},
		"a member has yet to join":          {func(e Ensemble, _ *Local) { e.answering(31, waiting(31)) }, false},
		"an unlisted learner":               {func(e Ensemble, _ *Local) { e.withLearner(31) }, false},
		"an unlisted voter":                 {func(e Ensemble, _ *Local) { e.Self.View = viewOf(1, 11, 21, 31) }, false},
		"no quorum":                         {func(e Ensemble, _ *Local) { *e.Self = *idle(1).Status }, false},
		"the hub misses something":          {func(_ Ensemble, k *Local) { delivered(k).Phase = v1alpha1.PhaseDegraded }, false},
		"the hub has a change under way":    {func(_ Ensemble, k *Local) { delivered(k).Phase = v1alpha1.PhaseChanging }, false},
		"the hub has sent a new epoch":      {func(_ Ensemble, k *Local) { delivered(k).Epoch++ }, false},
		"the hub was restored":              {func(_ Ensemble, k *Local) { delivered(k).Epoch-- }, false},
		"the hub has another ensemble":      {func(_ Ensemble, k *Local) { delivered(k).EnsembleID = "theirs" }, false},
		"the cluster has lost its own copy": {func(_ Ensemble, k *Local) { k.Delivered = nil }, false},
	} {
		e := atRest(1, 11, 21)
		known := e.known()
		test.edit(e, &known)
		if got := new(Sidecar).Round(known, e); got.Report == nil || (got.Slot != Slot{}) != test.rests {
			t.Errorf("%s: got the turn %+v for the report %+v", name, got.Slot, got.Report)
		}
	}
}

func TestRepeats(t *testing.T) {
	turn := atRest(1, 11, 21).after(0, &Sidecar{}).Slot
	began := turn.Latest(epoch)
	for name, test := range map[string]struct {
		turn          Slot
		written, now  int // in seconds since the turn came
		changed, want bool
	}{
		"a recent heartbeat":          {Slot{}, 0, 4, false, true},
		"an old one, once rest ends":  {Slot{}, 0, 5, false, false},
		"the others' turns":           {turn, 0, 14, false, true},
		"a change out of turn":        {turn, 0, 1, true, false},
		"the next turn":               {turn, 0, 15, false, false},
		"the turn after a change":     {turn, 13, 15, false, false},
		"a clock that has been reset": {turn, 0, -3600, false, false},
	} {
		at := func(second int) metav1.Time { return metav1.NewTime(began.Add(time.Duration(second) * time.Second)) }
		last := v1alpha1.MembershipStatus{HeartbeatTime: at(test.written)}
		report := v1alpha1.MembershipStatus{HeartbeatTime: at(test.now), QuorumRead: test.changed}
		if got := test.turn.Repeats(last, report); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// heartbeats plays one cluster's rounds, and returns when it writes, on the true clock.
func heartbeats(outcome Outcome, random *rand.Rand, interval, skew, span time.Duration) (written []time.Duration) {
	var last v1alpha1.MembershipStatus
	for now := time.Duration(random.Int64N(int64(interval))); now < span; now += interval {
		report := *outcome.Report
		if report.HeartbeatTime = metav1.NewTime(epoch.Add(now + skew)); !outcome.Slot.Repeats(last, report) {
			last, written = report, append(written, now)
		}
	}
	return written
}

func longestGap(times []time.Duration) (longest time.Duration) {
	for i := 1; i < len(times); i++ {
		longest = max(longest, times[i]-times[i-1])
	}
	return longest
}

func TestAnEnsembleAtRestWritesOneHeartbeat(t *testing.T) {
	const span = 10 * time.Minute
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		ids := []int32{1, 11, 21, 31, 41, 51, 61, 71, 81}[:1+random.IntN(9)]
		interval, clocksAgree := time.Duration(500+random.IntN(4501))*time.Millisecond, random.IntN(2) == 0
		var all []time.Duration
		for _, id := range ids {
			e, skew := atRest(ids...), time.Duration(0)
			if id != e.SelfID {
				e = e.seenBy(id)
			}
			if !clocksAgree {
				skew = time.Duration(random.Int64N(int64(time.Hour)))
			}
			written := heartbeats(e.after(0, &Sidecar{}), random, interval, skew, span)
			// The hub may reach this cluster alone.
			if gap := longestGap(append(written, span)); gap > v1alpha1.ReportLifetime-v1alpha1.ReportInterval {
				t.Errorf("seed %d: member %d of %v is silent for %s", seed, id, ids, gap)
			}
			// The first write is the sidecar's start, and no heartbeat.
			all = append(all, written[1:]...)
		}
		if most := max(int(span/heartbeat), len(ids)*int(span/longestSlotPeriod)) + len(ids); len(all) > most {
			t.Errorf("seed %d: %d clusters write %d heartbeats, want at most %d", seed, len(ids), len(all), most)
		}
		if slices.Sort(all); clocksAgree && longestGap(all) > v1alpha1.ReportInterval {
			t.Errorf("seed %d: all of %v are silent for %s", seed, ids, longestGap(all))
		}
	}
}

func TestALongRestSlowsTheHeartbeatUntilAnythingHappens(t *testing.T) {
	for clusters, want := range map[int]int32{1: 30, 3: 90, 5: 150, 7: 150} {
		e, sidecar := atRest([]int32{1, 11, 21, 31, 41, 51, 61}[:clusters]...), &Sidecar{}
		e.after(0, sidecar)
		if got := e.after(LongRest-time.Second, sidecar).Report.RestSeconds; got != 0 {
			t.Errorf("%d clusters: it slows early, to %d s", clusters, got)
		}
		slow := e.after(LongRest, sidecar)
		written := heartbeats(slow, rand.New(rand.NewPCG(0, 0)), time.Second, 0, time.Hour)
		if gap := longestGap(written); slow.Report.RestSeconds != want || gap != slow.Report.Rest() {
			t.Errorf("%d clusters: it announces %d s and is silent for %s, want %d s", clusters, slow.Report.RestSeconds, gap, want)
		}

		e.Placement.Phase = v1alpha1.PhaseChanging
		woken := e.after(LongRest, sidecar)
		if woken.Report.RestSeconds != 0 || woken.Slot.Repeats(*slow.Report, *woken.Report) {
			t.Errorf("%d clusters: the end of the rest is not reported at once", clusters)
		}
		e.Placement.Phase = v1alpha1.PhaseStable
		if got := e.after(LongRest+time.Minute, sidecar).Report.RestSeconds; got != 0 {
			t.Errorf("%d clusters: just after a change it slows to %d s", clusters, got)
		}
	}
}
