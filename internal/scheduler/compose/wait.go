package compose

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/model"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/clusters"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/deadline"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/observe"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/settings"
)

// describeWait says what a workload at rest is waiting for: a failover, or else a rebalance.
func (s Stages) describeWait(doc *document.Document) {
	if doc.Phase == v1alpha1.PhaseHeld || doc.Phase == v1alpha1.PhaseChanging || len(doc.Steps) > 0 || doc.Replicas == 0 {
		return
	}
	// An alarm matters more, and founders that are being replaced have a message of their own.
	if doc.Reason == v1alpha1.ReasonOutOfSpace || len(doc.Members) > 0 && !doc.Bootstrapped && doc.Memory.Goal != nil {
		return
	}
	notBefore := s.Target.NotBefore
	if postponed := s.Target.Postponed; postponed != nil && doc.Phase == v1alpha1.PhaseStable {
		doc.Reason, doc.Message = postponed.Reason, postponed.Message
	}
	// Backward, so that the message is about the first by name.
	for _, described := range slices.Backward(doc.Clusters) {
		c := s.Seen.Fleet.Get(described.Name)
		if c == nil || c.Ready && s.Position.DownSince(c.Name).IsZero() {
			continue
		}
		outlook, failover := s.outlook(c)
		notBefore = deadline.Earliest(notBefore, failover)
		if c.Ready {
			doc.Reason = v1alpha1.ReasonReplicaNotReady
			doc.Message = fmt.Sprintf("cluster %s is ready, and no peer reaches %s; %s", c.Name, absentIn(doc, c.Name), outlook)
		} else {
			doc.Reason, doc.Message = v1alpha1.ReasonClusterNotReady, fmt.Sprintf("cluster %s is not ready; %s", c.Name, outlook)
		}
	}
	if !notBefore.IsZero() {
		doc.NotBefore = new(notBefore.UTC())
	}
}

// absentIn names a cluster's members that their peers do not reach.
func absentIn(doc *document.Document, cluster string) string {
	var names []string
	for _, member := range doc.MembersIn(cluster) {
		if slices.ContainsFunc(doc.Unready, func(u v1alpha1.UnreadyMember) bool { return u.ID == member.ID && u.Since != nil }) {
			names = append(names, member.Name)
		}
	}
	return model.ListSome(names, " or ")
}

// outlook says what becomes of a cluster's replicas that are down, and when they are replaced, if they will be.
func (s Stages) outlook(c *clusters.Cluster) (outlook string, failover time.Time) {
	policy, those := s.Seen.Settings, "its replicas"
	if c.Ready {
		those = "such members"
	}
	switch {
	case s.Position.Down(c.Name) == 0:
		outlook = "its peers still reach its members, so they stay"
	case s.Seen.IsSuspended(c.Name):
		outlook = those + " stay, since dispatch to it is suspended; lift that to have them replaced"
	case observe.StepsPaused(s.Seen.Binding):
		outlook = those + " stay"
	case policy.NeverMoves():
		outlook = neverMoves(s.Seen)
	case policy.FailoverAfter == settings.Never:
		outlook = fmt.Sprintf("%s stay, since %s is never; set that to have them replaced", those, v1alpha1.SettingFailoverAfter)
		if policy.Mode == v1alpha1.ModeQuorum && policy.Gate == v1alpha1.GateReady {
			outlook += fmt.Sprintf(", which is safe unattended only with %s: Reported", v1alpha1.SettingGate)
		}
	case s.Target.Candidates.Lost[c.Name] > 0:
		outlook = "no other cluster has room for " + those
		if len(policy.AtMost()) > 0 {
			outlook += " within " + v1alpha1.SettingAtMost
		}
		if len(s.Target.Candidates.Lost) > 1 {
			outlook += "; one that has lost any takes none, so bring one back or add a cluster to the policy"
		}
	default:
		failover = s.Position.DownSince(c.Name).Add(policy.FailoverAfter)
		outlook = fmt.Sprintf("%s are replaced at %s, by %s", those, failover.UTC().Format(time.RFC3339), v1alpha1.SettingFailoverAfter)
	}
	return outlook, failover
}
