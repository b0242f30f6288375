package steps_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

const (
	drain   = v1alpha1.PurposeDrain
	restart = v1alpha1.PurposeRestart
	replace = v1alpha1.PurposeReplace
)

var ofThree, ofFive = counts{"a": 1, "b": 1, "c": 1}, counts{"a": 2, "b": 2, "c": 1}

func takingTurns(t *testing.T, placement counts) *rig {
	r := running(t, v1alpha1.GateReported, placement)
	r.detailed, r.wants, r.returned, r.refuses = true, map[int32][]v1alpha1.TurnRequest{}, map[int32]string{}, map[int32]string{}
	return r
}

func (r *rig) want(purpose v1alpha1.Purpose, ids ...int32) {
	for _, id := range ids {
		r.wants[id] = []v1alpha1.TurnRequest{{Purpose: purpose, Ticket: fmt.Sprint(id, purpose, r.returned[id])}}
	}
}

func (r *rig) giveBack(id int32) { r.returned[id], r.wants[id] = r.wants[id][0].Ticket, nil }

func (r *rig) setDown(id int32, down bool) {
	for _, m := range r.State.Members {
		if m.ID == id {
			r.clusters[m.Cluster].failing[int(model.Ordinal(m.Name)%model.MaxPerCluster)] = down
		}
	}
}

func (r *rig) holders() (ids []int32) {
	for _, turn := range r.State.Turns {
		ids = append(ids, turn.Member)
	}
	return ids
}

func (r *rig) expectTurns(want ...int32) {
	r.t.Helper()
	if r.run(); !slices.Equal(r.holders(), want) {
		r.t.Fatalf("%v have turns, want %v; it is %s %s: %s %q", r.holders(), want, r.Phase, r.Reason, r.Message, r.Warnings)
	}
}

func TestATurnPassesOnOnlyOnceItIsReturnedAndItsMemberIsBack(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.want(drain, 1, 11, 21)
	r.expectTurns(1)
	r.expect(v1alpha1.PhaseStable, "")
	r.pass(time.Hour)
	r.expectTurns(1)
	r.expectWarning("the eviction of member zk-10 in cluster b waits: stopping member zk-10 in cluster b could leave 1 ready")

	r.setDown(1, true)
	r.giveBack(1)
	r.expectTurns(1)
	// A node that stays cordoned asks again at once, and goes to the end of the line.
	r.setDown(1, false)
	r.want(drain, 1)
	r.expectTurns(11)
	r.giveBack(11)
	r.expectTurns(21)
	r.giveBack(21)
	r.expectTurns(1)
}

func TestAPodWithNowhereToGoHoldsUpDrainsOnlyWhereNoMemberIsSpare(t *testing.T) {
	r := takingTurns(t, ofFive)
	r.want(drain, 1, 11, 21)
	r.expectTurns(1)
	r.setDown(1, true)
	r.pass(59 * time.Second)
	r.expectTurns(1)
	r.pass(time.Second)
	r.expectTurns(1, 11)
	r.pass(time.Hour)
	r.expectTurns(1, 11)
}

func TestWhatKeepsATurnBack(t *testing.T) {
	for name, obstacle := range map[string]func(*rig){
		"another member is down":     func(r *rig) { r.setDown(21, true) },
		"a cluster is down":          func(r *rig) { r.clusters["c"].Ready = false },
		"the others are cut apart":   func(r *rig) { r.cut = [][2]int32{{11, 21}} },
		"steps are paused":           func(r *rig) { r.stepsPaused = true },
		"the data differ":            func(r *rig) { r.alarms = []string{v1alpha1.AlarmCorrupt} },
		"a cluster is being updated": func(r *rig) { r.template++; r.apply(); r.decide(); r.clusters["a"].lagging = true },
	} {
		for _, purpose := range []v1alpha1.Purpose{drain, restart, replace} {
			t.Run(fmt.Sprint(name, ", ", purpose), func(t *testing.T) {
				r := takingTurns(t, ofThree)
				obstacle(r)
				if strings.Contains(name, "updated") {
					r.want(purpose, 11)
				} else {
					r.want(purpose, 1)
				}
				r.expectTurns()
			})
		}
	}
}

