package compose

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// warnOfManifest says what in the workload, or around it, will keep the pods from working where they are placed.
func (s Stages) warnOfManifest(doc *document.Document, counts model.Counts) []string {
	return slices.Concat(
		warnOfRefusedWorks(s.Seen), warnOfPeers(s.Seen, doc.Members, counts), warnOfMissingKeys(s.Seen),
		warnOfSupplies(s.Seen, doc, counts), warnOfCountOverrides(s.Seen), warnOfMissingReporter(s.Seen), warnOfRetainedCounts(s.Seen),
	)
}

// warnOfRefusedWorks quotes the clusters that are ready, and did not take the resource. One that is down fails everything.
func warnOfRefusedWorks(seen *observe.Observation) (warnings []string) {
	const longestReason = 500
	for i := range seen.Binding.Status.AggregatedStatus {
		item := &seen.Binding.Status.AggregatedStatus[i]
		if item.Applied || item.AppliedMessage == "" || len(warnings) == model.MaxListed {
			continue
		}
		if c := seen.Fleet.Get(item.ClusterName); c != nil && c.Ready && seen.Spec.TargetContains(c.Name) {
			warnings = append(warnings,
				fmt.Sprintf("cluster %s refuses the %s: %.*s", c.Name, seen.Spec.Resource.Kind, longestReason, item.AppliedMessage))
		}
	}
	return warnings
}

// describeRefusal adds to a wait for pods what no amount of waiting will mend.
func (s Stages) describeRefusal(doc *document.Document) {
	waitsForPods := []v1alpha1.Reason{
		v1alpha1.ReasonWaitingForPods, v1alpha1.ReasonWaitingForReport, v1alpha1.ReasonReplicaNotReady, v1alpha1.ReasonStepStalled,
	}
	if refused := warnOfRefusedWorks(s.Seen); len(refused) > 0 && slices.Contains(waitsForPods, doc.Reason) {
		doc.Message += "; " + refused[0]
	}
}

// warnOfPeers names the pods that the template expects and that are no members. Failing that, it looks for any use of the list of peers.
func warnOfPeers(seen *observe.Observation, members []v1alpha1.Member, counts model.Counts) []string {
	if !seen.Override.Ordinals || len(members) == 0 {
		return nil
	}
	workload := seen.Spec.Resource.Name
	var places, absent []string
	for _, peer := range seen.Template.Peers {
		staying := func(m v1alpha1.Member) bool { return m.Name == peer.Pod && counts[m.Cluster] > 0 }
		if !slices.ContainsFunc(members, staying) {
			places, absent = appendNew(places, peer.Where), appendNew(absent, peer.Pod)
		}
	}
	if len(absent) > 0 {
		return []string{fmt.Sprintf("%s will not exist, but the pods expect them, in %s; read the peers from the ConfigMap %s instead, "+
			"where the policy's annotation %sKEY lists them in the application's own syntax",
			model.ListSome(absent, " and "), model.ListSome(places, " and "), v1alpha1.ObjectName(workload), v1alpha1.SettingPeers)}
	}
	if len(counts) < 2 {
		return nil
	}
	if peers := v1alpha1.ObjectName(workload); !seen.Template.Mentions(peers) {
		return []string{fmt.Sprintf("the pods never mention the ConfigMap %s; "+
			"a manifest that computes its peers as %s-0, %[2]s-1 and so on cannot work across clusters", peers, workload)}
	}
	return nil
}

