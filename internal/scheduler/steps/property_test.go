package steps_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Targets, templates, clusters and pods change at random, and the planner sees
// each change before it decides. The simulator covers what it is told late.
func TestAlwaysRulesHoldAtEveryStep(t *testing.T) {
	taken := map[byte]int{}
	for seed := range uint64(400) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := running(t, gates[seed%2], randomPlacement(random))
			shown := map[int64]bool{}
			for range 60 {
				r.disturb(random)
				r.apply()
				before := r.Outcome
				r.approved = r.Awaiting
				r.noteVotersDown(shown)
				r.decide()
				r.checkAlways(before, shown)
				for _, step := range begun(before, r.Outcome) {
					taken[step[0]]++
				}
			}
		})
	}
	if min(taken['+'], taken['-'], taken['^']) < 200 {
		t.Errorf("too few steps were taken to show anything: %d adds, %d removals and %d updates", taken['+'], taken['-'], taken['^'])
	}
}

func randomPlacement(random *rand.Rand) counts {
	placement := counts{}
	for range 1 + random.IntN(7) {
		placement[clusterNames[random.IntN(len(clusterNames))]]++
	}
	return placement
}

func (r *rig) disturb(random *rand.Rand) {
	s := r.clusters[clusterNames[random.IntN(len(clusterNames))]]
	switch random.IntN(25) {
	case 0, 1:
		r.aim(randomPlacement(random))
		r.rules.MinAvailable = random.Int32N(2) * min(r.rules.Replicas, model.Majority(r.rules.Replicas)+random.Int32N(2))
	case 2:
		s.Ready = false
	case 3, 4:
		s.failing[random.IntN(3)] = true
	case 5, 6, 7, 8:
		s.Ready = true
		clear(s.failing)
	case 9:
		r.template++
	case 10:
		r.now = r.now.Add(stepTimeout)
	default:
		r.now = r.now.Add(time.Second)
	}
}

// noteVotersDown marks the joiners, by their epoch, whose cluster shows that one of its voters is down.
func (r *rig) noteVotersDown(shown map[int64]bool) {
	for _, m := range r.State.Members {
		s := r.clusters[m.Cluster]
		if m.State == v1alpha1.MemberJoining && (!s.Ready || s.Status == nil || s.Status.Ready < r.Counts[m.Cluster]-1) {
			shown[m.Since] = true
		}
	}
}

// checkAlways judges one decision by which pods really are up.
func (r *rig) checkAlways(before steps.Outcome, shown map[int64]bool) {
	r.t.Helper()
	steps, after := begun(before, r.Outcome), &r.State
	require := func(holds bool, rule string) {
		r.t.Helper()
		if !holds {
			r.t.Fatalf("%s, and the planner takes %v from %v to %v", rule, steps, before.State.Members, after.Members)
		}
	}
	require(after.Bootstrapped && after.EnsembleID == before.State.EnsembleID, "an ensemble is never bootstrapped again")
	require(slices.Equal(before.State.Members, after.Members) == (after.Epoch == before.State.Epoch),
		"the epoch rises just when the members change")

	// Those that vote as the step begins: a leaver up to this decision, and a joiner that is up and may have been promoted.
	var voters, ready, joiners int32
	var leavers []v1alpha1.Member
	for _, m := range after.Members {
		old := slices.IndexFunc(before.State.Members, func(o v1alpha1.Member) bool { return o.ID == m.ID && o.Since == m.Since })
		require(old >= 0 || m.State == v1alpha1.MemberJoining, "a new member starts as Joining")
		was := v1alpha1.MemberJoining
		if old >= 0 {
			was = before.State.Members[old].State
		}
		require(was != v1alpha1.MemberJoining || m.State != v1alpha1.MemberActive || r.memberIsUp(m),
			"a joiner is Active only once it is ready")
		if m.State == v1alpha1.MemberJoining {
			joiners++
		}
		leaves := m.State == v1alpha1.MemberLeaving && was != v1alpha1.MemberLeaving
		if leaves {
			leavers = append(leavers, m)
		}
		active := m.State == v1alpha1.MemberActive || was == v1alpha1.MemberActive
		if active || r.memberIsUp(m) && (leaves || slices.Contains(r.voters, m.ID)) {
			if voters++; r.memberIsUp(m) {
				ready++
			}
		}
	}
	require(joiners <= 1, "one member joins at a time")

	for _, step := range steps {
		if step[0] != '^' {
			require(ready >= model.Majority(voters) || r.countsAJoinerAsAVoter(before), "the membership changes only with a ready majority")
			continue
		}
		// Pods restart from the highest down, so the first old one is what the step costs.
		s := r.clusters[step[1:]]
		next := len(s.pods) - 1 - int(s.Status.Updated)
		blocked := slices.ContainsFunc([]int{0, 1, 2}, func(i int) bool { return i > next && i < len(s.pods) && s.failing[i] })
		stuck := !before.State.Host(step[1:]).Interrupted.IsZero() && r.rules.Gate == v1alpha1.GateReady
		require(!r.isUp(step[1:], next) || blocked || stuck || ready == voters || ready > max(r.rules.MinAvailable, model.Majority(voters)),
			"a restart leaves min-available and a majority")
	}
	for _, leaver := range leavers {
		require(!slices.ContainsFunc(after.Members, func(m v1alpha1.Member) bool {
			return m.Cluster == leaver.Cluster && m.ID > leaver.ID && m.State == v1alpha1.MemberActive
		}), "a removal takes a cluster's highest ordinal")
		// A joiner that came up just as a voter beside it went down leaves no trace in the counts.
		asJoiner := leaver
		asJoiner.State = v1alpha1.MemberJoining
		untraced := r.rules.Gate == v1alpha1.GateReady && slices.Contains(before.State.Members, asJoiner) && !shown[leaver.Since]
		if r.memberIsUp(leaver) && !untraced {
			voters, ready = voters-1, ready-1
			require(ready >= max(r.rules.MinAvailable, model.Majority(voters)), "a removal leaves min-available and a majority")
		}
	}
}

// countsAJoinerAsAVoter is what gate Ready cannot rule out: counts do not say that the pod which is down is the voter's.
func (r *rig) countsAJoinerAsAVoter(before steps.Outcome) bool {
	return r.rules.Gate == v1alpha1.GateReady && slices.ContainsFunc(before.State.Members, func(m v1alpha1.Member) bool {
		return m.State == v1alpha1.MemberJoining && r.memberIsUp(m)
	})
}