func TestAWishThatWaitsSaysForWhat(t *testing.T) {
	for want, test := range map[string]struct {
		purpose  v1alpha1.Purpose
		obstacle func(*rig)
	}{
		"waits: its cluster is not ready":   {drain, func(r *rig) { r.clusters["a"].Ready = false }},
		"waits: the steps are paused":       {drain, func(r *rig) { r.stepsPaused = true }},
		"waits: every member must be ready": {restart, func(r *rig) { r.setDown(21, true) }},
	} {
		r := takingTurns(t, ofFive)
		test.obstacle(r)
		r.want(test.purpose, 1)
		r.expectTurns()
		r.expectWarning(want)
	}
}

func TestADrainsTurnThatIsNeverReturnedIsNamed(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.want(drain, 1)
	if r.expectTurns(1); strings.Contains(fmt.Sprint(r.Warnings), "has not ended") {
		t.Errorf("a new turn has the warnings %q", r.Warnings)
	}
	r.pass(r.rules.StepTimeout)
	r.expectTurns(1)
	r.expectWarning("the eviction of member zk-0 in cluster a has not ended")
}

func TestAMemberThatIsDownNeedsNoSpareOne(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.setDown(11, true)
	r.want(replace, 11)
	r.expectTurns(11)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonWaitingForReport, "the replacement of member zk-10")
}

func TestOnlyARestartGoesAheadWhereNoMemberIsEverSpare(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.rules.MinAvailable = 3
	r.want(drain, 1)
	r.want(replace, 11)
	r.expectTurns()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember, "the replacement of member zk-10")
	r.want(restart, 21)
	r.expectTurns(21)
}

func TestStepsCountAMemberWithATurnAsStopped(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.want(drain, 1)
	r.expectTurns(1)
	r.template++
	r.expectSteps("")
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonNoSpareMember, "counts member zk-0 in cluster a as stopped")
	r.giveBack(1)
	r.expectSteps("^a ^b ^c")

	r.rules.MinAvailable = 2
	r.want(drain, 1)
	r.expectTurns(1)
	r.aim(counts{"a": 1, "b": 1})
	r.expectSteps("")
	// The step goes before the next drain.
	r.giveBack(1)
	r.want(drain, 1)
	r.expectSteps("-c")
	r.expectTurns()
}

func TestRestartsStopAtTheFirstMemberThatFailsOrRefuses(t *testing.T) {
	r := takingTurns(t, ofFive)
	r.want(restart, 1, 2, 11, 12, 21)
	r.expectTurns(1)
	r.setDown(1, true)
	r.giveBack(1)
	r.pass(stepTimeout)
	r.expectTurns(1)
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonStepStalled, "the restart of member zk-0")

	r.setDown(1, false)
	r.refuses[1] = "a bad value"
	r.expectTurns()
	r.expect(v1alpha1.PhaseDegraded, v1alpha1.ReasonConfigurationRefused, "a bad value")
	r.refuses[1], r.rules.Approval = "", v1alpha1.ApprovalStep
	r.expectTurns()
	r.approved = r.Awaiting
	r.expectTurns(2)
	r.giveBack(2)
	r.expectTurns()
	r.expect(v1alpha1.PhaseChanging, v1alpha1.ReasonAwaitingApproval, "the restart of member zk-10")
}

func TestPodsThatNoBudgetGuardsAreNamed(t *testing.T) {
	r := takingTurns(t, ofThree)
	r.rules.GuardsDrains = true
	r.run()
	r.expectWarning("no report says that a budget guards zk-0, zk-10 and zk-20")
}

