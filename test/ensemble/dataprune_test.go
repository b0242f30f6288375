package ensemble_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/data"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// tally counts prune's items by kind and outcome.
type tally map[string]int

func (s *dataStory) prune(t *testing.T, want tally, flags ...string) error {
	got, out := tally{}, s.quorum(t, append([]string{"prune", "-o", "json"}, flags...)...)
	for _, item := range decoded[[]data.Item](t, out) {
		got[fmt.Sprint(item.Kind, " ", item.Outcome)]++
	}
	if !maps.Equal(got, want) {
		return fmt.Errorf("prune %v gives %v, want %v: %s", flags, got, want, out)
	}
	return nil
}

func (s *dataStory) claims(t *testing.T) (names []string) {
	for _, cluster := range s.Fleet.Clusters {
		claims := must.Value(cluster.Clientset.CoreV1().PersistentVolumeClaims(ensemble.Namespace).List(t.Context(), metav1.ListOptions{}))
		for _, claim := range claims.Items {
			names = append(names, claim.Name)
		}
	}
	return names
}

func (s *dataStory) awaitClaims(t *testing.T, want int) {
	t.Helper()
	must.Eventually(t, patience, func(context.Context) error {
		if names := s.claims(t); len(names) != want {
			return fmt.Errorf("the claims are %v, want %d", names, want)
		}
		return nil
	})
}

func (s *dataStory) pruneRetired(t *testing.T) {
	must.Succeed(t, s.prune(t, tally{}))
	must.Succeed(t, s.Scale(t.Context(), 3))
	s.settle(t, "1/1/1")
	// The way there may have led through a further member, and the last pod may still be stopping.
	retired := max(2, len(s.claims(t))-3)
	must.Eventually(t, patience, func(context.Context) error {
		return s.prune(t, tally{"Claim Removable": retired}, "--confirm", "--dry-run")
	})
	must.Succeed(t, s.prune(t, tally{"Claim Removed": retired}, "--confirm"))
	s.awaitClaims(t, 3)
	s.settle(t, "1/1/1")
}

// pruneSetAside finds two copies on each volume, with the writes that the restore and the recovery gave up.
// Between them the survivor has a third, if a recovery was aborted.
func (s *dataStory) pruneSetAside(t *testing.T) {
	var needed [][]string
	for _, member := range s.placement.Members {
		copies := s.setAside(member)
		needed = append(needed, []string{slices.Min(copies), slices.Max(copies)})
	}
	t.Log("\n" + s.quorum(t, "prune", s.Workload))
	want := tally{"SetAside Kept": 6}
	if s.thorough {
		want["SetAside Removed"] = 1
	}
	must.Succeed(t, s.prune(t, want, "--confirm"))
	for i, member := range s.placement.Members {
		if left := s.setAside(member); !slices.Equal(left, needed[i]) {
			t.Errorf("%s is left with %v, want %v", member.Name, left, needed[i])
		}
	}
	s.quorumRefuses(t, "takes that workload's name", "prune", "--confirm", "--force")
	must.Succeed(t, s.prune(t, tally{"SetAside Removed": 6}, "sts/"+s.Workload, "--confirm", "--force"))
	must.Succeed(t, s.prune(t, tally{}))
	s.rest(t, "1/1/1")
}

func (s *dataStory) pruneDeleted(t *testing.T) {
	s.deleteWorkload(t)
	kept := tally{"Claim Kept": 3, "Record Kept": 1}
	must.Eventually(t, patience, func(context.Context) error { return s.prune(t, kept, "--confirm") })
	must.Succeed(t, contains(s.quorum(t, "__complete", "prune", ""), s.Workload+"\n"))
	must.Eventually(t, patience, func(context.Context) error {
		return s.prune(t, tally{"Claim Removable": 3, "Record Removable": 1}, s.Workload, "--force")
	})
	must.Succeed(t, s.prune(t, tally{"Claim Removed": 3, "Record Removed": 1}, s.Workload, "--confirm", "--force"))
	s.awaitClaims(t, 0)
	s.quorumRefuses(t, "no record of a deleted one", "prune", s.Workload)
}
