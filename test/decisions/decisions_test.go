// Package decisions_test holds the cycle to its recorded answers for seeded workloads. It draws what the
// simulator does not: every kind, Karmada's policy fields, architectures, estimators' answers and previews.
package decisions_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/explain"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/pluginset"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/recorded"
)

const seeds, rounds = 1500, 24

var dump = flag.String("dump", "", "write every answer to files with this prefix, to compare two commits line by line")

// transcript has the parts of each answer apart, so that a digest says which part has changed.
type transcript struct{ decisions, wakes, verdicts, previews strings.Builder }

func TestSeededWorkloads(t *testing.T) {
	plugins, err := pluginset.New([]string{"*"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var all transcript
	for seed := range uint64(seeds) {
		w := newWorld(seed)
		decider := scheduler.New(scheduler.Options{Plugins: plugins, Estimator: w, MaxRebalances: w.IntN(2)})
		for round := range rounds {
			label := fmt.Sprintf("seed %d round %d", seed, round)
			if round%6 == 0 {
				preview := decide(t, scheduler.NewPreview(scheduler.Options{Plugins: plugins, Estimator: w}), w.previewInput())
				fmt.Fprintln(&all.previews, label, "preview", preview.Annotation, preview.Clusters, preview.Held, encode(t, preview.Verdicts))
			}
			decision := decide(t, decider, w.input(round%4 == 1))
			fmt.Fprintln(&all.decisions, label, decision.Annotation, decision.Clusters, decision.Term, decision.Held, decision.WantsRoom)
			fmt.Fprintln(&all.wakes, label, "wake", decision.Wake.UTC())
			fmt.Fprintln(&all.verdicts, label, "verdicts", encode(t, decision.Verdicts))
			w.store(decision)
			w.goOn()
		}
	}
	parts := []struct{ name, text string }{
		{"decisions", all.decisions.String()}, {"wakes", all.wakes.String()},
		{"verdicts", all.verdicts.String()}, {"previews", all.previews.String()},
	}
	for _, part := range parts {
		t.Run(part.name, func(t *testing.T) { recorded.Check(t, part.text) })
		if *dump != "" {
			if err := os.WriteFile(*dump+"."+part.name, []byte(part.text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func decide(t *testing.T, decider *scheduler.Scheduler, input scheduler.Input) *scheduler.Decision {
	t.Helper()
	decision, err := decider.Decide(t.Context(), input)
	if err != nil {
		t.Fatal(err)
	}
	return decision
}

func encode(t *testing.T, verdicts []explain.Verdict) string {
	t.Helper()
	text, err := json.Marshal(verdicts)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
