// Package estimators builds quorum-estimator and Karmada's estimator in process,
// on the same seeded objects, so that they can be measured side by side.
package estimators

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/api"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
)

const (
	clusterName = "member"
	namespace   = "team-0"
)

// Count is one full count. Neither estimator stops early or remembers an answer.
type Count func(context.Context) (int32, error)

// Estimator is an estimator that has read a cluster.
type Estimator struct {
	// HeapBytes is how much the live heap grew by it.
	HeapBytes int64
	// Prepare encodes a question, which is the caller's work and not the estimator's.
	Prepare func(Question) (Count, error)
}

// Quorum builds our estimator, which lasts until ctx ends. Nothing else should allocate meanwhile.
func Quorum(ctx context.Context, c Cluster) (*Estimator, error) {
	before := measure.LiveHeap()
	e := server.Watch(ctx, clusterName, c.client(), time.Hour)
	if err := await(ctx, func() bool { return e.Ready() == nil }); err != nil {
		return nil, err
	}
	return &Estimator{HeapBytes: measure.LiveHeap() - before, Prepare: func(q Question) (Count, error) {
		template, err := q.Template.Marshal()
		request := &api.EstimateRequest{Cluster: clusterName, Namespace: namespace, PodTemplate: template}
		return func(ctx context.Context) (int32, error) {
			response, err := e.Estimate(ctx, request)
			return response.GetFits(), err
		}, err
	}}, nil
}

// Karmada builds Karmada's estimator with its default parallelism, on the same terms as Quorum.
func Karmada(ctx context.Context, c Cluster) (*Estimator, error) {
	before := measure.LiveHeap()
	client := c.client()
	e, err := startKarmada(ctx, clusterName, client, dynamicfake.NewSimpleDynamicClient(scheme.Scheme))
	if err != nil {
		return nil, err
	}
	err = await(ctx, func() bool {
		pods, err := e.Cache.PodCount()
		return err == nil && pods == c.Pods && e.Cache.NodeCount() == c.Nodes
	})
	if err != nil {
		return nil, err
	}
	return &Estimator{HeapBytes: measure.LiveHeap() - before, Prepare: func(q Question) (Count, error) {
		request, err := karmadaRequest(clusterName, namespace, &q.Template)
		return func(ctx context.Context) (int32, error) { return e.EstimateReplicas(ctx, q.Name, request) }, err
	}}, nil
}

func await(ctx context.Context, done func() bool) error {
	err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 5*time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		return fmt.Errorf("waiting for an estimator to read the cluster: %w", err)
	}
	return nil
}
