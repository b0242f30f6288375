package repair

import (
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/pod"
	"github.com/quorum-scheduler/quorum-scheduler/internal/agent/state"
)

// ReplaceOptions are Replace's own.
type ReplaceOptions struct {
	// DryRun only tells whether the member wants to be replaced.
	DryRun bool
	// Abort withdraws the wish. A member that has been removed already joins anew all the same.
	Abort bool
}

// Replace has the member ask for a turn to leave and join anew. It returns the wish that the member then has, which is zero for none.
func Replace(config pod.Config, options ReplaceOptions) (state.Replacement, error) {
	p, err := pod.Open(config)
	if err != nil {
		return state.Replacement{}, err
	}
	known, err := p.Look()
	switch {
	case err != nil || options.DryRun:
		return known.Replacement, err
	case options.Abort:
		return state.Replacement{}, p.Volume.WithdrawReplacement()
	case known.Replacement.Ticket != "":
		return known.Replacement, nil
	case known.ForeignData() != nil:
		return state.Replacement{}, known.ForeignData()
	case !known.IsAsListed() || !known.Used:
		return state.Replacement{}, fmt.Errorf("%s has no data as a current member, so there is nothing to replace", p.Name)
	case known.Identity.Recovering || known.RecoveryRequested:
		return state.Replacement{}, errors.New("a recovery from this member is under way: let it finish")
	}
	wish := state.Replacement{Ticket: rand.Text()}
	return wish, p.Volume.RequestReplacement(wish)
}
