package solver

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
)

// weighsWrites reports whether rule 4a applies.
func weighsWrites(request *framework.Request) bool {
	return request.Writes != nil && len(request.Writes.ClientsIn) > 0 && request.Mode != v1alpha1.ModeStateless
}

// writeLevels are those that the tree must tell apart for rule 4a.
func writeLevels(writes *framework.Writes) []v1alpha1.Level {
	levels := []v1alpha1.Level{v1alpha1.LevelRegion}
	for _, domain := range writes.LeaderIn {
		levels = append(levels, domain.Level)
	}
	return levels
}

// nearestFirst returns a copy of the candidates whose scores put nearness to the clients before the plugins' own.
// Rule 4a places only a majority, and the others should be near too: they take over after a loss.
func nearestFirst(request *framework.Request) []framework.Candidate {
	const ownScores, farthest = 1 << 24, time.Minute
	candidates := slices.Clone(request.Candidates)
	for i := range candidates {
		c := &candidates[i]
		away := min(latency.FromClients(request.Writes, latency.Region(c.Location)), farthest)
		c.Score = min(max(c.Score, -ownScores/2), ownScores/2-1) - away.Milliseconds()*ownScores
	}
	return candidates
}

// isNamedToLead reports whether leader-in names a cluster itself, which no other can then stand in for.
func (p *problem) isNamedToLead(c *cluster) bool {
	return weighsWrites(p.request) && slices.Contains(p.request.Writes.LeaderIn, framework.Domain{Level: v1alpha1.LevelCluster, Name: c.Name})
}

func (p *problem) writeCost(loads placement) latency.Cost {
	return latency.CostOf(p.request.Writes, p.sites(loads), p.majority)
}

// justifiesMove reports whether a placement gains enough over the held one. Writes that are only a little faster do not.
func (p *problem) justifiesMove(better, held placement) bool {
	for i, r := range p.gains {
		order := p.compare(better, held, p.gains[i:i+1])
		if order < 0 && r.kind == ruleWrites && !p.writeCost(better).JustifiesMoveFrom(p.writeCost(held)) {
			continue
		}
		if order != 0 {
			return order < 0
		}
		// The held placement may be the faster, as when its round trips were known and an annotation has been lost.
		if r.kind == ruleWrites && p.writeCost(held).Time == latency.Unknown {
			return false
		}
	}
	return false
}
