package decide

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

const (
	// A busy machine only ever adds to a round trip, so the least of the last few samples counts.
	fewestSamples, mostSamples = 5, 30
	// A figure is kept until it is off by both a tenth and a millisecond, since each new one wakes the scheduler.
	leastDrift, leastDriftFraction = time.Millisecond, 10
)

// roundTrips are those from this member to the agents that answered its last round, by id.
type roundTrips map[int32]roundTrip

type roundTrip struct {
	samples []time.Duration
	// figure is zero until there are enough samples.
	figure time.Duration
}

func (r *roundTrips) update(e Ensemble) {
	maps.DeleteFunc(*r, func(id int32, _ roundTrip) bool { return e.Answers[id].Status == nil })
	for id, answer := range e.Answers {
		if answer.Status == nil || answer.RoundTrip <= 0 {
			continue
		}
		if *r == nil {
			*r = roundTrips{}
		}
		trip := (*r)[id]
		trip.samples = append(trip.samples[max(0, len(trip.samples)+1-mostSamples):], answer.RoundTrip)
		least := slices.Min(trip.samples)
		drift := (least - trip.figure).Abs()
		if len(trip.samples) >= fewestSamples && (trip.figure == 0 || drift > max(leastDrift, trip.figure/leastDriftFraction)) {
			trip.figure = least
		}
		(*r)[id] = trip
	}
}

func (r roundTrips) describe(report *v1alpha1.MembershipStatus) {
	for i := range report.Members {
		report.Members[i].RoundTripMicroseconds = r[report.Members[i].ID].figure.Microseconds()
	}
}

// sameButForRoundTrips lets a new figure wait for the next heartbeat.
func sameButForRoundTrips(a, b v1alpha1.MemberStatus) bool {
	a.RoundTripMicroseconds = b.RoundTripMicroseconds
	return reflect.DeepEqual(a, b)
}
