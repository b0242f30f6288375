package delivery

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework"
	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// Seen is how far a stored document has got.
type Seen struct {
	// Delivered has the clusters in which pods may start.
	Delivered map[string]bool
	// AwaitsReceipt has those that are not known to have a peer list with an order to leave.
	AwaitsReceipt []string
	// Recorded says that the recovery copy and every ConfigMap have the document's members, and the ConfigMaps its lists of peers.
	Recorded bool
	Conflict *framework.Refusal
	Reports  []steps.Report
	Warnings []string
	// Failures are worth a warning only where the cluster is ready: one that is down fails everything.
	Failures []Failure
}

// Failure is a generated Work that could not be applied.
type Failure struct{ Cluster, Message string }

// Observe compares the hub's objects with the stored document.
func Observe(doc *document.Document, existing *Existing) Seen {
	seen := Seen{Delivered: map[string]bool{}, Recorded: true}
	rules := rulesFor(doc)
	if rules != nil {
		seen.observeOverride(doc, existing, rules)
	}
	lists, receipts := PeerLists(doc), needsReceipts(doc)
	for _, host := range hostsOf(doc) {
		arrived := true
		for _, kind := range workKinds(doc) {
			arrived = seen.observeGenerated(doc, existing, kind, host.Name, lists) && arrived
		}
		if receipts {
			if peers := existing.generated(PeersWork, host.Name); peers == nil || !peers.hasReceiptFor(doc) {
				seen.AwaitsReceipt = append(seen.AwaitsReceipt, host.Name)
			}
		}
		seen.Delivered[host.Name] = arrived && (!doc.Memory.Override.Ordinals || seen.Delivered[host.Name])
	}
	return seen
}

func (s *Seen) observeOverride(doc *document.Document, existing *Existing, rules map[string]Rule) {
	name, override := OverrideName(doc.Workload), existing.Override
	if existing.OverrideTaken {
		s.conflict(v1alpha1.ReasonObjectConflict,
			fmt.Sprintf("the OverridePolicy %s is not ours, and this workload needs that name; rename or delete it", name))
	}
	if override == nil || !override.belongsTo(doc) {
		s.Recorded = false
		return
	}
	s.Recorded = !doc.Memory.Override.Ordinals || override.Epoch == doc.Epoch
	if override.Terminating {
		s.Warnings = append(s.Warnings, fmt.Sprintf(
			"the OverridePolicy %s was deleted; it stays in force until the workload goes, since every pod would be renamed without it", name))
	}
	for _, cluster := range slices.Sorted(maps.Keys(existing.Works)) {
		work := existing.Works[cluster]
		key := cluster
		if !doc.Memory.Override.Ordinals {
			key = ""
		}
		rule, ruled := rules[key]
		switch {
		case !ruled || work.Terminating:
		case work.Overruled:
			s.conflict(v1alpha1.ReasonOverrideConflict, fmt.Sprintf(
				"in cluster %s, %s, which the scheduler must control; remove that overrider", cluster, work.OtherPolicy))
		case doc.Memory.Override.Ordinals && work.Replicas > mostEverSent(doc, cluster):
			s.conflict(v1alpha1.ReasonCountNotApplied, fmt.Sprintf(
				"the Work for cluster %s has %d replicas, more than the binding has ever given it, so pods run that are no members; "+
					"Karmada 1.14.0 and older do that, so upgrade Karmada, or set replicaSchedulingType to Divided", cluster, work.Replicas))
		default:
			s.Delivered[cluster] = work.Rule == rule && override.Rules[key] == rule
			if work.OtherPolicy != "" {
				s.Warnings = append(s.Warnings, fmt.Sprintf(
					"in cluster %s, %s, and is overruled by the scheduler's override", cluster, work.OtherPolicy))
			}
		}
	}
}

// mostEverSent is the highest count that a host's Work can rightly have, however far the Work lags behind the binding.
func mostEverSent(doc *document.Document, cluster string) int32 {
	state := doc.State()
	return state.Host(cluster).Used
}

// observeGenerated reports whether the generated Work is applied in its cluster.
func (s *Seen) observeGenerated(doc *document.Document, existing *Existing, kind WorkKind, cluster string, lists map[string]string) bool {
	name := v1alpha1.ObjectName(doc.Workload.Name)
	if other := existing.takenIn(cluster); other != "" {
		s.conflict(v1alpha1.ReasonObjectConflict, other+", and this workload needs that name; rename or delete it")
		return false
	}
	generated := existing.generated(kind, cluster)
	switch {
	case generated != nil && generated.Terminating || existing.isGone(cluster):
		return false
	case generated == nil || !generated.belongsTo(doc):
		s.Recorded = s.Recorded && kind != PeersWork
		return false
	case kind == PeersWork && (generated.Epoch != doc.Epoch || !maps.Equal(generated.PeerLists, lists)):
		s.Recorded = false
	}
	if generated.NameTaken {
		s.conflict(v1alpha1.ReasonObjectConflict,
			fmt.Sprintf("cluster %s already has a %s %s that is not ours; rename or delete it", cluster, kind, name))
	} else if generated.Failure != "" {
		message := fmt.Sprintf("the %s %s cannot be applied in cluster %s: %s", kind, name, cluster, generated.Failure)
		s.Failures = append(s.Failures, Failure{cluster, message})
	}
	if generated.HasHeartbeat() {
		s.observeReport(doc, generated, existing.Heard[cluster])
	}
	return generated.Applied
}

func (s *Seen) observeReport(doc *document.Document, generated *GeneratedWork, heard time.Time) {
	report := generated.Report
	if report.EnsembleID != "" && report.EnsembleID != doc.EnsembleID {
		return
	}
	s.Reports = append(s.Reports, steps.Report{
		Cluster: generated.Cluster, Epoch: report.Epoch, ApplicationID: report.ApplicationID,
		Voters: report.Voters, Learners: report.Learners, Reachable: report.Reachable, Leader: report.Leader,
		Members: report.Members, Alarms: report.Alarms, Warnings: report.Warnings, Written: report.HeartbeatTime.Time,
		QuorumRead: report.QuorumRead, CannotHandOver: report.CannotHandOver, Refusal: report.LastRefusal, Heartbeat: heard,
		Limits: steps.Limits{MaxVoters: report.MaxVoters, NoLearners: report.NoLearners, CannotRecover: report.CannotRecover},
		Rest:   report.Rest(),
	})
}

func (s *Seen) conflict(reason v1alpha1.Reason, message string) {
	if s.Conflict == nil {
		s.Conflict = &framework.Refusal{Reason: reason, Message: message}
	}
}
