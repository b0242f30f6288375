package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/solver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/target"
)

// reasons accounts for each cluster's share of a target.
type reasons struct {
	seen   *observe.Observation
	set    *candidates.Set
	placer *target.Placer
	// target is nil when no placement is valid.
	running, target model.Counts
	lacksOnlyRoom   bool
	// The rest is made when the first cluster needs it. byClass has what was said of each class of clusters.
	search     *search
	comparison *solver.Comparison
	byClass    map[string]reason
	// full has the bound of at-most that stops each of the target's clusters from having more, if one does.
	full map[string]framework.Bound
}

type reason struct{ why, fix string }

// of says why the cluster at an index of the fleet has its share. set is that of the term which judges it.
func (r *reasons) of(index int, set *candidates.Set) (why, fix string) {
	name, replicas := r.seen.Fleet.All()[index].Name, r.seen.Spec.Replicas
	c, refusal, share := set.Find(name), set.Obstacle(index, replicas, r.lacksOnlyRoom), r.target[name]
	switch {
	case share > 0 && refusal != nil:
		return "it can take no more: " + cmp.Or(refusal.Plain, refusal.Text), refusal.Fix
	case share > r.running[name] && c.Room.Basis != capacity.Unreported && share > c.Room.Replicas:
		return "chosen, though not all of its replicas fit yet", ""
	case share > 0:
		return r.ofChosen(name), ""
	case refusal != nil:
		return cmp.Or(refusal.Plain, refusal.Text), refusal.Fix
	case r.target == nil:
		return "it could take replicas, but no placement of them all is valid", ""
	case replicas == 0:
		return "the workload has no replicas", ""
	case set != r.set:
		return fmt.Sprintf("the term %s selects it, and the term %s is in use", set.Term.Name, r.set.Term.Name),
			"add it to that term, or reorder clusterAffinities"
	case r.seen.Settings.Duplicated:
		return "the policy's spreadConstraints allow no more clusters", "raise maxGroups"
	case c.Max.Replicas == 0:
		return "it has no room yet; it can grow, but room elsewhere is used first", "add nodes"
	default:
		return r.byRules(name)
	}
}

// byRules searches once for each class of clusters, since a search for every cluster would cost as many plans.
func (r *reasons) byRules(cluster string) (why, fix string) {
	if r.search == nil {
		r.comparison, r.byClass = r.compare(), map[string]reason{}
		r.search = newSearch(r.placer, r.placer.Request(r.set, true), r.target)
	}
	index, _ := slices.BinarySearchFunc(r.search.request.Candidates, cluster, func(c framework.Candidate, name string) int {
		return cmp.Compare(c.Name, name)
	})
	class := r.search.class(index)
	said, known := r.byClass[class]
	if !known {
		said.why, said.fix = r.firstRuleAgainst(index)
		r.byClass[class] = said
	}
	return said.why, said.fix
}

// firstRuleAgainst names the first placement rule that tells the target from the nearest placement with a replica in a candidate.
func (r *reasons) firstRuleAgainst(candidate int) (why, fix string) {
	other, err := r.search.nearestWith(candidate)
	if errors.Is(err, errGaveUp) {
		if level := r.search.beyondMaxGroups(candidate); level != "" {
			return fmt.Sprintf("the spread constraint on %s allows no more than those chosen (rule 1)", level), "raise maxGroups"
		}
		return "it could take replicas; the fleet is too large to search for every cluster's rule", "select fewer clusters to see the rule"
	}
	if err != nil {
		if why, fix := r.search.boundAgainst(candidate); why != "" {
			return why, fix
		}
		return "no valid placement has a replica in it",
			fmt.Sprintf("relax %s, %s or the policy's spreadConstraints", v1alpha1.SettingSurvive, v1alpha1.SettingMajorityIn)
	}
	switch difference := r.comparison.With(other); {
	case !difference.Better:
		return difference.Why, difference.Fix
	case r.target.Equal(r.running):
		return "a replica here would be better, and what runs is not moved unasked",
			"set " + v1alpha1.SettingRebalanceAfter + ", or create a WorkloadRebalancer"
	default:
		return "a replica here would be better, but only what must move does so at once",
			"after this change, " + v1alpha1.SettingRebalanceAfter + " decides"
	}
}

func (r *reasons) compare() *solver.Comparison {
	request := r.placer.Request(r.set, false)
	// The comparison outlives the placer's next request.
	request.Candidates = slices.Clone(request.Candidates)
	for i := range request.Candidates {
		c := &request.Candidates[i]
		c.Max = max(c.Max, r.target[c.Name])
	}
	// A published target can name a cluster that has since been refused or deleted.
	for _, site := range r.seen.Fleet.Sites(r.target) {
		if r.set.Find(site.Name) == nil {
			request.Candidates = append(request.Candidates, framework.Candidate{Name: site.Name, Location: site.Location, Max: site.Replicas})
		}
	}
	return solver.Compare(request, r.target, r.seen.Settings.PreferArch)
}
