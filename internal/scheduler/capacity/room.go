package capacity

import (
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

// Pod is what one replica asks of a cluster.
type Pod struct {
	Size Resources
	// Uncounted is the part of Size that Karmada leaves out of a cluster's summary, such as a native sidecar's requests.
	Uncounted Resources
	// OnePerNode says that no two replicas can share a node.
	OnePerNode bool
}

// Add adds requests that Karmada does not count.
func (p *Pod) Add(uncounted corev1.ResourceList) {
	p.Uncounted = fromList(uncounted)
	p.Size = p.Size.plus(p.Uncounted, 1)
}

// Room is how many of a workload's replicas a cluster can hold. Fewer may fit than it has been given.
type Room struct {
	Replicas int32
	Basis    Basis
}

func roomOf(replicas int64, basis Basis) Room {
	return Room{Replicas: int32(max(0, min(replicas, Unlimited))), Basis: basis}
}

// Basis is what decided a count of room.
type Basis uint8

// The bases.
const (
	// Unreported is for a cluster that says nothing of its room, and for one whose room never mattered.
	Unreported Basis = iota
	ByEstimator
	ByTotals
	ByAverageNode
	ByModels
	ByOnePerNode
	ByNoReadyNode
	ByZones
)

func (b Basis) String() string {
	return [...]string{
		ByTotals: "totals", ByAverageNode: "the average node", ByModels: "resource models", ByZones: "its zones",
		ByOnePerNode: "one pod per node", ByNoReadyNode: "no ready node",
	}[b]
}

// Nodes counts a cluster's nodes. The zero value is for a cluster that reports no count.
type Nodes struct {
	Known      bool
	Ready, All int64
}

// NodesOf reads a Cluster's nodeSummary.
func NodesOf(cluster *clusterv1alpha1.Cluster) Nodes {
	reported := cluster.Status.NodeSummary
	if reported == nil {
		return Nodes{}
	}
	ready := int64(max(0, reported.ReadyNum))
	return Nodes{Known: true, Ready: ready, All: max(ready, int64(reported.TotalNum))}
}

// Limit lowers a count of room to what the ready nodes allow.
func (n Nodes) Limit(room Room, pod *Pod) Room {
	switch {
	case !n.Known:
		return room
	case n.Ready == 0:
		return Room{Basis: ByNoReadyNode}
	case pod.OnePerNode && n.Ready <= int64(room.Replicas):
		return roomOf(n.Ready, ByOnePerNode)
	default:
		return room
	}
}
