// Package delivery carries a placement down to the clusters, and their reports back up.
//
// Observe and Plan are pure decisions on plain values. The rest translates those values to and from Karmada's objects.
package delivery

import (
	"cmp"
	"time"

	"github.com/quorum-scheduler/quorum-scheduler/framework/api/v1alpha1"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/document"
	"github.com/quorum-scheduler/quorum-scheduler/internal/scheduler/steps"
)

// BlockingPartition is an update partition above any ordinal.
const BlockingPartition = 1_000_000

// Existing is the objects on the hub that bear on one workload.
type Existing struct {
	Override  *Override
	Generated []GeneratedWork
	// Works are Karmada's own for the workload, by cluster.
	Works map[string]Work
	// Taken describes, by cluster, another's object that has the name of our ConfigMap or report. The key "" stands for every cluster.
	Taken map[string]string
	// OverrideTaken says that someone else's OverridePolicy has the name that ours needs.
	OverrideTaken bool
	// Heard is, by cluster, the time of its report's heartbeat on the scheduler's clock. A report without one is not fresh.
	Heard map[string]time.Time
	// Gone reports whether a cluster has been deleted, so that nothing can be sent to it. It may be nil.
	Gone func(cluster string) bool
}

// Origin says which document an object of ours was made from.
type Origin struct {
	Workload        v1alpha1.Workload
	EnsembleID      string
	Epoch, Revision int64
	// Recovery is the copy that a deleted document is restored from.
	Recovery string
}

// Override is the generated OverridePolicy.
type Override struct {
	Origin
	// Version is the resourceVersion that was read, and that a write is locked to. It is "" for an override that is to be created.
	Version string
	// Rules is by cluster. The key "" stands for every cluster.
	Rules       map[string]Rule
	Terminating bool
	// Protected says that it has our finalizer.
	Protected bool
	// Record says that the workload has been deleted, and that the override is kept only to tell of its members.
	Record bool
	// StartEmpty is the user's word that the next ensemble of this name needs none of this one's claims.
	StartEmpty bool
}

// Rule is what the override sets in one cluster.
type Rule struct {
	document.Override
	OrdinalStart int32
	// Spread is the JSON of the pods' topology spread constraints, or "" to leave them alone.
	Spread string
	// Template is the JSON of a pod template to put in place of the workload's, or "".
	Template string
}

// WorkKind is what a Work of ours carries.
type WorkKind string

// The kinds of generated Work.
const (
	PeersWork  WorkKind = "ConfigMap"
	ReportWork WorkKind = "MembershipReport"
)

// GeneratedWork is a Work of ours.
type GeneratedWork struct {
	Origin
	// Version is the resourceVersion that was read, and that a write is locked to. It is "" for a Work that is to be created.
	Version string
	Kind    WorkKind
	Cluster string
	// OldName marks a Work that has the first release's name, and Emptied one of those that carries nothing any more.
	OldName, Emptied bool
	// Placement, Peers and PeerLists are a ConfigMap's contents.
	Placement, Peers string
	PeerLists        map[string]string

	Created     time.Time
	Terminating bool
	Applied     bool
	Receipt     Receipt
	// Failure is why the cluster refused it, in Karmada's words. NameTaken says that the cluster has another's object of the name.
	Failure   string
	NameTaken bool
	Report    *v1alpha1.MembershipStatus
}

// Work is Karmada's Work for the workload in one cluster.
type Work struct {
	Name        string
	Created     time.Time
	Terminating bool
	// Failing says that Karmada's last try to apply the Work failed.
	Failing bool
	// Replicas is the count in the manifest, for a workload that has our override or needs one.
	Replicas     int32
	OrdinalStart int32
	// Rule is our override as it was applied.
	Rule Rule
	// TemplateOverridden says that another policy changes the pod template.
	TemplateOverridden bool
	// CountSetBy names an override policy that sets the count, or is "".
	CountSetBy string
	// OtherPolicy names a policy that sets what we must, and Overruled says that it had the last word.
	OtherPolicy string
	Overruled   bool
}

// belongsTo reports whether the object is this workload's, and not left over from an earlier one of its name.
func (o Origin) belongsTo(doc *document.Document) bool {
	return o.Workload.UID == doc.Workload.UID || o.EnsembleID == doc.EnsembleID
}

