package conformance

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/testing/must"
)

func (s *server) position(t *testing.T) (position driver.Position) {
	must.Await(t, patience, "a position", func(ctx context.Context) (err error) {
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		position, err = s.driver.Position(ctx)
		return err
	})
	return position
}

func (e *ensemble) recover(t *testing.T) {
	before := e.awaitLeader(t).position(t)
	e.settle(t)
	e.lost = e.isolateLeader(t)
	survivor := e.leader
	if after := survivor.position(t); cmp.Or(cmp.Compare(after.Term, before.Term), cmp.Compare(after.Index, before.Index)) <= 0 {
		t.Fatalf("a write has taken the position from %+v to %+v", before, after)
	}
	survivor.stop()
	e.members = []*server{survivor}
	e.start(t, survivor, driver.Start{Mode: driver.Recover, Servers: e.listed()})
	must.Eventually(t, patience, func(ctx context.Context) error {
		seen, err := survivor.observe(ctx)
		if err == nil && (!seen.Leading || !slices.Equal(seen.View.Voters(), []int32{survivor.id})) {
			return fmt.Errorf("the server does not lead alone: %+v, %+v", seen, seen.View)
		}
		return err
	})
	survivor.stop()
	e.generation = "recovered"
	resume := e.complete(survivor, driver.Start{Mode: driver.Resume, Servers: e.listed()})
	must.Succeed(t, survivor.driver.FinishRecovery(resume))
	survivor.launch(t, resume)
	e.join(t, 5)
}

// returnMajority lets the lost servers go on among themselves before they meet the recovered ones.
func (e *ensemble) returnMajority(t *testing.T) {
	for _, s := range e.members {
		s.stop()
	}
	old := *e
	old.members, old.generation = e.lost, ""
	for _, s := range old.members {
		old.resume(t, s)
	}
	const stray = "stray"
	old.write(t, stray)
	// More elections leave their term above any that the recovery has reached.
	for range 2 {
		old.leader.kill()
		old.resume(t, old.leader)
		old.write(t, stray)
	}
	for _, s := range e.members {
		e.resume(t, s)
	}
	e.settle(t)
	e.write(t, "after-the-return")
	for _, s := range e.members {
		if keys, err := e.Keys(t.Context(), s.Options); err == nil && slices.Contains(keys, stray) {
			t.Errorf("member %d has a write that the lost majority took after the recovery", s.id)
		}
	}
}
