package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestMembershipSteps(t *testing.T) {
	five := counts{"a": 2, "b": 2, "c": 1}
	for name, c := range map[string]struct {
		from, to     counts
		minAvailable int32
		down         []string
		failing      string
		steps        string
		phase        v1alpha1.Phase
		reason       v1alpha1.Reason
	}{
		"four of seven move, adding first": {
			from: counts{"a": 3, "b": 4}, to: counts{"a": 3, "c": 4}, minAvailable: 5,
			steps: "+c -b +c -b +c -b +c -b", phase: v1alpha1.PhaseStable,
		},
		"growing":   {from: counts{"a": 1, "b": 1, "c": 1}, to: five, steps: "+a +b", phase: v1alpha1.PhaseStable},
		"shrinking": {from: counts{"a": 3}, to: counts{"a": 1}, steps: "-a -a", phase: v1alpha1.PhaseStable},
		"lost members all leave before any joins": {
			from: five, to: counts{"b": 2, "c": 1, "d": 2}, down: []string{"a"}, steps: "-a -a +d +d", phase: v1alpha1.PhaseStable,
		},
		"nothing changes without a majority": {
			from: five, to: counts{"c": 1, "d": 2, "e": 2}, down: []string{"a", "b"},
			phase: v1alpha1.PhaseHeld, reason: v1alpha1.ReasonNoMajority,
		},
		"a removal would leave less than a majority": {
			from: counts{"a": 1, "b": 1, "c": 1}, to: counts{"a": 1, "b": 1}, failing: "a",
			phase: v1alpha1.PhaseChanging, reason: v1alpha1.ReasonNoSpareMember,
		},
		"a removal would leave less than min-available": {
			from: five, to: counts{"a": 2, "b": 2}, minAvailable: 4, failing: "a",
			phase: v1alpha1.PhaseChanging, reason: v1alpha1.ReasonNoSpareMember,
		},
		"a member that is down costs nothing to remove": {
			from: five, to: counts{"a": 2, "b": 2}, minAvailable: 4, failing: "c", steps: "-c", phase: v1alpha1.PhaseStable,
		},
	} {
		t.Run(name, func(t *testing.T) {
			underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
				r := running(t, gate, c.from)
				r.rules.MinAvailable = c.minAvailable
				for _, name := range c.down {
					r.clusters[name].Ready = false
				}
				if c.failing != "" {
					r.clusters[c.failing].failing[0] = true
				}
				r.aim(c.to)
				r.expectSteps(c.steps)
				if r.expect(c.phase, c.reason); c.phase == v1alpha1.PhaseStable {
					r.expectDispatch(c.to)
				}
			})
		})
	}
}

// failedOver has lost a's two members, and their first replacement is not ready.
func failedOver(t *testing.T, gate v1alpha1.Gate) *rig {
	r := running(t, gate, counts{"a": 2, "b": 2, "c": 1})
	r.clusters["a"].Ready, r.clusters["d"].failing[0] = false, true
	r.aim(counts{"b": 2, "c": 1, "d": 2})
	r.expectSteps("-a -a +d")
	return r
}

func TestLostPodsOutlastTheirReplacements(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := failedOver(t, gate)
		r.expectDispatch(counts{"a": 2, "b": 2, "c": 1, "d": 1})
		clear(r.clusters["d"].failing)
		r.expectSteps("+d")
		r.expectDispatch(counts{"b": 2, "c": 1, "d": 2})
	})
}

func TestLostPodsDoNotResumeAfterAPause(t *testing.T) {
	r := failedOver(t, v1alpha1.GateReady)
	r.rules.Replicas = 0
	r.run()
	r.expect(v1alpha1.PhaseStable, v1alpha1.ReasonPaused)
	r.rules.Replicas = 5
	r.run()
	r.expectDispatch(counts{"b": 2, "c": 1, "d": 1})
}

func TestLostPodsGiveUpTheOnlyRoom(t *testing.T) {
	r := failedOver(t, v1alpha1.GateReported)
	r.target, r.refusal = nil, &framework.Refusal{Reason: v1alpha1.ReasonInsufficientRoom}
	r.run()
	r.expectDispatch(counts{"a": 2, "b": 2, "c": 1, "d": 1})
	r.clusters["a"].Ready = true
	r.run()
	r.expectDispatch(counts{"b": 2, "c": 1, "d": 1})
}

func TestLostPodsDoNotHideTheVotersBesideThem(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 2, "c": 1})
	a := r.clusters["a"]
	a.Ready, r.clusters["d"].failing[0] = false, true
	r.aim(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expectSteps("-a +d")
	// The removed member's pod is never ready again, and b has lost one.
	a.Ready, a.failing[1], r.clusters["b"].failing[0] = true, true, true
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 2, "c": 1, "d": 1})
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "zk-30")
}

func TestNoDetourThroughALostCluster(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1, "d": 1, "e": 1})
	r.clusters["a"].Ready, r.clusters["b"].Ready = false, false
	r.aim(counts{"c": 1, "d": 2, "e": 2})
	r.apply()
	r.decide()
	if len(r.Steps) != 4 {
		t.Errorf("the plan is %v", r.Steps)
	}
	r.expectSteps("-b +d +e")
}

