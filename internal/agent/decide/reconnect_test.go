package decide

import (
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func TestReconnection(t *testing.T) {
	// Member 1 of three has a round every two seconds. Unless a round says otherwise, all have their data and none has a quorum.
	type round = func(*Situation)
	var (
		stuck   = func(*Situation) {}
		serving = func(s *Situation) { s.Own.InTouch, s.Own.View = true, viewOf(1, 2, 3) }
		cutOff  = func(s *Situation) { s.Answers[2], s.Answers[3] = silent(), silent() }
		oneBack = func(s *Situation) { s.Answers[3] = silent() }
		wiped   = func(s *Situation) { s.Answers[2].ApplicationID, s.Answers[3].ApplicationID = "", "" }
		elected = func(s *Situation) { s.Answers[2].InTouch = true }
		hung    = func(s *Situation) { s.Own.Age = 2 * state.Lifetime }
		lagging = func(s *Situation) { s.Own.ObservedAt = s.Now.Add(-4 * time.Second) }
		dead    = func(s *Situation) { s.Own, s.Answers[1] = nil, silent() }
		rescue  = func(s *Situation) { s.RecoveryRequested = true }
		dropped = func(s *Situation) {
			s.Placement, s.Delivered = placementOf(1, 2, 3), placementOf(2, 3)
			s.Delivered.Epoch++
		}
	)
	const never = -1
	for _, c := range []struct {
		name string
		// The last round repeats.
		rounds []round
		want   int
	}{
		{"the partition has healed, and no leader comes", []round{serving, cutOff, stuck}, 5},
		{"a bare majority is back", []round{serving, cutOff, oneBack}, 5},
		{"a second cut starts the wait again", []round{serving, cutOff, stuck, stuck, cutOff, stuck}, 8},
		{"only an observation after the wait counts", []round{serving, cutOff, lagging}, 7},
		{"the partition lasts", []round{serving, cutOff}, never},
		{"the servers elect a leader in time, and later lose it", []round{serving, cutOff, stuck, serving, stuck}, never},
		{"there was no partition", []round{serving, stuck}, never},
		{"the server has not voted since it started", []round{cutOff, stuck}, never},
		{"the others are back without their data", []round{serving, cutOff, wiped}, never},
		{"the others have a quorum", []round{serving, cutOff, elected}, never},
		{"the sidecar has stopped observing", []round{serving, cutOff, hung}, never},
		{"the sidecar does not answer", []round{serving, cutOff, dead}, never},
		{"a recovery is requested", []round{serving, cutOff, rescue}, never},
		{"the server would not be started again", []round{serving, cutOff, dropped}, never},
	} {
		t.Run(c.name, func(t *testing.T) {
			var watch Reconnection
			var restarts []bool
			for i := range 20 {
				s := Situation{Running: true, ChangedAt: epoch, Now: epoch.Add(time.Duration(i+1) * 2 * time.Second), Answers: state.Answers{}}
				for id := int32(1); id <= 3; id++ {
					s.Answers[id] = idle(id)
					s.Answers[id].ApplicationID, s.Answers[id].ObservedAt = "app", s.Now
				}
				s.Own = s.Answers[1].Status
				c.rounds[min(i, len(c.rounds)-1)](&s)
				restarts = append(restarts, watch.NeedsRestart(s))
			}
			if got := slices.Index(restarts, true); got != c.want {
				t.Errorf("the first restart is in round %d, want %d", got, c.want)
			}
		})
	}
}
