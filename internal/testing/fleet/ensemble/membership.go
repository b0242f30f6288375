package ensemble

import (
	"context"
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
)

// Membership asks the server at one address.
func (e *Ensemble) Membership(ctx context.Context, address string) (Membership, error) {
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	client, err := e.Connect(address)
	if err != nil {
		return Membership{}, err
	}
	defer client.Close()
	return client.Membership(ctx)
}

// Leader returns the one member that leads, provided that every member's server lists just these members, as voters.
func (e *Ensemble) Leader(ctx context.Context, members []v1alpha1.Member) (v1alpha1.Member, error) {
	var want []string
	for _, member := range members {
		want = append(want, member.Address)
	}
	slices.Sort(want)
	var leaders []v1alpha1.Member
	for _, member := range members {
		got, err := e.Membership(ctx, member.Address)
		if err != nil {
			return member, fmt.Errorf("asking %s: %w", member.Name, err)
		}
		if slices.Sort(got.Voters); !slices.Equal(got.Voters, want) || len(got.Learners) > 0 {
			return member, fmt.Errorf("%s lists the voters %v and the learners %v, and the members are %v",
				member.Name, got.Voters, got.Learners, want)
		}
		if got.Leading {
			leaders = append(leaders, member)
		}
	}
	if len(leaders) != 1 {
		return v1alpha1.Member{}, fmt.Errorf("%d members lead", len(leaders))
	}
	return leaders[0], nil
}
