package client

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
)

// question is a Query, encoded once for all the clusters that are asked.
type question struct {
	*Query
	template []byte
	claims   [][]byte
	owner    *api.Owner
}

func (q *Query) encode() (*question, error) {
	if q.Template == nil {
		return nil, errors.New("the query has no pod template")
	}
	template, err := q.Template.Marshal()
	if err != nil {
		return nil, fmt.Errorf("pod template: %w", err)
	}
	encoded := &question{
		Query: q, template: template, owner: &api.Owner{ApiVersion: q.Owner.APIVersion, Kind: q.Owner.Kind, Name: q.Owner.Name},
	}
	for i := range q.ClaimTemplates {
		claim, err := q.ClaimTemplates[i].Marshal()
		if err != nil {
			return nil, fmt.Errorf("claim template %s: %w", q.ClaimTemplates[i].Name, err)
		}
		encoded.claims = append(encoded.claims, claim)
	}
	selector, err := metav1.LabelSelectorAsSelector(q.Owner.Selector)
	if err != nil {
		return nil, fmt.Errorf("selector of %s %s: %w", q.Owner.Kind, q.Owner.Name, err)
	}
	encoded.owner.Selector = selector.String()
	return encoded, nil
}

func (q *question) request(cluster string) *api.EstimateRequest {
	return &api.EstimateRequest{
		Cluster: cluster, Namespace: q.Namespace, PodTemplate: q.template, ClaimTemplates: q.claims, Owner: q.owner, Limit: q.Limit,
		ByZone: q.ByZone,
	}
}

func (q *question) askQuorum(ctx context.Context, conn grpc.ClientConnInterface, cluster string) (Answer, error) {
	response, err := api.NewEstimatorClient(conn).Estimate(ctx, q.request(cluster))
	if err != nil {
		return Answer{}, err
	}
	return answerFrom(response), nil
}

func answerFrom(response *api.EstimateResponse) Answer {
	answer := Answer{
		Source:             SourceQuorum,
		Fits:               max(response.GetFits(), 0),
		FitsByArchitecture: response.GetFitsByArchitecture(),
		Architectures:      response.GetArchitectures(),
		Scheduled:          max(response.GetScheduled(), 0),
		NotModelled:        response.GetNotModelled(),
		FitsByZone:         response.GetFitsByZone(),
		ScheduledByZone:    response.GetScheduledByZone(),
	}
	for _, pod := range response.GetUnschedulable() {
		answer.Unschedulable = append(answer.Unschedulable, UnschedulablePod{Name: pod.GetName(), Since: pod.GetSince().AsTime()})
	}
	for _, refusal := range response.GetRefusals() {
		answer.Refusals = append(answer.Refusals, Refusal{Reason: refusal.GetReason(), Nodes: refusal.GetNodes()})
	}
	for _, r := range response.GetMissing() {
		answer.Missing = append(answer.Missing, Reference{
			APIVersion: r.GetApiVersion(), Kind: r.GetKind(), Namespace: r.GetNamespace(), Name: r.GetName(),
		})
	}
	return answer
}