func TestStaleStatusEndsNoStep(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
	a := r.clusters["a"]
	a.lagging = true
	r.aim(counts{"a": 2, "b": 1, "c": 1})
	r.expectSteps("+a")
	for _, stale := range []struct {
		generation int64
		pods       int32
	}{{0, 1}, {1, 1}, {0, 2}} {
		a.Status.Generation = a.generation + stale.generation
		a.Status.Replicas, a.Status.Ready, a.Status.Updated = stale.pods, stale.pods, stale.pods
		r.run()
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "zk-1")
	}
	a.lagging = false
	r.run()
	r.expect(v1alpha1.PhaseStable, "")
}

func TestAGenerationThatWentBackMustFollowOneMoreChange(t *testing.T) {
	for name, c := range map[string]struct {
		follows bool
		want    v1alpha1.MemberState
	}{"the copy was created again": {true, v1alpha1.MemberActive}, "the status is an old one": {false, v1alpha1.MemberJoining}} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReady, counts{"a": 1, "b": 1, "c": 1})
			a := r.clusters["a"]
			a.lagging, r.rules.MinAvailable = true, 3
			r.aim(counts{"a": 2, "b": 1, "c": 1})
			r.expectSteps("+a")
			a.pods, a.generation, a.lagging = []int64{1, 1}, 1, !c.follows
			a.Status.Generation, a.Status.Replicas, a.Status.Ready, a.Status.Updated = 1, 2, 2, 2
			r.State.Host("a").Fence.Generation = 10
			r.State.Underway[0].Doubtful = true
			r.pass(stepTimeout)
			if got := r.State.Members[1].State; got != c.want {
				t.Errorf("the joiner is %s, want %s: %s", got, c.want, r.Message)
			}
		})
	}
}

func TestOnlyAFreshQuorumReportEndsAStep(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(*rig, int)
		ends  bool
	}{
		"fresh":                  {func(*rig, int) {}, true},
		"of an earlier epoch":    {func(r *rig, i int) { r.reports[i].Epoch-- }, false},
		"not from a quorum read": {func(r *rig, i int) { r.reports[i].QuorumRead = false }, false},
		"without a heartbeat":    {func(r *rig, i int) { r.reports[i].Heartbeat = r.now.Add(-v1alpha1.ReportLifetime) }, false},
		"of a learner":           {func(r *rig, i int) { r.reports[i].Voters, r.reports[i].Learners = []int32{1}, []int32{2} }, false},
		"of a split":             {func(r *rig, i int) { r.reports[i].ApplicationID = string(rune('x' + i)) }, false},
	} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReported, counts{"a": 1})
			r.clusters["a"].lagging = true
			r.aim(counts{"a": 2})
			r.expectSteps("+a")
			r.clusters["a"].lagging = false
			r.apply()
			for i := range r.reports {
				c.spoil(r, i)
			}
			r.decide()
			if ended := len(r.State.Underway) == 0; ended != c.ends {
				t.Errorf("the step has ended: %t", ended)
			}
		})
	}
}

func TestPodsThatTrailTheReportRaiseNoAlarm(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 3})
	r.clusters["a"].Status.Ready, r.reports[0].Refusal = 0, "wrong password"
	r.aim(counts{"a": 4})
	r.decide()
	if r.Phase == v1alpha1.PhaseHeld || len(r.State.Underway) > 0 {
		t.Fatalf("it is %s, with the steps %v under way", r.Phase, r.State.Underway)
	}
	r.now = r.Wake
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonNoMajority, "wrong password")
}

// The kubelets of the larger cluster have lost its API server, so its pods look unready and its report is not written.
func TestAClusterThatAwaitsItsTurnRaisesNoAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		edit  func(r *rig, other *steps.Report)
		after time.Duration
		held  bool
	}{
		"the other is between turns": {func(*rig, *steps.Report) {}, 30 * time.Second, false},
		"it has missed its turn":     {func(*rig, *steps.Report) {}, 35 * time.Second, true},
		"it has no quorum":           {func(_ *rig, other *steps.Report) { other.QuorumRead = false }, v1alpha1.ReportInterval, true},
		"it was not at rest": {
			func(_ *rig, other *steps.Report) { other.Reachable = other.Reachable[1:] }, v1alpha1.ReportInterval, true,
		},
		"its pod is down too": {func(r *rig, _ *steps.Report) { r.clusters["b"].Status.Ready = 0 }, v1alpha1.ReportInterval, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReported, counts{"a": 2, "b": 1})
			r.clusters["a"].Status.Ready, r.now = 0, r.now.Add(c.after)
			c.edit(r, &r.reports[2])
			r.decide()
			if (r.Reason == v1alpha1.ReasonNoMajority) != c.held || r.Phase == v1alpha1.PhaseStable {
				t.Errorf("it is %s: %s", r.Phase, r.Message)
			}
		})
	}
}

