// Package server answers capacity questions about one cluster, over gRPC or in process.
package server

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/fit"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/mirror"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/internal/snapshot"
)

const (
	networkAPIVersion = "k8s.cni.cncf.io/v1"
	networkKind       = "NetworkAttachmentDefinition"

	// maxListed keeps a response far below the 4 MiB that gRPC clients accept.
	maxListed = 10_000
)

// Estimator implements api.EstimatorServer for one cluster.
type Estimator struct {
	api.UnimplementedEstimatorServer

	cluster    string
	snapshot   *snapshot.Snapshot
	ready      func() error
	hasNetwork func(context.Context, fit.Network) (bool, error)
}

// Watch returns an estimator that follows a live cluster until ctx ends. It
// refuses to answer until it has read the cluster, and whenever a watch has
// been broken for longer than staleAfter.
func Watch(ctx context.Context, cluster string, client kubernetes.Interface, staleAfter time.Duration) *Estimator {
	s := snapshot.New()
	return &Estimator{
		cluster:  cluster,
		snapshot: s,
		ready:    mirror.Start(ctx, client, s, staleAfter).Err,
		// Few pods name a network and few clusters have the CRD, so ask instead of watching.
		hasNetwork: func(ctx context.Context, network fit.Network) (bool, error) {
			err := client.CoreV1().RESTClient().Get().AbsPath("/apis", networkAPIVersion).
				Namespace(network.Namespace).Resource("network-attachment-definitions").Name(network.Name).
				SetHeader("Accept", "application/json").Do(ctx).Error()
			if apierrors.IsNotFound(err) {
				return false, nil
			}
			return err == nil, err
		},
	}
}

// Ready says why the estimator cannot answer, or returns nil.
func (e *Estimator) Ready() error { return e.ready() }

// accept checks what every call has in common.
func (e *Estimator) accept(cluster string) error {
	if cluster != e.cluster {
		return status.Errorf(codes.NotFound, "this estimator serves cluster %q, not %.253q; check its --cluster-name and the address",
			e.cluster, cluster)
	}
	if err := e.ready(); err != nil {
		return status.Error(codes.Unavailable, err.Error())
	}
	return nil
}

// invalid cuts the message, which may quote the request, to a size that fits a gRPC header.
func invalid(err error) error { return status.Errorf(codes.InvalidArgument, "%.1000s", err.Error()) }

// Estimate implements api.EstimatorServer.
func (e *Estimator) Estimate(ctx context.Context, in *api.EstimateRequest) (*api.EstimateResponse, error) {
	if err := e.accept(in.GetCluster()); err != nil {
		return nil, err
	}
	request, err := decode(in)
	if err != nil {
		return nil, invalid(err)
	}
	result, err := fit.Count(e.snapshot, request)
	if err != nil {
		return nil, invalid(err)
	}
	networks, err := request.Networks()
	if err != nil {
		return nil, invalid(err)
	}
	out := encode(&result, request.Namespace)
	for _, network := range networks {
		exists, err := e.hasNetwork(ctx, network)
		if err != nil {
			return nil, status.Errorf(codes.FailedPrecondition, "reading network %s/%s: %v", network.Namespace, network.Name, err)
		}
		if !exists {
			out.Missing = append(out.Missing, &api.Reference{
				ApiVersion: networkAPIVersion, Kind: networkKind, Namespace: network.Namespace, Name: network.Name,
			})
		}
	}
	return out, nil
}

func decode(in *api.EstimateRequest) (*fit.Request, error) {
	request := &fit.Request{
		Namespace:      cmp.Or(in.GetNamespace(), corev1.NamespaceDefault),
		Template:       &corev1.PodTemplateSpec{},
		ClaimTemplates: make([]corev1.PersistentVolumeClaim, len(in.GetClaimTemplates())),
		Owner:          fit.Owner{Kind: in.GetOwner().GetKind(), Name: in.GetOwner().GetName()},
		Limit:          in.GetLimit(),
		ByZone:         in.GetByZone(),
	}
	if err := request.Template.Unmarshal(in.GetPodTemplate()); err != nil {
		return nil, fmt.Errorf("pod_template is not a PodTemplateSpec in protobuf: %w", err)
	}
	for i, encoded := range in.GetClaimTemplates() {
		if err := request.ClaimTemplates[i].Unmarshal(encoded); err != nil {
			return nil, fmt.Errorf("claim_templates[%d] is not a PersistentVolumeClaim in protobuf: %w", i, err)
		}
	}
	if text := in.GetOwner().GetSelector(); text != "" {
		selector, err := labels.Parse(text)
		if err != nil {
			return nil, fmt.Errorf("owner.selector: %w", err)
		}
		request.Owner.Selector = selector
	}
	return request, nil
}

func encode(result *fit.Result, namespace string) *api.EstimateResponse {
	out := &api.EstimateResponse{
		Fits:               result.Fits,
		FitsByArchitecture: result.FitsByArchitecture,
		Architectures:      result.Architectures,
		Scheduled:          result.Scheduled,
		NotModelled:        result.NotModelled,
		FitsByZone:         result.FitsByZone,
		ScheduledByZone:    result.ScheduledByZone,
	}
	for _, pod := range result.Unschedulable[:min(len(result.Unschedulable), maxListed)] {
		out.Unschedulable = append(out.Unschedulable, &api.UnschedulablePod{
			Name: pod.Name, Since: timestamppb.New(time.Unix(pod.Refused, 0)),
		})
	}
	for _, refusal := range result.Refusals {
		out.Refusals = append(out.Refusals, &api.Refusal{Reason: refusal.Reason, Nodes: refusal.Nodes})
	}
	for _, claim := range result.MissingClaims {
		out.Missing = append(out.Missing, &api.Reference{
			ApiVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: namespace, Name: claim,
		})
	}
	return out
}
