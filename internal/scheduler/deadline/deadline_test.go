package deadline_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

var now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestWaits(t *testing.T) {
	plain := deadline.ClockAt(now)
	late := plain.AfterEveryWait()
	for name, c := range map[string]struct {
		clock       deadline.Clock
		ago, length time.Duration
		over, skips bool
		end         time.Time
	}{
		"under way":                     {clock: plain, ago: time.Second, length: time.Minute, end: now.Add(59 * time.Second)},
		"just over":                     {clock: plain, ago: time.Minute, length: time.Minute, over: true},
		"none, from a clock ahead":      {clock: plain, ago: -time.Second, over: true},
		"never":                         {clock: plain, ago: time.Hour, length: settings.Never},
		"a year, after every wait":      {clock: late, length: 365 * 24 * time.Hour, over: true, skips: true},
		"never, even after every other": {clock: late, length: settings.Never},
	} {
		over, end := c.clock.Wait(now.Add(-c.ago), c.length)
		if skips := c.clock.Skips(c.length); over != c.over || !end.Equal(c.end) || skips != c.skips {
			t.Errorf("%s: over is %t, the end %v and Skips %t", name, over, end, skips)
		}
	}
}

func TestEarliestPassesOverTheZeroTime(t *testing.T) {
	if got := deadline.Earliest(time.Time{}, now.Add(time.Second), now, time.Time{}); !got.Equal(now) {
		t.Errorf("got %v, want %v", got, now)
	}
}
