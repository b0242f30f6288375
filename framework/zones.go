package framework

// ZoneSpread says how one workload's pods are spread over the zones of one cluster. It bears on survival and on rule 5.
// An Assign plugin that ignores it counts every replica against every zone, which is safe.
type ZoneSpread struct {
	// Zones is the set that the pods keep to. It is sorted, and never empty.
	Zones []string
	// Open says that the set has yet to be chosen, and may be any part of Zones. The pods will be spread evenly over it.
	Open bool
	// Room has, for each of Zones, how many of the workload's pods it can hold. It is nil if that is not known.
	Room []int32
	// Skew is by how many pods two zones may differ when one is placed. Zero stands for one.
	Skew int32
	// Crowd is the most pods that one zone may hold already. A scale-down can leave all of them there.
	Crowd int32
}
