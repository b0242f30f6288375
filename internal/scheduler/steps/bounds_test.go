package steps_test

import (
	"testing"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// boundEast puts a and d in east, bounds that region, and gives every other cluster its own.
func (r *rig) boundEast(count int32) {
	for name, region := range map[string]string{"a": "east", "b": "west", "c": "north", "d": "east", "e": "south"} {
		r.clusters[name].Location.Region = region
	}
	r.rules.AtMost = []framework.Bound{{Level: v1alpha1.LevelRegion, Domain: "east", Count: count}}
}

func TestMembershipStepsWithinBounds(t *testing.T) {
	five, moved := counts{"a": 2, "b": 2, "c": 1}, counts{"b": 2, "c": 1, "d": 2}
	for name, c := range map[string]struct {
		from, to           counts
		east, minAvailable int32
		down, failing      string
		steps              string
		phase              v1alpha1.Phase
		says               string
	}{
		"room for one more":  {from: five, to: moved, east: 3, steps: "+d -a +d -a"},
		"a full region":      {from: five, to: moved, east: 2, steps: "-a +d -a +d"},
		"lost pods stay out": {from: five, to: moved, east: 2, down: "a", steps: "-a -a +d +d"},
		"a new bound":        {from: five, to: counts{"a": 1, "b": 2, "c": 2}, east: 1, steps: "+c -a"},
		"the spare is down": {
			from: counts{"a": 1, "b": 1, "c": 1}, to: counts{"b": 1, "c": 1, "d": 1}, east: 1, failing: "b",
			phase: v1alpha1.PhaseChanging, says: "2 of 3 are ready, and 2 are needed; waiting",
		},
		"two have no spare": {
			from: counts{"a": 1, "b": 1}, to: counts{"b": 1, "d": 1}, east: 1,
			phase: v1alpha1.PhaseHeld, says: "at-most region=east:1 allows no addition until a replica has left cluster a",
		},
		"min-available is all": {from: five, to: moved, east: 2, minAvailable: 5, phase: v1alpha1.PhaseHeld, says: "or lower min-available"},
	} {
		t.Run(name, func(t *testing.T) {
			underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
				r := running(t, gate, c.from)
				r.boundEast(c.east)
				r.rules.MinAvailable = c.minAvailable
				if c.down != "" {
					r.clusters[c.down].Ready = false
				}
				if c.failing != "" {
					r.clusters[c.failing].failing[0] = true
				}
				r.aim(c.to)
				if r.expectSteps(c.steps); c.phase == "" {
					r.expect(v1alpha1.PhaseStable, "")
					r.expectDispatch(c.to)
					return
				}
				r.expect(c.phase, v1alpha1.ReasonNoSpareMember, c.says)
				r.expectWarning("short of replicas after step 1")

				// With the bound raised, the move adds first.
				r.boundEast(c.east + 1)
				if steps := r.run(); steps[:2] != "+d" {
					t.Errorf("the steps are %q, want an addition first", steps)
				}
			})
		})
	}
}

// An Assign plugin that knows nothing of at-most can choose such a target.
func TestNoMemberJoinsBeyondABound(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1})
	r.boundEast(1)
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expectSteps("+b")
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonUnsatisfiable, "at-most region=east:1 allows no addition to cluster d")
}

func statelessIn(t *testing.T, placement counts, east int32) *rig {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.Rolling = v1alpha1.ModeStateless, false
	r.aim(placement)
	r.run()
	r.boundEast(east)
	return r
}

func TestStatelessMovesWithinBounds(t *testing.T) {
	for name, c := range map[string]struct {
		east, minAvailable, fewest int32
	}{
		"room for all":       {east: 12, fewest: 8},
		"room for one more":  {east: 7, fewest: 8},
		"a quarter at once":  {east: 6, fewest: 6},
		"only what is spare": {east: 6, minAvailable: 7, fewest: 7},
	} {
		t.Run(name, func(t *testing.T) {
			r := statelessIn(t, counts{"a": 6, "b": 2}, c.east)
			r.rules.MinAvailable = c.minAvailable
			r.aim(counts{"b": 2, "d": 6})
			var most, fewest int32 = 0, 8
			for range 40 {
				r.decide()
				r.apply()
				most, fewest = max(most, r.Dispatch["a"]+r.Dispatch["d"]), min(fewest, r.Dispatch.Total())
			}
			if r.expectDispatch(counts{"b": 2, "d": 6}); most != c.east || fewest != c.fewest {
				t.Errorf("east had up to %d and the workload down to %d, want %d and %d", most, fewest, c.east, c.fewest)
			}
		})
	}
}

func TestStatelessRoundWaitsForItsReplicas(t *testing.T) {
	r := statelessIn(t, counts{"a": 4}, 4)
	r.clusters["d"].failing[0] = true
	r.aim(counts{"d": 4})
	r.run()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "cluster d")
	r.expectDispatch(counts{"a": 3, "d": 1})
}

func TestStatelessMoveWithoutASpareIsHeld(t *testing.T) {
	r := statelessIn(t, counts{"a": 1}, 1)
	r.aim(counts{"d": 1})
	r.run()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoSpareMember, "raise the bound by one")
	r.expectDispatch(counts{"a": 1})

	// A lost replica is a leftover pod, and stays until its replacement is ready.
	r.clusters["a"].Ready, r.clusters["d"].failing[0] = false, true
	r.run()
	r.expectDispatch(counts{"a": 1, "d": 1})
}

func TestLongStatelessMoveListsItsFirstRounds(t *testing.T) {
	r := statelessIn(t, counts{"a": 500}, 501)
	r.aim(counts{"d": 500})
	r.decide()
	if r.expectWarning("more than 20 rounds"); len(r.Steps) != 41 {
		t.Errorf("%d steps are listed, want 41", len(r.Steps))
	}
}

func TestAStatelessMoveThatAnEditEndsLeavesNoEmptyCluster(t *testing.T) {
	r := statelessIn(t, counts{"a": 1, "c": 2}, 1)
	r.aim(counts{"d": 1, "c": 2})
	r.decide()
	r.expectDispatch(counts{"a": 0, "c": 2})
	r.aim(counts{"c": 2})
	r.run()
	r.expectDispatch(counts{"c": 2})
}
