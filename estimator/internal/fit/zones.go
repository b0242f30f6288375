package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

// countByZone counts the room in each zone, and the owner's pods there. It leaves out the pod's own spread
// over zones, which says nothing of one zone alone: the caller works out what a spread makes of these counts.
func countByZone(s *snapshot.Snapshot, request *Request) (fits, scheduled map[string]int32) {
	c := newCounter(s, request)
	isOverZones := func(t corev1.TopologySpreadConstraint) bool { return t.TopologyKey == corev1.LabelTopologyZone }
	c.pod.Spec.TopologySpreadConstraints = slices.DeleteFunc(c.pod.Spec.TopologySpreadConstraints, isOverZones)
	c.check()

	zones := s.Column(corev1.LabelTopologyZone)
	zoneOf := func(node int) string {
		if zones.Domain[node] < 0 {
			return ""
		}
		return zones.Values[zones.Domain[node]]
	}
	fits, scheduled = map[string]int32{}, map[string]int32{}
	for node := range c.nodes {
		zone := zoneOf(node)
		if _, counted := fits[zone]; !counted {
			fits[zone] = c.count(func(other int) bool { return zoneOf(other) == zone }, c.limit())
		}
	}
	for pod := range c.Owner.pods(s, c.Namespace) {
		// A pod outlives its node for a while. Its zone is then unknown, and it must not pass for one that has left its set.
		if pod.Bound && pod.Index() >= 0 && !pod.Terminating && !c.Owner.disowns(pod) {
			scheduled[zoneOf(pod.Index())]++
		}
	}
	return fits, scheduled
}
