package offline

import (
	"fmt"
	"slices"
	"strings"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// Outage is the loss of one domain.
type Outage struct {
	Level  v1alpha1.Level
	Domain string
}

// centre is an outage as a site that is in the lost domain, and in no other of its level.
type centre struct {
	level v1alpha1.Level
	site  topology.Site
}

// ParseOutage reads LEVEL=DOMAIN.
func ParseOutage(text string) (Outage, error) {
	name, domain, _ := strings.Cut(text, "=")
	if domain = strings.TrimSpace(domain); domain == "" {
		return Outage{}, fmt.Errorf("%q names no domain; write LEVEL=DOMAIN, such as region=east", text)
	}
	level, err := topology.ParseLevel(name)
	return Outage{Level: level, Domain: domain}, err
}

// hasOutage reports whether an outage was asked for, or one of a workload's clusters is down in the files.
func (p *planner) hasOutage(shares []v1alpha1.Cluster) bool {
	return len(p.Outages) > 0 || slices.ContainsFunc(shares, func(share v1alpha1.Cluster) bool {
		c := p.fleet.Get(share.Name)
		return c == nil || !c.Ready
	})
}

// afterOutages returns the clusters, with those that are lost no longer ready.
func (w *world) afterOutages() ([]*clusterv1alpha1.Cluster, error) {
	sites := make([]topology.Site, len(w.clusters))
	for i, cluster := range w.clusters {
		sites[i] = topology.Site{Name: cluster.Name, Location: new(clusters.LocationOf(cluster))}
	}
	after := slices.Clone(w.clusters)
	for _, outage := range w.Outages {
		middle, err := outage.centre(sites)
		if err != nil {
			return nil, err
		}
		w.centres = append(w.centres, centre{outage.Level, middle})
		// As for survival, a cluster is lost with every domain that it might be in.
		for i, site := range sites {
			inside := topology.Contains(outage.Level, outage.Domain, site.Name, site.Location)
			if !inside && !topology.Together(outage.Level, middle, site) {
				continue
			}
			if !inside {
				w.note("cluster %s might be in %s %s, since it does not say where it is, and is lost too",
					site.Name, outage.Level, outage.Domain)
			}
			lost := *after[i]
			lost.Status.Conditions = []metav1.Condition{{Type: clusterv1alpha1.ClusterConditionReady, Status: metav1.ConditionFalse}}
			after[i] = &lost
		}
	}
	return after, nil
}

// centre returns a site that is in the lost domain and in no other of its level.
func (o Outage) centre(sites []topology.Site) (topology.Site, error) {
	var centre topology.Site
	var all []string
	for _, site := range sites {
		all = append(all, topology.Domains(o.Level, site.Name, site.Location)...)
		if !topology.Contains(o.Level, o.Domain, site.Name, site.Location) {
			continue
		}
		if o.Level != v1alpha1.LevelZone {
			return site, nil
		}
		region, zone := site.Location.Region, o.Domain[strings.LastIndex(o.Domain, "/")+1:]
		if centre.Location != nil && centre.Location.Region != "" && region != "" && centre.Location.Region != region {
			return centre, fmt.Errorf("--lose: regions %s and %s both have a zone %s; write zone=%s/%[3]s",
				centre.Location.Region, region, zone, region)
		}
		if centre.Location == nil || region != "" {
			centre.Location = &framework.Location{Region: region, Zones: []string{zone}}
		}
	}
	if centre.Location != nil {
		return centre, nil
	}
	if len(all) == 0 {
		return centre, fmt.Errorf("--lose: no cluster says which %s it is in", o.Level)
	}
	const mostNamed = 20
	slices.Sort(all)
	all = slices.Compact(all)
	examples := strings.Join(all[:min(len(all), mostNamed)], ", ")
	return centre, fmt.Errorf("--lose: no cluster is in %s %s; use one such as %s", o.Level, o.Domain, examples)
}
