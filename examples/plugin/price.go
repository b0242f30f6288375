package main

import (
	"context"
	"fmt"
	"strconv"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
)

const (
	name = "Price"
	// labelPrice is on a Cluster, from 0 to 100. A cluster without it counts as the dearest.
	labelPrice = "example.com/price"
	// annotationMaxPrice is on a policy.
	annotationMaxPrice = "example.com/max-price"
	dearest            = karmada.MaxClusterScore
)

// price prefers cheap clusters, and keeps new replicas out of those that a policy cannot afford.
type price struct{}

var (
	_ karmada.FilterPlugin = price{}
	_ karmada.ScorePlugin  = price{}
)

func newPrice() (karmada.Plugin, error) { return price{}, nil }

func (price) Name() string { return name }

func priceOf(cluster *clusterv1alpha1.Cluster) int64 {
	value, err := strconv.ParseInt(cluster.Labels[labelPrice], 10, 64)
	if err != nil || value < 0 {
		return dearest
	}
	return min(value, dearest)
}

func (price) Filter(
	ctx context.Context, spec *workv1alpha2.ResourceBindingSpec, _ *workv1alpha2.ResourceBindingStatus, cluster *clusterv1alpha1.Cluster,
) *karmada.Result {
	text, limited := framework.WorkloadFrom(ctx).Annotations[annotationMaxPrice]
	// A cluster in spec.Clusters is asking to keep its replicas, and a new price is no reason to drain it.
	if !limited || spec.TargetContains(cluster.Name) {
		return nil
	}
	limit, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return karmada.NewResult(karmada.Unschedulable, fmt.Sprintf("the policy's %s is %q; use a whole number", annotationMaxPrice, text))
	}
	if priceOf(cluster) > limit {
		return karmada.NewResult(karmada.Unschedulable, fmt.Sprintf("it costs more than the policy's %s of %d", annotationMaxPrice, limit))
	}
	return nil
}

func (price) Score(_ context.Context, _ *workv1alpha2.ResourceBindingSpec, cluster *clusterv1alpha1.Cluster) (int64, *karmada.Result) {
	return dearest - priceOf(cluster), nil
}

func (price) ScoreExtensions() karmada.ScoreExtensions { return nil }
