package solver

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

type ruleKind int

const (
	ruleSurvive     ruleKind = iota // 2
	rulePreferred                   // 3
	ruleWeights                     // 4
	ruleWrites                      // 4a
	ruleLargestLoad                 // 5
	ruleAdded                       // 6
	ruleOdd                         // 7
	ruleEven                        // 8
	ruleByRoom                      // 8, with dynamicWeight
	ruleFewest                      // 8, with Aggregated
	ruleRank                        // 9
)

// rule is one of rules 2 to 9, at one level if it goes level by level.
type rule struct {
	kind  ruleKind
	layer *layer
}

// orderRules lists the rules that apply, from the strongest, and those of them that justify a move.
func (p *problem) orderRules() (rules, gains []rule) {
	request := p.request
	stateless := request.Mode == v1alpha1.ModeStateless
	weighted := slices.ContainsFunc(p.clusters, func(c cluster) bool { return c.Weight > 0 })
	rules = make([]rule, 0, 3*len(p.levels)+6)
	once := func(kind ruleKind, applies bool) {
		if applies {
			rules = append(rules, rule{kind: kind})
		}
	}
	byLevel := func(kind ruleKind, applies bool) {
		for _, level := range p.levels {
			if applies {
				rules = append(rules, rule{kind, level})
			}
		}
	}

	once(ruleAdded, request.FewestMoves)
	once(ruleWeights, weighted && stateless)
	byLevel(ruleSurvive, !stateless || request.Division != framework.DivideAmongFewest)
	once(rulePreferred, true)
	once(ruleWeights, weighted && !stateless)
	once(ruleWrites, weighsWrites(request))
	byLevel(ruleLargestLoad, !stateless || request.Division == framework.DivideEvenly)
	gains = rules
	once(ruleAdded, !request.FewestMoves)
	widest := slices.IndexFunc(p.levels, func(l *layer) bool { return l.size() > 1 })
	if request.OddSpread && !stateless && widest >= 0 {
		rules = append(rules, rule{ruleOdd, p.levels[widest]})
	}
	byLevel(ruleEven, request.Division == framework.DivideEvenly)
	once(ruleByRoom, request.Division == framework.DivideByRoom)
	once(ruleFewest, request.Division == framework.DivideAmongFewest)
	once(ruleRank, true)
	return rules, gains
}

// survivalCaps are the largest loads that survive a loss, keep a majority, and keep one replica.
func (p *problem) survivalCaps() [3]int32 {
	return [3]int32{p.spare, p.replicas - p.majority, p.replicas - 1}
}
