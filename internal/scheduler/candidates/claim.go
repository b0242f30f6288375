package candidates

import (
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
)

// Claim is the room that a decision has counted on. It outlives the Set that it came from.
type Claim struct {
	limits limits
	counts model.Counts
	// gaining has the candidates whose count is above what they run.
	gaining []Candidate
}

// Claim notes that the clusters of the set are to have some counts.
func (s *Set) Claim(counts model.Counts) *Claim {
	claim := &Claim{limits: s.limits, counts: counts}
	for name, count := range counts {
		if c := s.Find(name); c != nil && count > c.Running {
			claim.gaining = append(claim.gaining, *c)
		}
	}
	return claim
}

// Holds reports whether others have left the claim its room, in a later view of the ledger than the one that it was made from.
func (c *Claim) Holds(now capacity.View) bool {
	later, sources := c.limits, *c.limits.Sources
	sources.Ledger, later.Sources = now, &sources
	for i := range c.gaining {
		candidate := &c.gaining[i]
		if later.byRoom(candidate).Capacity < min(c.counts[candidate.Name], c.limits.byRoom(candidate).Capacity) {
			return false
		}
	}
	return true
}
