package decide

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// measure runs some rounds, and returns the figures that were reported for member 1, without repeats, and how many reports were written.
func (r *leaderRig) measure(rounds int, sample func() time.Duration) (figures []time.Duration, written int) {
	var last v1alpha1.MembershipStatus
	for range rounds {
		outcome := r.round(func(_ *Local, seen *Ensemble) { seen.Answers[1].RoundTrip = sample() })
		report := *outcome.Report
		if !outcome.Slot.Repeats(last, report) {
			last, written = report, written+1
		}
		figure := time.Duration(report.Members[0].RoundTripMicroseconds) * time.Microsecond
		if len(figures) == 0 || figures[len(figures)-1] != figure {
			figures = append(figures, figure)
		}
	}
	return figures, written
}

func TestRoundTripsAreSteadyAndCostNoWrite(t *testing.T) {
	const rounds = 600
	random := rand.New(rand.NewPCG(1, 1))
	around := func(trip time.Duration) func() time.Duration {
		return func() time.Duration {
			if random.IntN(5) == 0 {
				return trip + time.Second
			}
			return trip + time.Duration(random.Int64N(int64(time.Millisecond)))
		}
	}
	isNear := func(got, want time.Duration) bool { return want <= got && got <= want+time.Millisecond }
	_, heartbeats := (&leaderRig{now: epoch}).measure(rounds, func() time.Duration { return 0 })

	rig := leaderRig{now: epoch}
	figures, written := rig.measure(rounds, around(12*time.Millisecond))
	if len(figures) != 2 || figures[0] != 0 || !isNear(figures[1], 12*time.Millisecond) || written != heartbeats {
		t.Errorf("reported %v in %d writes, want nothing and then 12 ms in %d", figures, written, heartbeats)
	}
	figures, written = rig.measure(rounds, around(70*time.Millisecond))
	if len(figures) != 2 || !isNear(figures[1], 70*time.Millisecond) || written != heartbeats {
		t.Errorf("on a longer route reported %v in %d writes, want 70 ms in %d", figures, written, heartbeats)
	}
	if got := rig.round(func(_ *Local, seen *Ensemble) { seen.Answers[1] = silent() }).Report.Members[0]; got.RoundTripMicroseconds != 0 {
		t.Errorf("a silent member is reported as %+v", got)
	}
}
