package compose

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
)

// warnOfRoom names the clusters that are given more replicas than fit: those that can grow, and those that get a whole copy.
func (s Stages) warnOfRoom(counts model.Counts) []string {
	var short []string
	for i := range s.Target.Candidates.All {
		c := &s.Target.Candidates.All[i]
		if c.Room.Basis == capacity.Unreported || c.MaxIfGrown == 0 && !s.Seen.Settings.Duplicated {
			continue
		}
		// A ready pod has its room, whatever other workloads' Pending pods make of the totals.
		if fits := max(c.Room.Replicas, s.Outcome.Ready[c.Name]); fits < counts[c.Name] {
			short = append(short, fmt.Sprintf("cluster %s has room for %d of its %d", c.Name, fits, counts[c.Name]))
		}
	}
	if len(short) == 0 {
		return nil
	}
	return []string{"some replicas will be Pending until nodes are added: " + model.ListSome(short, ", ")}
}
