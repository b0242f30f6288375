package capacity

import (
	"cmp"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

// Summary is a Cluster's resourceSummary and resource models, ready for arithmetic.
type Summary struct {
	allocatable, free Resources
	limitPods         bool
	// countsPods is false of a summary without allocated, as in a file that gives only what is free.
	countsPods bool
	// nodes is the zero value if neither the nodeSummary nor the models count any.
	nodes  Nodes
	grades []grade
}

// grade is a class of nodes, by the least that each has free. A CPU or Memory of -1 is not modelled.
type grade struct {
	free  Resources
	nodes int64
}

// Summarize returns nil for a cluster without a resourceSummary.
func Summarize(cluster *clusterv1alpha1.Cluster) *Summary {
	reported := cluster.Status.ResourceSummary
	if reported == nil {
		return nil
	}
	_, limitPods := reported.Allocatable[corev1.ResourcePods]
	allocatable := fromList(reported.Allocatable)
	summary := &Summary{
		allocatable: allocatable,
		free:        allocatable.plus(fromList(reported.Allocated), -1).plus(fromList(reported.Allocating), -1),
		limitPods:   limitPods || len(reported.Allocatable) == 0,
		countsPods:  len(reported.Allocated) > 0,
		nodes:       NodesOf(cluster),
		grades:      gradesOf(cluster),
	}
	if !summary.nodes.Known {
		for _, grade := range summary.grades {
			all := summary.nodes.All + grade.nodes
			summary.nodes = Nodes{Known: true, Ready: all, All: all}
		}
	}
	// The models count the nodes that are not ready too, and those might be the roomiest.
	notReady := summary.nodes.All - summary.nodes.Ready
	for i := range summary.grades {
		dropped := min(notReady, summary.grades[i].nodes)
		summary.grades[i].nodes -= dropped
		notReady -= dropped
	}
	return summary
}

// gradesOf returns the grades that have nodes, the roomiest first.
func gradesOf(cluster *clusterv1alpha1.Cluster) (grades []grade) {
	for _, modeling := range cluster.Status.ResourceSummary.AllocatableModelings {
		for _, model := range cluster.Spec.ResourceModels {
			if model.Grade != modeling.Grade || modeling.Count <= 0 {
				continue
			}
			least := corev1.ResourceList{}
			for _, span := range model.Ranges {
				least[span.Name] = span.Min
			}
			free := fromList(least)
			if _, modelled := least[corev1.ResourceCPU]; !modelled {
				free.CPU = -1
			}
			if _, modelled := least[corev1.ResourceMemory]; !modelled {
				free.Memory = -1
			}
			grades = append(grades, grade{free: free, nodes: int64(modeling.Count)})
		}
	}
	slices.SortFunc(grades, func(a, b grade) int {
		return cmp.Or(cmp.Compare(b.free.CPU, a.free.CPU), cmp.Compare(b.free.Memory, a.free.Memory))
	})
	return grades
}

// Room counts the replicas that the cluster can hold once the promised resources are taken, the running ones included.
//
// The totals are an upper bound, since a replica cannot use the leftovers of two nodes. Below that bound the count is the
// higher of two: as if what is free were spread evenly over the nodes, and by the resource models, which are a lower bound.
func (s *Summary) Room(pod *Pod, running int32, promised Resources) Room {
	// Were the workload's own replicas not given back, placing one more could lower the count.
	own := int64(running)
	cpu := s.free.CPU - promised.CPU + own*(pod.Size.CPU-pod.Uncounted.CPU)
	memory := s.free.Memory - promised.Memory + own*(pod.Size.Memory-pod.Uncounted.Memory)

	byTotals := int64(Unlimited)
	if s.limitPods {
		byTotals = s.free.Pods - promised.Pods + own
	}
	byTotals = within(within(byTotals, cpu, pod.Size.CPU), memory, pod.Size.Memory)
	// An extended resource is usually on a few of the nodes, so only its total says anything.
	for name, each := range pod.Size.Other {
		byTotals = within(byTotals, s.free.Other[name]-promised.Other[name]+own*(each-pod.Uncounted.Other[name]), each)
	}
	// A summary that is behind has not counted all the replicas that it is given back.
	if s.countsPods {
		byTotals = min(byTotals, s.roomIfEmpty(pod.Size))
	}
	if s.nodes.All == 0 {
		return roomOf(byTotals, ByTotals)
	}

	// Without models, all that is free might be on a few nodes. Then only the nodes' size says what cannot fit.
	if len(s.grades) == 0 {
		cpu, memory = s.allocatable.CPU, s.allocatable.Memory
	}
	onEach := within(within(Unlimited, cpu/s.nodes.All, pod.Size.CPU), memory/s.nodes.All, pod.Size.Memory)
	evenly := onEach * s.nodes.Ready
	if evenly >= byTotals {
		return roomOf(byTotals, ByTotals)
	}
	promised.Pods = 0
	switch byModels := own + s.roomByModels(pod.Size) - int64(promised.Displaces(pod.Size)); {
	case byModels >= byTotals:
		return roomOf(byTotals, ByTotals)
	case byModels > evenly && len(s.grades) > 0:
		return roomOf(byModels, ByModels)
	default:
		return roomOf(evenly, ByAverageNode)
	}
}

func (s *Summary) roomIfEmpty(replica Resources) int64 {
	room := within(within(Unlimited, s.allocatable.CPU, replica.CPU), s.allocatable.Memory, replica.Memory)
	if s.limitPods {
		return min(room, s.allocatable.Pods)
	}
	return room
}

// roomByModels counts the further replicas that surely fit, node by node.
func (s *Summary) roomByModels(replica Resources) int64 {
	var room int64
	for i := range s.grades {
		free, perNode := &s.grades[i].free, int64(Unlimited)
		if free.CPU >= 0 {
			perNode = within(perNode, free.CPU, replica.CPU)
		}
		if free.Memory >= 0 {
			perNode = within(perNode, free.Memory, replica.Memory)
		}
		for name, each := range replica.Other {
			if amount, modelled := free.Other[name]; modelled {
				perNode = within(perNode, amount, each)
			}
		}
		room += perNode * s.grades[i].nodes
	}
	return room
}

func within(room, free, each int64) int64 {
	if each <= 0 {
		return room
	}
	return min(room, free/each)
}
