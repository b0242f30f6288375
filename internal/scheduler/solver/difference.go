package solver

import (
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Comparison tells a target from other placements by the rules that Assign applies, in its order.
type Comparison struct {
	problem               *problem
	target                placement
	preferredArchitecture string
	// leaves has each cluster's node in the tree.
	leaves map[string]int32
}

// Difference is the first rule that tells the target from a placement with a replica in one more cluster.
type Difference struct {
	// Better says that the rule prefers the other placement. Why and Fix are then empty.
	Better bool
	// Why says what the rule has against a replica in that cluster, and Fix how to change that, if anything should.
	Why, Fix string
}

// Compare prepares a comparison. Every cluster of the target, and of the other placements, must be a candidate with a positive Max.
func Compare(request *framework.Request, target model.Counts, preferredArchitecture string) *Comparison {
	p := newProblem(request, usableClusters(request), clusterLimit(request))
	c := &Comparison{problem: p, leaves: make(map[string]int32, len(p.clusters)), preferredArchitecture: preferredArchitecture}
	for i := range p.clusters {
		c.leaves[p.clusters[i].Name] = p.firstLeaf() + int32(i)
	}
	c.target = c.placementOf(target)
	return c
}

func (c *Comparison) placementOf(counts model.Counts) placement {
	loads := make(placement, len(c.problem.parent))
	for name, count := range counts {
		if leaf, usable := c.leaves[name]; usable {
			c.problem.addTo(loads, leaf, count)
		}
	}
	return loads
}

// With returns the first difference between the target and another placement.
func (c *Comparison) With(counts model.Counts) Difference {
	other := c.placementOf(counts)
	for _, r := range c.problem.rules {
		// These only share out what is equally safe, so neither placement is called the better.
		if r.kind >= ruleEven {
			return c.describe(r, other)
		}
		switch order := c.problem.compare(other, c.target, []rule{r}); {
		case order < 0 && r.kind == ruleWrites && !c.problem.justifiesMove(other, c.target):
			return c.describeWrites(other)
		case order < 0:
			return Difference{Better: true}
		case order > 0, r.kind == ruleOdd && c.usesSpare(r.layer, other):
			return c.describe(r, other)
		}
	}
	return c.describe(rule{kind: ruleRank}, other)
}

// usesSpare reports whether a placement uses a domain that may be as good as the
// target's, and is left out only because it would make their number even.
func (c *Comparison) usesSpare(l *layer, other placement) bool {
	used := countUsed(c.target[l.from:l.to])
	if used%2 == 0 || used >= int64(c.problem.replicas) {
		return false
	}
	for v := l.from; v < l.to; v++ {
		if other[v] > 0 && c.target[v] == 0 {
			return true
		}
	}
	return false
}

// describe has the words of every rule.
func (c *Comparison) describe(r rule, other placement) Difference {
	switch r.kind {
	case ruleSurvive:
		// By how many of survivalCaps the target exceeds. The other placement exceeds at least the next one.
		outcomes := [...]string{"would not be survived", "would cost the majority", "would take every replica"}
		outcome := outcomes[c.problem.measure(c.target, r)]
		return Difference{Why: fmt.Sprintf("with a replica here, the loss of a %s %s (rule 2)", r.layer.level, outcome)}
	case rulePreferred:
		return Difference{
			Why: fmt.Sprintf("fewer replicas would run on %s (rule 3)", c.preferredArchitecture),
			Fix: "remove " + v1alpha1.SettingPreferArch,
		}
	case ruleWeights:
		return Difference{Why: "a replica here would be further from the static weights (rule 4)", Fix: "raise its weight"}
	case ruleWrites:
		return c.describeWrites(other)
	case ruleLargestLoad:
		domain, load := topology.Heaviest(r.layer.level, c.problem.sites(other))
		return Difference{Why: fmt.Sprintf("%s %s would hold %d replicas, and now none holds so many (rule 5)", r.layer.level, domain, load)}
	case ruleAdded:
		return Difference{Why: "the replicas already run elsewhere, and a move would gain nothing (rule 6)"}
	case ruleOdd:
		why := fmt.Sprintf("it is a spare for moves and failover, since the members keep to an odd number of %ss (rule 7)", r.layer.level)
		// The widest spread that is as fast may take a nearer spare.
		if weighsWrites(c.problem.request) {
			return Difference{Why: why}
		}
		return Difference{Why: why, Fix: "set " + v1alpha1.SettingSpread + " to Widest"}
	case ruleByRoom:
		return Difference{Why: "it has too small a share of the room (rule 8)", Fix: "add nodes"}
	case ruleFewest:
		return Difference{Why: "the policy asks for the fewest clusters (rule 8)", Fix: "replace Aggregated"}
	default:
		if weighsWrites(c.problem.request) {
			return Difference{Why: "it is no better than those chosen; evenness, nearness to the clients, scores and room decide (rules 8 and 9)"}
		}
		return Difference{Why: "it is no better than those chosen; evenness, scores, room and a hash of the names decide (rules 8 and 9)"}
	}
}

func (c *Comparison) describeWrites(other placement) Difference {
	now, then := c.problem.writeCost(c.target), c.problem.writeCost(other)
	if then.Choice > now.Choice {
		wanted := c.problem.request.Writes.LeaderIn[now.Choice]
		return Difference{Why: fmt.Sprintf("no member would be left to lead in %s %s (rule 4a)", wanted.Level, wanted.Name)}
	}
	if then.Time == latency.Unknown {
		return Difference{
			Why: "with a replica here, a write would depend on a round trip that is unknown (rule 4a)",
			Fix: "give it in " + v1alpha1.AnnotationRoundTrips,
		}
	}
	why := fmt.Sprintf("with a replica here, a write would take %s instead of %s", latency.Format(then.Time), latency.Format(now.Time))
	if then.Time < now.Time {
		why += ", too little gain for a move"
	}
	return Difference{Why: why + " (rule 4a)"}
}

func (p *problem) sites(loads placement) []topology.Site {
	var sites []topology.Site
	for leaf, count := range p.leaves(loads) {
		if c := &p.clusters[leaf]; count > 0 {
			sites = append(sites, topology.Site{Name: c.Name, Location: c.Location, Replicas: count})
		}
	}
	return sites
}
