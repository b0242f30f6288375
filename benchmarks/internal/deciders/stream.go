package deciders

import (
	"context"
	"fmt"
	"math/rand/v2"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	workv1alpha2 "github.com/karmada-io/karmada/pkg/apis/work/v1alpha2"
	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/benchmarks/internal/seeded"
)

const (
	// KnownPolicies is how many policies a Stream goes round, unless each is new.
	KnownPolicies = 4
	// living is how many workloads exist at once, so that the fleet never fills up.
	living = 200
)

// Job is a kind of workload, and how its policies divide it.
type Job struct {
	Name      string
	Kind      string
	Replicas  int32
	Placement func() *policyv1alpha1.Placement
}

// Jobs are what the two schedulers are timed on.
var Jobs = []Job{
	{"ensemble of 5, equal weights", seeded.Ensemble, 5, seeded.EqualWeights},
	{"ensemble of 5, over 3 regions", seeded.Ensemble, 5, func() *policyv1alpha1.Placement { return seeded.Spread(3, 3, 5) }},
	{"Deployment of 10, dynamic weights", seeded.Deployment, 10, seeded.DynamicWeights},
}

// Novelty is what is new to a scheduler at each decision, besides the workload.
type Novelty int

// The novelties.
const (
	// Known has only a Cluster's status change.
	Known Novelty = iota
	NewPolicy
	// NewLabel changes a label of that Cluster too.
	NewLabel
)

// Stream feeds a Decider with new workloads, and a Cluster's status update before
// each. Streams of one job and one fleet are alike.
type Stream struct {
	decider  Decider
	job      Job
	clusters []*clusterv1alpha1.Cluster
	novelty  Novelty

	random *rand.Rand
	made   int
	placed []*workv1alpha2.ResourceBinding
}

// NewStream loads the clusters into the decider.
func NewStream(decider Decider, job Job, clusters []*clusterv1alpha1.Cluster, novelty Novelty) (*Stream, error) {
	stream := &Stream{decider: decider, job: job, clusters: clusters, novelty: novelty, random: rand.New(rand.NewPCG(1, 1))}
	return stream, decider.Load(clusters)
}

// Numbered keeps the stream's workloads apart from those of a stream with another number.
func (s *Stream) Numbered(number int) *Stream {
	s.made = number * 1_000_000_000
	return s
}

// Next makes the inputs of some decisions, and returns the work to be timed.
func (s *Stream) Next(count int) func(context.Context) error {
	updates, bindings := make([]*clusterv1alpha1.Cluster, count), make([]*workv1alpha2.ResourceBinding, count)
	for i := range count {
		updates[i], bindings[i] = seeded.Heartbeat(s.random, s.clusters[s.random.IntN(len(s.clusters))]), s.binding()
		if s.novelty == NewLabel {
			updates[i].Labels["example.com/revision"] = fmt.Sprint(s.made)
		}
	}
	return func(ctx context.Context) error {
		for i, binding := range bindings {
			if err := s.decider.Update(updates[i]); err != nil {
				return err
			}
			target, err := s.decider.Decide(ctx, binding)
			if err != nil {
				return err
			}
			if placed := util.GetSumOfReplicas(target); placed != s.job.Replicas {
				return fmt.Errorf("%s: %d of %d replicas were placed", binding.Name, placed, s.job.Replicas)
			}
			if s.placed = append(s.placed, binding); len(s.placed) > living {
				s.decider.Forget(s.placed[0])
				s.placed = s.placed[1:]
			}
		}
		return nil
	}
}

// binding has every second policy select by label. Policies differ in a toleration.
func (s *Stream) binding() *workv1alpha2.ResourceBinding {
	s.made++
	policy := s.made
	if s.novelty != NewPolicy {
		policy %= KnownPolicies
	}
	name, placement := fmt.Sprint("policy-", policy), s.job.Placement()
	placement.ClusterTolerations = seeded.Tolerating(name)
	if policy%2 == 0 {
		placement.ClusterAffinity = seeded.InProduction()
	}
	workload := seeded.Workload{Kind: s.job.Kind, Namespace: "default", Name: fmt.Sprint("app-", s.made), Replicas: s.job.Replicas}
	return workload.Binding(s.random, name, placement)
}
