package target

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

// assignBeyondRoom solves a request for which the room does not suffice, by letting the clusters that can grow exceed theirs.
// It puts as few replicas as it can where there is no room for them. It leaves the request as it was.
func (p *Placer) assignBeyondRoom(request *framework.Request, set *candidates.Set) (model.Counts, error) {
	// With each cluster's room passed off as what it holds, the fewest moves are the fewest replicas beyond room.
	grown := p.grown(request, set, (*candidates.Candidate).CanGrow)
	grown.FewestMoves = true
	for i := range grown.Candidates {
		grown.Candidates[i].Held = min(request.Candidates[i].Max, request.Replicas)
	}
	needed, err := p.Assign(grown)
	if err != nil {
		return nil, err
	}

	// That says how far each cluster must grow. Within those bounds, what really runs has its say again.
	grown.FewestMoves = request.FewestMoves
	for i := range grown.Candidates {
		offer, original := &grown.Candidates[i], &request.Candidates[i]
		offer.Held, offer.Max = original.Held, max(original.Max, needed[offer.Name])
	}
	counts, err := p.Assign(grown)
	if isRefusal(err) {
		// A bounded search can miss the placement that it has just found.
		return needed, nil
	}
	return counts, err
}

// grown returns a copy of a request, in which room does not limit the chosen candidates.
func (p *Placer) grown(request *framework.Request, set *candidates.Set, chosen func(*candidates.Candidate) bool) *framework.Request {
	grown := *request
	grown.Candidates = slices.Clone(request.Candidates)
	adjust(&grown, set, chosen, func(c *candidates.Candidate, offer *framework.Candidate) {
		most := p.seen.Settings.MostPerCluster(request.Replicas)
		// More nodes do not help pods that must each have a zone of their own.
		if c.CanGrow() {
			most = c.MaxIfGrown
		}
		offer.Max, offer.Capacity = max(offer.Max, most), max(offer.Capacity, most)
		if slices.Contains(c.Architectures(), p.seen.Settings.PreferArch) {
			offer.Preferred = offer.Capacity
		}
	})
	return &grown
}

// lacksOnlyRoom reports whether a workload that has no valid placement would have one if every cluster could grow.
func (p *Placer) lacksOnlyRoom(set *candidates.Set) bool {
	most := p.seen.Settings.MostPerCluster(p.seen.Spec.Replicas)
	limited := func(c *candidates.Candidate) bool { return c.IsBoundByRoom() && c.Max.Replicas < most }
	if p.seen.Settings.Duplicated || !set.Any(limited) {
		return false
	}
	_, err := p.Assign(p.grown(p.Request(set, true), set, limited))
	return err == nil
}
