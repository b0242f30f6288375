package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/live"
)

func TestWait(t *testing.T) {
	// A script has a letter for each look, and its last letter lasts.
	progress := map[byte]*live.Progress{'S': {}, 'U': {Unproven: true}, 'C': {Lacks: "Changing"}, 'H': {Lacks: "Held", Held: true}}
	faults := map[byte]error{'N': live.NoBinding("no binding"), 'X': errors.New("no answer")}
	for _, c := range []struct {
		name, script string
		seconds      time.Duration
		says         string
		refuses      bool
	}{
		{"at rest", "S", 0, "<nil>", false},
		{"just applied", "NNCS", 3, "<nil>", false},
		{"a hold for an election", "CHHHCS", 5, "<nil>", false},
		{"a hub that is away in mid-change", "C" + strings.Repeat("X", 30) + "S", 31, "<nil>", false},
		{"counts of the template before", "UUCCU", 19, "<nil>", false},
		{"a hold", "CH", 16, "db will not become Stable as things stand: Held", true},
		{"a time-out", "C", 60, "stopped waiting for db, and whatever is under way goes on: Changing", true},
		{"a typo", "N", 15, "no binding", false},
		{"deleted meanwhile", "CN", 16, "no binding", false},
		{"no hub", "X", 0, "no answer", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				s, began := &session{IOStreams: genericiooptions.IOStreams{ErrOut: io.Discard}}, time.Now()
				_, err := s.wait(ctx, "db", func(context.Context) (*live.Progress, error) {
					look := c.script[min(int(time.Since(began)/waitInterval), len(c.script)-1)]
					return progress[look], faults[look]
				})
				took := time.Since(began)
				if fmt.Sprint(err) != c.says || took != c.seconds*time.Second || errors.As(err, new(live.Refusal)) != c.refuses {
					t.Errorf("after %s the error is %#v", took, err)
				}
			})
		})
	}
}
