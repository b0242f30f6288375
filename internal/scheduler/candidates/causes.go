package candidates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/capacity"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// The causes that this package gives a bound.
var (
	noWeight = &model.Cause{
		Kind: model.CauseNoWeight, Text: "staticWeightList gives it no weight", Fix: "give it a weight in the policy",
	}
	suspended = &model.Cause{
		Kind: model.CauseSuspended, Text: "dispatch to it is suspended", Fix: "lift the policy's suspension",
	}
	pinned = &model.Cause{
		Kind: model.CausePinned,
		Text: "the pods are pinned to a node, and no estimator says whether it has that node",
		Fix:  "run quorum-estimator for it",
	}
	silentEstimator = &model.Cause{
		Kind: model.CauseSilentEstimator,
		Text: "its estimator is silent, so it is the last choice for more",
		Fix:  "check that its estimator runs and can be reached",
	}
	unschedulable = &model.Cause{
		Kind: model.CauseUnschedulable, Text: "a replica stays unschedulable in it", Fix: "see the pod's events in that cluster",
	}
	unreachableMember = &model.Cause{
		Kind: model.CauseUnreachableMember, Text: "its peers do not reach a member in it", Fix: "see that member's pod and node",
	}
	room = &model.Cause{
		Kind: model.CauseRoom, Text: "it has no room for more", Fix: "add nodes or quota, or ask less of the pods",
	}
	jobStartedHere      = &model.Cause{Kind: model.CauseJobStarted, Text: "the Job has started in it"}
	jobStartedElsewhere = &model.Cause{Kind: model.CauseJobStarted, Text: "the Job has started elsewhere"}
	notReady            = &model.Cause{Kind: model.CauseNotReady, Text: "it is not ready"}
	awaitingFailover    = &model.Cause{Kind: model.CauseAwaitingFailover, Text: "its replicas are not yet lost"}
	stillReachable      = &model.Cause{Kind: model.CauseStillReachable, Text: "its members' peers still reach them"}
)

func failedJoin(until time.Time) *model.Cause {
	return &model.Cause{
		Kind: model.CauseFailedJoin,
		Text: "a member failed to join here, so it gains none until " + until.Format(time.RFC3339),
		Fix:  "see the pods' logs in that cluster",
	}
}

// lackOfRoom adds to the given words what limits the cluster, and the fix that goes with that.
func (c *Candidate) lackOfRoom(text string) *model.Cause {
	limit, fix := c.Estimate.Limit(), room.Fix
	switch c.Room.Basis {
	case capacity.ByNoReadyNode:
		limit, fix = "none of its nodes is ready", "repair its nodes, or add some"
	case capacity.ByOnePerNode:
		limit, fix = "each pod needs a ready node of its own", "add nodes, or let the pods share one"
	case capacity.ByZones:
		limit = "the pods must be spread over its zones " + strings.Join(c.Location.Spread.Zones, ", ")
		fix = "add room in the fullest of those, or let the pods share a zone"
	case capacity.ByAverageNode, capacity.ByModels:
		limit, fix = "what is free is split among its nodes", "add larger nodes, ask less of the pods, or run quorum-estimator for an exact count"
	default:
	}
	if limit != "" {
		text += ": " + limit
	}
	return &model.Cause{Kind: model.CauseRoom, Text: text, Fix: fix}
}

// Tally sums up why clusters take no more replicas, the commonest cause first. refusal takes an index of the fleet.
func Tally(fleet *clusters.Fleet, refusal func(index int) *model.Cause) string {
	const mostCauses = 5
	refused := map[string][]string{}
	for i, c := range fleet.All() {
		if cause := refusal(i); cause != nil {
			refused[cause.Text] = append(refused[cause.Text], c.Name)
		}
	}
	commonestFirst := func(a, b string) int { return cmp.Or(len(refused[b])-len(refused[a]), cmp.Compare(a, b)) }
	causes := slices.SortedFunc(maps.Keys(refused), commonestFirst)
	causes = causes[:min(len(causes), mostCauses)]
	for i, cause := range causes {
		causes[i] = fmt.Sprintf("%s (%s)", model.ListSome(refused[cause], ", "), cause)
	}
	return strings.Join(causes, "; ")
}
