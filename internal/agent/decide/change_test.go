package decide

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/framework/driver"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// healthy is led by its first member.
func healthy(ids ...int32) Ensemble {
	view := viewOf(ids...)
	e := Ensemble{Placement: placementOf(ids...), Self: leading(ids[0], view).Status, SelfID: ids[0], Answers: state.Answers{}}
	for _, id := range ids[1:] {
		e.Answers[id] = following(id, view)
	}
	return e
}

func (e Ensemble) leaves(id int32) Ensemble {
	i := slices.IndexFunc(e.Placement.Members, func(m v1alpha1.Member) bool { return m.ID == id })
	e.Placement.Members[i].State = v1alpha1.MemberLeaving
	return e
}

func (e Ensemble) answering(id int32, reply state.Answer) Ensemble {
	if _, listed := e.member(id); !listed {
		e.Placement.Members = append(e.Placement.Members, placementOf(id).Members...)
	}
	e.Answers[id] = reply
	return e
}

func (e Ensemble) withLearner(id int32) Ensemble {
	e.Self.View.Servers = append(e.Self.View.Servers, driver.Server{ID: id, Address: address(id)})
	return e
}

// cut leaves the given followers with no link between any two of them.
func (e Ensemble) cut(ids ...int32) Ensemble {
	for _, from := range ids {
		e.Answers[from].Reaches = slices.DeleteFunc(e.reaches(), func(to int32) bool { return to != from && slices.Contains(ids, to) })
	}
	return e
}

func (e Ensemble) moved(id int32) Ensemble {
	e.Self.View.Servers[id-1].Address = "old"
	return e
}

func (e Ensemble) alarmed(id int32, alarm string) Ensemble {
	e.Answers[id].Alarms = []string{alarm}
	return e
}

func (e Ensemble) limited(limits Limits) Ensemble {
	e.Limits = limits
	return e
}

