package solver

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// This file words the refusals for at-most and at-least.

func sitesOf(request *framework.Request, count func(*framework.Candidate) int32) []topology.Site {
	sites := make([]topology.Site, len(request.Candidates))
	for i := range request.Candidates {
		c := &request.Candidates[i]
		sites[i] = topology.Site{Name: c.Name, Location: c.Location, Replicas: count(c)}
	}
	return sites
}

// checkBounds refuses an at-least that counting alone shows to be out of reach, or that would take too long a search.
func checkBounds(request *framework.Request) *framework.Refusal {
	if len(request.AtLeast) == 0 {
		return nil
	}
	rooms := sitesOf(request, func(c *framework.Candidate) int32 { return c.Max })
	scopes := bounds.Lower(request.AtLeast, rooms)
	for _, scope := range scopes {
		if room := scope.Load(rooms); room < int64(scope.Count) {
			found, _ := whereCandidatesAre(request, scope.Level)
			return refuse(v1alpha1.ReasonUnsatisfiable,
				"at-least: %s takes room for %s in %s %s, and the clusters that lie wholly in it can hold %d; %s; %s, or change the setting",
				scope.Bound, replicas(scope.Count), noun(scope.Level, 1), scope.Domain, room, found,
				fixFor(request, scope.Level, "check the name, add room there"))
		}
	}
	searched := 0
	for _, level := range levelsOf(request.AtLeast) {
		apart := disjointScopes(scopes, level, len(rooms))
		if asked := sumOfCounts(apart); asked > int64(request.Replicas) {
			return refuse(v1alpha1.ReasonUnsatisfiable,
				"at-least: %s takes %d replicas, and the workload has %d: raise replicas, lower the setting, or select fewer %s",
				listBounds(apart), asked, request.Replicas, noun(level, 2))
		}
		if level != v1alpha1.LevelCluster && !nestsInTree(request, level) {
			searched += len(apart)
		}
	}
	if searched > model.MaxBounds {
		return refuse(v1alpha1.ReasonLimitExceeded,
			"at-least bounds %d domains that cut across the other levels, and the limit is %d: name fewer, or select fewer clusters",
			searched, model.MaxBounds)
	}
	return nil
}

// nestsInTree reports whether the domains of a level are sure to be nodes. A wider level can split them.
func nestsInTree(request *framework.Request, level v1alpha1.Level) bool {
	i := slices.Index(request.Levels, level)
	return i == 0 || i == 1 && level == v1alpha1.LevelZone
}

func levelsOf(all []framework.Bound) (levels []v1alpha1.Level) {
	for _, bound := range all {
		if !slices.Contains(levels, bound.Level) {
			levels = append(levels, bound.Level)
		}
	}
	return levels
}

// disjointScopes returns a level's bounds, less those that share a cluster with an earlier one, as zone=z1 does with zone=east/z1.
func disjointScopes(scopes []bounds.Scope, level v1alpha1.Level, sites int) (apart []framework.Bound) {
	taken := make([]bool, sites)
	for _, scope := range scopes {
		if scope.Level != level || slices.ContainsFunc(scope.Sites, func(i int) bool { return taken[i] }) {
			continue
		}
		for _, i := range scope.Sites {
			taken[i] = true
		}
		apart = append(apart, scope.Bound)
	}
	return apart
}

func sumOfCounts(all []framework.Bound) (sum int64) {
	for _, bound := range all {
		sum += int64(bound.Count)
	}
	return sum
}

func listBounds(all []framework.Bound) string {
	entries := make([]string, len(all))
	for i, bound := range all {
		entries[i] = bound.String()
	}
	return someOf(entries)
}

// tryBounds refuses an at-most or an at-least that leaves no placement by itself, and otherwise names them. bare has no settings.
func tryBounds(
	request *framework.Request, bare framework.Request, possible func(framework.Request) bool,
) (settings []string, refusal *framework.Refusal) {
	if len(request.AtMost) > 0 {
		alone := bare
		if alone.AtMost = request.AtMost; !possible(alone) {
			// The shortest list that leaves no placement ends in the bound to blame, unless it takes the earlier ones too.
			needed := leastFrom(1, int32(len(request.AtMost)), func(few int32) bool {
				alone.AtMost = request.AtMost[:few]
				return !possible(alone)
			})
			if alone.AtMost = request.AtMost[needed-1 : needed]; needed > 1 && possible(alone) {
				alone.AtMost = request.AtMost[:needed]
			}
			return nil, beyondAtMost(&alone)
		}
		settings = append(settings, "at-most: "+listBounds(request.AtMost))
	}
	if len(request.AtLeast) > 0 {
		alone := bare
		if alone.AtLeast = request.AtLeast; !possible(alone) {
			return nil, refuse(v1alpha1.ReasonUnsatisfiable,
				"no placement of %s was found that meets all of at-least: %s; raise replicas, or lower the setting",
				replicas(request.Replicas), listBounds(request.AtLeast))
		}
		settings = append(settings, "at-least: "+listBounds(request.AtLeast))
	}
	return settings, nil
}

func beyondAtMost(request *framework.Request) *framework.Refusal {
	fixed := sitesOf(request, func(c *framework.Candidate) int32 { return c.Min })
	var broken framework.Bound
	var most int64
	for _, scope := range bounds.Upper(request.AtMost, fixed) {
		if load := scope.Load(fixed); load > int64(scope.Count) && load > most && !request.ToleratesExcess {
			broken, most = scope.Bound, load
		}
	}
	if most > 0 {
		return refuse(v1alpha1.ReasonUnsatisfiable,
			"at-most: %s is exceeded by clusters whose count cannot fall, which hold %d: bring them back or lift their suspension, "+
				"or raise the bound", broken, most)
	}
	tooLittle := fmt.Sprintf("at-most: %s leaves too little room for %s", listBounds(request.AtMost), replicas(request.Replicas))
	const fix = "add room or clusters elsewhere"
	levels := slices.DeleteFunc(levelsOf(request.AtMost), func(level v1alpha1.Level) bool { return level == v1alpha1.LevelCluster })
	if len(levels) == 0 {
		return refuse(v1alpha1.ReasonUnsatisfiable, "%s in the clusters that the policy allows: %s, or raise the bound", tooLittle, fix)
	}
	level := levels[len(levels)-1]
	found, _ := whereCandidatesAre(request, level)
	return refuse(v1alpha1.ReasonUnsatisfiable, "%s, and %s (a cluster counts against every %s that it might be in); %s, or raise the bound",
		tooLittle, found, noun(level, 1), fixFor(request, level, fix))
}
