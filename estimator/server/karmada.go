package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/fit"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/karmadaapi"
)

// karmadaService lets Karmada's own scheduler and descheduler use an Estimator.
type karmadaService struct{ estimator *Estimator }

func (k karmadaService) MaxAvailableReplicas(
	_ context.Context, in *karmadaapi.MaxAvailableReplicasRequest,
) (*karmadaapi.MaxAvailableReplicasResponse, error) {
	if err := k.estimator.accept(in.GetCluster()); err != nil {
		return nil, err
	}
	spec, err := karmadaapi.DecodePod(in.GetRequirements())
	if err != nil {
		return nil, invalid(err)
	}
	// Karmada does not always name the namespace. "default" would bring in that one's quotas.
	const unknownNamespace = "quorum-estimator-unknown-namespace"
	request := &fit.Request{
		Namespace:    cmp.Or(in.GetRequirements().GetNamespace(), unknownNamespace),
		Template:     &corev1.PodTemplateSpec{Spec: *spec},
		RequestsOnly: true,
	}
	for _, workload := range in.GetAssumed() {
		for _, component := range workload.GetComponents() {
			spec, err := karmadaapi.DecodePod(component.GetRequirements())
			if err != nil {
				return nil, invalid(fmt.Errorf("assumed workload: %w", err))
			}
			request.Assumed = append(request.Assumed, fit.Assumed{
				Namespace: workload.GetNamespace(), Spec: spec, Replicas: component.GetReplicas(),
			})
		}
	}
	result, err := fit.Count(k.estimator.snapshot, request)
	if err != nil {
		return nil, invalid(err)
	}
	return &karmadaapi.MaxAvailableReplicasResponse{Replicas: result.Fits}, nil
}

func (k karmadaService) GetUnschedulableReplicas(
	_ context.Context, in *karmadaapi.UnschedulableReplicasRequest,
) (*karmadaapi.UnschedulableReplicasResponse, error) {
	if err := k.estimator.accept(in.GetCluster()); err != nil {
		return nil, err
	}
	workload := in.GetWorkload()
	if workload.GetKind() == "" || workload.GetName() == "" {
		return nil, invalid(errors.New("the workload needs a kind and a name"))
	}
	before := time.Now().Add(-time.Duration(max(in.GetThresholdNanoseconds(), 0)))
	owner := fit.Owner{Kind: workload.GetKind(), Name: workload.GetName()}
	replicas := fit.Unschedulable(k.estimator.snapshot, workload.GetNamespace(), owner, before)
	return &karmadaapi.UnschedulableReplicasResponse{Replicas: replicas}, nil
}
