package estimates

import (
	"context"
	"maps"
	"time"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

const (
	// fewClusters are all asked, which costs less than a second round.
	fewClusters = 8
	// fewToWeigh are all asked where the division goes by room, of which a shortlist knows only what the summaries say.
	fewToWeigh = 50
	// mostRounds ends the search by shortlist in a fleet whose summaries say little of what fits.
	mostRounds = 8
)

// Inquiry is one decision's questions to the estimators. It asks none of them twice.
//
// In a large fleet it asks only a shortlist, which begins as the clusters that have replicas. The others are taken to have room.
// If the decision then gives replicas to one of those, that joins the list, and the decision is made again.
type Inquiry struct {
	estimator client.Estimator
	hub       Hub
	patience  time.Duration

	answers   map[string]client.Answer
	shortlist map[string]bool
	rounds    int
	asksAll   bool
}

// NewInquiry returns an inquiry that has asked nothing yet. The estimator may be nil.
// patience is the least time until a silent one is to be asked again.
func NewInquiry(estimator client.Estimator, hub Hub, patience time.Duration) *Inquiry {
	return &Inquiry{estimator: estimator, hub: hub, patience: patience, shortlist: map[string]bool{}}
}

// AskAll does without a shortlist from now on.
func (q *Inquiry) AskAll() { q.asksAll = true }

// Widen adds to the shortlist the clusters that were passed over and have a count. It reports whether there were any.
func (q *Inquiry) Widen(fleet *clusters.Fleet, known *Estimates, placements ...model.Counts) (widened bool) {
	if known.PassedOver == nil {
		return false
	}
	for _, counts := range placements {
		for name, count := range counts {
			if i, exists := fleet.Index(name); exists && count > 0 && known.PassedOver[i] {
				q.shortlist[name], widened = true, true
			}
		}
	}
	if widened {
		q.rounds++
		q.asksAll = q.rounds >= mostRounds
	}
	return widened
}

// clustersToAsk returns the ready clusters that have replicas or are admitted, or else a shortlist of those.
func (q *Inquiry) clustersToAsk(seen *observe.Observation, admitted func(int) bool) (asked []*clusterv1alpha1.Cluster, passedOver []bool) {
	if q.estimator == nil || !seen.HasReplicas() || seen.Spec.Replicas == 0 {
		return nil, nil
	}
	all := seen.Fleet.All()
	holds := make([]bool, len(all))
	for name, count := range seen.Dispatched {
		if i, exists := seen.Fleet.Index(name); exists {
			holds[i] = count > 0
		}
	}
	var served []int
	for i, c := range all {
		if (holds[i] || admitted(i)) && c.Ready && q.estimator.Serves(c.Object) {
			served = append(served, i)
		}
	}
	if !q.asksAll && !needsEveryAnswer(seen, len(served)) {
		passedOver = make([]bool, len(all))
	}
	for _, i := range served {
		if c := all[i]; passedOver == nil || holds[i] || q.shortlist[c.Name] {
			asked = append(asked, c.Object)
		} else {
			passedOver[i] = true
		}
	}
	return asked, passedOver
}

// needsEveryAnswer reports whether the clusters are few, or an answer could make one look better than another that has room.
func needsEveryAnswer(seen *observe.Observation, clusters int) bool {
	s := seen.Settings
	return clusters <= fewClusters || clusters <= fewToWeigh && s.Division != framework.DivideEvenly || s.Duplicated ||
		s.PreferArch != "" || seen.Architecture.Allowed != nil || seen.Template.Pinned()
}

// hear gets the answers that are still lacking.
func (q *Inquiry) hear(ctx context.Context, asked []*clusterv1alpha1.Cluster, query client.Query) {
	var unheard []*clusterv1alpha1.Cluster
	for _, c := range asked {
		if _, heard := q.answers[c.Name]; !heard {
			unheard = append(unheard, c)
		}
	}
	if len(unheard) == 0 {
		return
	}
	if q.answers == nil {
		q.answers = make(map[string]client.Answer, len(unheard))
	}
	maps.Copy(q.answers, q.estimator.Estimate(ctx, unheard, query))
}