// worstCase is the voters if every member with a turn stops, and so does one more in each cluster that is open.
func (r *rig) worstCase() model.Voters {
	voters, restarts := model.Voters{Count: int32(len(r.voters))}, map[string]bool{}
	for _, m := range r.State.Members {
		switch {
		case !slices.Contains(r.voters, m.ID) || !r.memberIsUp(m) || slices.Contains(r.holders(), m.ID):
		case !r.State.HoldsTemplate(r.State.Host(m.Cluster)) && !restarts[m.Cluster]:
			restarts[m.Cluster] = true
		default:
			voters.Ready++
		}
	}
	return voters
}

func TestTurnsAndStepsShareOneBudget(t *testing.T) {
	shapes := []counts{
		ofThree, ofFive, {"a": 1, "b": 1, "d": 1}, {"b": 2, "c": 2, "e": 1}, {"a": 3}, {"a": 3, "b": 2, "d": 2}, {"c": 2, "d": 2},
	}
	var granted, besideSteps int
	for seed := range uint64(150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 2))
			r := takingTurns(t, shapes[random.IntN(len(shapes))])
			act := func(turn v1alpha1.Turn, chance int) {
				if r.wants[turn.Member] != nil && r.returned[turn.Member] != turn.Ticket && r.wants[turn.Member][0].Ticket == turn.Ticket {
					if r.setDown(turn.Member, chance == 0); chance == 1 {
						r.giveBack(turn.Member)
					}
				}
			}
			for range 80 {
				switch member := r.State.Members[random.IntN(len(r.State.Members))]; random.IntN(12) {
				case 0:
					r.aim(shapes[random.IntN(len(shapes))])
				case 1:
					r.template++
				case 2, 3, 4, 5:
					if r.wants[member.ID] == nil {
						r.want([]v1alpha1.Purpose{drain, drain, restart, replace}[random.IntN(4)], member.ID)
					}
				}
				for _, turn := range r.State.Turns {
					act(turn, random.IntN(3))
				}
				r.now = r.now.Add(time.Duration(random.IntN(25)) * time.Second)
				r.apply()
				before := r.State.Turns
				r.approved = r.Awaiting
				r.decide()
				if worst := r.worstCase(); !worst.HasMajority() {
					t.Fatalf("%d of %d voters may be left, with the turns %+v and the steps %+v", worst.Ready, worst.Count, r.State.Turns, r.Steps)
				}
				if slices.ContainsFunc(r.State.Turns, func(turn v1alpha1.Turn) bool { return !slices.Contains(before, turn) }) {
					granted++
					besideSteps += min(1, len(r.Steps))
				}
				r.forgetLeavers()
			}
			for range 40 {
				for _, turn := range r.State.Turns {
					act(turn, 1)
				}
				r.approved = r.Awaiting
				r.run()
				r.forgetLeavers()
			}
			for _, member := range r.State.Members {
				if r.wants[member.ID] != nil {
					t.Fatalf("%s still wants %v; it is %s %s: %s", member.Name, r.wants[member.ID], r.Phase, r.Reason, r.Message)
				}
			}
			r.expect(v1alpha1.PhaseStable, "")
		})
	}
	if granted < 1000 || besideSteps < 300 {
		t.Errorf("too little happened to show anything: %d turns, %d of them beside steps", granted, besideSteps)
	}
}

// forgetLeavers ends the wishes and the stops of members that are gone, so that a successor has neither.
func (r *rig) forgetLeavers() {
	for id := range r.wants {
		if !slices.ContainsFunc(r.State.Members, func(m v1alpha1.Member) bool { return m.ID == id }) {
			delete(r.wants, id)
		}
	}
	for name, site := range r.clusters {
		for position := range site.failing {
			if !slices.ContainsFunc(r.State.Members, func(m v1alpha1.Member) bool {
				return m.Cluster == name && int(model.Ordinal(m.Name)%model.MaxPerCluster) == position
			}) {
				delete(site.failing, position)
			}
		}
	}
}
