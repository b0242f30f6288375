package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/inpod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// RecoverOptions are the agent's, and the survivor if the user chooses it.
type RecoverOptions struct {
	Member string
	// Act is false for a check.
	Act, Force, Abort bool
}

// Recover makes the survivor that holds most the whole ensemble, or aborts that.
func (e *Ensemble) Recover(ctx context.Context, options RecoverOptions) ([]Standing, error) {
	members, wanted := e.Placement.Members, -1
	if options.Member != "" {
		named, err := e.named(options.Member)
		if err != nil {
			return nil, err
		}
		wanted = slices.Index(members, named[0])
	}
	verdicts := askAll[state.Verdict](ctx, e, members, "recover", "--verdict")
	standings := standingsOf(verdicts)
	if options.Abort {
		return standings, e.abort(ctx, standings, wanted, options.Act)
	}
	chosen, err := chooseSurvivor(verdicts, wanted, options.Force)
	if err != nil {
		return standings, err
	}
	if standings[chosen].Chosen = true; !options.Act {
		return standings, nil
	}
	pod := e.pod(members[chosen])
	e.Tell(fmt.Sprintf("Recovering from %s.", pod))
	if err := e.tellAgent(ctx, members[chosen], withFlag([]string{"recover", "--confirm"}, "--force", options.Force)...); err != nil {
		return standings, err
	}
	// The agent also speaks before it acts, so its words do not show that the connection lasted.
	if now, err := inpod.Ask[state.Inspection](ctx, e.Clusters, pod, nil, "inspect"); err != nil {
		return standings, err
	} else if now.Identity.Recovery == verdicts[chosen].answer.Identity.Recovery {
		return standings, fmt.Errorf("the connection to %s was cut, and the recovery may be going on: look again without --confirm", pod)
	}
	standings[chosen].Done = true
	return standings, nil
}

// abort goes to the members that recover, or to a wanted one, which may have a request that it has yet to act on.
func (e *Ensemble) abort(ctx context.Context, standings []Standing, wanted int, act bool) (err error) {
	found := false
	for i := range standings {
		if i != wanted && (wanted >= 0 || standings[i].Data != HoldingRecovering) {
			continue
		}
		if standings[i].Data == HoldingUnknown {
			return refuse("%s", standings[i].Problem)
		}
		if standings[i].Chosen, found = true, true; act {
			failure := e.tellAgent(ctx, e.Placement.Members[i], "recover", "--abort")
			standings[i].Done, err = failure == nil, errors.Join(err, failure)
		}
	}
	if !found {
		return refuse("no member that answers is in mid-recovery; to withdraw a request that has not been acted on, name it with --member")
	}
	return err
}

// chooseSurvivor returns an index of the verdicts: wanted, unless that is negative.
// An agent judges by the members that it reaches. The user may reach more, so their answers are compared here too.
func chooseSurvivor(verdicts []verdict, wanted int, force bool) (int, error) {
	var survivors []int
	for i, v := range verdicts {
		switch holdingOf(v) {
		case HoldingServing:
			return 0, refuse("%s has a quorum, so there is nothing to recover", v.member.Name)
		case HoldingRecovering:
			// The agent lets a recovery of the first release go on.
			if v.answer.Refusal != "" || wanted >= 0 && wanted != i {
				return 0, refuse("a recovery has already begun on %s: wait for it, or use --abort", v.member.Name)
			}
			wanted = i
			survivors = append(survivors, i)
		case HoldingStalled:
			survivors = append(survivors, i)
		}
	}
	chosen := wanted
	if chosen < 0 {
		var err error
		if chosen, err = furthest(verdicts, survivors); err != nil {
			return 0, err
		}
	}
	best := verdicts[chosen]
	if best.err != nil {
		return 0, best.err
	}
	if why := objection(best, force); why != "" {
		return 0, refuse("not recovering from %s: %s", best.member.Name, why)
	}
	if doubt := doubtFromOutside(verdicts, survivors, chosen); doubt != "" && !force {
		return 0, refuse("not recovering from %s: %s\n--force goes on, and loses whatever only the other members hold", best.member.Name, doubt)
	}
	return chosen, nil
}

// furthest is the survivor with the longest history of those that can be recovered from.
func furthest(verdicts []verdict, survivors []int) (int, error) {
	has := func(holding Holding) bool {
		return len(survivors) == 0 && slices.ContainsFunc(verdicts, func(v verdict) bool { return holdingOf(v) == holding })
	}
	switch {
	case has(HoldingForeign):
		return 0, refuse("no member that answers has data of its own: adopt the Foreign data first")
	// A lack of rights looks like this too, while the ensemble serves.
	case has(HoldingUnknown):
		return 0, refuse("no member that answers has data, and those that do not answer may have it all: reach them first. " +
			"Only if their volumes are lost for good, restore a backup")
	case len(survivors) == 0:
		return 0, refuse("no member has data: restore a backup")
	}
	able := slices.DeleteFunc(slices.Clone(survivors), func(i int) bool { return verdicts[i].answer.Refusal != "" })
	if len(able) == 0 {
		return survivors[0], nil
	}
	if len(able) > 1 && slices.ContainsFunc(able, func(i int) bool { return verdicts[i].answer.Position == nil }) {
		return 0, refuse("not every survivor's position is known: choose one with --member")
	}
	return slices.MaxFunc(able, func(i, j int) int {
		a, b := verdicts[i].answer, verdicts[j].answer
		return cmp.Or(compareHistories(a, b), cmp.Compare(len(b.Doubt), len(a.Doubt)))
	}), nil
}

// compareHistories needs both positions.
func compareHistories(a, b state.Verdict) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(*a.Position, *b.Position))
}

func doubtFromOutside(verdicts []verdict, survivors []int, chosen int) string {
	own := verdicts[chosen].answer
	for _, i := range survivors {
		switch other := verdicts[i]; {
		case i == chosen:
		case own.Position == nil || other.answer.Position == nil:
			return fmt.Sprintf("cannot tell whether %s holds more", other.member.Name)
		case compareHistories(other.answer, own) > 0:
			return fmt.Sprintf("%s in %s holds more", other.member.Name, other.member.Cluster)
		}
	}
	if len(survivors) >= model.Majority(len(verdicts)) {
		return fmt.Sprintf("%d of the %d members have data, so a quorum should return once they reach each other", len(survivors), len(verdicts))
	}
	return ""
}
