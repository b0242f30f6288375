package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
)

// Serves reports whether enough of the workload's replicas are ready. One that asks for none needs none.
// One without replicas needs a copy in a cluster that is up.
func (r *Report) Serves() bool {
	if r.WithoutReplicas {
		return slices.ContainsFunc(r.Clusters, func(c v1alpha1.Cluster) bool { return !c.Down })
	}
	return r.Replicas == 0 || r.Tolerance != nil && *r.Tolerance >= 0
}

// Outages returns a table with a row for each report, which must name its outage.
func Outages(reports []Report) string {
	rows := [][]string{{"LOST", "WORKLOAD", "READY", "NEEDED", "SURVIVES", "THEN"}}
	for i := range reports {
		r, needed, survives := &reports[i], "-", "NO"
		if r.Tolerance != nil {
			needed = fmt.Sprint(ready(r) - *r.Tolerance)
		}
		if r.Serves() {
			survives = "yes"
		}
		count := fmt.Sprint(ready(r))
		if r.WithoutReplicas {
			count = "-"
		}
		rows = append(rows, []string{r.Outage, r.Name(), count, needed, survives, sequel(r)})
	}
	var page page
	for _, row := range aligned(rows) {
		page.line("%s", row)
	}
	return page.String()
}

// sequel says in a few words what the scheduler does after an outage.
func sequel(r *Report) string {
	switch {
	case r.Phase == v1alpha1.PhaseHeld:
		return "held: " + string(r.Reason)
	case len(r.Steps) > 0 && r.Target != nil:
		shares := make([]string, len(r.Target.Clusters))
		for i, share := range r.Target.Clusters {
			shares[i] = fmt.Sprintf("%d in %s", share.Replicas, share.Name)
			if r.WithoutReplicas {
				shares[i] = share.Name
			}
		}
		return "moves to " + model.ListSome(shares, ", ")
	case r.Phase == v1alpha1.PhaseStable:
		return "unchanged"
	default:
		return "stays " + strings.ToLower(string(r.Phase))
	}
}
