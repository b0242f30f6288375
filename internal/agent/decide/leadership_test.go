package decide

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// leaderRig is the sidecar of member 21, in an ensemble that prefers 1 and 2, and then 11.
type leaderRig struct {
	sidecar Sidecar
	limits  Limits
	now     time.Time
}

// round is one in which all is well and member 21 leads, but for an edit.
func (r *leaderRig) round(edit func(known *Local, seen *Ensemble)) Outcome {
	r.now = r.now.Add(time.Second)
	ids := []int32{1, 2, 11, 21, 31}
	placement, view, answers := placementOf(ids...), viewOf(ids...), state.Answers{}
	placement.PreferredLeaders = [][]int32{{1, 2}, {11}}
	for _, id := range []int32{1, 2, 11, 31} {
		answers[id] = following(id, view)
		answers[id].PreferredLeaders, answers[id].Reaches = placement.PreferredLeaders, ids
	}
	known := Local{Contents: state.Contents{Identity: identityOf(21)}, Reading: Reading{Placement: placement}, Self: &placement.Members[3]}
	known.Limits = r.limits
	seen := NewEnsemble(known, leading(21, view).Status, answers)
	seen.Self.ObservedAt = r.now
	edit(&known, &seen)
	return r.sidecar.Round(known, seen)
}

// await returns whom the sidecar hands over to and after how many seconds, or zeros if it does not within an hour.
func (r *leaderRig) await(edit func(*Local, *Ensemble)) (to int32, seconds int) {
	for seconds := range 3600 {
		if outcome := r.round(edit); outcome.Preferred != nil {
			return outcome.Preferred.ID, seconds
		}
	}
	return 0, 0
}

func allWell(*Local, *Ensemble) {}

func ledBy(id int32) func(*Local, *Ensemble) {
	return func(_ *Local, seen *Ensemble) { seen.Self.Leading, seen.Answers[id].Leading = false, true }
}

func TestHandOver(t *testing.T) {
	type edit = func(*Local, *Ensemble)
	first := func(change func(*state.Status)) edit {
		return func(_ *Local, seen *Ensemble) { change(seen.Answers[1].Status) }
	}
	step := func(action v1alpha1.Action) edit {
		return func(_ *Local, seen *Ensemble) {
			seen.Placement.Steps = []v1alpha1.Step{{Action: action, Cluster: "c0"}}
		}
	}
	for name, c := range map[string]struct {
		edit edit
		want int32
	}{
		"to the most preferred":    {allWell, 1},
		"not to one that lags":     {first(func(s *state.Status) { s.ReadTook = 2 * time.Second }), 2},
		"nor one without a quorum": {first(func(s *state.Status) { s.Observation = driver.Observation{} }), 2},
		"nor one with a fault":     {first(func(s *state.Status) { s.Fault = "its disk is slow" }), 2},
		"nor one with a cut link":  {first(func(s *state.Status) { s.Reaches = []int32{1, 2, 11, 21} }), 2},
		"nor one with an old copy": {first(func(s *state.Status) { s.PreferredLeaders = [][]int32{{21}} }), 2},
		"nor an old agent":         {first(func(s *state.Status) { s.PreferredLeaders = nil }), 2},
		"nor into a shrinking one": {step(v1alpha1.ActionRemove), 11},
		"to the next group":        {func(_ *Local, seen *Ensemble) { seen.Answers[1], seen.Answers[2] = silent(), silent() }, 11},
		"though a step awaits":     {step(v1alpha1.ActionAdd), 1},
		"not during an update":     {step(v1alpha1.ActionUpdate), 0},
		"nor as a follower":        {ledBy(31), 0},
		"nor under CORRUPT":        {first(func(s *state.Status) { s.Alarms = []string{v1alpha1.AlarmCorrupt} }), 0},
		"nor during a join":        {func(_ *Local, seen *Ensemble) { seen.Placement.Members[4].State = v1alpha1.MemberJoining }, 0},
		"nor before a promotion":   {func(_ *Local, seen *Ensemble) { seen.Self.View.Servers[4].Voter = false }, 0},
		"nor with a damaged copy":  {func(known *Local, _ *Ensemble) { known.Fault = errSilent }, 0},
		"nor before a new epoch":   {func(known *Local, _ *Ensemble) { known.Delivered = placementOf(1); known.Delivered.Epoch++ }, 0},
		"nor unasked":              {func(_ *Local, seen *Ensemble) { seen.Placement.PreferredLeaders = nil }, 0},
		"nor among equals":         {func(_ *Local, seen *Ensemble) { seen.Placement.PreferredLeaders[0][1] = 21 }, 0},
	} {
		rig := leaderRig{now: epoch}
		if to, seconds := rig.await(c.edit); to != c.want || to != 0 && seconds != 10 {
			t.Errorf("%s: handed over to %d after %d s, want %d after 10 s", name, to, seconds, c.want)
		}
	}
}

func TestHandOverDoesNotFlap(t *testing.T) {
	rig := leaderRig{now: epoch}
	if to, _ := rig.await(func(_ *Local, seen *Ensemble) {
		if rig.now.Unix()%10 == 0 {
			seen.Answers[1], seen.Answers[2], seen.Answers[11] = idle(1), idle(2), idle(11)
		}
	}); to != 0 {
		t.Fatalf("handed over to %d, which drops out every ten seconds", to)
	}

	onlyFirst := func(_ *Local, seen *Ensemble) { seen.Answers[2], seen.Answers[11] = idle(2), idle(11) }
	rig = leaderRig{now: epoch}
	for i, want := range []int{10, 20, 40, 80, 160, 320, 640, 640} {
		if to, seconds := rig.await(onlyFirst); to != 1 || seconds != want {
			t.Fatalf("after %d setbacks: handed over to %d after %d s, want %d s", i, to, seconds, want)
		}
		if i%2 == 0 {
			rig.round(ledBy(1))
		} else {
			rig.sidecar.NoteFailedHandOver(driver.Server{ID: 1}, rig.now)
		}
	}
	if to, seconds := rig.await(func(_ *Local, seen *Ensemble) { seen.Answers[2] = idle(2) }); to != 11 || seconds != 10 {
		t.Errorf("handed over to %d after %d s, want 11 to stand in for the unsteady 1", to, seconds)
	}
	rig.now = rig.now.Add(time.Hour)
	if _, seconds := rig.await(onlyFirst); seconds != 10 {
		t.Errorf("an hour later the wait is %d s", seconds)
	}
}

func TestALeavingLeaderHandsOverToAPreferredMember(t *testing.T) {
	rig := leaderRig{now: epoch}
	outcome := rig.round(func(_ *Local, seen *Ensemble) {
		seen.Placement.Members[3].State, seen.Placement.PreferredLeaders = v1alpha1.MemberLeaving, [][]int32{{31}}
	})
	if outcome.Successor == nil || outcome.Successor.ID != 31 || outcome.Preferred != nil {
		t.Errorf("got %+v, want 31 as the successor", outcome)
	}
}

func TestASystemThatCannotHandOverSaysSo(t *testing.T) {
	for _, cannot := range []bool{false, true} {
		rig := leaderRig{now: epoch, limits: Limits{CannotHandOver: cannot}}
		if to, _ := rig.await(allWell); (to == 0) != cannot || rig.round(allWell).Report.CannotHandOver != cannot {
			t.Errorf("with CannotHandOver %t: handed over to %d, and reported %+v", cannot, to, rig.round(allWell).Report)
		}
	}
}