func TestNext(t *testing.T) {
	predecessor := waiting(3)
	predecessor.Identity.Since = 0
	for name, test := range map[string]struct {
		ensemble Ensemble
		want     string
	}{
		"nothing to do":                {healthy(1, 2, 3), "<nil>"},
		"a voter that is down is kept": {healthy(1, 2, 3).answering(3, silent()), "<nil>"},
		"a joiner is added":            {healthy(1, 2, 3).answering(4, waiting(4)), "add 4"},
		"only once it asks":            {healthy(1, 2, 3).answering(4, silent()), "waiting for the agent of db-3: connection refused"},
		"a learner catches up":         {healthy(1, 2, 3).withLearner(4).answering(4, idle(4)), "waiting for db-3 to catch up"},
		"and is promoted":              {healthy(1, 2, 3).withLearner(4).answering(4, following(4, nil)), "promote 4"},
		"one learner at a time": {
			healthy(1, 2, 3).withLearner(4).answering(4, idle(4)).answering(5, waiting(5)), "waiting for db-3 to catch up",
		},
		"a silent learner keeps its place": {
			healthy(1, 2, 3).withLearner(4).answering(4, silent()).answering(5, waiting(5)), "waiting for the agent of db-3",
		},
		"the leader stays while only its own links are up": {
			healthy(1, 2, 3, 4).leaves(1).cut(2, 3, 4), "not removing db-0 (member 1): only 1 of the 3 voters would reach each other",
		},
		"and a follower too":            {healthy(1, 2, 3, 4, 5).leaves(5).cut(2, 3, 4), "only 2 of the 4 voters would reach each other"},
		"one cut link holds nothing up": {healthy(1, 2, 3, 4).leaves(1).cut(2, 3), "remove 1"},
		"a promotion needs links as well": {
			healthy(1, 2, 3).withLearner(4).answering(4, following(4, nil)).cut(2, 3, 4), "not promoting db-3 (member 4): only 2 of the 4",
		},
		"a voter at a new address":               {healthy(1, 2, 3).moved(1), "readdress 1"},
		"but not before its data has come there": {healthy(1, 2, 3).moved(3).answering(3, silent()), "<nil>"},
		"a full store stops no change":           {healthy(1, 2, 3).leaves(3).alarmed(2, v1alpha1.AlarmNoSpace), "remove 3"},
		"corruption stops a removal":             {healthy(1, 2, 3).leaves(3).alarmed(2, v1alpha1.AlarmCorrupt), "CORRUPT"},
		"and a join":                             {healthy(1, 2, 3).answering(4, waiting(4)).alarmed(2, v1alpha1.AlarmCorrupt), "CORRUPT"},
		"a leaving learner gets no vote":         {healthy(1, 2, 3).withLearner(4).answering(4, following(4, nil)).leaves(4), "remove 4"},
		"an unlisted learner":                    {healthy(1, 2, 3).withLearner(4), "remove 4"},
		"a wiped voter is removed":               {healthy(1, 2, 3).answering(3, waiting(3)), "remove 3"},
		"but not on a predecessor's word":        {healthy(1, 2, 3).answering(3, predecessor), "<nil>"},
		"the lost go before a join":              {healthy(1, 2, 3).answering(4, waiting(4)).answering(3, silent()).leaves(3), "remove 3"},
		"and before a reachable leaver":          {healthy(1, 2, 3, 4, 5).leaves(2).answering(5, silent()).leaves(5), "remove 5"},
		"a join goes before a planned exit":      {healthy(1, 2, 3).leaves(2).answering(4, waiting(4)), "add 4"},
		"the leader goes last":                   {healthy(1, 2, 3, 4, 5).leaves(1).leaves(4), "remove 4"},
		"the quorum is kept": {
			healthy(1, 2, 3).answering(3, silent()).leaves(2), "not removing db-1 (member 2): only 1 of the 2 voters",
		},
		"a leaver stays while a wiped member comes back": {
			healthy(1, 2).leaves(2).withLearner(3).answering(3, idle(3)), "not removing db-1 (member 2) until db-2 votes again",
		},
		"but not for one that is silent":                  {healthy(1, 2, 3).leaves(2).answering(4, silent()), "remove 2"},
		"without learners, all of three may add a fourth": {healthy(1, 2, 3).limited(Limits{NoLearners: true}).answering(4, waiting(4)), "add 4"},
		"but two of three may not": {
			healthy(1, 2, 3).limited(Limits{NoLearners: true}).answering(3, silent()).answering(4, waiting(4)),
			"not adding db-3 (member 4): only 2 of the 4 voters",
		},
		"a learner waits while the voters are at their limit": {
			healthy(1, 2, 3).limited(Limits{MaxVoters: 3}).withLearner(4).answering(4, following(4, nil)), "the system allows 3 voters",
		},
		"and is promoted below it": {healthy(1, 2, 3).limited(Limits{MaxVoters: 4}).withLearner(4).answering(4, following(4, nil)), "promote 4"},
		"the last voter stays":     {healthy(1).leaves(1), "only 0 of the 0 voters"},
	} {
		t.Run(name, func(t *testing.T) {
			next, err := test.ensemble.NextChange(Learners{})
			got := fmt.Sprint(err)
			if next != nil {
				got = fmt.Sprint(next.Verb, " ", next.Server.ID)
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// From any state with a quorum, the changes come to an end, and none costs the quorum or removes a sound member.
func TestChangesKeepTheQuorumAndEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	changes := 0
	for range 5000 {
		e, up := healthy(1), map[int32]bool{1: true}
		for id := int32(2); id <= 8; id++ {
			switch random.IntN(4) {
			case 0, 1:
				e.Self.View.Servers = append(e.Self.View.Servers, viewOf(id).Servers...)
				kind := random.IntN(5)
				e.answering(id, []state.Answer{silent(), waiting(id), following(id, nil)}[min(kind, 2)])
				up[id] = kind >= 2
			case 2:
				e.answering(id, []state.Answer{silent(), waiting(id)}[random.IntN(2)])
			default:
				continue
			}
			if random.IntN(3) == 0 {
				e.leaves(id)
			}
		}
		hasQuorum := func() bool {
			voters := slices.DeleteFunc(slices.Clone(e.Self.View.Servers), func(s driver.Server) bool { return !s.Voter })
			total := len(voters)
			return 2*len(slices.DeleteFunc(voters, func(s driver.Server) bool { return !up[s.ID] })) > total
		}
		if !hasQuorum() {
			continue
		}
		for step := 0; ; step++ {
			next, _ := e.NextChange(Learners{})
			if next == nil {
				break
			}
			id, servers := next.Server.ID, &e.Self.View.Servers
			at := slices.IndexFunc(*servers, func(s driver.Server) bool { return s.ID == id })
			switch member, _ := e.member(id); next.Verb {
			case Add:
				e.withLearner(id).answering(id, following(id, nil))
				up[id] = true
			case Promote:
				(*servers)[at].Voter = true
			case Remove:
				if member.State != v1alpha1.MemberLeaving && !e.waiting(member) {
					t.Fatalf("removed the sound member %d", id)
				}
				*servers = slices.Delete(*servers, at, at+1)
			}
			if changes++; !hasQuorum() || step > 3*8 {
				t.Fatalf("step %d, to %s %d, leaves %+v with %v up", step, next.Verb, id, *servers, up)
			}
		}
		for _, member := range e.Placement.Members {
			server, _ := e.Self.View.Server(member.ID)
			if member.State != v1alpha1.MemberLeaving && e.Answers[member.ID].Status != nil && (!server.Voter || !up[member.ID]) {
				t.Fatalf("member %d runs and was not brought in: %+v", member.ID, e.Self.View.Servers)
			}
		}
	}
	if changes < 1000 {
		t.Errorf("only %d changes were tried", changes)
	}
}

func TestSuccessorAvoidsAClusterThatShrinks(t *testing.T) {
	e := healthy(1, 2, 3, 11).leaves(1)
	e.Placement.Steps = []v1alpha1.Step{{Action: v1alpha1.ActionRemove, Cluster: "c0"}}
	if got, _ := e.successor(e.Self.View.Servers[0]); got.ID != 11 {
		t.Errorf("got member %d, want 11", got.ID)
	}
	if got, _ := e.answering(11, silent()).successor(e.Self.View.Servers[0]); got.ID != 2 {
		t.Errorf("with 11 down got member %d, want 2", got.ID)
	}
}

func TestSuccessorReachesAMajority(t *testing.T) {
	e := healthy(1, 2, 3, 4).leaves(1)
	e.Answers[2].Reaches = []int32{1, 2}
	if got := new(Sidecar).Round(e.known(), e).Successor; got == nil || got.ID != 3 {
		t.Errorf("got %+v, want member 3", got)
	}
}

// after is the outcome of a round at the given time.
func (e Ensemble) after(elapsed time.Duration, sidecar *Sidecar) Outcome {
	e.Self.ObservedAt = epoch.Add(elapsed)
	return sidecar.Round(e.known(), e)
}

func TestALearnerGetsPatienceAndThenALimit(t *testing.T) {
	for name, test := range map[string]struct {
		learner state.Answer
		limit   time.Duration
	}{
		"its agent is silent":      {silent(), LearnerPatience},
		"it never catches up":      {idle(4), DefaultLearnerTimeout},
		"its promotion is refused": {following(4, nil), DefaultLearnerTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			e, sidecar := healthy(1, 2, 3).withLearner(4).answering(4, test.learner).answering(5, waiting(5)), &Sidecar{}
			evicts := func(elapsed time.Duration) bool {
				change := e.after(elapsed, sidecar).Change
				return change != nil && change.Verb == Remove && change.Server.ID == 4
			}
			if evicts(0) || evicts(test.limit-time.Second) {
				t.Error("the learner is evicted early")
			}
			e.answering(5, silent())
			if evicts(test.limit) {
				t.Error("the learner is evicted though nobody waits")
			}
			e.answering(5, waiting(5))
			if !evicts(test.limit) {
				t.Error("the learner keeps its place")
			}
			e = healthy(1, 2, 3).answering(4, waiting(4)).answering(5, waiting(5))
			if got := e.after(test.limit, sidecar).Change; got == nil || got.Server.ID != 5 {
				t.Errorf("got %+v, want member 5 to be added", got)
			}
		})
	}
}

func TestASilentMemberWithoutAVoteHoldsARemovalOnlyBelowMinAvailable(t *testing.T) {
	for least, want := range map[int32]bool{1: true, 2: false} {
		e := healthy(1, 2).leaves(2).answering(3, state.Answer{Err: errors.New("no answer")})
		e.Placement.MinAvailable = least
		if change, err := e.NextChange(Learners{}); (change != nil) != want {
			t.Errorf("with min-available %d, the change is %+v: %v", least, change, err)
		}
	}
}
