package scheduler_test

import (
	"testing"

	karmada "github.com/karmada-io/karmada/pkg/scheduler/framework"
	karmadaplugins "github.com/karmada-io/karmada/pkg/scheduler/framework/plugins"
)

// The cycle saves itself most calls to Karmada's Score plugins, and must still get the sum that they would give.
func TestScoresAreThoseOfKarmadasPlugins(t *testing.T) {
	s := newStory(t, 1)
	s.input.Explain = true
	s.decide()
	s.decide()
	scored := 0
	for _, verdict := range s.last.Verdicts {
		// Ours score only ensembles and preferred architectures, but Quorum's normalizes no members to the top score.
		want := karmada.MaxClusterScore
		for _, build := range karmadaplugins.NewInTreeRegistry() {
			plugin, err := build()
			if err != nil {
				t.Fatal(err)
			}
			if scorer, is := plugin.(karmada.ScorePlugin); is {
				score, _ := scorer.Score(t.Context(), &s.input.Binding.Spec, s.clusters[verdict.Cluster])
				if want += score; score > 0 {
					scored++
				}
			}
		}
		if verdict.Score != want {
			t.Errorf("cluster %s scores %d, want %d", verdict.Cluster, verdict.Score, want)
		}
	}
	if len(s.last.Verdicts) != 2 || scored != 1 {
		t.Errorf("Karmada's plugins gave %d scores to %d clusters, want one to the holder among two", scored, len(s.last.Verdicts))
	}
}
