package target

import (
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

// repairWithinBounds is repair under at-most, where no sum of the clusters' room says how many lost replicas have a destination.
// The request is already relaxed. It moves no other replica, so a bound that was broken before the loss does not stop it.
func (p *Placer) repairWithinBounds(request *framework.Request, set *candidates.Set) (model.Counts, error) {
	if p.running.Total()-set.Lost.Total() <= request.Replicas {
		for i := range request.Candidates {
			offer := &request.Candidates[i]
			offer.Min = max(offer.Min, min(offer.Held, offer.Max))
		}
	}
	counts, err := p.Assign(request)
	if isRefusal(err) && set.Any((*candidates.Candidate).CanGrow) {
		counts, err = p.assignBeyondRoom(request, set)
	}
	if !isRefusal(err) {
		return counts, err
	}

	// With each cluster's room passed off as what it holds, the fewest moves leave the fewest lost replicas where they are.
	trial := *request
	trial.Candidates = slices.Clone(request.Candidates)
	for i := range trial.Candidates {
		offer := &trial.Candidates[i]
		offer.Held, offer.Max = min(offer.Max, request.Replicas), offer.Max+set.All[i].Stuck
	}
	staying, err := p.Assign(&trial)
	if err != nil {
		return nil, err
	}
	for i := range request.Candidates {
		if offer := &request.Candidates[i]; staying[offer.Name] > offer.Max {
			offer.Min, offer.Max = staying[offer.Name], staying[offer.Name]
		}
	}
	if counts, err = p.Assign(request); isRefusal(err) {
		// A bounded search can miss the placement that it has just found.
		return staying, nil
	}
	return counts, err
}
