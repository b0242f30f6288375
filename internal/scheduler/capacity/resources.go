// Package capacity says how much room a cluster has without asking its
// estimator, and how much of any cluster's room is already promised.
package capacity

import (
	"math"

	corev1 "k8s.io/api/core/v1"
)

// Unlimited is the room of a cluster about which nothing limits.
const Unlimited = 1 << 30

// Resources is an amount of each resource, CPU in thousandths.
type Resources struct {
	Pods, CPU, Memory int64
	Other             map[corev1.ResourceName]int64
}

// PerReplica is what one pod with these requests takes.
func PerReplica(requests corev1.ResourceList) Resources {
	resources := fromList(requests)
	resources.Pods = 1
	return resources
}

func fromList(list corev1.ResourceList) Resources {
	var resources Resources
	for name, quantity := range list {
		switch name {
		case corev1.ResourcePods:
			resources.Pods = quantity.Value()
		case corev1.ResourceCPU:
			resources.CPU = quantity.MilliValue()
		case corev1.ResourceMemory:
			resources.Memory = quantity.Value()
		default:
			if resources.Other == nil {
				resources.Other = map[corev1.ResourceName]int64{}
			}
			resources.Other[name] = quantity.Value()
		}
	}
	return resources
}

// plus returns r with a multiple of another amount added, and changes neither.
func (r Resources) plus(amount Resources, times int64) Resources {
	sum := Resources{Pods: r.Pods + amount.Pods*times, CPU: r.CPU + amount.CPU*times, Memory: r.Memory + amount.Memory*times, Other: r.Other}
	if len(amount.Other) > 0 && times != 0 {
		sum.Other = make(map[corev1.ResourceName]int64, len(r.Other)+len(amount.Other))
		for name, value := range r.Other {
			sum.Other[name] = value
		}
		for name, value := range amount.Other {
			sum.Other[name] += value * times
		}
	}
	return sum
}

// Displaces is how many replicas of the given size this amount can take the place of.
// Every pod counts for at least one, since it may take a host port or the last pod slot.
func (r Resources) Displaces(replica Resources) int32 {
	displaced := r.Pods
	consider := func(taken, each int64) {
		if each > 0 {
			displaced = max(displaced, (taken+each-1)/each)
		}
	}
	consider(r.CPU, replica.CPU)
	consider(r.Memory, replica.Memory)
	for name, each := range replica.Other {
		consider(r.Other[name], each)
	}
	return int32(min(displaced, math.MaxInt32))
}
