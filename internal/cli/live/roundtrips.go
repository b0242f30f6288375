package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
)

// addRoundTrips sets what the members measure between regions beside what the Clusters' annotations give.
func addRoundTrips(r *view.Report, works []*delivery.GeneratedWork, given framework.RoundTrips) {
	regions := map[string]string{}
	for _, cluster := range r.Clusters {
		regions[cluster.Name] = cluster.Region
	}
	measured := map[[2]string]int64{}
	for _, work := range works {
		for _, member := range work.Report.Members {
			from, to := regions[work.Cluster], regions[member.Cluster]
			if pair := [2]string{min(from, to), max(from, to)}; pair[0] != "" && from != to && member.RoundTripMicroseconds > 0 {
				// As among annotations, the larger counts.
				measured[pair] = max(measured[pair], member.RoundTripMicroseconds)
			}
		}
	}
	var farOff []string
	for _, pair := range slices.SortedFunc(maps.Keys(measured), comparePairs) {
		trip := view.RoundTrip{From: pair[0], To: pair[1], Microseconds: measured[pair]}
		if annotated, known := given.Between(trip.From, trip.To); known {
			trip.AnnotatedMicroseconds = new(annotated.Microseconds())
			if took := time.Duration(trip.Microseconds) * time.Microsecond; latency.FarApart(took, annotated) {
				farOff = append(farOff, fmt.Sprintf("%s from %s to %s, not %s", latency.Format(took), trip.From, trip.To, latency.Format(annotated)))
			}
		}
		r.RoundTrips = append(r.RoundTrips, trip)
	}
	if len(farOff) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the members measure %s; if that lasts, correct the Clusters' annotation %s, "+
			"which may start a rebalance", model.ListSome(farOff, "; "), v1alpha1.AnnotationRoundTrips))
	}
}

func comparePairs(a, b [2]string) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
}
