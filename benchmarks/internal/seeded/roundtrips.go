package seeded

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// RoundTrips has the milliseconds between each two regions.
type RoundTrips map[string]map[string]float64

// AddRoundTrips scatters the regions over a square of 200 ms, and has every Cluster list its round trip to each.
func AddRoundTrips(random *rand.Rand, clusters []*clusterv1alpha1.Cluster) RoundTrips {
	const side = 200
	var regions []string
	points := map[string][2]float64{}
	for _, c := range clusters {
		if _, placed := points[c.Spec.Region]; !placed {
			regions, points[c.Spec.Region] = append(regions, c.Spec.Region), [2]float64{side * random.Float64(), side * random.Float64()}
		}
	}
	trips := RoundTrips{}
	for _, c := range clusters {
		entries, own := make([]string, len(regions)), map[string]float64{}
		for i, region := range regions {
			from, to := points[c.Spec.Region], points[region]
			own[region] = math.Round(math.Hypot(from[0]-to[0], from[1]-to[1]))
			entries[i] = fmt.Sprintf("%s=%.0fms", region, own[region])
		}
		trips[c.Spec.Region] = own
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, v1alpha1.AnnotationRoundTrips, strings.Join(entries, ", "))
	}
	return trips
}
