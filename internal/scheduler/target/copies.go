package target

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/candidates"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
)

// copier places a resource without replicas under the spread constraints, as if each copy were one replica.
// What runs once gets the fewest copies that they allow, and anything else the most.
type copier struct {
	seen    *observe.Observation
	terms   candidates.Terms
	plugins *pluginset.Call
	placer  *Placer
}

func (c copier) place() (Copies, error) {
	name := c.seen.Binding.Status.SchedulerObservedAffinityName
	// The document is written with spec.clusters, and the status only afterwards.
	if stored := c.seen.Stored; stored != nil {
		name = cmp.Or(stored.Memory.Term, name)
	}
	current := max(0, slices.IndexFunc(c.terms, func(t candidates.Term) bool { return t.Name == name }))
	if c.seen.JobHasStarted() {
		return c.stay(&c.terms[current])
	}
	order := make([]*candidates.Term, 0, len(c.terms)+1)
	// In a move it could run twice, so what runs once does not go back to an earlier term unasked.
	if c.seen.Settings.Nature.RunsOnce() && len(c.seen.Dispatched) > 0 && !c.rebalanceRequested() {
		order = append(order, &c.terms[current])
	}
	for i := range c.terms {
		order = append(order, &c.terms[i])
	}
	// In a cluster without a ready node the only copy would not run, and a run would never leave it.
	if c.seen.Settings.Nature.RunsOnce() && !c.seen.Settings.Duplicated && slices.ContainsFunc(c.seen.Fleet.All(), lacksNodes) {
		copies, err := c.underFirst(order, lacksNodes)
		if err != nil || copies.Refusal == nil {
			return copies, err
		}
	}
	return c.underFirst(order, func(*clusters.Cluster) bool { return false })
}

func lacksNodes(c *clusters.Cluster) bool {
	return c.Nodes.Known && c.Nodes.Ready == 0 && !c.Autoscaled
}

// underFirst places the copies under the first term that can take them. A cluster that is avoided gets no new copy.
func (c copier) underFirst(order []*candidates.Term, avoided func(*clusters.Cluster) bool) (Copies, error) {
	var first *framework.Refusal
	for _, term := range order {
		copies, err := c.under(term, avoided)
		refusal, refused := errors.AsType[*framework.Refusal](err)
		if !refused {
			return copies, err
		}
		first = cmp.Or(first, withRefused(refusal, c.seen.Fleet, term))
	}
	return Copies{Refusal: first}, nil
}

// stay leaves a run where it has started.
func (c copier) stay(term *candidates.Term) (Copies, error) {
	copies := Copies{Clusters: c.seen.Dispatched, Term: term.Name, Excluded: map[string]*model.Cause{}}
	for name := range copies.Clusters {
		cluster := c.seen.Fleet.Get(name)
		if cluster == nil {
			continue
		}
		eviction, err := term.Eviction(c.plugins, cluster)
		if err != nil {
			return Copies{}, err
		}
		if eviction != nil {
			copies.Excluded[name] = eviction
		}
	}
	return copies, nil
}

func (c copier) under(term *candidates.Term, avoided func(*clusters.Cluster) bool) (Copies, error) {
	s, copies := c.seen.Settings, Copies{Term: term.Name}
	request := &framework.Request{
		Key: c.seen.Key, Mode: v1alpha1.ModeStateless, MinAvailable: 1, Levels: s.Levels, Groups: s.Groups, FewestMoves: true,
	}
	kept, mayRemove := model.Counts{}, len(c.seen.Dispatched) > 0 && c.asksAnew()
	for i, cluster := range c.seen.Fleet.All() {
		offer := framework.Candidate{Name: cluster.Name, Location: &cluster.Location, Max: 1, Capacity: 1}
		_, keeps := c.seen.Dispatched[cluster.Name]
		frozen := keeps && c.seen.IsSuspended(cluster.Name)
		if keeps && !frozen && term.Refusal(i) != nil {
			eviction, err := term.Eviction(c.plugins, cluster)
			if err != nil {
				return Copies{}, err
			}
			keeps = eviction == nil
			if keeps && !cluster.Ready {
				lost, due := c.seen.Clock.Wait(cluster.ReadyChanged, s.FailoverAfter)
				keeps, copies.Wake = !lost, deadline.Earliest(copies.Wake, due)
			}
		}
		if keeps {
			offer.Held, kept[cluster.Name] = 1, 0
		}
		if keeps && (frozen || !mayRemove) {
			offer.Min = 1
		}
		if keeps || term.Refusal(i) == nil && !avoided(cluster) {
			request.Candidates = append(request.Candidates, offer)
		}
	}

	var err error
	if copies.Clusters, err = c.assign(request); err == nil || isFault(err) || len(kept) == 0 {
		return copies, err
	}
	for i := range request.Candidates {
		request.Candidates[i].Min = 0
	}
	// If only the copies that must stay are in the way, they are the placement.
	if _, err = c.assign(request); err != nil {
		return Copies{}, err
	}
	copies.Clusters, copies.Surplus = kept, true
	return copies, nil
}

func (c copier) assign(request *framework.Request) (model.Counts, error) {
	var fewest int32
	for _, offer := range request.Candidates {
		fewest += offer.Min
	}
	fewest = max(1, fewest)
	for _, limit := range request.Groups {
		fewest = max(fewest, limit.Min)
	}
	most := int32(len(request.Candidates))
	switch s := c.seen.Settings; {
	case most == 0:
		return nil, errNoClusterFits
	case fewest > most:
		return nil, &framework.Refusal{Reason: v1alpha1.ReasonUnsatisfiable, Message: fmt.Sprintf(
			"the spread constraints ask for copies in %d clusters, and only %d can take one: add clusters, or lower minGroups", fewest, most)}
	case s.Nature.RunsOnce() && !s.Duplicated:
		most = fewest
	}
	copies, err := c.placer.mostCopies(request, fewest, most)
	for name := range copies {
		copies[name] = 0
	}
	return copies, err
}

// asksAnew reports whether the user has asked for another number of copies since the last decision. Until then none is
// removed for being one too many: an earlier release or another scheduler may have placed it, and it may hold data.
func (c copier) asksAnew() bool {
	if c.rebalanceRequested() {
		return true
	}
	var applied policyv1alpha1.Placement
	if json.Unmarshal([]byte(c.seen.Binding.Annotations[util.PolicyPlacementAnnotation]), &applied) != nil {
		return false
	}
	strategy := applied.ReplicaScheduling
	duplicated := strategy != nil && strategy.ReplicaSchedulingType == policyv1alpha1.ReplicaSchedulingTypeDuplicated
	return duplicated != c.seen.Settings.Duplicated || !slices.Equal(applied.SpreadConstraints, c.seen.Spec.Placement.SpreadConstraints)
}

func (c copier) rebalanceRequested() bool {
	return c.seen.Binding.Status.LastScheduledTime.Before(c.seen.Spec.RescheduleTriggeredAt)
}
