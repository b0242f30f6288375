package offline

import (
	"context"
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
)

// keepZoneSets gives a workload that was placed before the outage the sets of that placement.
// Its members are left to be presumed, as for any workload that runs.
func (s *subject) keepZoneSets(first *document.Document) {
	if s.zoneSets = first.ZoneSets; len(s.zoneSets) == 0 {
		return
	}
	kept := document.Document{Memory: document.Memory{Zones: first.Memory.Zones}, Placement: v1alpha1.Placement{
		APIVersion: first.APIVersion, Workload: first.Workload, EnsembleID: first.EnsembleID, Phase: first.Phase,
		Clusters: []v1alpha1.Cluster{}, Survives: []v1alpha1.Level{},
	}}
	s.binding.Annotations = map[string]string{v1alpha1.AnnotationPlacement: kept.Encode()}
}

// findZoneSets learns the sets of a workload that already runs, if a zone is to be lost.
func (p *planner) findZoneSets(ctx context.Context, s *subject) error {
	losesZone := slices.ContainsFunc(p.Outages, func(o Outage) bool { return o.Level == v1alpha1.LevelZone })
	stored, err := document.Decode(s.binding.Annotations[v1alpha1.AnnotationPlacement])
	mayHaveSets := err == nil && len(stored.ZoneSets) > 0 ||
		strings.Contains(strings.ToLower(s.policy.Annotations[v1alpha1.SettingSurvive]), string(v1alpha1.LevelZone))
	if !losesZone || !mayHaveSets {
		return nil
	}
	decision, err := p.decide(ctx, s)
	if err == nil && decision.Document != nil {
		s.zoneSets = decision.Document.ZoneSets
	}
	return err
}

// spareZones returns the fleet after the outages as one workload meets it. A cluster stays up while its set has a zone left.
// It also returns those clusters, each with the most replicas that it can have lost.
func (p *planner) spareZones(s *subject, after *clusters.Fleet) (*clusters.Fleet, model.Counts) {
	lost := model.Counts{}
	for _, set := range s.zoneSets {
		i := slices.IndexFunc(p.clusters, func(c *clusterv1alpha1.Cluster) bool { return c.Name == set.Cluster })
		if i < 0 || after.Get(set.Cluster).Ready || !clusters.NewFleet(p.clusters[i]).Get(set.Cluster).Ready {
			continue
		}
		location, zonesLost := clusters.LocationOf(p.clusters[i]), int32(0)
		for _, zone := range set.Zones {
			inZone := location
			if inZone.Zones = []string{zone}; p.isLost(set.Cluster, &inZone) {
				zonesLost++
			}
		}
		if int(zonesLost) < len(set.Zones) {
			after, _ = after.With(p.clusters[i])
			lost[set.Cluster] = zonesLost * set.MostInOne
		}
	}
	return after, lost
}

func (p *planner) isLost(cluster string, location *framework.Location) bool {
	return slices.ContainsFunc(p.centres, func(c centre) bool {
		return topology.Together(c.level, c.site, topology.Site{Name: cluster, Location: location})
	})
}

// loseReplicas takes from a plan's ready replicas those that the loss of zones may have stopped.
func loseReplicas(doc *document.Document, lost model.Counts) {
	var where []string
	for i := range doc.Clusters {
		c := &doc.Clusters[i]
		stopped := min(c.Ready, lost[c.Name])
		if stopped == 0 {
			continue
		}
		c.Ready, where = c.Ready-stopped, append(where, fmt.Sprintf("%d in cluster %s", stopped, c.Name))
		if doc.Voters != nil {
			doc.Voters.Ready = max(0, doc.Voters.Ready-stopped)
		}
	}
	if len(where) == 0 {
		return
	}
	message := "the loss of a zone stops, at worst, " + model.ListSome(where, " and ")
	if doc.Phase == v1alpha1.PhaseStable {
		doc.Phase, doc.Reason, doc.Message = v1alpha1.PhaseDegraded, v1alpha1.ReasonReplicaNotReady, message
	} else {
		doc.Warnings = append(doc.Warnings, message)
	}
}
