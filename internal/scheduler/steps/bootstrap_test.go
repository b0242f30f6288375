package steps_test

import (
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

func TestBootstrapPublishesEveryPeerFirst(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		r := newRig(t, gate)
		r.clusters["c"].lagging = true
		r.aim(counts{"a": 2, "b": 2, "c": 1})
		r.run()
		r.expectDispatch(counts{"a": 0, "b": 0, "c": 0})
		if got, want := r.members(), "1=zk-0.a 2=zk-1.a 11=zk-10.b 12=zk-11.b 21=zk-20.c"; got != want || r.State.Bootstrapped {
			t.Fatalf("the founders are %s, want %s; bootstrapped: %t", got, want, r.State.Bootstrapped)
		}
		r.clusters["c"].lagging = false
		r.run()
		r.expect(v1alpha1.PhaseStable, "")
	})
}

func TestStartOrder(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.StartOrder, r.clusters["b"].failing[0] = []string{"b", "c"}, true
	r.aim(counts{"a": 1, "b": 1, "c": 1})
	r.run()
	r.expectDispatch(counts{"a": 0, "b": 1, "c": 0})
	// b's pod may need a quorum to be ready. Once a majority has started, that is no excuse.
	r.now = r.now.Add(time.Minute)
	r.run()
	r.now = r.now.Add(time.Hour)
	r.run()
	r.expectDispatch(counts{"a": 0, "b": 1, "c": 1})
	clear(r.clusters["b"].failing)
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
}

// The founder in c has lost its data, so the ensemble needs those in a and b.
func TestStartOrderDoesNotHoldBackTheDataOfAWorkloadThatIsCreatedAgain(t *testing.T) {
	underBothGates(t, func(t *testing.T, gate v1alpha1.Gate) {
		all := counts{"a": 1, "b": 1, "c": 1}
		deleted, r := running(t, gate, all), newRig(t, gate)
		r.rules.StartOrder = []string{"b", "c"}
		r.clusters["b"].failing[0], r.clusters["c"].failing[0] = true, true
		r.aim(all)
		var refusal *framework.Refusal
		if r.State, refusal = steps.Succeed(r.State, deleted.State, r.rules, r.observation()); refusal != nil {
			t.Fatal(refusal)
		}
		r.run()
		r.pass(time.Minute)
		r.expectDispatch(counts{"a": 0, "b": 1, "c": 1})
		r.pass(time.Minute)
		r.expectDispatch(all)
	})
}

func TestFoundersInheritClaimsUntilBootstrap(t *testing.T) {
	all := counts{"a": 1, "b": 1, "c": 1}
	deleted, r := running(t, v1alpha1.GateReady, all), newRig(t, v1alpha1.GateReady)
	r.clusters["b"].failing[0], r.clusters["c"].failing[0] = true, true
	r.aim(all)
	r.State, _ = steps.Succeed(r.State, deleted.State, r.rules, r.observation())
	if r.run(); !r.State.InheritsClaims {
		t.Error("the founders are not told that the claims are inherited")
	}
	clear(r.clusters["b"].failing)
	if r.run(); !r.State.Bootstrapped || r.State.InheritsClaims {
		t.Errorf("with a ready majority the state is %+v", r.State)
	}
}

func TestReturningClusterGetsAFreshBlock(t *testing.T) {
	r := running(t, v1alpha1.GateReported, counts{"a": 1})
	r.aim(counts{"b": 1})
	r.expectSteps("+b -a")
	r.aim(counts{"a": 1})
	r.expectSteps("+a -b")
	if got, want := r.members(), "21=zk-20.a"; got != want {
		t.Errorf("the members are %s, want %s", got, want)
	}
}

// The next copy of a workload counts generations from one, so it would never pass a fence taken from the last.
func TestReturningClusterWaitsForItsOldStatusToGo(t *testing.T) {
	for _, mode := range []v1alpha1.Mode{v1alpha1.ModeQuorum, v1alpha1.ModeStateless} {
		t.Run(string(mode), func(t *testing.T) {
			r := newRig(t, v1alpha1.GateReady)
			r.rules.Mode, r.rules.AwaitsOverride = mode, mode == v1alpha1.ModeQuorum
			r.aim(counts{"a": 2, "b": 1})
			r.run()
			b := r.clusters["b"]
			b.Ready = false
			r.aim(counts{"a": 3})
			r.run()
			b.Ready, b.HasWork, b.lagging = true, false, true
			r.aim(counts{"a": 2, "b": 1})
			r.run()
			r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForPods, "the earlier copy")
			b.lagging = false
			r.run()
			r.expectDispatch(counts{"a": 2, "b": 1})
		})
	}
}

func TestReusedOrdinalNamesItsClaim(t *testing.T) {
	r := running(t, v1alpha1.GateReady, counts{"a": 3})
	r.aim(counts{"a": 2})
	r.run()
	r.aim(counts{"a": 3})
	r.run()
	r.expectWarning("data-zk-2")
}

func TestAddresses(t *testing.T) {
	for template, want := range map[string]string{
		"{name}.{cluster}.{service}.{namespace}": "1=zk-0.a.peers.prod 11=zk-10.b.peers.prod",
		"{workload}{id}-{ordinal}-{id}":          "1=zk1-0-1 11=zk11-10-11",
		"{workload}.example":                     "",
		"{name}.{unknown}":                       "",
	} {
		r := newRig(t, v1alpha1.GateReady)
		r.rules.Naming.Address, r.rules.Naming.Service, r.rules.Naming.Namespace = template, "peers", "prod"
		r.aim(counts{"a": 1, "b": 1})
		r.decide()
		if got := r.members(); got != want || want == "" && r.Reason != v1alpha1.ReasonInvalidIdentity {
			t.Errorf("%s gives %q (%s), want %q", template, got, r.Reason, want)
		}
	}
}

