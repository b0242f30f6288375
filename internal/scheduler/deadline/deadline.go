// Package deadline tells whether a wait is over. It sets no timer: a stage that waits returns the time at which it ends.
package deadline

import (
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// Clock is the time of one decision.
type Clock struct {
	Now time.Time
	// horizon is the latest deadline that counts as past.
	horizon time.Time
}

// ClockAt returns a clock on which the deadlines up to now are past.
func ClockAt(now time.Time) Clock { return Clock{Now: now, horizon: now} }

// AfterEveryWait returns a clock with the same Now, on which every wait that has an end is over.
func (c Clock) AfterEveryWait() Clock {
	const endOfTime = 1 << 55
	return Clock{Now: c.Now, horizon: time.Unix(endOfTime, 0)}
}

// IsPast reports whether a deadline has come.
func (c Clock) IsPast(deadline time.Time) bool { return !c.horizon.Before(deadline) }

// Wait reports whether a wait that began at the given time is over. If it is not, end is when it will be, or zero for never.
func (c Clock) Wait(since time.Time, length time.Duration) (over bool, end time.Time) {
	switch {
	case length == settings.Never:
		return false, time.Time{}
	// A wait of nothing is over even by a clock that is behind Karmada's.
	case length == 0 || c.IsPast(since.Add(length)):
		return true, time.Time{}
	default:
		return false, since.Add(length)
	}
}

// Skips reports whether the clock is already beyond the end of a wait that has yet to begin.
func (c Clock) Skips(length time.Duration) bool {
	return length != settings.Never && c.Now.Add(length).Before(c.horizon)
}

// Earliest returns the first of some deadlines. The zero time stands for none.
func Earliest(deadlines ...time.Time) time.Time {
	var earliest time.Time
	for _, deadline := range deadlines {
		if !deadline.IsZero() && (earliest.IsZero() || deadline.Before(earliest)) {
			earliest = deadline
		}
	}
	return earliest
}
