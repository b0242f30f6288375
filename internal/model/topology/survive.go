package topology

import (
	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Site is one cluster's share of a placement.
type Site struct {
	Name string
	// Location is nil when nothing is known, as of a deleted cluster.
	Location *framework.Location
	Replicas int32
}

// Needed is how many replicas must outlive a loss for the workload to survive it.
func Needed(mode v1alpha1.Mode, replicas, minAvailable int32) int32 {
	if mode == v1alpha1.ModeStateless {
		return max(1, minAvailable)
	}
	return max(model.Majority(replicas), minAvailable)
}

// Survives returns those of the levels at which the loss of any one domain
// leaves the needed replicas. It never returns nil.
func Survives(levels []v1alpha1.Level, sites []Site, needed int32) []v1alpha1.Level {
	var total int32
	for _, site := range sites {
		total += site.Replicas
	}
	survived := make([]v1alpha1.Level, 0, len(levels))
	for _, level := range levels {
		if _, load := Heaviest(level, sites); total-load >= needed {
			survived = append(survived, level)
		}
	}
	return survived
}

// Heaviest returns the domain whose loss costs the most replicas, and how many.
// A replica counts against every domain that it might be in, except where pods are spread
// over a cluster's zones. Of equal domains it takes the first by name.
func Heaviest(level v1alpha1.Level, sites []Site) (domain string, load int32) {
	loads := make(map[place]int32)
	if level == v1alpha1.LevelZone {
		sites = ChooseZones(sites)
	}
	for _, site := range sites {
		if level == v1alpha1.LevelZone {
			site = InEachZone(site)
		}
		if site.Replicas > 0 {
			for p := range placesOf(level, site) {
				loads[p] += site.Replicas
			}
		}
	}
	for outage := range outagesAmong(loads) {
		var lost int32
		for p := range outage.hits() {
			lost += loads[p]
		}
		if lost < load {
			continue
		}
		if name := outage.name(level); lost > load || name < domain {
			domain, load = name, lost
		}
	}
	return domain, load
}
