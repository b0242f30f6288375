package explain

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// A search's work is counted in candidates offered to the Assign plugin. Beyond the base, which a small fleet never uses up,
// it may spend a multiple of the fleet's size on requests over the target's clusters, and another on requests over the whole fleet.
const (
	baseBudget     = 4096
	nearbyMultiple = 3
	fullMultiple   = 1
)

// errGaveUp says that a search ran out of budget, so that nothing is known of the cluster.
var errGaveUp = errors.New("the search was cut short")

// search finds, for one cluster after another, the placement nearest to the target that has a replica in it.
type search struct {
	placer *target.Placer
	// request holds the target, on every candidate. chosen are the candidates that have replicas in it.
	request framework.Request
	chosen  []framework.Candidate
	// levels are those that the request names anywhere, and used has the target's domains of each.
	levels []v1alpha1.Level
	used   []map[string]bool
	// namedIn lists, for each candidate, the bounds that name a domain in which it counts. It is nil without bounds.
	namedIn [][]int
	// largest is the highest count in the target.
	largest                  int32
	nearbyBudget, fullBudget int
}

func newSearch(placer *target.Placer, request *framework.Request, counts model.Counts) *search {
	size := len(request.Candidates)
	s := &search{placer: placer, request: *request, nearbyBudget: baseBudget + nearbyMultiple*size, fullBudget: baseBudget + fullMultiple*size}
	s.request.Candidates = slices.Clone(request.Candidates)
	for i := range s.request.Candidates {
		c := &s.request.Candidates[i]
		c.Held, c.Max = counts[c.Name], max(c.Max, counts[c.Name])
		if c.Held > 0 {
			s.chosen, s.largest = append(s.chosen, *c), max(s.largest, c.Held)
		}
	}
	s.levels = slices.Clone(request.Levels)
	for _, group := range request.Groups {
		s.levels = append(s.levels, group.Level)
	}
	s.noteBounds()
	for _, level := range s.levels {
		used := map[string]bool{}
		for _, c := range s.chosen {
			for _, domain := range domainsOf(level, &c) {
				used[domain] = true
			}
		}
		s.used = append(s.used, used)
	}
	return s
}

// domainsOf has "" for a cluster that leaves the level out, or the region that its zones are in.
func domainsOf(level v1alpha1.Level, c *framework.Candidate) []string {
	domains := topology.Domains(level, c.Name, c.Location)
	if len(domains) == 0 || topology.Domain(level, c.Name, c.Location) == "" {
		return append(domains, "")
	}
	return domains
}

// class is equal for the candidates that the rules cannot tell apart, so that one search answers for all of them.
// Domains that the target does not use are alike, unless one of its clusters might be in any.
func (s *search) class(index int) string {
	c := &s.request.Candidates[index]
	var class strings.Builder
	fmt.Fprint(&class, min(c.Max, s.largest), min(c.Preferred, s.largest), c.Weight)
	if writes := s.request.Writes; writes != nil {
		fmt.Fprintf(&class, ";%q%d", latency.Region(c.Location), latency.Choice(writes, c.Name, c.Location))
	}
	if spread := topology.SpreadOf(c.Location); spread != nil {
		fmt.Fprint(&class, ";", *spread)
	}
	if s.namedIn != nil {
		fmt.Fprint(&class, ";", s.namedIn[index])
	}
	for i, level := range s.levels {
		class.WriteString(";")
		for _, domain := range domainsOf(level, c) {
			if domain != "" && !s.used[i][domain] && !s.mightBeIn(i, c) {
				domain = "unused"
			}
			fmt.Fprintf(&class, "%q", domain)
		}
	}
	return class.String()
}

// mightBeIn reports whether a cluster of the target that leaves a level out could share a candidate's domain.
func (s *search) mightBeIn(level int, c *framework.Candidate) bool {
	return s.used[level][""] && slices.ContainsFunc(s.chosen, func(chosen framework.Candidate) bool {
		a, b := topology.Site{Name: c.Name, Location: c.Location}, topology.Site{Name: chosen.Name, Location: chosen.Location}
		return topology.Together(s.levels[level], a, b)
	})
}

// beyondMaxGroups returns a level at which the target uses all the domains that it may, and a candidate is in another; or "".
func (s *search) beyondMaxGroups(index int) v1alpha1.Level {
	for _, group := range s.request.Groups {
		used := s.used[slices.Index(s.levels, group.Level)]
		isUnused := func(domain string) bool { return !used[domain] }
		if group.Max > 0 && len(used) >= int(group.Max) && slices.ContainsFunc(domainsOf(group.Level, &s.request.Candidates[index]), isUnused) {
			return group.Level
		}
	}
	return ""
}

// nearestWith is the best placement that moves as few of the target's replicas as gives a candidate one.
// It tries a single move, then several among the target's clusters, and only then the whole fleet.
func (s *search) nearestWith(index int) (model.Counts, error) {
	newcomer := s.request.Candidates[index]
	newcomer.Min, newcomer.Max = 1, max(1, newcomer.Max)

	oneMove := append(slices.Clone(s.chosen), newcomer)
	for i := range oneMove {
		c := &oneMove[i]
		c.Min, c.Max = max(c.Min, c.Held-1), max(c.Held, 1)
	}
	counts, err := s.assign(oneMove, &s.nearbyBudget)
	if isRefusal(err) {
		counts, err = s.assign(append(slices.Clone(s.chosen), newcomer), &s.nearbyBudget)
	}
	if isRefusal(err) {
		original := s.request.Candidates[index]
		s.request.Candidates[index] = newcomer
		counts, err = s.assign(s.request.Candidates, &s.fullBudget)
		s.request.Candidates[index] = original
	}
	return counts, err
}

func (s *search) assign(offered []framework.Candidate, budget *int) (model.Counts, error) {
	if *budget < len(offered) {
		return nil, errGaveUp
	}
	*budget -= len(offered)
	request := s.request
	request.Candidates = offered
	return s.placer.Assign(&request)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*framework.Refusal](err)
	return refused
}
