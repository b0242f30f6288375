package cli

import (
	"bytes"
	"context"
	"errors"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

func TestWatchPrintsChangesAndAdmitsGaps(t *testing.T) {
	in := func(phase v1alpha1.Phase) *snapshot {
		placement := v1alpha1.Placement{Workload: v1alpha1.Workload{Kind: "Store", Name: "kv"}, Phase: phase}
		return &snapshot{painter: livePainter(nil), reports: []view.Report{{Placement: placement}}}
	}
	// nil is a look that fails.
	looks := []*snapshot{
		in(v1alpha1.PhaseStarting), in(v1alpha1.PhaseStable), nil, nil, in(v1alpha1.PhaseStable), in(v1alpha1.PhaseStable), {},
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out bytes.Buffer
	s := &session{IOStreams: genericiooptions.IOStreams{Out: &out, ErrOut: &out}}
	if err := s.watch(ctx, time.Nanosecond, in(v1alpha1.PhaseStarting), func(context.Context) (next *snapshot, err error) {
		if len(looks) == 0 {
			cancel()
			return nil, ctx.Err()
		}
		if next, looks = looks[0], looks[1:]; next == nil {
			err = errors.New("no answer")
		}
		return next, err
	}); err != nil {
		t.Fatal(err)
	}
	want := `Store kv: 0 replicas, 0 ready, Starting

Store kv: 0 replicas, 0 ready, Stable

warning: what is shown may be out of date, and this will be tried again: no answer
Store kv: 0 replicas, 0 ready, Stable

Store kv is gone, or no longer ours.
`
	if diff := cmp.Diff(want, regexp.MustCompile(`\d\d:\d\d:\d\d `).ReplaceAllString(out.String(), "")); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