func TestNoStepBeginsUntilTheLastIsRecorded(t *testing.T) {
	for steps, change := range map[string]func(*rig){
		"+d":       func(r *rig) { r.aim(counts{"a": 1, "b": 1, "c": 1, "d": 1}) },
		"-c":       func(r *rig) { r.aim(counts{"a": 1, "b": 1}) },
		"^a ^b ^c": func(r *rig) { r.template = 2 },
	} {
		r := detailed(t, counts{"a": 1, "b": 1, "c": 1})
		r.unrecorded = true
		change(r)
		r.expectSteps("")
		r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForDelivery)
		r.unrecorded = false
		r.expectSteps(steps)
	}
}

func TestStalledJoinerIsTakenOut(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := running(t, gate, counts{"a": 1, "b": 1, "c": 1})
		r.clusters["d"].failing[0] = true
		r.aim(counts{"a": 1, "b": 1, "d": 1})
		r.expectSteps("+d")
		r.now = r.now.Add(stepTimeout - time.Second)
		r.expectSteps("")
		r.now, r.target = r.now.Add(time.Second), nil
		r.expectSteps("-d")
		r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
		if cooldowns := r.State.Cooldowns; len(cooldowns) != 1 || cooldowns[0].Cluster != "d" {
			t.Errorf("the cool-downs are %v", cooldowns)
		}
	})
}

// Counts do not say which of a cluster's pods is the ready one.
func TestStalledJoinerMayBeWhatKeepsMinAvailable(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1, "c": 1})
	r.rules.MinAvailable, r.clusters["c"].failing[0] = 4, true
	r.aim(counts{"a": 2, "b": 1, "c": 2})
	r.expectSteps("+c")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "it may have joined")
}

func TestStalledJoinerGoesWhenTheCountIsTakenBack(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2})
	r.clusters["a"].failing[2] = true
	r.aim(counts{"a": 3})
	r.expectSteps("+a")
	r.now = r.now.Add(stepTimeout)
	r.expectSteps("")
	r.aim(counts{"a": 2})
	r.expectSteps("-a")
	r.expect(v1alpha1.PhaseStable, "")
}

func TestApproval(t *testing.T) {
	three := counts{"a": 1, "b": 1, "c": 1}
	for name, c := range map[string]struct {
		approval v1alpha1.Approval
		to       counts
		released []string
	}{
		"of the target":            {v1alpha1.ApprovalTarget, counts{"a": 1, "b": 1, "d": 1}, []string{"+d -c"}},
		"of each step":             {v1alpha1.ApprovalStep, counts{"a": 1, "b": 1, "d": 1}, []string{"+d", "-c"}},
		"of a move that is weaker": {v1alpha1.ApprovalNone, counts{"a": 2, "b": 1}, []string{"+a -c"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := running(t, v1alpha1.GateReady, three)
			r.rules.Approval = c.approval
			r.aim(c.to)
			r.expectSteps("")
			r.approved = r.Awaiting
			// The same plan, made again, is not the one that was approved.
			r.aim(three)
			r.run()
			r.aim(c.to)
			r.expectSteps("")
			for _, steps := range c.released {
				r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, r.Awaiting)
				r.approved = r.Awaiting
				r.expectSteps(steps)
			}
			r.expect(v1alpha1.PhaseStable, "")
		})
	}
}

func TestForeignEditHolds(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 1})
	r.Dispatch["b"] = 2
	r.decide()
	r.expect(v1alpha1.PhaseHeld, v1alpha1.ReasonPlacementEdited, "cluster b")
	r.expectDispatch(counts{"a": 1, "b": 2})
}

func TestLostPodsGiveUpTheirQuota(t *testing.T) {
	r := failedOver(t, v1alpha1.GateReported)
	r.refused = true
	r.run()
	r.expectDispatch(counts{"b": 2, "c": 1, "d": 1})
}

func TestTheOrderToLeaveArrivesBeforeThePodGoes(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 2, "b": 1, "c": 1})
	r.clusters["b"].lagging = true
	r.aim(counts{"a": 2, "b": 1})
	r.expectSteps("-c")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForDelivery, "cluster b to learn")
	r.expectDispatch(counts{"a": 2, "b": 1, "c": 1})

	// The others have lost their majority meanwhile, and so cannot have dropped the member.
	r.clusters["b"].lagging, r.clusters["a"].failing[0], r.clusters["a"].failing[1] = false, true, true
	r.run()
	r.expectDispatch(counts{"a": 2, "b": 1, "c": 1})
	clear(r.clusters["a"].failing)
	r.run()
	r.expectDispatch(counts{"a": 2, "b": 1})
}

func TestLostStatelessReplicasGiveUpTheirQuota(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.AwaitsOverride, r.rules.Rolling = v1alpha1.ModeStateless, false, false
	r.aim(counts{"a": 2, "b": 2})
	r.run()
	r.clusters["a"].Ready, r.refused = false, true
	r.aim(counts{"b": 2, "c": 2})
	r.decide()
	r.expectDispatch(counts{"b": 2, "c": 2})
}
