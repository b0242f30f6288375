package estimates

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/delivery"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// countMargin is how far past the workload's count an estimator counts, to cover what others have reserved.
const countMargin = 1000

// Nothing announces that a silent estimator is back, so it is asked again: soon
// if its cluster has replicas, and otherwise less often, since that is most bindings.
const (
	silentHolderRetry = 5 * time.Second
	silentOtherRetry  = 15 * time.Second
)

// Hub is what is asked of the control plane about an estimator's answer.
type Hub interface {
	// Sends reports whether the hub holds an object and would send it to a cluster.
	Sends(ctx context.Context, object client.Reference, cluster string, propagateDeps bool) (bool, error)
}

// Ask puts one question to the ready clusters that have replicas or are admitted, by their index in the fleet.
func (q *Inquiry) Ask(ctx context.Context, seen *observe.Observation, admitted func(int) bool) (*Estimates, error) {
	asked, passedOver := q.clustersToAsk(seen, admitted)
	if len(asked) == 0 {
		return &Estimates{PassedOver: passedOver}, nil
	}
	e := &Estimates{Query: queryOf(seen), Stranded: model.Counts{}, PassedOver: passedOver, Widened: q.rounds > 0}
	e.Answers = make([]Estimate, 0, len(asked))
	q.hear(ctx, asked, e.Query)
	for _, c := range asked {
		name := c.Name
		answer, heard := q.answers[name]
		if !heard {
			continue
		}
		estimate := Estimate{Cluster: name, Answer: answer, CountsOwnPods: answer.Source == client.SourceQuorum}
		var err error
		if estimate.MissingObject, err = missingObject(ctx, seen, q.hub, &estimate); err != nil {
			return nil, err
		}
		stranded, nextOverdue := strandedIn(seen, &estimate)
		if stranded > 0 {
			e.Stranded[name] = stranded
		}
		if e.Widened && answer.Fits > 0 {
			e.LeastRoom = min(cmp.Or(e.LeastRoom, answer.Fits), answer.Fits)
		}
		e.Answers, e.HasSilent = append(e.Answers, estimate), e.HasSilent || estimate.IsSilent()
		e.Wake = deadline.Earliest(e.Wake, nextOverdue, q.retryOf(seen, &estimate))
	}
	return e, nil
}

func queryOf(seen *observe.Observation) client.Query {
	template, resource := seen.Template, seen.Spec.Resource
	pod := &template.Pod
	if allowed := seen.Settings.Arch; len(allowed) > 0 {
		pod = pod.DeepCopy()
		if pod.Spec.Affinity == nil {
			pod.Spec.Affinity = &corev1.Affinity{}
		}
		pod.Spec.Affinity.NodeAffinity = template.NodeAffinity(allowed, "")
	}
	query := client.Query{
		Namespace: delivery.Namespace(seen.Stored.Workload), Template: pod, ClaimTemplates: template.Claims,
		Owner:  client.Owner{APIVersion: resource.APIVersion, Kind: resource.Kind, Name: resource.Name, Selector: template.Selector},
		ByZone: seen.CountsZones(),
	}
	if seen.Settings.Division == framework.DivideEvenly {
		query.Limit = seen.Spec.Replicas + countMargin
	}
	return query
}

// missingObject names the first of the objects that a cluster lacks and will not be sent, or returns nil.
func missingObject(ctx context.Context, seen *observe.Observation, hub Hub, estimate *Estimate) (*model.Cause, error) {
	for _, object := range estimate.Missing {
		sent, err := hub.Sends(ctx, object, estimate.Cluster, seen.Spec.PropagateDeps)
		if err != nil {
			return nil, err
		}
		if !sent {
			return &model.Cause{
				Kind: model.CauseMissingObject,
				Text: fmt.Sprintf("it lacks the %s %s, which the pods name", object.Kind, object.Name),
				Fix:  "create that object in it, or propagate it there",
			}, nil
		}
	}
	return nil, nil
}

func (q *Inquiry) retryOf(seen *observe.Observation, estimate *Estimate) time.Time {
	switch {
	case estimate.Answered():
		return time.Time{}
	case seen.Dispatched[estimate.Cluster] > 0:
		return seen.Now.Add(max(q.patience, silentHolderRetry))
	default:
		return seen.Now.Add(max(q.patience, silentOtherRetry))
	}
}

// strandedIn counts a cluster's replicas that have been unschedulable for failover-after, and says when the next one will have been.
func strandedIn(seen *observe.Observation, estimate *Estimate) (stranded int32, nextOverdue time.Time) {
	var overdue []int32
	for _, pod := range estimate.Unschedulable {
		over, end := seen.Clock.Wait(pod.Since, seen.Settings.FailoverAfter)
		if over {
			overdue = append(overdue, model.Ordinal(pod.Name))
		}
		nextOverdue = deadline.Earliest(nextOverdue, end)
	}
	if len(overdue) == 0 {
		return 0, nextOverdue
	}
	if seen.Settings.Mode == v1alpha1.ModeStateless {
		// A rolling update's extra pod is no replica.
		return max(0, min(int32(len(overdue)), seen.Dispatched[estimate.Cluster]-estimate.Scheduled)), nextOverdue
	}

	// Of an ensemble, only a cluster's highest ordinals can be removed.
	var ordinals []int32
	for _, member := range seen.Stored.MembersIn(estimate.Cluster) {
		if member.State != v1alpha1.MemberLeaving {
			ordinals = append(ordinals, model.Ordinal(member.Name))
		}
	}
	slices.Sort(ordinals)
	for _, ordinal := range slices.Backward(ordinals) {
		if !slices.Contains(overdue, ordinal) {
			break
		}
		stranded++
	}
	return stranded, nextOverdue
}