func TestAdoption(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.Dispatch, r.rules.Replicas = counts{"a": 2, "b": 1}, 4
	r.apply()
	if _, refusal := steps.Adopt(steps.State{}, r.rules, r.observation()); refusal == nil || refusal.Reason != v1alpha1.ReasonCannotAdopt {
		t.Fatalf("three pods are adopted as four replicas: %v", refusal)
	}
	r.rules.Replicas = 3
	state, refusal := steps.Adopt(steps.State{}, r.rules, r.observation())
	if refusal != nil {
		t.Fatal(refusal)
	}
	r.State = state
	r.expectSteps("")
	r.expectWarning("both have a pod zk-0")
	if got, want := r.members(), "1=zk-0.a 2=zk-1.a 3=zk-0.b"; got != want || !r.State.Bootstrapped {
		t.Errorf("the members are %s, want %s; bootstrapped: %t", got, want, r.State.Bootstrapped)
	}
}

func TestStatelessMoveAddsWaitsAndThenRemoves(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.AwaitsOverride, r.rules.Rolling = v1alpha1.ModeStateless, false, false
	r.aim(counts{"a": 3, "b": 1})
	r.run()
	// A failover needs no majority.
	r.clusters["a"].Ready, r.clusters["c"].failing[1] = false, true
	r.aim(counts{"b": 2, "c": 2})
	r.run()
	r.expectDispatch(counts{"a": 3, "b": 2, "c": 2})
	r.now = r.now.Add(stepTimeout)
	r.run()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "cluster c")
	clear(r.clusters["c"].failing)
	r.run()
	r.expectDispatch(counts{"b": 2, "c": 2})
	r.expect(v1alpha1.PhaseStable, "")
}

func TestReportOfReplacedFoundersBootstrapsNothing(t *testing.T) {
	r := newRig(t, v1alpha1.GateReported)
	r.aim(counts{"a": 1})
	r.decide()
	r.aim(counts{"a": 3})
	for r.State.Epoch < 3 {
		r.decide()
	}
	r.reports = []steps.Report{{Cluster: "a", Epoch: 1, QuorumRead: true, Voters: []int32{1}, Reachable: []int32{1}, Heartbeat: r.now}}
	if r.decide(); r.State.Epoch != 3 || r.State.Bootstrapped {
		t.Errorf("epoch %d, bootstrapped: %t", r.State.Epoch, r.State.Bootstrapped)
	}
}

func TestStatelessGainWaitsForAnEarlierRemoval(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.AwaitsOverride, r.rules.Rolling = v1alpha1.ModeStateless, false, false
	r.aim(counts{"a": 3, "b": 3})
	r.run()
	r.clusters["a"].lagging = true
	r.aim(counts{"a": 2, "b": 3})
	r.run()
	r.aim(counts{"a": 3, "b": 2})
	r.run()
	r.clusters["a"].lagging = false
	r.run()
	r.expectDispatch(counts{"a": 3, "b": 2})
}

func TestAStatelessGainIsAwaitedAgainWhenTheGoalReturnsToIt(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.AwaitsOverride, r.rules.Rolling = v1alpha1.ModeStateless, false, false
	r.aim(counts{"a": 1})
	r.run()
	r.clusters["b"].failing[0], r.clusters["c"].failing[0] = true, true
	for _, cluster := range []string{"b", "c", "b"} {
		r.aim(counts{cluster: 1})
		r.run()
	}
	r.expectDispatch(counts{"a": 1, "b": 1, "c": 1})
	clear(r.clusters["b"].failing)
	r.run()
	r.expectDispatch(counts{"b": 1})
}

func TestAStatelessGainIsStillAwaitedAfterAHold(t *testing.T) {
	r := newRig(t, v1alpha1.GateReady)
	r.rules.Mode, r.rules.AwaitsOverride, r.rules.Rolling = v1alpha1.ModeStateless, false, false
	r.aim(counts{"a": 1})
	r.run()
	r.clusters["b"].failing[0], r.clusters["b"].failing[1] = true, true
	for _, replicas := range []int32{2, 1} {
		r.aim(counts{"b": replicas})
		r.run()
	}
	r.refusal = &framework.Refusal{Reason: v1alpha1.ReasonUnsatisfiable}
	r.run()
	r.refusal = nil
	r.aim(counts{"b": 2})
	r.run()
	r.expectDispatch(counts{"a": 1, "b": 2})
}

func TestALeaverReturnsAsAFounderUntilAReportShowsItGone(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*rig)
		founders  int
	}{
		"just after the order": {func(*rig) {}, 3},
		"with the others down": {func(r *rig) { r.clusters["a"].failing[0], r.clusters["b"].failing[0] = true, true; r.run() }, 3},
		"after the report":     {func(r *rig) { r.apply(); r.decide() }, 2},
	} {
		deleted, r := running(t, v1alpha1.GateReported, counts{"a": 1, "b": 1, "c": 1}), newRig(t, v1alpha1.GateReported)
		deleted.aim(counts{"a": 1, "b": 1})
		deleted.decide()
		c.meanwhile(deleted)
		state, refusal := steps.Succeed(r.State, deleted.State, r.rules, r.observation())
		if refusal != nil || len(state.Members) != c.founders || state.Validate() != nil {
			t.Errorf("%s, the founders are %v, and the refusal %v", name, state.Members, refusal)
		}
	}
}
