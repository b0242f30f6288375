package latency

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

// longestRoundTrip is beyond any network on which a majority could commit.
const longestRoundTrip = 10 * time.Second

// Trip is a round trip to a region.
type Trip struct {
	To   string
	Time time.Duration
}

// Parse reads the annotation round-trips of a cluster in a region. It returns the entries that are valid, and the first fault.
func Parse(region, value string) (trips []Trip, fault error) {
	if region == "" {
		return nil, errors.New("it gives round trips from the cluster's region, and the cluster has none; set spec.region")
	}
	for entry := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		trip, err := parseTrip(entry)
		if fault = cmp.Or(fault, err); err == nil {
			trips = append(trips, trip)
		}
	}
	if trips == nil && fault == nil {
		return nil, errors.New("it lists nothing; write entries such as west=70ms, or remove it")
	}
	return trips, fault
}

func parseTrip(entry string) (Trip, error) {
	to, text, found := strings.Cut(entry, "=")
	if to = strings.TrimSpace(to); !found || !IsRegion(to) || strings.Contains(text, "=") {
		return Trip{}, fmt.Errorf("%.60q is not REGION=TIME; write entries such as west=70ms, separated by commas", entry)
	}
	trip, err := time.ParseDuration(strings.Join(strings.Fields(text), ""))
	if err != nil || trip < 0 || trip > longestRoundTrip {
		return Trip{}, fmt.Errorf("%.60q has no valid time; use one from 0ms to %s with its unit, such as 70ms", entry, longestRoundTrip)
	}
	return Trip{To: to, Time: trip}, nil
}

// IsRegion tells a region's name from two names without a comma, and from LEVEL=DOMAIN.
func IsRegion(name string) bool { return name != "" && !strings.ContainsAny(name, "=:; \t") }

// Add enters the round trips from a region in a table, in both directions. Of two values the larger counts.
func Add(table framework.RoundTrips, from string, trips []Trip) {
	enter := func(a, b string, trip time.Duration) {
		if table[a] == nil {
			table[a] = map[string]time.Duration{}
		}
		table[a][b] = max(table[a][b], trip)
	}
	for _, trip := range trips {
		if trip.To != from {
			enter(from, trip.To, trip.Time)
			enter(trip.To, from, trip.Time)
		}
	}
}
