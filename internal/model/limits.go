package model

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// The limits of Quorum mode follow from ZooKeeper's ids, 1 to 254: 25 blocks of
// ten ordinals, one of which is kept for the cluster that a move brings in.
const (
	MaxMembers    = 100
	MaxPerCluster = 10
	MaxClusters   = 24
	OrdinalBlocks = MaxClusters + 1
)

const (
	// MaxStatelessReplicas is the largest count in Stateless mode.
	MaxStatelessReplicas = 100_000
	// MaxStatefulSetName leaves room in a label for the revision hash that Kubernetes appends.
	MaxStatefulSetName = 52
	// MaxBounds is the most entries in at-most or at-least, and the most domains under at-least that the solver has to search for.
	MaxBounds = 100
)

// The limits of the lists of peers that a policy adds to the ConfigMap.
const (
	// MaxPeerLists and MaxPeerText, the bytes of a template or a separator, leave room in the document that stores them.
	MaxPeerLists = 8
	MaxPeerText  = 1024
	// MaxPeerListBytes is for all lists together. Linux starts no program with a variable or an argument of 128 KiB.
	MaxPeerListBytes = 120 << 10
)

// DescribeForce words what puts removals before their replacements, from the steps' ForcedBy.
func DescribeForce(forcedBy ...string) string {
	if slices.Contains(forcedBy, v1alpha1.ForcedByMaxVoters) {
		return "the system's limit on voters"
	}
	return "at-most " + ListSome(forcedBy, " and ")
}
