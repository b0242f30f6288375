package estimators

import (
	"context"
	"errors"
	"strings"

	karmadaoptions "github.com/karmada-io/karmada/cmd/scheduler-estimator/app/options"
	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"github.com/karmada-io/karmada/pkg/estimator/pb"
	karmadaserver "github.com/karmada-io/karmada/pkg/estimator/server"
	"github.com/karmada-io/karmada/pkg/features"
	"github.com/karmada-io/karmada/pkg/util/helper"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
)

// startKarmada returns once Karmada's estimator has listed a cluster.
func startKarmada(
	ctx context.Context, name string, typed kubernetes.Interface, untyped dynamic.Interface,
) (*karmadaserver.AccurateSchedulerEstimatorServer, error) {
	// Start reads the cluster and then listens on every interface. With no valid port it does only the first.
	options := &karmadaoptions.Options{ClusterName: name, ServerPort: -1}
	e, err := karmadaserver.NewEstimatorServer(ctx, typed, untyped, typed.Discovery(), options)
	if err != nil {
		return nil, err
	}
	if err := e.Start(ctx); err == nil || !strings.HasPrefix(err.Error(), "failed to listen") {
		return nil, errors.Join(errors.New("starting Karmada's estimator"), err)
	}
	return e, nil
}

// karmadaRequest says of a pod all that Karmada's interpreter and scheduler would.
func karmadaRequest(cluster, namespace string, template *corev1.PodTemplateSpec) (*pb.MaxAvailableReplicasRequest, error) {
	requirements := &pb.ReplicaRequirements{Namespace: namespace}
	request := &pb.MaxAvailableReplicasRequest{Cluster: cluster, ReplicaRequirements: requirements}
	known := helper.GenerateReplicaRequirements(template)
	if known == nil {
		return request, nil
	}
	requirements.PriorityClassName = known.PriorityClassName
	err := requirements.SetResourceRequest(known.ResourceRequest)
	if claim := known.NodeClaim; claim != nil {
		requirements.NodeClaim = &pb.NodeClaim{NodeSelector: claim.NodeSelector}
		err = errors.Join(err, requirements.NodeClaim.SetNodeAffinity(claim.HardNodeAffinity),
			requirements.NodeClaim.SetTolerations(claim.Tolerations))
	}
	return request, err
}

// EnableKarmadaQuotas turns on the feature gate under which Karmada's estimator counts ResourceQuotas, for the whole process.
func EnableKarmadaQuotas() (restore func() error, err error) {
	set := func(on bool) error {
		return features.FeatureGate.SetFromMap(map[string]bool{string(features.ResourceQuotaEstimate): on})
	}
	before := features.FeatureGate.Enabled(features.ResourceQuotaEstimate)
	return func() error { return set(before) }, set(true)
}

// WatchKarmada runs Karmada's estimator in process on a real cluster, until ctx ends.
func WatchKarmada(ctx context.Context, name string, config *rest.Config) (client.Estimator, error) {
	typed, typedErr := kubernetes.NewForConfig(config)
	untyped, untypedErr := dynamic.NewForConfig(config)
	if err := errors.Join(typedErr, untypedErr); err != nil {
		return nil, err
	}
	e, err := startKarmada(ctx, name, typed, untyped)
	return watchingKarmada{name, e}, err
}

type watchingKarmada struct {
	cluster string
	server  *karmadaserver.AccurateSchedulerEstimatorServer
}

func (k watchingKarmada) Serves(cluster *clusterv1alpha1.Cluster) bool {
	return cluster.Name == k.cluster
}

func (k watchingKarmada) Estimate(ctx context.Context, clusters []*clusterv1alpha1.Cluster, q client.Query) map[string]client.Answer {
	answers := map[string]client.Answer{}
	for _, cluster := range clusters {
		if !k.Serves(cluster) {
			continue
		}
		answer := client.Answer{Source: client.SourceKarmada}
		request, err := karmadaRequest(k.cluster, q.Namespace, q.Template)
		if answer.Err = err; err == nil {
			answer.Fits, answer.Err = k.server.EstimateReplicas(ctx, q.Owner.Name, request)
		}
		answers[k.cluster] = answer
	}
	return answers
}
