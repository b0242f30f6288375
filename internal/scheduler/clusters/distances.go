package clusters

import (
	"fmt"
	"slices"
	"sync"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// Distances is what the Clusters' annotations say of round trips.
type Distances struct {
	RoundTrips framework.RoundTrips
	// Faults has a message for each annotation that is not valid. Its valid entries still count.
	Faults []string
}

// Distances returns the round trips of every Cluster, ready or not. The caller must not change them.
func (f *Fleet) Distances() Distances {
	if f.distances == nil {
		return Distances{}
	}
	return f.distances()
}

// RoundTripsOf returns the valid entries of a Cluster's annotation, and the first fault in it.
func RoundTripsOf(object *clusterv1alpha1.Cluster) ([]latency.Trip, error) {
	value, present := object.Annotations[v1alpha1.AnnotationRoundTrips]
	if !present {
		return nil, nil
	}
	return latency.Parse(object.Spec.Region, value)
}

// distancesOf reads the annotations when a decision first needs them, and not for each Cluster that is added at the start.
func distancesOf(clusters []*Cluster) func() Distances {
	annotated := func(c *Cluster) bool {
		_, present := c.Object.Annotations[v1alpha1.AnnotationRoundTrips]
		return present
	}
	if !slices.ContainsFunc(clusters, annotated) {
		return nil
	}
	return sync.OnceValue(func() Distances {
		distances := Distances{RoundTrips: framework.RoundTrips{}}
		for _, c := range clusters {
			trips, err := RoundTripsOf(c.Object)
			if latency.Add(distances.RoundTrips, c.Location.Region, trips); err != nil {
				distances.Faults = append(distances.Faults,
					fmt.Sprintf("the annotation %s of Cluster %s is not valid: %v", v1alpha1.AnnotationRoundTrips, c.Name, err))
			}
		}
		return distances
	})
}
