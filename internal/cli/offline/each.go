package offline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	clusterv1alpha1 "github.com/karmada-io/karmada/pkg/apis/cluster/v1alpha1"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/manifest"
	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
)

// PlanEachOutage plans the objects as they are, and then once for the loss of each domain of a level,
// on top of the options' own outages. Each of the reports that it returns beside that first plan names its outage.
func PlanEachOutage(ctx context.Context, objects []manifest.Object, options Options, level v1alpha1.Level) (*Result, []view.Report, error) {
	before, err := Plan(ctx, copyOf(objects), options)
	if err != nil {
		return nil, nil, err
	}
	if len(before.Clusters) == 0 {
		return nil, nil, errors.New("--lose-each: " + noClusters)
	}
	domains := domainsOf(level, before.Clusters)
	if len(domains) == 0 {
		return nil, nil, fmt.Errorf("--lose-each: no cluster says which %s it is in; set %s on the Clusters", level, topology.Field(level))
	}
	reports := []view.Report{}
	for _, domain := range domains {
		with := options
		with.Outages = append(slices.Clip(options.Outages), Outage{Level: level, Domain: domain})
		after, err := Plan(ctx, copyOf(objects), with)
		if err != nil {
			return nil, nil, err
		}
		for _, report := range after.Reports {
			report.Outage = fmt.Sprintf("%s=%s", level, domain)
			reports = append(reports, report)
		}
		for _, note := range after.Notes {
			if !slices.Contains(before.Notes, note) {
				before.Notes = append(before.Notes, note)
			}
		}
	}
	return before, reports, nil
}

// copyOf is for Plan, which changes its objects.
func copyOf(objects []manifest.Object) []manifest.Object {
	copies := slices.Clone(objects)
	for i := range copies {
		copies[i].Unstructured = copies[i].DeepCopy()
	}
	return copies
}

func domainsOf(level v1alpha1.Level, fleet []*clusterv1alpha1.Cluster) (domains []string) {
	for _, cluster := range fleet {
		domains = append(domains, topology.Domains(level, cluster.Name, new(clusters.LocationOf(cluster)))...)
	}
	slices.Sort(domains)
	return slices.Compact(domains)
}
