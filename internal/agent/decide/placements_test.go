package decide

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

func document(ensembleID string, epoch int64) *v1alpha1.Placement {
	placement := placementOf(1, 2, 3)
	placement.EnsembleID, placement.Epoch, placement.Bootstrapped = ensembleID, epoch, false
	return placement
}

func TestPlacementsOnlyGoForward(t *testing.T) {
	p, copies, now := &Placements{}, Copies{}, epoch
	contents := state.Contents{Identity: identityOf(1), Used: true}
	look := func() Local { return p.Look("db-0", "c0", contents, copies, now) }
	expect := func(epoch int64, bootstrapped bool, complaint string) {
		t.Helper()
		got := look()
		if p.Learn(got, nil, nil, now) {
			got = look()
		}
		if got.Placement.EnsembleID != "ours" || got.Placement.Epoch != epoch || got.Placement.Bootstrapped != bootstrapped {
			t.Errorf("got %+v, want epoch %d and bootstrapped %t", got.Placement, epoch, bootstrapped)
		}
		if text := fmt.Sprint(got.Fault, got.Ignored); !strings.Contains(text, complaint) {
			t.Errorf("got the complaints %q, want %q", text, complaint)
		}
	}
	const none = "<nil> <nil>"

	copies.Mounted.Placement = document("ours", 1)
	expect(1, false, none)
	copies.Watched.Placement = document("ours", 2)
	expect(2, false, none)
	voter := following(2, viewOf(1, 2, 3)).Status
	voter.Placement, voter.Bootstrapped = document("ours", 3), true
	p.Learn(look(), nil, state.Answers{
		2: {Status: voter},
		3: {Status: &state.Status{EnsembleID: "theirs", Placement: document("theirs", 9)}},
	}, now)
	expect(3, true, none)

	// The process restarts.
	p, copies = &Placements{}, Copies{Mounted: copies.Mounted, Saved: p.ToSave(nil)}
	expect(3, true, none)
	now = now.Add(v1alpha1.ReportInterval)
	expect(3, true, "at epoch 1: epoch 3 has been seen")
	copies.Mounted.Placement = document("ours", 4)
	expect(4, true, none)
	copies.Mounted.Placement = document("theirs", 9)
	expect(4, true, "the ensemble theirs")
	copies.Mounted = Copy{Err: errors.New("not valid JSON")}
	expect(4, true, "not valid JSON")

	// A member without data follows whatever is delivered, and inherits nothing.
	copies.Mounted = Copy{Placement: document("theirs", 1)}
	contents = state.Contents{}
	if got := look(); got.Fault != nil || got.Placement.EnsembleID != "theirs" || got.Placement.Bootstrapped {
		t.Errorf("got %+v and %v", got.Placement, got.Fault)
	}
}
