package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Risk says in one warning which of the levels a placement does not survive, or is "" if it survives them all.
func Risk(levels []v1alpha1.Level, sites []Site, needed int32) string {
	var total int32
	for _, site := range sites {
		total += site.Replicas
	}
	var widest, advice string
	var narrower []string
	for _, level := range levels {
		domain, load := Heaviest(level, sites)
		switch {
		case total == 0 || total-load >= needed:
		case widest == "":
			widest = fmt.Sprintf("does not survive the loss of %s %s: that would leave %d of %d replicas, and it needs %d",
				level, domain, total-load, total, needed)
			advice = adviceOnUnknown(level, sites, total-needed)
		// A zone that no cluster names is only its region under another name.
		case level != v1alpha1.LevelZone || !strings.HasSuffix(domain, unknown):
			narrower = append(narrower, fmt.Sprintf("the loss of %s %s", level, domain))
		}
	}
	if len(narrower) > 0 {
		widest += "; nor " + strings.Join(narrower, " or ")
	}
	return widest + advice
}

// adviceOnUnknown is for a placement that could survive a level, if only its clusters said where they are.
func adviceOnUnknown(level v1alpha1.Level, sites []Site, spare int32) string {
	var unlocated []string
	var located []Site
	for _, site := range sites {
		switch {
		case site.Replicas > spare:
			return ""
		case site.Location != nil && len(Domains(level, site.Name, site.Location)) == 0:
			unlocated = append(unlocated, site.Name)
		default:
			located = append(located, site)
		}
	}
	if _, load := Heaviest(level, located); len(unlocated) == 0 || load > spare {
		return ""
	}
	slices.Sort(unlocated)
	return fmt.Sprintf("; set %s on Cluster %s", Field(level), model.ListSome(unlocated, ", "))
}

// Field names the part of a Cluster that says which domain of a level it is in.
func Field(level v1alpha1.Level) string {
	if key, isLabel := strings.CutPrefix(string(level), v1alpha1.LevelLabelPrefix); isLabel {
		return "the label " + key
	}
	if level == v1alpha1.LevelZone {
		return "spec.zones"
	}
	return "spec." + string(level)
}
