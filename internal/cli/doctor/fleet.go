package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/quorum-scheduler/quorum-scheduler/internal/cli/view"
)

const (
	fleetObject = "the fleet"
	// fewestRegions is how many a majority needs to outlive the loss of any one.
	fewestRegions = 3
)

func (e *examination) checkClusters() (findings []Finding) {
	if e.fleetErr != nil {
		return unread(fleetObject, e.fleetErr)
	}
	if len(e.fleet) == 0 {
		return one(Failed, fleetObject, "no cluster has joined Karmada", "join some with `karmadactl join`")
	}
	for _, c := range e.fleet {
		object := clustersNamed(c.Name)
		switch _, err := version.ParseGeneric(c.Object.Status.KubernetesVersion); {
		case !c.Ready:
			findings = append(findings, one(Failed, object, "Karmada calls it not ready, so it takes no members",
				"`kubectl describe cluster "+c.Name+"` gives the cause")...)
		case c.LacksOrdinals != nil:
			findings = append(findings, one(Failed, object, c.LacksOrdinals.Text, c.LacksOrdinals.Fix)...)
		case err != nil:
			findings = append(findings, one(Unchecked, object, "its status has no version of Kubernetes", "see that it runs 1.27 or later")...)
		}
	}
	return orPassed(findings, fleetObject, view.Count(int32(len(e.fleet)), "cluster")+", ready and on Kubernetes 1.27 or later")
}

func (e *examination) checkRegions() (findings []Finding) {
	if e.fleetErr != nil {
		return unread(fleetObject, e.fleetErr)
	}
	var without []string
	spellings := map[string]string{}
	for _, c := range e.fleet {
		region := c.Location.Region
		folded := strings.ToLower(strings.TrimSpace(region))
		switch other, known := spellings[folded]; {
		case region == "":
			without = append(without, c.Name)
		case known && other != region:
			findings = append(findings, one(Failed, clustersNamed(c.Name),
				fmt.Sprintf("its region %q counts as another than %q, so one outage may take both", region, other),
				"spell spec.region in one way")...)
		default:
			spellings[folded] = region
		}
	}
	regions := slices.Sorted(maps.Values(spellings))
	const setRegion = "set spec.region on each Cluster"
	switch {
	case len(regions) == 0:
		return one(Warning, fleetObject, "no cluster has a region, so `survive: region` holds every workload", setRegion)
	case len(without) > 0:
		findings = append(findings, one(Failed, clustersNamed(without...),
			"a cluster without a region counts as lost with any region", setRegion)...)
	case len(regions) < fewestRegions:
		findings = append(findings, one(Warning, fleetObject, "it has only "+listed(regions)+", so a majority cannot outlive every region",
			"join a cluster in a third region; a small one will do")...)
	}
	return orPassed(findings, fleetObject, "every cluster has a region: "+listed(regions))
}
