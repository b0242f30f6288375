package target

import (
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// Copies is where a resource without replicas should be.
type Copies struct {
	// Clusters has a count of zero for each cluster. It is nil when Refusal says that none fits.
	Clusters model.Counts
	Refusal  *framework.Refusal
	Term     string

	// The rest is set only where constraints or a kind's nature limit the copies.

	// Surplus says that copies which were already there stay, though the spread constraints allow fewer or others.
	Surplus bool
	// Excluded says why the policy would remove a copy that has started and cannot move, by cluster.
	Excluded map[string]*model.Cause
	// Wake is when a copy in a cluster that is not ready is replaced, or zero.
	Wake time.Time
}

// PlaceCopies places a resource without replicas. hosting is nil unless it runs nothing, and its policy has workloads.
func PlaceCopies(
	seen *observe.Observation, terms candidates.Terms, plugins *pluginset.Call, assigner framework.AssignPlugin, hosting []string,
) (Copies, error) {
	if hosting != nil || len(seen.Settings.Groups) == 0 && !seen.Settings.Nature.RunsOnce() {
		return follow(seen, terms, plugins, hosting)
	}
	return copier{seen: seen, terms: terms, plugins: plugins, placer: &Placer{seen: seen, assigner: assigner}}.place()
}

// follow puts a copy in every cluster that passes the filters, and in those that are hosting its policy's workloads.
func follow(seen *observe.Observation, terms candidates.Terms, plugins *pluginset.Call, hosting []string) (Copies, error) {
	// The first term that can take it, as a workload would choose.
	chosen := max(0, slices.IndexFunc(terms, func(t candidates.Term) bool { return t.AdmitsAny() }))
	term, counts := &terms[chosen], model.Counts{}
	for i, c := range seen.Fleet.All() {
		wanted := term.Refusal(i) == nil
		if _, has := seen.Dispatched[c.Name]; has && !wanted {
			// A cluster that is merely unhealthy keeps it, under whichever term it got it.
			var err error
			if wanted, err = keptUnderAny(terms[:chosen+1], plugins, c); err != nil {
				return Copies{}, err
			}
		}
		if wanted || slices.Contains(hosting, c.Name) {
			counts[c.Name] = 0
		}
	}
	if len(counts) == 0 {
		return Copies{Refusal: withRefused(errNoClusterFits, seen.Fleet, term)}, nil
	}
	return Copies{Clusters: counts, Term: term.Name}, nil
}

func keptUnderAny(terms candidates.Terms, plugins *pluginset.Call, c *clusters.Cluster) (bool, error) {
	for i := range terms {
		if eviction, err := terms[i].Eviction(plugins, c); eviction == nil {
			return err == nil, err
		}
	}
	return false, nil
}

func withRefused(refusal *framework.Refusal, fleet *clusters.Fleet, term *candidates.Term) *framework.Refusal {
	tally := candidates.Tally(fleet, term.Refusal)
	if tally == "" {
		return refusal
	}
	return &framework.Refusal{Reason: refusal.Reason, Message: refusal.Message + ". Refused: " + tally}
}