// warnOfMissingKeys finds a key that is spelt one way in the policy and another in the pods.
func warnOfMissingKeys(seen *observe.Observation) (warnings []string) {
	lists := seen.Peers.Lists
	if len(lists) == 0 {
		return nil
	}
	name := v1alpha1.ObjectName(seen.Spec.Resource.Name)
	for _, key := range seen.Template.KeysNeededOf(name) {
		isListed := slices.ContainsFunc(lists, func(list model.PeerList) bool { return list.Key == key })
		if !isListed && !model.IsOwnKey(key) && len(warnings) < model.MaxListed {
			warnings = append(warnings, fmt.Sprintf("the pods cannot start without the key %s, which the ConfigMap %s lacks; "+
				"correct the key, or add the annotation %s to the policy", key, name, v1alpha1.SettingPeers+key))
		}
	}
	return warnings
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// warnOfSupplies names the objects that the pods need, and that will not reach their clusters.
func warnOfSupplies(seen *observe.Observation, doc *document.Document, counts model.Counts) (warnings []string) {
	// A pod that is ready has what it mounts, wherever that came from.
	isLacking := slices.ContainsFunc(doc.Clusters, func(c v1alpha1.Cluster) bool { return c.Ready == 0 })
	var unsent []string
	fix := "add what is missing to the policy's resourceSelectors, or set propagateDeps"
	for i, supply := range seen.Details.Supplies {
		need := seen.Template.Needs[i]
		if supply.Unsent || supply.Unseen && isLacking {
			unsent = append(unsent, "the "+need.Kind+" "+need.Name)
			if need.Kind == "Service" {
				fix = "add what is missing to the policy's resourceSelectors"
			}
		}
		if len(supply.Only) == 0 {
			continue
		}
		lacking := slices.DeleteFunc(counts.Names(), func(name string) bool { return slices.Contains(supply.Only, name) })
		if len(lacking) > 0 && len(warnings) < model.MaxListed {
			warnings = append(warnings, fmt.Sprintf("the pods need the %s %s, and its own policy does not send it to %s; widen that policy",
				need.Kind, need.Name, model.ListSome(lacking, " or ")))
		}
	}
	if len(unsent) == 0 {
		return warnings
	}
	return append(warnings, fmt.Sprintf("the pods need %s, which nothing sends to the clusters; unless each has its own, %s",
		model.ListSome(unsent, " and "), fix))
}

// CountOverrideWarning is about a policy such as "the OverridePolicy x", which sets the count in some clusters.
func CountOverrideWarning(policy string, clusters []string) string {
	return fmt.Sprintf("%s sets the count in %s, so what runs is not what is placed, and the scheduler's counts of room and survival "+
		"are wrong; remove that overrider, and give the clusters static weights", policy, model.ListSome(clusters, " and "))
}

func warnOfCountOverrides(seen *observe.Observation) (warnings []string) {
	// For an ensemble with ordinals it is a hold, which says so itself.
	if seen.Override.Ordinals {
		return nil
	}
	var byPolicy map[string][]string
	for cluster, work := range seen.Existing.Works {
		// Karmada leaves its list of overrides on a Work when the last one goes, so only a count that differs is proof.
		status := seen.Replicas.Statuses[cluster]
		if work.CountSetBy == "" || status == nil || status.Replicas == seen.Dispatched[cluster] {
			continue
		}
		if byPolicy == nil {
			byPolicy = map[string][]string{}
		}
		byPolicy[work.CountSetBy] = append(byPolicy[work.CountSetBy], cluster)
	}
	if byPolicy == nil {
		return nil
	}
	for _, policy := range slices.Sorted(maps.Keys(byPolicy)) {
		slices.Sort(byPolicy[policy])
		warnings = append(warnings, CountOverrideWarning(policy, byPolicy[policy]))
	}
	return warnings
}

// warnOfMissingReporter says that gate Reported will wait for good, or has no effect.
func warnOfMissingReporter(seen *observe.Observation) []string {
	s := seen.Settings
	switch {
	case s.Gate != v1alpha1.GateReported:
		return nil
	case s.Mode == v1alpha1.ModeStateless && s.Kind == settings.KindCustom:
		return []string{NoMembersWarning(seen.Spec.Resource.Kind)}
	case s.Mode == v1alpha1.ModeStateless || s.Kind == settings.KindCustom || seen.Template.RunsAgent || len(seen.Delivery.Reports) > 0:
		return nil
	}
	return []string{fmt.Sprintf("%s is Reported, and no container runs quorum-agent; unless an operator writes the MembershipReport %s, "+
		"no step will ever end: add the agent, or remove the setting", v1alpha1.SettingGate, v1alpha1.ObjectName(seen.Spec.Resource.Name))}
}

// NoMembersWarning is about gate Reported on a Stateless workload.
func NoMembersWarning(kind string) string {
	return fmt.Sprintf("%s is Reported, and the %s has no members to report, so only ready pods count; remove the setting",
		v1alpha1.SettingGate, kind)
}

// warnOfRetainedCounts names the clusters that run fewer replicas than they were given, by their own choice.
func warnOfRetainedCounts(seen *observe.Observation) []string {
	if !seen.RetainsReplicas() {
		return nil
	}
	var short []string
	for _, share := range seen.Dispatched.Shares() {
		if status := seen.Replicas.Statuses[share.Name]; status != nil && status.Replicas < share.Replicas {
			short = append(short, fmt.Sprintf("cluster %s runs %d of its %d", share.Name, status.Replicas, share.Replicas))
		}
	}
	if len(short) == 0 {
		return nil
	}
	return []string{"the Deployment is labelled retain-replicas, so only a cluster's own autoscaler changes its count: " +
		model.ListSome(short, ", ")}
}
