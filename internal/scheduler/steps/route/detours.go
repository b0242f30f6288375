package route

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

const (
	// maxDetours is how many empty clusters a search considers, of which the first bestDetours are taken as they come.
	maxDetours, bestDetours = 10, 3
	// twins is how many clusters in just the same domains are worth having.
	twins = 2
)

// detours picks the empty clusters that a path may pass through: the best few,
// and then those that share the fewest domains with the move and with each other.
func detours(move Move, stops []Stop) []Stop {
	var empty []*Stop
	before, after := Headroom(move.AtMost, move.Stops), Headroom(move.AtMost, move.Stops)
	for i, stop := range move.Stops {
		after.Add(i, stop.To-stop.From)
	}
	for i := range move.Stops {
		// A cluster whose domain is full at both ends would take the place of one that can help.
		if stop := &move.Stops[i]; stop.From == 0 && stop.To == 0 && stop.Max > 0 && (!before.IsFull(i) || !after.IsFull(i)) {
			empty = append(empty, stop)
		}
	}
	if len(empty) > maxDetours {
		empty = withoutRepeats(empty, move.Keep)
	}

	// crowds holds, level by level, the members that might be lost together with each empty cluster.
	width := len(move.Keep)
	crowds := make([]int32, len(empty)*width)
	crowd := func(i int) []int32 { return crowds[i*width : (i+1)*width] }
	join := func(stop *Stop, members int32) {
		for i, other := range empty {
			for j, level := range move.Keep {
				if topology.Together(level, stop.site(), other.site()) {
					crowd(i)[j] += members
				}
			}
		}
	}
	for i := range stops {
		join(&stops[i], max(stops[i].From, stops[i].To))
	}
	picked := make([]bool, len(empty))
	for n := range min(len(empty), maxDetours) {
		next := slices.Index(picked, false)
		for i := next; n >= bestDetours && i < len(empty); i++ {
			if !picked[i] && slices.Compare(crowd(i), crowd(next)) < 0 {
				next = i
			}
		}
		picked[next] = true
		join(empty[next], 1)
	}

	var chosen []Stop
	for i, stop := range empty {
		if picked[i] {
			chosen = append(chosen, *stop)
		}
	}
	return chosen
}

// withoutRepeats keeps the first few of the clusters that differ only in name.
func withoutRepeats(stops []*Stop, levels []v1alpha1.Level) []*Stop {
	seen := map[string]int{}
	var key []byte
	return slices.DeleteFunc(stops, func(stop *Stop) bool {
		key = key[:0]
		for _, level := range levels {
			key = append(append(key, topology.Domain(level, "", stop.Location)...), 0)
			for i, zones := 0, topology.Zones(stop.Location); level == v1alpha1.LevelZone && i < len(zones); i++ {
				key = append(append(key, zones[i]...), 1)
			}
		}
		if seen[string(key)] == twins {
			return true
		}
		seen[string(key)]++
		return false
	})
}
