package offline

import (
	"context"
	"fmt"
	"maps"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/estimator/server"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// estimators answer from the members' files.
type estimators struct {
	client.InProcess
	// placedEarlier has the replicas that the pass before the outage gave the workload in hand. No file has their pods.
	placedEarlier model.Counts
	// failure is the last refusal of a question. Offline, that is a fault in the input and not a silent estimator.
	failure error
}

func (w *world) estimators() (*estimators, error) {
	servers := client.InProcess{}
	for _, name := range slices.Sorted(maps.Keys(w.Members)) {
		if !slices.ContainsFunc(w.clusters, func(cluster *clusterv1alpha1.Cluster) bool { return cluster.Name == name }) {
			return nil, fmt.Errorf("--member names the cluster %q, and the files have no such Cluster", name)
		}
		var objects []*unstructured.Unstructured
		hasNodes := false
		for _, object := range w.Members[name] {
			objects, hasNodes = append(objects, object.Unstructured), hasNodes || object.GetKind() == "Node"
		}
		if !hasNodes {
			w.note("the files of member %s have no Node, so it has no room", name)
		}
		estimator, err := server.Offline(name, objects)
		if err != nil {
			return nil, fmt.Errorf("--member: %w", err)
		}
		servers[name] = estimator
	}
	return &estimators{InProcess: servers}, nil
}

// Estimate implements client.Estimator.
func (e *estimators) Estimate(ctx context.Context, clusters []*clusterv1alpha1.Cluster, query client.Query) map[string]client.Answer {
	answers := e.InProcess.Estimate(ctx, clusters, query)
	for _, cluster := range clusters {
		answer, answered := answers[cluster.Name]
		if answer.Err != nil {
			e.failure = answer.Err
		} else if unseen := e.placedEarlier[cluster.Name] - answer.Scheduled; answered && unseen > 0 {
			answer.Scheduled, answer.Fits = answer.Scheduled+unseen, max(0, answer.Fits-unseen)
			answers[cluster.Name] = answer
		}
	}
	return answers
}
