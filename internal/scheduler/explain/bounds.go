package explain

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/bounds"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// ofChosen accounts for a cluster that has replicas in the target.
func (r *reasons) ofChosen(cluster string) string {
	if atMost := r.seen.Settings.AtMost(); r.full == nil && len(atMost) > 0 {
		sites := r.seen.Fleet.Sites(r.target)
		headroom := bounds.NewHeadroom(atMost, sites)
		r.full = map[string]framework.Bound{}
		for i, site := range sites {
			if room, bound := headroom.At(i); room == 0 {
				r.full[site.Name] = bound
			}
		}
	}
	if bound, isFull := r.full[cluster]; isFull {
		return fmt.Sprintf("chosen, and at-most %s allows no more", bound)
	}
	return "chosen"
}

// sites has a site for each candidate.
func (s *search) sites(counts model.Counts) []topology.Site {
	sites := make([]topology.Site, len(s.request.Candidates))
	for i, c := range s.request.Candidates {
		sites[i] = topology.Site{Name: c.Name, Location: c.Location, Replicas: counts[c.Name]}
	}
	return sites
}

// noteBounds keeps the candidates that a bound tells apart out of one class.
func (s *search) noteBounds() {
	if len(s.request.AtMost)+len(s.request.AtLeast) == 0 {
		return
	}
	var named []framework.Bound
	for _, bound := range s.request.AtMost {
		if bound.Domain != "" {
			named = append(named, bound)
		} else if !slices.Contains(s.levels, bound.Level) {
			s.levels = append(s.levels, bound.Level)
		}
	}
	sites := s.sites(nil)
	s.namedIn = make([][]int, len(sites))
	for n, scope := range slices.Concat(bounds.Upper(named, sites), bounds.Lower(s.request.AtLeast, sites)) {
		for _, i := range scope.Sites {
			s.namedIn[i] = append(s.namedIn[i], n)
		}
	}
}

// boundAgainst names a bound that keeps replicas out of a candidate, where the rest of rule 1 would let one in. Otherwise it returns "".
func (s *search) boundAgainst(index int) (why, fix string) {
	if s.namedIn == nil {
		return "", ""
	}
	atMost, atLeast := s.request.AtMost, s.request.AtLeast
	s.request.AtMost, s.request.AtLeast = nil, nil
	counts, err := s.nearestWith(index)
	s.request.AtMost, s.request.AtLeast = atMost, atLeast
	if err != nil {
		return "", ""
	}
	sites := s.sites(counts)
	for _, scope := range bounds.Upper(atMost, sites) {
		if scope.Load(sites) > int64(scope.Count) {
			return fmt.Sprintf("a replica here would break at-most %s (rule 1)", scope.Bound), "raise that in " + v1alpha1.SettingAtMost
		}
	}
	for _, scope := range bounds.Lower(atLeast, sites) {
		if scope.Load(sites) < int64(scope.Count) {
			return fmt.Sprintf("a replica here would leave too few for at-least %s (rule 1)", scope.Bound),
				"lower that in " + v1alpha1.SettingAtLeast + ", or raise replicas"
		}
	}
	return "", ""
}
