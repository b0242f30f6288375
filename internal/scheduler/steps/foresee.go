package steps

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// ForeseenAddresses returns the addresses that a StatefulSet's first count members in a cluster would get.
// A cluster that is no host yet is one of so many spares, and may take its block after all the others.
func (s *State) ForeseenAddresses(naming Naming, cluster, clusterID string, spares int, count int32) (addresses []string) {
	var starts []int32
	if i := slices.IndexFunc(s.Hosts, func(h Host) bool { return h.Name == cluster }); i >= 0 {
		starts, clusterID = []int32{s.Hosts[i].OrdinalStart}, s.Hosts[i].ClusterID
	} else {
		for _, block := range s.nextBlocks(spares) {
			starts = append(starts, naming.FirstOrdinal+block*model.MaxPerCluster)
		}
	}
	for _, start := range starts {
		for ordinal := start; ordinal < start+min(count, model.MaxPerCluster); ordinal++ {
			member := v1alpha1.Member{ID: ordinal + 1, Name: fmt.Sprintf("%s-%d", naming.Workload, ordinal)}
			addresses = append(addresses, naming.address(&member, &host{clusterID: clusterID}))
		}
	}
	return addresses
}

// nextBlocks are in the order in which addHost hands them out.
func (s *State) nextBlocks(count int) []int32 {
	blocks := slices.DeleteFunc(append(unspentBlocks(s.Spent), s.Spent...), func(block int32) bool {
		return slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Block == block })
	})
	return blocks[:min(count, len(blocks))]
}
