package target

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
)

// duplicate gives the full count to as many clusters as the spread constraints allow. It places copies as if each were one replica.
func (p *Placer) duplicate(set *candidates.Set, groups []framework.GroupLimit) (model.Counts, error) {
	request := p.Request(set, true)
	request.MinAvailable, request.Groups = 1, groups
	request.Candidates = slices.DeleteFunc(request.Candidates, func(c framework.Candidate) bool { return c.Max == 0 })
	if len(request.Candidates) == 0 {
		return nil, errNoClusterFits
	}
	var mustStay int32
	for i := range request.Candidates {
		c := &request.Candidates[i]
		c.Held, c.Min, c.Max, c.Preferred = min(c.Held, 1), min(c.Min, 1), 1, min(c.Preferred, 1)
		mustStay += c.Min
	}
	fewest, most := max(1, mustStay), int32(len(request.Candidates))
	for _, limit := range groups {
		fewest = max(fewest, limit.Min)
	}
	if len(groups) == 0 {
		fewest = most
	}
	if fewest > most {
		return nil, &framework.Refusal{Reason: v1alpha1.ReasonUnsatisfiable, Message: fmt.Sprintf(
			"the spread constraints ask for copies in %d clusters, and only %d can take one: add clusters, or lower minGroups", fewest, most)}
	}

	copies, err := p.mostCopies(request, fewest, most)
	for name := range copies {
		copies[name] = set.Find(name).Max.Replicas
	}
	return copies, err
}

// mostCopies finds by bisection the largest number of copies that has a valid placement.
func (p *Placer) mostCopies(request *framework.Request, fewest, most int32) (model.Counts, error) {
	request.Replicas = fewest
	copies, err := p.Assign(request)
	if err != nil {
		return nil, err
	}
	for fewest < most {
		request.Replicas = (fewest + most + 1) / 2
		if more, err := p.Assign(request); err == nil {
			copies, fewest = more, request.Replicas
		} else {
			most = request.Replicas - 1
		}
	}
	return copies, nil
}
