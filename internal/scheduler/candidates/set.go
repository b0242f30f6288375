package candidates

import (
	"fmt"
	"slices"
	"sort"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// Set is the candidates under one affinity term.
type Set struct {
	Term *Term
	// All is sorted by name. The caller must not change it.
	All []Candidate
	// Lost counts the replicas that are to be replaced, those of deleted clusters included.
	Lost model.Counts
	// AtLeast has a bound for each domain that at-least names, or covers under the term.
	AtLeast []framework.Bound
	// Wake is when the next failover-after ends, or zero.
	Wake time.Time

	fleet *clusters.Fleet
	// limits gave the candidates their bounds.
	limits limits
}

// Find returns nil for a cluster that is no candidate.
func (s *Set) Find(name string) *Candidate {
	if i, found := scored(s.All).Index(name); found {
		return &s.All[i]
	}
	return nil
}

// Any reports whether some candidate passes a test.
func (s *Set) Any(test func(*Candidate) bool) bool {
	for i := range s.All {
		if test(&s.All[i]) {
			return true
		}
	}
	return false
}

// Refusal says why the cluster at an index of the fleet may gain no replica, or returns nil.
func (s *Set) Refusal(index int) *model.Cause {
	if candidate := s.Find(s.fleet.All()[index].Name); candidate != nil {
		return candidate.Refusal()
	}
	return s.Term.Refusal(index)
}

// Obstacle is Refusal for a workload that has no valid placement. If that is for lack of room, too little is an obstacle as well.
// So are too few zones, which no growth may mend.
func (s *Set) Obstacle(index int, replicas int32, lacksRoom bool) *model.Cause {
	refusal, c := s.Refusal(index), s.Find(s.fleet.All()[index].Name)
	if refusal == nil && (lacksRoom || c.Room.Basis == capacity.ByZones) && c.Capacity < replicas && !c.CanGrow() {
		return c.lackOfRoom(fmt.Sprintf("it has room for %d of %d", c.Capacity, replicas))
	}
	return refusal
}

// Judging returns the set whose word on the cluster at an index of the fleet counts: the one in use, or else the first
// whose term selects the cluster. Otherwise a fallback term's cluster would be said to be left out of the policy.
func Judging(index int, inUse *Set, all []*Set) *Set {
	cluster := inUse.fleet.All()[index]
	selects := func(s *Set) bool {
		return s.Term.affinity == nil || util.ClusterMatches(cluster.Object, *s.Term.affinity)
	}
	if selects(inUse) {
		return inUse
	}
	if i := slices.IndexFunc(all, selects); i >= 0 {
		return all[i]
	}
	return inUse
}

// scored is candidates as a pluginset.Scored.
type scored []Candidate

func (s scored) Len() int                              { return len(s) }
func (s scored) Object(i int) *clusterv1alpha1.Cluster { return s[i].Object }
func (s scored) AddScore(i int, score int64)           { s[i].Score += score }

func (s scored) Index(name string) (int, bool) {
	i := sort.Search(len(s), func(i int) bool { return s[i].Name >= name })
	return i, i < len(s) && s[i].Name == name
}
