package real_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/fleet/ensemble"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

// example is a shipped example that runs in pods, with clients that write to it.
type example struct {
	*ensemble.Ensemble
	writer *ensemble.Writer
	// placement is the last one that was settled.
	placement *v1alpha1.Placement
}

// startWriting meets an example that the manual's commands have deployed. The clients last as long as the story.
func (s *site) startWriting(t, story *testing.T, system ensemble.System) *example {
	config, err := ensemble.Keys{Folder: filepath.Join(s.home, system.Workload+"-keys")}.TLS("client")
	must.Succeed(t, err)
	return s.writeTo(story, system, ensemble.Access{TLS: config})
}

func (s *site) writeTo(story *testing.T, system ensemble.System, access ensemble.Access) *example {
	e := &example{Ensemble: &ensemble.Ensemble{System: system, Fleet: s.Fleet.Fleet, TLS: access.TLS, Password: access.Password}}
	e.writer = e.Write(story.Context(), e.narrated(story))
	story.Cleanup(e.writer.Stop)
	return e
}

// narrated is Placement, but logs each new epoch and reason with the time of day, to set beside the programs' logs.
func (e *example) narrated(story *testing.T) func(context.Context) (*v1alpha1.Placement, error) {
	var last string
	return func(ctx context.Context) (*v1alpha1.Placement, error) {
		placement, err := e.Placement(ctx)
		if err != nil {
			return nil, err
		}
		state := fmt.Sprintf("%s, epoch %d, %s: %s %s", e.Name, placement.Epoch, shapeOf(placement), placement.Phase, placement.Reason)
		if state != last {
			_, _ = fmt.Fprintln(story.Output(), time.Now().Format(time.TimeOnly), state, placement.Message)
		}
		last = state
		return placement, nil
	}
}

// settle waits until the members are spread as in "2/2/1" and the servers agree, and then looks for every acknowledged write.
func (e *example) settle(t *testing.T, since time.Time, shape string) {
	t.Helper()
	must.Await(t, 2*patience, e.Name+" to settle as "+shape, func(ctx context.Context) error {
		time.Sleep(time.Second) // each look costs five TLS handshakes
		placement, err := e.Placement(ctx)
		if err != nil {
			return err
		}
		if got := shapeOf(placement); got != shape {
			return fmt.Errorf("it is %s, and %s: %s", got, placement.Phase, placement.Message)
		}
		e.placement, err = e.Settled(ctx)
		return err
	})
	settled := time.Since(since)

	e.awaitWrites(t)
	acknowledged := len(e.writer.Writes())
	for _, member := range e.placement.Members {
		var lost []ensemble.Write
		must.Eventually(t, patience, func(ctx context.Context) (err error) {
			lost, err = e.writer.Missing(ctx, member.Address)
			return err
		})
		if len(lost) > 0 {
			t.Fatalf("%s lacks %d acknowledged writes, the first being %v", member.Name, len(lost), lost[0])
		}
	}
	if strangers := e.writer.Strangers(); len(strangers) > 0 {
		t.Fatalf("a second ensemble served at %v", strangers)
	}
	t.Logf("%s is %s after %s, with all %d writes; the longest pause in them was %s",
		e.Name, shape, settled.Round(time.Second), acknowledged, e.writer.LongestPause(since).Round(100*time.Millisecond))
}

// awaitWrites waits until a few more writes are acknowledged.
func (e *example) awaitWrites(t *testing.T) {
	t.Helper()
	before := len(e.writer.Writes())
	must.Eventually(t, patience, func(context.Context) error {
		if len(e.writer.Writes()) < before+5 {
			return errors.New("no writes are acknowledged")
		}
		return nil
	})
}

func shapeOf(placement *v1alpha1.Placement) string {
	byCluster := map[string]int{}
	for _, member := range placement.Members {
		byCluster[member.Cluster]++
	}
	var counts []string
	for _, count := range byCluster {
		counts = append(counts, fmt.Sprint(count))
	}
	slices.Sort(counts)
	slices.Reverse(counts)
	return strings.Join(counts, "/")
}
