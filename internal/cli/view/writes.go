package view

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// writes tells the target's write time, and what each region's loss makes of it.
func (p *page) writes(r *Report) {
	if r.Target == nil || len(r.Target.AfterLoss) == 0 {
		return
	}
	subject := "A write"
	if !slices.EqualFunc(r.Target.Clusters, holding(r.Clusters), func(s v1alpha1.Share, c v1alpha1.Cluster) bool {
		return s.Name == c.Name && s.Replicas == c.Replicas
	}) {
		subject = "At the target, a write"
	}
	rows := make([][]string, len(r.Target.AfterLoss))
	for i, loss := range r.Target.AfterLoss {
		rows[i] = []string{"region " + loss.Region, milliseconds(loss.WriteMilliseconds)}
		if loss.LosesMajority {
			rows[i][1] = "no majority"
		}
	}
	title := fmt.Sprintf("%s spends %s on the network", subject, milliseconds(r.Target.WriteMilliseconds))
	if r.CannotHandOver {
		title += ", as the mean over all leaders"
	}
	p.table(title+". After the loss of", rows)
}

func holding(clusters []v1alpha1.Cluster) []v1alpha1.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c v1alpha1.Cluster) bool { return c.Replicas == 0 })
}

func milliseconds(count *int64) string {
	if count == nil {
		return "an unknown time"
	}
	return fmt.Sprint(*count, " ms")
}

// RoundTrip is between two regions, in either direction.
type RoundTrip struct {
	From         string `json:"from"`
	To           string `json:"to"`
	Microseconds int64  `json:"microseconds"`
	// AnnotatedMicroseconds is what the Clusters give, or nil.
	AnnotatedMicroseconds *int64 `json:"annotatedMicroseconds,omitempty"`
}

func (p *page) roundTrips(trips []RoundTrip) {
	if len(trips) == 0 {
		return
	}
	format := func(microseconds int64) string { return latency.Format(time.Duration(microseconds) * time.Microsecond) }
	rows := make([][]string, len(trips))
	for i, trip := range trips {
		rows[i] = []string{trip.From + " to " + trip.To, format(trip.Microseconds)}
		if trip.AnnotatedMicroseconds != nil {
			rows[i] = append(rows[i], "annotated as "+format(*trip.AnnotatedMicroseconds))
		}
	}
	p.table("Measured round trips", rows)
}
