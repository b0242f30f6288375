package compose

import (
	"fmt"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/latency"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model/topology"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
)

// describeLeaders names the preferred members. Their health plays no part: the agents know it sooner, and without the hub.
func describeLeaders(doc *document.Document, seen *observe.Observation) {
	if seen.Writes == nil {
		return
	}
	doc.CannotHandOver = seen.Writes.AnyLeader
	active := model.Counts{}
	for _, member := range doc.Members {
		if member.State == v1alpha1.MemberActive {
			active[member.Cluster]++
		}
	}
	for _, group := range latency.Leaders(seen.Writes, seen.Fleet.Sites(active), model.Majority(active.Total())) {
		var ids []int32
		for _, member := range doc.Members {
			if member.State == v1alpha1.MemberActive && slices.ContainsFunc(group, func(s topology.Site) bool { return s.Name == member.Cluster }) {
				ids = append(ids, member.ID)
			}
		}
		doc.PreferredLeaders = append(doc.PreferredLeaders, ids)
	}
}

// warnOfLeaders says why the leader may not be where the policy wants it.
func warnOfLeaders(seen *observe.Observation, counts model.Counts) (warnings []string) {
	writes := seen.Writes
	if writes == nil {
		return nil
	}
	if writes.AnyLeader {
		warning := "the application reports that it cannot hand over leadership"
		if len(writes.LeaderIn) > 0 {
			warning += ", so " + v1alpha1.SettingLeaderIn + " has no effect"
		}
		if hasClients(seen) {
			warning += "; the write time is the mean over all members as leaders"
		}
		return []string{warning}
	}
	var empty []string
	for _, domain := range writes.LeaderIn {
		if !slices.ContainsFunc(seen.Fleet.All(), func(c *clusters.Cluster) bool { return latency.IsIn(domain, c.Name, &c.Location) }) {
			empty = append(empty, fmt.Sprintf("%s=%s", domain.Level, domain.Name))
		}
	}
	if len(empty) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s names %s, and no cluster lies wholly in that; check the name",
			v1alpha1.SettingLeaderIn, model.ListSome(empty, " and ")))
	}
	if len(empty) < len(writes.LeaderIn) && counts.Total() > 0 && !hasWantedLeader(writes, seen.Fleet.Sites(counts)) {
		warning := "no member is in a domain that " + v1alpha1.SettingLeaderIn + " names"
		if !hasClients(seen) {
			warning += "; it places one there only together with " + v1alpha1.SettingClientsIn
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func hasWantedLeader(writes *framework.Writes, sites []topology.Site) bool {
	return slices.ContainsFunc(sites, func(s topology.Site) bool { return latency.Choice(writes, s.Name, s.Location) < len(writes.LeaderIn) })
}
