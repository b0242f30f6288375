package data

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// AdoptOptions are the agent's, and the members to adopt if not all.
type AdoptOptions struct {
	Members       []string
	From          string
	OldVoters     int
	Force, DryRun bool
}

// Adopt makes the data on the members' volumes theirs. It checks all of them before it changes any.
func (e *Ensemble) Adopt(ctx context.Context, options AdoptOptions) ([]Standing, error) {
	members, err := e.namedOrAll(options.Members...)
	if err != nil {
		return nil, err
	}
	// A variable in the pod must not stand in for a flag that the user left out.
	args := []string{"adopt", "--from=" + options.From, fmt.Sprint("--old-voters=", options.OldVoters)}
	verdicts := askAll[state.Verdict](ctx, e, members, append(args, "--verdict")...)
	standings, err := chooseAdoptions(verdicts, options.Force)
	if err == nil && options.From != "" {
		err = refuseLateImport(verdicts, options.From)
	}
	if err != nil || options.DryRun {
		return standings, err
	}
	failures := make([]error, len(members))
	inParallel(standings, func(i int, standing Standing) {
		if standing.Chosen {
			failures[i] = e.tellAgent(ctx, members[i], withFlag(args, "--force", options.Force)...)
			standings[i].Done = failures[i] == nil
		}
	})
	if err := errors.Join(failures...); err != nil {
		return standings, fmt.Errorf("%w\nrepeat the command: it passes over the members that are adopted", err)
	}
	return standings, nil
}

// chooseAdoptions chooses none unless all can be: the members that start first decide which data the ensemble has.
func chooseAdoptions(verdicts []verdict, force bool) ([]Standing, error) {
	standings := standingsOf(verdicts)
	var blocked []string
	for i, v := range verdicts {
		if standings[i].Data == HoldingForeign {
			standings[i].Problem = objection(v, force)
		}
		if standings[i].Problem != "" {
			blocked = append(blocked, v.member.Name)
		}
	}
	if len(blocked) > 0 {
		return standings, refuse("nothing was adopted, because of %s: mend that, or name each of the others with --member",
			strings.Join(blocked, ", "))
	}
	for i := range standings {
		standings[i].Chosen = standings[i].Data == HoldingForeign
	}
	if !slices.ContainsFunc(standings, func(s Standing) bool { return s.Data != HoldingNothing }) {
		return standings, refuse("there is nothing to adopt: every volume is empty")
	}
	return standings, nil
}

// refuseLateImport is for data that was copied to the volumes of running members. Success would say that it is being served.
func refuseLateImport(verdicts []verdict, from string) error {
	if slices.ContainsFunc(verdicts, func(v verdict) bool { return v.answer.Foreign || v.answer.Identity.Adopted }) {
		return nil
	}
	return refuse("%s was not adopted, because the members have founded an ensemble without it: "+
		"the data must be on the claims before their pods first start", from)
}
