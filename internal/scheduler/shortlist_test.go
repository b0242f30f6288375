package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/quorum-scheduler/quorum-scheduler/estimator/client"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// countedAnswers is estimators that count how often each is asked.
type countedAnswers struct {
	fixedAnswers
	asked map[string]int
}

func (c countedAnswers) Estimate(_ context.Context, clusters []*clusterv1alpha1.Cluster, _ client.Query) map[string]client.Answer {
	answers := map[string]client.Answer{}
	for _, cluster := range clusters {
		answers[cluster.Name] = c.fixedAnswers[cluster.Name]
		c.asked[cluster.Name]++
	}
	return answers
}

// inLargeFleet has 60 clusters in a few regions. The estimators of some find little or no room. The summaries show room
// for 100, except that under every third seed those of two regions are out of date and show none.
func inLargeFleet(t *testing.T, seed uint64, fullPercent int) (*story, countedAnswers) {
	random := rand.New(rand.NewPCG(seed, 0))
	s, estimators := newStory(t, 3+2*random.Int32N(3)), countedAnswers{fixedAnswers{}, map[string]int{}}
	if seed%2 == 0 {
		s.input.Annotations[v1alpha1.SettingMode] = string(v1alpha1.ModeQuorum)
	}
	model, regions := s.clusters["a"], 2+random.IntN(5)
	clear(s.clusters)
	for i := range 60 {
		c := model.DeepCopy()
		c.Name, c.Spec.Region = fmt.Sprint("c", i), fmt.Sprint("r", random.IntN(regions))
		if seed%3 == 0 && c.Spec.Region < "r2" {
			c.Status.ResourceSummary.Allocatable[corev1.ResourcePods] = resource.MustParse("0")
		}
		answer := client.Answer{Source: client.SourceKarmada, Fits: 10 + random.Int32N(80)}
		if random.IntN(100) < fullPercent {
			answer.Fits = random.Int32N(2)
		}
		if i == 0 {
			answer = client.Answer{Err: errors.New("connection refused")}
		}
		s.clusters[c.Name], estimators.fixedAnswers[c.Name] = c, answer
	}
	s.input.Fleet, s.scheduler.Estimator = clusters.NewFleet(slices.Collect(maps.Values(s.clusters))...), estimators
	return s, estimators
}

// quality is all that the rules up to the eighth can tell of a new placement in such a fleet.
func (s *story) quality() string {
	target := s.last.Document.Target
	if target == nil {
		return string(s.last.Document.Reason)
	}
	byRegion, byCluster := map[string]int32{}, map[string]int32{}
	for _, share := range target.Clusters {
		byRegion[s.clusters[share.Name].Spec.Region] += share.Replicas
		byCluster[share.Name] = share.Replicas
	}
	return fmt.Sprint(target.Survives, slices.Sorted(maps.Values(byRegion)), slices.Sorted(maps.Values(byCluster)))
}

func TestAShortlistPlacesAsWellAsAskingAll(t *testing.T) {
	for _, fullPercent := range []int{0, 20, 90, 100} {
		for seed := range uint64(30) {
			all, _ := inLargeFleet(t, seed, fullPercent)
			all.input.Explain = true
			all.decide()
			s, estimators := inLargeFleet(t, seed, fullPercent)
			s.decide()

			name := fmt.Sprintf("seed %d with %d%% full", seed, fullPercent)
			if got, want := s.quality(), all.quality(); got != want {
				t.Fatalf("%s: the placement is %s, and with every answer %s", name, got, want)
			}
			for _, share := range s.last.Document.Target.Clusters {
				if fits := estimators.fixedAnswers[share.Name].Fits; share.Replicas > fits || estimators.asked[share.Name] != 1 {
					t.Errorf("%s: %s gets %d, fits %d, and was asked %d times", name, share.Name, share.Replicas, fits, estimators.asked[share.Name])
				}
			}
			if asked := len(estimators.asked); fullPercent <= 20 && asked > 20 {
				t.Errorf("%s: %d estimators were asked", name, asked)
			}
		}
	}
}

func TestAtRestOnlyTheHoldersAreAsked(t *testing.T) {
	s, estimators := inLargeFleet(t, 1, 20)
	for s.decide() {
	}
	clear(estimators.asked)
	s.decide()
	if len(estimators.asked) != len(s.last.Clusters) || !s.last.Wake.IsZero() {
		t.Errorf("with replicas in %v it asks %v, and wakes at %v", s.last.Clusters, estimators.asked, s.last.Wake)
	}
}

func TestNoBetterPlacementIsPromisedUnasked(t *testing.T) {
	s, estimators := inLargeFleet(t, 1, 0)
	s.input.Annotations[v1alpha1.SettingRebalanceAfter] = "never"
	for name := range estimators.fixedAnswers {
		if name != "c1" {
			estimators.fixedAnswers[name] = client.Answer{Source: client.SourceKarmada}
		}
	}
	s.after(0, fmt.Sprint("c1", s.input.Binding.Spec.Replicas))
	if strings.Contains(s.last.Annotation, "a better placement") {
		t.Errorf("only one cluster has room: %s", s.last.Annotation)
	}
}

func (s *story) divideByRoom() {
	s.input.Binding.Spec.Placement.ReplicaScheduling = &policyv1alpha1.ReplicaSchedulingStrategy{
		ReplicaSchedulingType:     policyv1alpha1.ReplicaSchedulingTypeDivided,
		ReplicaDivisionPreference: policyv1alpha1.ReplicaDivisionPreferenceWeighted,
		WeightPreference:          &policyv1alpha1.ClusterPreferences{DynamicWeight: policyv1alpha1.DynamicWeightByAvailableReplicas},
	}
}

func TestAShortlistByRoomPassesOverClustersThatLookFull(t *testing.T) {
	s, estimators := inLargeFleet(t, 1, 0)
	s.divideByRoom()
	s.input.Binding.Spec.Replicas = 30
	for name, c := range s.clusters {
		if !strings.HasSuffix(name, "7") {
			c.Status.ResourceSummary.Allocatable[corev1.ResourcePods] = resource.MustParse("0")
			estimators.fixedAnswers[name] = client.Answer{Source: client.SourceKarmada}
		}
	}
	s.input.Fleet = clusters.NewFleet(slices.Collect(maps.Values(s.clusters))...)
	if s.decide(); s.last.Held != nil || len(estimators.asked) > 6 {
		t.Errorf("six clusters have room, and %d were asked: %v", len(estimators.asked), s.last.Held)
	}
}

func TestAShortlistByRoomKeepsTheRulesBeforeTheDivision(t *testing.T) {
	byRoom := func(seed uint64, explain bool) (*story, countedAnswers) {
		s, estimators := inLargeFleet(t, seed, 20)
		s.divideByRoom()
		s.input.Explain = explain
		s.decide()
		return s, estimators
	}
	for seed := range uint64(30) {
		all, _ := byRoom(seed, true)
		s, estimators := byRoom(seed, false)
		target := s.last.Document.Target
		if want := all.last.Document.Target.Survives; !slices.Equal(target.Survives, want) || len(estimators.asked) > 25 {
			t.Errorf("seed %d: with %d answers it survives %v, and with all %v", seed, len(estimators.asked), target.Survives, want)
		}
		for _, share := range target.Clusters {
			if fits := estimators.fixedAnswers[share.Name].Fits; share.Replicas > fits || estimators.asked[share.Name] != 1 {
				t.Errorf("seed %d: %s gets %d, fits %d, and was asked %d times", seed, share.Name, share.Replicas, fits, estimators.asked[share.Name])
			}
		}
	}
}
