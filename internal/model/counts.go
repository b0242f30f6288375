// Package model has the plain values that the scheduler, the agent and the command line share.
package model

import (
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Counts is replicas by cluster.
type Counts map[string]int32

// Total is the sum of the counts.
func (c Counts) Total() int32 {
	var total int32
	for _, count := range c {
		total += count
	}
	return total
}

// Names returns the clusters, sorted.
func (c Counts) Names() []string {
	if len(c) == 0 {
		return nil
	}
	names := make([]string, 0, len(c))
	for name := range c {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Equal treats a cluster with no replicas as absent.
func (c Counts) Equal(other Counts) bool {
	for name, count := range c {
		if other[name] != count {
			return false
		}
	}
	return c.Total() == other.Total()
}

// Shares lists the clusters that have replicas, by name.
func (c Counts) Shares() []v1alpha1.Share {
	shares := make([]v1alpha1.Share, 0, len(c))
	for _, name := range c.Names() {
		if c[name] > 0 {
			shares = append(shares, v1alpha1.Share{Name: name, Replicas: c[name]})
		}
	}
	return shares
}

// Clone returns a copy that is never nil.
func (c Counts) Clone() Counts {
	clone := make(Counts, len(c))
	maps.Copy(clone, c)
	return clone
}
