package latency

import (
	"cmp"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
)

// Leaders groups the sites that should lead, the most wanted group first. Those of one group are equally good.
//
// LeaderIn comes first. With ClientsIn, each group is in one region: the fastest, and then those that are the fastest once it is lost.
// A site is left out if neither setting speaks for it.
func Leaders(w *framework.Writes, sites []topology.Site, majority int32) [][]topology.Site {
	type leader struct {
		topology.Site
		choice           int
		region           string
		time, asFallback time.Duration
	}
	var leaders []leader
	for _, site := range sites {
		l := leader{Site: site, choice: Choice(w, site.Name, site.Location), time: Unknown}
		if len(w.ClientsIn) > 0 {
			l.region = Region(site.Location)
			l.time = ledFrom(w, l.region, sites, majority)
		}
		if !w.AnyLeader && (l.choice < len(w.LeaderIn) || l.time != Unknown) {
			leaders = append(leaders, l)
		}
	}
	if len(leaders) == 0 {
		return nil
	}
	order := func(a, b leader) int {
		return cmp.Or(
			cmp.Compare(a.choice, b.choice), cmp.Compare(a.asFallback, b.asFallback), cmp.Compare(a.time, b.time), cmp.Compare(a.region, b.region))
	}
	home := slices.MinFunc(leaders, order).region
	others := Outside(home, sites)
	for i := range leaders {
		if l := &leaders[i]; l.region != home {
			l.asFallback = ledFrom(w, l.region, others, majority)
		}
	}
	slices.SortStableFunc(leaders, order)
	var groups [][]topology.Site
	for i, l := range leaders {
		if i == 0 || order(leaders[i-1], l) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], l.Site)
	}
	return groups
}

// AfterLoss is the write time without a region, under the first of the Leaders that remains.
func AfterLoss(w *framework.Writes, region string, sites []topology.Site, majority int32) time.Duration {
	left := Outside(region, sites)
	if w.AnyLeader {
		return mean(w, left, majority)
	}
	for _, group := range Leaders(w, sites, majority) {
		if len(Outside(region, group)) > 0 {
			return ledFrom(w, Region(group[0].Location), left, majority)
		}
	}
	return Unknown
}
