package deciders_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/deciders"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/measure"
	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func fleetOf(clusters int) []*clusterv1alpha1.Cluster {
	return seeded.Clusters(rand.New(rand.NewPCG(1, 1)), clusters, 10)
}

func run(
	b *testing.B, side func(deciders.Pair) deciders.Decider, job deciders.Job, clusters []*clusterv1alpha1.Cluster, novelty deciders.Novelty,
) {
	pair, err := deciders.New()
	must.Succeed(b, err)
	stream, err := deciders.NewStream(side(pair), job, clusters, novelty)
	must.Succeed(b, err)
	must.Succeed(b, stream.Next(deciders.KnownPolicies)(b.Context()))
	decide := stream.Next(b.N)
	b.ReportAllocs()
	b.ResetTimer()
	began := measure.CPU()
	must.Succeed(b, decide(b.Context()))
	b.ReportMetric(float64(measure.CPU()-began)/float64(b.N), "cpu-ns/op")
}

func ours(pair deciders.Pair) deciders.Decider    { return pair.Ours }
func karmada(pair deciders.Pair) deciders.Decider { return pair.Karmada }

func compare(b *testing.B, novelty deciders.Novelty) {
	for _, size := range []int{100, 1000} {
		clusters := fleetOf(size)
		for _, job := range deciders.Jobs {
			name := fmt.Sprintf("clusters=%d/%s", size, job.Name)
			b.Run(name+"/ours", func(b *testing.B) { run(b, ours, job, clusters, novelty) })
			b.Run(name+"/karmada", func(b *testing.B) { run(b, karmada, job, clusters, novelty) })
		}
	}
}

// One whole decision: filter, score, assign, the first step and the document.
func BenchmarkDecision(b *testing.B) { compare(b, deciders.Known) }

func BenchmarkFirstDecision(b *testing.B) { compare(b, deciders.NewPolicy) }

// Karmada cannot place by latency, so it gets the same fleet and policies without clients-in.
func BenchmarkClientsIn(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	clusters := seeded.Clusters(random, 1000, 30)
	seeded.AddRoundTrips(random, clusters)
	nearClients := func(pair deciders.Pair) deciders.Decider {
		return pair.WithSettings(map[string]string{v1alpha1.SettingClientsIn: "region-0, region-1"})
	}
	for _, job := range deciders.Jobs {
		if job.Kind == seeded.Ensemble {
			b.Run(job.Name+"/ours", func(b *testing.B) { run(b, nearClients, job, clusters, deciders.Known) })
			b.Run(job.Name+"/karmada", func(b *testing.B) { run(b, karmada, job, clusters, deciders.Known) })
		}
	}
}

// Both counts reach every one of 100 clusters, so that the answers are of one size and only the count differs.
func BenchmarkReplicas(b *testing.B) {
	clusters := fleetOf(100)
	for _, c := range clusters {
		c.Status.ResourceSummary.Allocatable = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("1M"), corev1.ResourceMemory: resource.MustParse("4Pi"),
			corev1.ResourcePods: resource.MustParse("10M"),
		}
	}
	for _, replicas := range []int32{100, 100_000} {
		job := deciders.Job{Kind: seeded.Deployment, Replicas: replicas, Placement: seeded.DynamicWeights}
		b.Run(fmt.Sprintf("replicas=%d/ours", replicas), func(b *testing.B) { run(b, ours, job, clusters, deciders.Known) })
		b.Run(fmt.Sprintf("replicas=%d/karmada", replicas), func(b *testing.B) { run(b, karmada, job, clusters, deciders.Known) })
	}
}
