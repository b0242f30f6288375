package target

import (
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

func TestWhichReplicasStayForWantOfRoom(t *testing.T) {
	type site struct{ running, most, lost, besideLost int32 }
	var (
		full, evicted = site{running: 2, most: 2}, site{running: 2}
		dead, ailing  = site{running: 1, lost: 1}, site{running: 2, most: 1, lost: 1, besideLost: 8}
	)
	for name, test := range map[string]struct {
		sites     []site
		shortfall int64
		want      []int32
	}{
		"a lost one, where no other can":             {[]site{full, dead}, 1, []int32{2, 1}},
		"a live one that is to move, before it":      {[]site{full, evicted, dead}, 1, []int32{2, 1, 0}},
		"but only if that replaces every lost one":   {[]site{full, evicted, dead}, 3, []int32{2, 0, 1}},
		"an ailing cluster takes another's":          {[]site{full, dead, ailing}, 2, []int32{2, 0, 3}},
		"and keeps its own, if that is the only one": {[]site{full, ailing}, 1, []int32{2, 2}},
		"one without room takes none":                {[]site{dead, {running: 2, most: 1, lost: 1, besideLost: 2}}, 2, []int32{1, 2}},
	} {
		set, request := &candidates.Set{Lost: model.Counts{}}, &framework.Request{}
		for i, s := range test.sites {
			c := candidates.Candidate{Cluster: &clusters.Cluster{Ready: true}, Running: s.running}
			c.Name, c.Max.Replicas, c.Stuck, c.MaxBesideLost = string(rune('a'+i)), s.most, s.lost, s.besideLost
			if s == evicted {
				c.Eviction = &model.Cause{}
			}
			set.All, set.Lost[c.Name] = append(set.All, c), s.lost
			request.Candidates = append(request.Candidates, framework.Candidate{Max: s.most})
		}
		if !keepEvicted(request, set, test.shortfall) {
			keepLost(request, set, test.shortfall)
		}
		var got []int32
		for _, offer := range request.Candidates {
			got = append(got, offer.Max)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the clusters may have %v, want %v", name, got, test.want)
		}
	}
}