func originOf(doc *document.Document) Origin {
	return Origin{Workload: doc.Workload, EnsembleID: doc.EnsembleID, Epoch: doc.Epoch, Revision: doc.Memory.Revision}
}

// rulesFor returns the override's rules, or nil when the workload needs none.
func rulesFor(doc *document.Document) map[string]Rule {
	shared := doc.Memory.Override
	if !shared.Ordinals {
		if shared == (document.Override{}) {
			return nil
		}
		return map[string]Rule{"": {Override: shared}}
	}
	// Between two sets of founders the override has no rule, and stays to tell which blocks are spent.
	if len(doc.Memory.Hosts) == 0 && (doc.Epoch == 0 || len(doc.Memory.Spent) == 0) {
		return nil
	}
	state, rules := doc.State(), make(map[string]Rule, len(doc.Memory.Hosts))
	for i := range state.Hosts {
		host := &state.Hosts[i]
		rule, pods := Rule{Override: shared, OrdinalStart: host.OrdinalStart}, doc.Memory.PodsIn(host.Name)
		if shared.Rolling && state.HoldsTemplate(host) {
			rule.Partition = BlockingPartition + host.Nudges
		} else if shared.Rolling {
			rule.Partition = max(rule.Partition, state.KeptFromCure(host))
			if pin, isPinned := doc.Memory.PinOf(host); isPinned {
				pods = pin
			}
		}
		rule.Template, rule.AffinityPath, rule.Affinity, rule.Spread = pods.Template, pods.AffinityPath, pods.Affinity, pods.Spread
		rules[host.Name] = rule
	}
	return rules
}

// hostsOf returns the clusters that get generated Works.
func hostsOf(doc *document.Document) []steps.Host {
	if doc.Mode != v1alpha1.ModeQuorum {
		return nil
	}
	return doc.Memory.Hosts
}

func workKinds(doc *document.Document) []WorkKind {
	if doc.Gate == v1alpha1.GateReported {
		return []WorkKind{PeersWork, ReportWork}
	}
	return []WorkKind{PeersWork}
}

// HasHeartbeat reports whether the Work shows a report that has been written.
func (g *GeneratedWork) HasHeartbeat() bool {
	return g.Report != nil && !g.Report.HeartbeatTime.IsZero()
}

// Reports returns the reports that have been written, by cluster.
func (e *Existing) Reports() map[string]*v1alpha1.MembershipStatus {
	var reports map[string]*v1alpha1.MembershipStatus
	for i := range e.Generated {
		if e.Generated[i].Kind != ReportWork {
			continue
		}
		if work := e.generated(ReportWork, e.Generated[i].Cluster); work != nil && work.HasHeartbeat() {
			if reports == nil {
				reports = map[string]*v1alpha1.MembershipStatus{}
			}
			reports[work.Cluster] = work.Report
		}
	}
	return reports
}

func (e *Existing) isGone(cluster string) bool { return e.Gone != nil && e.Gone(cluster) }

func (e *Existing) takenIn(cluster string) string {
	return cmp.Or(e.Taken[cluster], e.Taken[""])
}

// Origins lists the origins of all our objects.
func (e *Existing) Origins() []Origin {
	var origins []Origin
	if e.Override != nil {
		origins = append(origins, e.Override.Origin)
	}
	for _, generated := range e.Generated {
		origins = append(origins, generated.Origin)
	}
	return origins
}

// Recover returns the newest recovery copy of a workload's document, or "", and the last revision that was delivered.
func (e *Existing) Recover(workloadUID string) (recovery string, revision int64) {
	var newest int64
	for _, origin := range e.Origins() {
		if origin.Workload.UID != workloadUID {
			continue
		}
		revision = max(revision, origin.Revision)
		if origin.Recovery != "" && origin.Revision >= newest {
			recovery, newest = origin.Recovery, origin.Revision
		}
	}
	return recovery, revision
}

// HasPeers reports whether a Work of ours carries a peer list to the cluster.
func (e *Existing) HasPeers(cluster string) bool { return e.generated(PeersWork, cluster) != nil }
