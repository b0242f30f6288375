package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	policyv1alpha1 "github.com/karmada-io/karmada/pkg/apis/policy/v1alpha1"
	"github.com/karmada-io/karmada/pkg/util"

	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/hub"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/workload"
)

// prospect is a cluster that the policy selects, and the addresses that its members may get.
type prospect struct {
	cluster   string
	addresses []string
}

// prospects has clusters that are down, tainted or full too, since any of those can change before the next failover.
func (s *subject) prospects(ctx context.Context, template *workload.Template) (prospects []prospect, err error) {
	if s.fleetErr != nil {
		return nil, s.fleetErr
	}
	policy, err := hub.GetPolicy(ctx, s.Hub.Client, s.binding)
	if err != nil {
		return nil, fmt.Errorf("reading its policy: %w", err)
	} else if policy == nil {
		return nil, errors.New("no policy claims the workload")
	}
	parsed, refusal := settings.Parse(settings.KindStatefulSet, policy.Annotations, &s.binding.Spec)
	if refusal != nil {
		return nil, errors.New(refusal.Message)
	}
	self := s.doc.Workload
	naming := steps.Naming{
		Workload: self.Name, Namespace: self.Namespace, Service: cmp.Or(template.Service, self.Name),
		Address: parsed.Address, FirstOrdinal: template.FirstOrdinal,
	}
	selected := slices.DeleteFunc(slices.Clone(s.fleet), func(c *clusters.Cluster) bool { return !selects(&policy.Spec.Placement, c) })
	spares, state := 0, s.doc.State()
	for _, c := range selected {
		if len(s.doc.MembersIn(c.Name)) == 0 {
			spares++
		}
	}
	for _, c := range selected {
		// A failover to the last two clusters puts a majority in one of them.
		count := max(s.doc.Quorum, int32(len(s.doc.MembersIn(c.Name)))+1)
		prospects = append(prospects, prospect{c.Name, state.ForeseenAddresses(naming, c.Name, c.ID(), max(1, spares), count)})
	}
	return prospects, nil
}

func selects(placement *policyv1alpha1.Placement, c *clusters.Cluster) bool {
	if placement.ClusterAffinity != nil {
		return util.ClusterMatches(c.Object, *placement.ClusterAffinity)
	}
	return len(placement.ClusterAffinities) == 0 || slices.ContainsFunc(placement.ClusterAffinities,
		func(term policyv1alpha1.ClusterAffinityTerm) bool {
			return util.ClusterMatches(c.Object, term.ClusterAffinity)
		})
}
